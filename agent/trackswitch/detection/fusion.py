"""The detections of a quick detector and of a slow one, for one picture, as one set."""

import numpy as np

from trackswitch.detection.detections import CONFIDENT, Detections
from trackswitch_kernels.assignment import assign
from trackswitch_kernels.boxes import most_shared, overlap

SAME_IOU = 0.4
VETO = 0.45
"""The share of its score that a lone detection loses when the other detector usually agrees."""
MEMORY = 0.98
SLOW_WEIGHT = 1.5
"""How much more the slow detector's box counts than the quick one's, at the same score."""
PART = 0.7
"""A lone detection with this much of it inside an agreed one is a part or a double of it."""


class Fusion:
    """Agreement raises a score. Silence lowers it only as far as the silent detector has been seeing things here."""

    def __init__(self) -> None:
        self._agreed, self._proposed = np.zeros(2), np.full(2, 2.0)

    def __call__(self, quick: Detections, slow: Detections) -> Detections:
        pairs = np.array(assign(1 - overlap(quick.boxes, slow.boxes), 1 - SAME_IOU), int).reshape(-1, 2)
        agreed = _merged(quick.take(pairs[:, 0]), slow.take(pairs[:, 1]))
        parts = [agreed]
        for side, detections in enumerate((quick, slow)):
            alone = np.ones(len(detections.scores), bool)
            alone[pairs[:, side]] = False
            confident = detections.scores >= CONFIDENT
            self._agreed[side] = MEMORY * self._agreed[side] + (confident & ~alone).sum()
            self._proposed[side] = MEMORY * self._proposed[side] + confident.sum()
            lone = detections.take(np.flatnonzero(alone))
            lone.scores *= 1 - VETO * self._agreed[side] / max(self._proposed[side], 1e-9)
            inside = most_shared(lone.boxes, agreed.boxes) > PART
            lone.scores[inside] *= 0.7
            parts.append(lone)
        return Detections.join(parts)


def _merged(quick: Detections, slow: Detections) -> Detections:
    weight = SLOW_WEIGHT * slow.scores**2
    slow.boxes = quick.boxes + (weight / (weight + quick.scores**2))[:, None] * (slow.boxes - quick.boxes)
    high, low = np.maximum(quick.scores, slow.scores), np.minimum(quick.scores, slow.scores)
    slow.scores = high + (1 - high) * low * 0.6
    return slow
