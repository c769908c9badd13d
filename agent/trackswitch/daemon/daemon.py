"""Starting, reloading and stopping the cameras and the endpoints."""

import contextlib
import dataclasses
import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Self

import cv2

from trackswitch.analytics.monitor import Monitor
from trackswitch.config import CameraConfig, Config
from trackswitch.config.tracking import Tracking
from trackswitch.daemon import memory
from trackswitch.daemon.camera import Camera, Shared
from trackswitch.daemon.history import History
from trackswitch.daemon.pool import WorkerPool
from trackswitch.daemon.preflight import prepare
from trackswitch.daemon.reader import Condition
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Host
from trackswitch.pipeline import Pipeline
from trackswitch.source.address import redact
from trackswitch.store.claims import Claims
from trackswitch.store.control import ControlServer
from trackswitch.store.folder import StateFolder
from trackswitch.transport.publisher import Publisher
from trackswitch.warmup import warm_up

if TYPE_CHECKING:
    from trackswitch.daemon.metrics import MetricsServer

TICK_S = 0.25
HOST_S = 5.0
HUNG_S = 60.0
"""A stage that has made no progress for this long will not recover without a restart."""
GRACE_S = 1.0
TRIM_S = 10.0
REMOVED = Condition("ended", "removed", "the camera was taken out of the config")
log = logging.getLogger(__name__)


