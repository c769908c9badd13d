"""Sharing the cores fairly when there is more to analyse than they can do."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator

LEASE_S = 0.2


class Turns:
    """Lets `places` analysers work at once, and the rest in order of arrival.

    Each picks its frame only when its turn comes, so overload lowers every camera's rate and not its freshness.
    A turn that outlasts its lease is forfeit, so that one hung analyser cannot hold up the others.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._working: dict[threading.Event, float] = {}
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def take(self, ticket: threading.Event) -> Iterator[None]:
        """Each analyser brings its own `ticket`."""
        ticket.clear()
        with self._lock:
            self._waiting.append(ticket)
            self._admit()
        while not ticket.wait(LEASE_S / 2):
            with self._lock:
                self._admit()
        try:
            yield
        finally:
            with self._lock:
                del self._working[ticket]
                self._admit()

    def _admit(self) -> None:
        now = time.monotonic()
        while self._waiting and sum(now - since < LEASE_S for since in self._working.values()) < self._places:
            ticket = self._waiting.popleft()
            self._working[ticket] = now
            ticket.set()
