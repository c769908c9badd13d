"""What a tracked object looks like, and what it is taken for."""

from collections import defaultdict

import numpy as np

from trackswitch.detection.detections import UNCLASSIFIED

MEMORY_S = 1.5


class Appearance:
    """A running mean of the colour histograms of its detections."""

    def __init__(self, histogram: np.ndarray) -> None:
        self.histogram = histogram

    def update(self, histogram: np.ndarray, dt: float) -> None:
        self.histogram = self.histogram + np.float32(min(dt / MEMORY_S, 0.3)) * (histogram - self.histogram)


class LabelVotes:
    def __init__(self) -> None:
        self.label = UNCLASSIFIED
        self._votes: defaultdict[str, float] = defaultdict(float)

    def add(self, label: str, weight: float) -> None:
        self._votes[label] += weight
        self.label = max(self._votes, key=self._votes.__getitem__)
