"""The finds of the net and of a user's detector, for one picture, as one set."""

import numpy as np

from trackswitch.detection.detections import Detections
from trackswitch.tracking.boxes import CONFIDENT
from trackswitch_kernels.assignment import assign
from trackswitch_kernels.boxes import most_shared, overlap

SAME_IOU = 0.4
VETO = 0.45
"""The share of its score that a lone find loses when the other finder usually agrees."""
MEMORY = 0.98
DETECTOR_WEIGHT = 1.5
"""How much more the detector's box counts than the net's, at the same score."""
PART = 0.7
"""A lone find with this much of it inside an agreed one is a part or a double of it."""


class Fusion:
    """Agreement raises a score. Silence lowers it only as far as the silent finder has been seeing things here."""

    def __init__(self) -> None:
        self._seconded, self._proposed = np.zeros(2), np.full(2, 2.0)

    def __call__(self, net: Detections, detector: Detections) -> Detections:
        pairs = np.array(assign(1 - overlap(net.boxes, detector.boxes), 1 - SAME_IOU), int).reshape(-1, 2)
        agreed = _agreed(net.take(pairs[:, 0]), detector.take(pairs[:, 1]))
        parts = [agreed]
        for side, finds in enumerate((net, detector)):
            alone = np.ones(len(finds.scores), bool)
            alone[pairs[:, side]] = False
            confident = finds.scores >= CONFIDENT
            self._seconded[side] = MEMORY * self._seconded[side] + (confident & ~alone).sum()
            self._proposed[side] = MEMORY * self._proposed[side] + confident.sum()
            lone = finds.take(np.flatnonzero(alone))
            lone.scores *= 1 - VETO * self._seconded[side] / max(self._proposed[side], 1e-9)
            inside = most_shared(lone.boxes, agreed.boxes) > PART
            lone.scores[inside] *= 0.7
            parts.append(lone)
        return Detections.join(parts)


def _agreed(net: Detections, detector: Detections) -> Detections:
    weight = DETECTOR_WEIGHT * detector.scores**2
    detector.boxes = net.boxes + (weight / (weight + net.scores**2))[:, None] * (detector.boxes - net.boxes)
    high, low = np.maximum(net.scores, detector.scores), np.minimum(net.scores, detector.scores)
    detector.scores = high + (1 - high) * low * 0.6
    return detector
