"""One detection pass at a time, off the frame's path, by a model that may never answer."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from trackswitch.detection.detections import Detections

STALL_S = 5.0
"""A pass that takes longer has stalled, and its boxes are too old to use."""
STOP_S = 0.5


class Worker:
    """Its threads are daemons, since the process would wait for a pool's on its way out."""

    def __init__(self) -> None:
        self.cancel: Callable[[], None] = lambda: None
        """Breaks off the pass under way, where the model allows that."""
        self._thread: threading.Thread | None = None
        self._began = 0.0
        self.cpu_s = 0.0
        """What its finished passes have taken."""

    @property
    def stalled(self) -> bool:
        """Any thread may ask."""
        return self._thread is not None and self._thread.is_alive() and time.monotonic() - self._began > STALL_S

    def submit(self, detect: Callable[[], Detections]) -> Future[Detections | None]:
        """The result is None if the pass stalled."""
        result: Future[Detections | None] = Future()
        self._began = began = time.monotonic()

        def run() -> None:
            try:
                detections = detect()
                self.cpu_s += time.thread_time()
                result.set_result(detections if time.monotonic() - began <= STALL_S else None)
            except Exception as error:
                result.set_exception(error)

        self._thread = threading.Thread(target=run, name="detector", daemon=True)
        self._thread.start()
        return result

    def stop(self) -> None:
        """Waits briefly, as a thread that leaves onnxruntime while Python is shutting down aborts the process."""
        self.cancel()
        if self._thread and self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(STOP_S)