class Daemon:
    """`with Daemon(config.load(path)):` runs it on threads of its own. `clock` gives the time in messages."""

    def __init__(self, config: Config, clock: Callable[[], float] = time.time) -> None:
        if not config.cameras:
            raise TrackswitchError("there is no camera: give a SOURCE, or a --config with a [cameras.NAME] table")
        self.config = config
        self.cameras: dict[str, Camera] = {}
        """Replaced whole at a reload, so any thread may read it."""
        self.metrics: MetricsServer | None = None
        self._publisher = Publisher(config.host, clock)
        self._shared = Shared(self._publisher, WorkerPool(_cores()), clock)
        self._histories: defaultdict[str, History] = defaultdict(History)
        self._state, self._resources = StateFolder(config.state), contextlib.ExitStack()
        self._claims = Claims(config.state)
        self._warm: set[Tracking] = set()
        self._stopped, self._changing = threading.Event(), threading.Lock()
        self._version = version("trackswitch")
        self._reload: str | None = None
        self._sealed: str | None = None
        """What subscribers are told of the config."""
        self._half_applied = False
        self._ticked_at, self._host_due, self._cpu = time.monotonic(), 0.0, (time.monotonic(), time.process_time())

    @property
    def addresses(self) -> list[str]:
        """The endpoints, with the real port where the config said 0."""
        return self._publisher.addresses(previews=False)

    @property
    def preview_addresses(self) -> list[str]:
        return self._publisher.addresses(previews=True)

    @property
    def ended(self) -> bool:
        """Whether every source was a file, and has been played."""
        return bool(self.cameras) and all(camera.status.state == "ended" for camera in self.cameras.values())

    def start(self) -> None:
        """Returns once the kernels are ready and the cameras are being connected."""
        cv2.setNumThreads(1)
        try:
            with self._changing:
                if not self._stopped.is_set():  # a port in use is named before the kernels are compiled
                    self._publisher.route(self.config.routes)
            self._apply(self.config)
            self._resources.enter_context(ControlServer(self.config.state, self.accept))
        except BaseException:
            self.stop()
            raise
        self._repeat("supervisor", TICK_S, self._tick)
        self._repeat("state", 1.0, self._save)  # apart, as a slow disk must not hold up `status`
        self._repeat("memory", TRIM_S, memory.give_back)

    def reload(self, load: Callable[[], Config]) -> bool:
        """Touches only what changed. A bad config changes nothing, and `host` messages say why."""
        try:
            config = load()
            if (config.host, config.state) != (self.config.host, self.config.state):
                raise TrackswitchError("`host` and `state` change only at a restart")
            if not config.cameras:
                raise TrackswitchError("it has no camera")
            try:
                self._apply(config)
            except Exception:
                if self._half_applied:
                    self._apply(self.config)
                raise
            self._reload = "ok"
            log.info("reloaded the config")
        except Exception as error:
            self._reload = redact(str(error)) or type(error).__name__
            outcome = (
                "could not go back to the old config, so reload again" if self._half_applied else "kept the old config"
            )
            log.error("%s: %s", outcome, self._reload, exc_info=not isinstance(error, TrackswitchError))
        self._host_due = 0.0
        return self._reload == "ok"

    def accept(self, name: str) -> bool:
        """Takes a camera's present view as its baseline. False if there is no such camera."""
        if camera := self.cameras.get(name):
            camera.publish(camera.monitor.accept())
        return camera is not None

    def problem(self) -> str | None:
        """What is hung, if anything. A dead camera is not a problem of the daemon's."""
        now = time.monotonic()
        waits = {"the supervisor": now - self._ticked_at, "the publisher": now - self._publisher.progress_at}
        waits |= {f"the analysis of {name}": camera.analyser.busy_s for name, camera in self.cameras.items()}
        return next((f"{what} has hung" for what, wait in waits.items() if wait > HUNG_S and self.cameras), None)

    def stop(self) -> None:
        """Within about two seconds. A reader that is waiting on a silent camera ends later, at its timeout."""
        with self._changing:
            if self._stopped.is_set():
                return
            self._stopped.set()
            self._retire(list(self.cameras.values()), {}, Condition("ended", "stopped", "the daemon was stopped"))
            self._claims.keep_only(())
            self._shared.pool.close()
            self._publisher.close()
            self._resources.close()
            if self.metrics:
                self.metrics.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _apply(self, config: Config) -> None:
        """Does all that is likely to fail before it touches an endpoint or a camera."""
        with contextlib.ExitStack() as undo:
            pipelines: dict[str, Pipeline] = {}
            for name, wanted in config.cameras.items():
                pipelines[name] = prepare(name, wanted, self._histories[name])
                undo.callback(pipelines[name].close)
            metrics = self._metrics_for(config)
            if metrics and metrics is not self.metrics:
                undo.callback(metrics.close)
            for tracking in {camera.tracking for camera in config.cameras.values()} - self._warm:
                warm_up(tracking)
                self._warm.add(tracking)
            sealed = config.digest and self._state.seal(config.digest)
            with self._changing:
                if self._stopped.is_set():
                    return
                try:
                    for key, name in _own_state(config).items():
                        self._claims.take(key, name)
                    self._publisher.route(config.routes)
                    self._half_applied, self._ticked_at = True, time.monotonic()
                    self._swap_cameras(config.cameras, pipelines)
                    undo.pop_all()
                    if self.metrics and self.metrics is not metrics:
                        self.metrics.close()
                    self.config, self.metrics, self._sealed, self._half_applied = config, metrics, sealed, False
                finally:
                    self._claims.keep_only(_own_state(self.config))

    def _metrics_for(self, config: Config) -> "MetricsServer | None":
        if config.metrics is None:
            return None
        if self.metrics and config.metrics == self.config.metrics:
            return self.metrics
        from trackswitch.daemon.metrics import MetricsServer

        return MetricsServer(config.metrics, lambda: self.cameras.values(), self.problem)

    def _swap_cameras(self, wanted: dict[str, CameraConfig], pipelines: dict[str, Pipeline]) -> None:
        """If a camera cannot be started, only those that were not touched are left running."""
        old = self.cameras
        kept = {name for name in old.keys() & wanted.keys() if _runs_on(old[name], wanted[name], pipelines[name])}
        going = [camera for name, camera in old.items() if name not in kept]
        self._retire(going, wanted, REMOVED)
        cameras = {name: old[name] for name in kept}
        with contextlib.ExitStack() as undo:
            undo.callback(setattr, self, "cameras", cameras.copy())
            for name in (name for name in wanted if name not in kept):
                config = wanted[name]
                if name in old:
                    monitor = old[name].monitor
                else:
                    self._state.restore(config.state_key, monitor := Monitor(config.monitoring))
                cameras[name] = Camera(name, config, self._histories[name], monitor, pipelines[name], self._shared)
                undo.callback(self._retire, [cameras[name]], self.config.cameras, REMOVED)
                cameras[name].start()
            undo.pop_all()
        for name, config in wanted.items():
            if name in kept:
                pipelines[name].close()
            if name in old and old[name].config.monitoring != config.monitoring:
                cameras[name].publish(cameras[name].monitor.reconfigure(config.monitoring))
            cameras[name].config = config
        self.cameras = {name: cameras[name] for name in wanted}

    def _retire(self, going: list[Camera], wanted: dict[str, CameraConfig], last: Condition) -> None:
        for camera in going:
            camera.stop()
        deadline = time.monotonic() + GRACE_S
        for camera in going:
            camera.finish(deadline, None if camera.name in wanted else last)
            self._publisher.forget(camera.name)
            self._state.save(camera.config.state_key, camera.monitor, final=True)

    def _repeat(self, name: str, interval_s: float, work: Callable[[], None]) -> None:
        def run() -> None:
            failing = False
            while not self._stopped.wait(interval_s):
                try:
                    work()
                    failing = False
                except Exception:
                    if not failing:
                        log.exception("the %s thread met an error", name)
                    failing = True

        threading.Thread(target=run, name=name, daemon=True).start()

    def _tick(self) -> None:
        self._ticked_at = now = time.monotonic()
        if now >= self._host_due:
            self._host_due = now + HOST_S - TICK_S / 2
            self._publisher.send(None, [self._host(now)])
        with contextlib.ExitStack() as each:  # so that an error in one camera's turn does not cost the next its own
            for camera in self.cameras.values():
                each.callback(camera.tick)

    def _save(self) -> None:
        for camera in self.cameras.values():
            self._state.save(camera.config.state_key, camera.monitor)

    def _host(self, now: float) -> Host:
        (then, used), self._cpu = self._cpu, (now, time.process_time())
        models: dict[str, str] = {}
        for name, camera in self.cameras.items():
            for model, digest in camera.analyser.pipeline.models.items():
                models[model if models.get(model, digest) == digest else f"{name}/{model}"] = digest
        load = round((self._cpu[1] - used) / (now - then), 3)
        return Host(version=self._version, models=models, config=self._sealed, reload=self._reload, load=load)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _own_state(config: Config) -> dict[str, str]:
    """Cameras by the state that they cannot share. Two daemons that watch one unnamed source learn one baseline."""
    return {
        camera.state_key: name
        for name, camera in config.cameras.items()
        if camera.state_key == name or camera.monitoring.lines
    }


def _runs_on(camera: Camera, config: CameraConfig, pipeline: Pipeline) -> bool:
    """Whether a running camera needs no restart: only its alarms, zones or lines differ."""
    return (
        dataclasses.replace(camera.config, monitoring=config.monitoring) == config
        and camera.config.monitoring.ignore == config.monitoring.ignore
        and camera.analyser.pipeline.models == pipeline.models
    )
