"""A camera's recent quality, for the charts, in fixed space."""

import math
import time
from typing import Any

import numpy as np

from trackswitch.messages import QualitySummary

ROWS = 1800
"""At most one a second."""
MEASURES = tuple(name for name in QualitySummary.__struct_fields__ if name != "predicted")
MAX_TRACKERS = 6


class Series:
    def __init__(self) -> None:
        self._times = np.zeros(ROWS)
        self._values = np.zeros((ROWS, len(MEASURES) + MAX_TRACKERS), np.float32)
        self._trackers: list[str] = []
        self._count = 0

    def add(self, when: float, quality: QualitySummary) -> None:
        if self._count and int(when) == int(self._times[(self._count - 1) % ROWS]):
            return
        self._trackers = list(dict.fromkeys([*self._trackers, *quality.predicted]))[:MAX_TRACKERS]
        values = [*(getattr(quality, name) for name in MEASURES), *map(quality.predicted.get, self._trackers)]
        row = self._count % ROWS
        self._times[row], self._values[row] = when, math.nan
        self._values[row, : len(values)] = values
        self._count += 1

    def after(self, count: int) -> dict[str, Any]:
        """The rows added since there were `count`. A missing value is NaN, which JSON carries as null."""
        rows = np.arange(max(count, self._count - ROWS), self._count) % ROWS
        columns = self._values[rows].astype(float).round(3).T.tolist()
        return {
            "count": self._count,
            "now": time.time(),
            "times": self._times[rows].round(1).tolist(),
            "measures": dict(zip(MEASURES, columns, strict=False)),
            "predicted": dict(zip(self._trackers, columns[len(MEASURES) :], strict=False)),
        }
