"""Handing work to a thread that sleeps in a poll on its sockets."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable


class Mailbox:
    def __init__(self) -> None:
        self.fileno, self._wakeup = os.pipe()
        os.set_blocking(self._wakeup, False)
        self._work: deque[Callable[[], object]] = deque(maxlen=100_000)
        self._lock = threading.Lock()
        self._open = True

    def post(self, work: Callable[[], object]) -> None:
        """From any thread. It never waits, and does nothing once the mailbox is closed."""
        with self._lock:
            self._work.append(work)
            if self._open and len(self._work) == 1:
                with contextlib.suppress(BlockingIOError):
                    os.write(self._wakeup, b"!")

    def take(self) -> list[Callable[[], object]]:
        """Call when `fileno` is readable."""
        os.read(self.fileno, 4096)
        with self._lock:
            work = list(self._work)
            self._work.clear()
        return work

    def close(self) -> None:
        with self._lock:
            if self._open:
                os.close(self.fileno)
                os.close(self._wakeup)
            self._open = False
