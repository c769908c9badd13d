"""The frames between a reader, which never waits, and an analyser, which may fall behind."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from trackswitch.frame import MIN_SIDE, Frame
from trackswitch.source.picture import Picture

SLOTS = 6
STALE_S = 0.25


@dataclass(slots=True)
class Slot:
    frame: Frame
    arrived: float = 0.0
    """When it was decoded, on the monotonic clock."""


class Ring:
    """Fixed slots, whose planes are reallocated only when the picture changes size.

    A short burst, as networks deliver, is analysed in order. Once a frame has gone stale or been overwritten,
    analysis jumps to the newest, so that latency stays flat.
    """

    def __init__(self) -> None:
        self._free = [Slot(Frame.blank(MIN_SIDE, MIN_SIDE)) for _ in range(SLOTS)]
        self._waiting: deque[Slot] = deque()
        self._changed = threading.Condition(threading.Lock())
        self._overflowed = self._woken = False
        self.dropped = 0

    @property
    def in_use(self) -> bool:
        """Whether any frame is waiting or being analysed."""
        return len(self._free) < SLOTS

    def put(self, picture: Picture, number: int, pts: float, unix_time: float) -> None:
        arrived = time.monotonic()
        with self._changed:
            self.dropped += not self._free
            self._overflowed |= not self._free
            slot = self._free.pop() if self._free else self._waiting.popleft()  # the last freed is still in cache
        try:
            frame = picture.into(slot.frame)
        except Exception:
            self._free.append(slot)
            raise
        frame.number, frame.pts, frame.time, slot.arrived = number, pts, unix_time, arrived
        with self._changed:
            self._waiting.append(slot)
            self._changed.notify()

    def count_dropped(self, frames: int) -> None:
        with self._changed:
            self.dropped += frames

    def wait(self, timeout_s: float) -> bool:
        """Whether a frame is waiting, at the latest after `timeout_s` or a `wake`."""
        with self._changed:
            if not self._waiting and not self._woken:
                self._changed.wait(timeout_s)
            self._woken = False
            return bool(self._waiting)

    def wake(self) -> None:
        with self._changed:
            self._woken = True
            self._changed.notify()

    @contextlib.contextmanager
    def take(self) -> Iterator[Slot]:
        """Lends the next frame. Call it after `wait` has said that there is one."""
        with self._changed:
            if self._overflowed or time.monotonic() - self._waiting[0].arrived > STALE_S:
                while len(self._waiting) > 1:
                    self._free.append(self._waiting.popleft())
                    self.dropped += 1
            slot, self._overflowed = self._waiting.popleft(), False
        try:
            yield slot
        finally:
            with self._changed:
                self._free.append(slot)
