"""The frames between a reader, which never waits, and an analyser, which may fall behind."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from trackswitch.picture.frame import Frame

SLOTS = 6
STALE_S = 0.25


class Slot(NamedTuple):
    frame: Frame
    arrived: float
    """When it was decoded, on the monotonic clock."""


class Ring:
    """A fixed number of slots. The pixels stay in the decoder's pool of buffers, so nothing is copied.

    A short burst, as networks deliver, is analysed in order. Once a frame has gone stale or been overwritten,
    analysis jumps to the newest, so that latency stays flat.
    """

    def __init__(self) -> None:
        self._waiting: deque[Slot] = deque(maxlen=SLOTS)
        self._lock = threading.Lock()
        self._overflowed = self._lent = False
        self.dropped = 0

    @property
    def in_use(self) -> bool:
        """Whether any frame is waiting or being analysed."""
        return bool(self._waiting) or self._lent

    @property
    def waited_s(self) -> float:
        """How long the oldest waiting frame has."""
        with self._lock:
            return time.monotonic() - self._waiting[0].arrived if self._waiting else 0.0

    def put(self, frame: Frame) -> None:
        with self._lock:
            if len(self._waiting) == SLOTS:
                self.dropped, self._overflowed = self.dropped + 1, True
            self._waiting.append(Slot(frame, time.monotonic()))

    def count_dropped(self, frames: int) -> None:
        with self._lock:
            self.dropped += frames

    @contextlib.contextmanager
    def take(self) -> Iterator[Slot]:
        """Lends the next frame. There must be one."""
        with self._lock:
            if self._overflowed or time.monotonic() - self._waiting[0].arrived > STALE_S:
                while len(self._waiting) > 1:
                    self._waiting.popleft()
                    self.dropped += 1
            self._overflowed, self._lent = False, True
            slot = self._waiting.popleft()
        try:
            yield slot
        finally:
            self._lent = False
