"""When detectors that are not running get a brief trial, so that the selector has evidence of them."""

OPENING_S = 1.0
EVERY_S = 5.0
RUNS = 2
"""In a row, so that the steadiness of the detections shows."""


class Trials:
    def __init__(self) -> None:
        self._opening_ends: float | None = None
        self._next, self._runs = 0.0, 0

    def due(self, pts: float, foreground: bool) -> bool:
        """Call for each detection pass. After the opening it waits for foreground, as an empty scene shows nothing."""
        if self._opening_ends is None:
            self._opening_ends = self._next = pts + OPENING_S
        if pts >= self._next and foreground:
            self._next, self._runs = pts + EVERY_S, RUNS
        self._runs -= 1
        return pts < self._opening_ends or self._runs >= 0
