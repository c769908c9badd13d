"""Running totals over the recent past."""

from collections import deque

import numpy as np


class Window:
    """The rows of the last `length` frames or seconds, but never fewer than the last `least`."""

    def __init__(self, length: float, least: int = 1) -> None:
        self._length, self._least = length, least
        self._rows: deque[tuple[float, np.ndarray]] = deque()
        self._total = np.zeros(1)

    def add(self, at: float, row: np.ndarray) -> None:
        self._rows.append((at, row))
        self._total = self._total + row
        self.total(at)

    def total(self, at: float) -> np.ndarray:
        while len(self._rows) > self._least and self._rows[0][0] <= at - self._length:
            self._total = self._total - self._rows.popleft()[1]
        return self._total

    def mean(self, at: float) -> np.ndarray:
        return self.total(at) / len(self._rows)
