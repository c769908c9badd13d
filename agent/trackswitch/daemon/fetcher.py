"""Fetching the detectors that cameras are waiting for, and handing each to its cameras as they run."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from trackswitch.daemon.backoff import Backoff
from trackswitch.daemon.camera import Camera
from trackswitch.daemon.preflight import prepare
from trackswitch.daemon.stand_in import StandIn
from trackswitch.errors import TrackswitchError
from trackswitch.warmup import warm_up
from trackswitch_models.catalogue import Published
from trackswitch_models.download import cached, fetch

MAX_PAUSE_S = 900.0
log = logging.getLogger(__name__)


class Fetcher:
    def __init__(
        self, cameras: Callable[[], Iterable[Camera]], changing: threading.Lock, stopped: threading.Event
    ) -> None:
        """`changing` is held by whoever changes a camera's config."""
        self._cameras, self._changing, self._stopped = cameras, changing, stopped
        self._backoffs: defaultdict[Published, Backoff] = defaultdict(lambda: Backoff(MAX_PAUSE_S))
        self._due: dict[Published, float] = {}
        self._faults: dict[Published, str] = {}

    def step(self) -> None:
        """Call about once a second, on a thread that may wait. A file that was copied in counts at once."""
        for model in dict.fromkeys(stand_in.model for _, stand_in in self._waiting()):
            if cached(model) or self._fetch(model):
                for camera, stand_in in self._waiting(model):
                    self._hand_over(camera, stand_in)
            elif model in self._faults:
                self._tell(model, f"{self._faults[model]}; the built-in trackers run until a later try succeeds")

    def _waiting(self, model: Published | None = None) -> list[tuple[Camera, StandIn]]:
        pairs = ((camera, camera.analyser.pipeline) for camera in self._cameras() if not self._stopped.is_set())
        return [(c, p) for c, p in pairs if isinstance(p, StandIn) and not p.settled and model in (None, p.model)]

    def _tell(self, model: Published, detail: str) -> bool:
        for _, stand_in in (waiting := self._waiting(model)):
            stand_in.detail = detail
        return bool(waiting)

    def _fetch(self, model: Published) -> bool:
        def progress(done: int, total: int | None) -> None:
            share = f"{done / total:.0%}" if total else f"{done / 1e6:.1f} MB"
            if not self._tell(model, f"{model.name} is being fetched: {share}"):
                raise _UnwantedError

        if time.monotonic() < self._due.get(model, 0):
            return False
        try:
            fetch(model, progress)
        except _UnwantedError:
            return False
        except TrackswitchError as error:
            if str(error) != self._faults.get(model):
                log.warning("%s", error)
            self._faults[model], self._due[model] = str(error), time.monotonic() + self._backoffs[model].after(0)
            return False
        return True

    def _hand_over(self, camera: Camera, stand_in: StandIn) -> None:
        config = camera.config
        try:
            warm_up(config.tracking)
            pipeline = prepare(camera.name, config, camera.continuity)
        except TrackswitchError as error:
            stand_in.settled, stand_in.detail = True, f"{stand_in.model.name} cannot be used: {error}"
            log.error("%s", stand_in.detail)
            return
        with self._changing:
            if camera.config is config:
                stand_in.settled = True
                camera.analyser.replace(pipeline)
                camera.publish(camera.monitor.reconfigure(config.monitoring))  # as the detector spells its classes
                log.info("%s: now using %s", camera.name, stand_in.model.name)
            else:
                pipeline.close()


class _UnwantedError(Exception):
    """A reload or a stop has left no camera waiting for the model."""
