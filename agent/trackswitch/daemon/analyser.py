"""Taking one camera's frames through its pipeline, a turn at a time."""

import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

from trackswitch.daemon.backoff import Backoff
from trackswitch.daemon.demand import Usage
from trackswitch.daemon.pool import WorkerPool
from trackswitch.daemon.reader import LIVE, Condition
from trackswitch.daemon.stand_in import StandIn
from trackswitch.detection import worker
from trackswitch.messages import Message
from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Analysis, Pipeline
from trackswitch.source.ring import Ring

STALL_S = 5.0
RETRY_S = 4.0
TURN_S = 0.025
"""A turn goes on to further waiting frames for this long, while the camera's state is in the cache."""
LATE_S, HUNG_S = 0.08, 2.0
"""A frame that has waited this long shows that the box is falling behind, unless one frame holds it up for so long."""
log = logging.getLogger(__name__)


class Listener(Protocol):
    name: str

    def on_analysis(self, frame: Frame, analysis: Analysis) -> None: ...

    def has_signal(self) -> bool: ...

    def publish(self, messages: Sequence[Message]) -> None: ...


class Analyser:
    """An error costs this camera its tracks and its pipeline. It gets a new one after a pause."""

    def __init__(
        self, listener: Listener, ring: Ring, pool: WorkerPool, pipeline: Pipeline, rebuild: Callable[[], Pipeline]
    ) -> None:
        self._listener, self._ring, self._pool, self._rebuild = listener, ring, pool, rebuild
        self.pipeline = pipeline
        self.recent: deque[tuple[float, float]] = deque(maxlen=128)
        """When each of the last frames was finished, and how long after it was decoded."""
        self._condition, self._last_error = LIVE, ""
        self._began: float | None = None
        self._cpu_s = 0.0
        self._backoff, self._built = Backoff(RETRY_S), time.monotonic()
        self._rebuild_at: float | None = None
        self._next: Pipeline | None = None
        self._tracking = self._stopping = False
        self.finished = threading.Event()

    @property
    def busy_s(self) -> float:
        """How long the frame in hand has taken."""
        began = self._began
        return 0.0 if began is None else time.monotonic() - began

    @property
    def late(self) -> bool:
        return self._ring.waited_s > LATE_S and self.busy_s < HUNG_S

    @property
    def usage(self) -> Usage:
        pipeline = self.pipeline
        return Usage(self._cpu_s + pipeline.detectors_cpu_s, pipeline.passes)

    @property
    def condition(self) -> Condition:
        if self.busy_s > STALL_S:
            return Condition("lost", "analysis_stalled", f"one frame's analysis has taken over {STALL_S:g} s")
        if self._condition is LIVE and self.pipeline.stalled:
            return Condition("live", "detector_stalled", f"the detector has not answered for over {worker.STALL_S:g} s")
        if self._condition is LIVE and isinstance(pipeline := self.pipeline, StandIn):
            return Condition("live", "detector_missing", pipeline.detail)
        return self._condition

    def wake(self) -> None:
        """Call for each frame, and a few times a second."""
        self._pool.ask(self._take_turn)

    def replace(self, pipeline: Pipeline) -> None:
        """From any thread: it takes over at the next turn, and the tracks so far end."""
        self._next = pipeline

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def _take_turn(self) -> None:
        if self.finished.is_set():
            return
        if self._stopping:
            self._close_pipeline()
            del self._listener  # a cycle would keep a retired camera's frames until some later collection
            self.finished.set()
        elif self._rebuild_at is None or time.monotonic() >= self._rebuild_at:
            try:
                self._analyse()
            except Exception as error:
                self._fail(error)

    def _analyse(self) -> None:
        """It picks its frames only now, so overload lowers every camera's rate and not its freshness."""
        if self._rebuild_at is not None:
            self._built = time.monotonic()
            self.pipeline, self._rebuild_at = self._rebuild(), None
        if self._next:
            self._close_pipeline()
            self.pipeline, self._next = self._next, None
        until = time.monotonic() + TURN_S
        while self._ring.in_use and time.monotonic() < until:
            self._take_frame()
            self._tracking = True
        if self._ring.in_use:
            self.wake()
        elif self._tracking and not self._listener.has_signal():
            self._listener.publish(self.pipeline.end_tracks())
            self._tracking = False

    def _take_frame(self) -> None:
        with self._ring.take() as (frame, arrived):
            self._began = time.monotonic()
            cpu_s = time.thread_time()
            analysis = self.pipeline.track(frame)
            self._cpu_s += time.thread_time() - cpu_s
            finished = time.monotonic()
            self.recent.append((finished, finished - arrived))
            self._listener.on_analysis(frame, analysis)
        self._began, self._condition = None, LIVE

    def _fail(self, error: Exception) -> None:
        detail = f"analysis failed: {type(error).__name__}: {error}"
        self._began, self._condition = None, Condition("lost", "analysis_failed", detail)
        if type(error).__name__ != self._last_error:
            log.error("%s: %s", self._listener.name, detail, exc_info=error)
        self._last_error = type(error).__name__
        self._close_pipeline()
        self._rebuild_at = time.monotonic() + self._backoff.after(time.monotonic() - self._built)

    def _close_pipeline(self) -> None:
        with contextlib.suppress(Exception):  # what has just failed may fail again
            self._listener.publish(self.pipeline.end_tracks())
        with contextlib.suppress(Exception):
            self.pipeline.close()
