"""When finders that are not running get a brief trial, so that the selector has evidence of them."""

from collections.abc import Collection

OPENING_S = 1.0
EVERY_S = 5.0
RUNS = 2
"""In a row, so that the steadiness of the finds shows."""


class Trials:
    def __init__(self, finders: Collection[str]) -> None:
        self._finders = finders
        self._opening_ends: float | None = None
        self._next, self._runs = 0.0, 0

    def due(self, pts: float, stirring: bool) -> Collection[str]:
        """The finders to run on this measured frame. Blobs are all but free, and an empty scene shows nothing."""
        if self._opening_ends is None:
            self._opening_ends = self._next = pts + OPENING_S
        if pts >= self._next and stirring:
            self._next, self._runs = pts + EVERY_S, RUNS
        self._runs -= 1
        return self._finders if pts < self._opening_ends or self._runs >= 0 else ["blobs"]
