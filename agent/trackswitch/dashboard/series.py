"""A camera's recent quality, for the charts, in fixed space."""

import math
import time
from typing import Any

import numpy as np

from trackswitch.messages import QualitySummary, Status

ROWS = 1800
"""About one a second."""
QUALITY = tuple(name for name in QualitySummary.__struct_fields__ if name != "predicted")
MEASURES = ("reliable", "trust", "fps", *QUALITY)
MAX_TRACKERS = 12


def trust(status: Status) -> float | None:
    """A box too old to say has only its prediction, which is left out where it would belie `reliable`."""
    if status.trust is None and status.quality and status.reliable:
        return status.quality.predicted.get(status.tracker or "")
    return status.trust


class Series:
    def __init__(self) -> None:
        self._times = np.zeros(ROWS)
        self._values = np.zeros((ROWS, len(MEASURES) + MAX_TRACKERS), np.float16)
        self._trackers: list[str] = []
        self._count = 0

    def add(self, when: float, status: Status) -> None:
        """The first status of each second is kept, and any that changes `reliable`."""
        last = (self._count - 1) % ROWS
        repeats = self._count and int(when) == int(self._times[last]) and self._values[last, 0] == status.reliable
        if repeats or not (quality := status.quality):
            return
        self._trackers = list(dict.fromkeys([*self._trackers, *quality.predicted]))[:MAX_TRACKERS]
        values = [status.reliable, trust(status), status.fps, *(getattr(quality, name) for name in QUALITY)]
        values += map(quality.predicted.get, self._trackers)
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
