"""The default selector's features: how good the picture is, and how a finder has lately been doing in this scene.

None of it reads the book, so a finder on trial is judged exactly as the running one is.
"""

import math

import cv2
import numpy as np

from trackswitch.bank.boxes import CONFIDENT
from trackswitch.bank.finds import Finds
from trackswitch.quality import Measures
from trackswitch.scene import Scene
from trackswitch_kernels import boxes

PICTURE = ("residual", "speckle", "blur", "contrast", "detail", "clipped", "interval")
"""Brightness and blockiness are left out: they told views apart, and made errors on new views larger."""
FINDS = ("count", "score", "doubt", "steadiness", "explained", "filled", "size", "crowding", "foreground")
FEATURES = [*PICTURE, "informed", *FINDS]
TRENDS = dict.fromkeys(("residual", "speckle", "blur", "clipped", "interval", "doubt", "crowding"), -1) | dict.fromkeys(
    ("contrast", "detail", "score", "steadiness", "explained"), 1
)
"""Which way F may move as a feature grows. With so few views, this keeps a model from learning accidents."""
MEMORY_S = 1.2
LEAST_FOREGROUND = 1 / 1500
RECENT_S = 0.7
STEADY_IOU = 0.25


def picture_features(measures: Measures, scene: Scene, interval_s: float) -> list[float]:
    clipped = measures.clipped_dark + measures.clipped_bright
    return [scene.noise, measures.speckle, measures.blur, measures.contrast, measures.edge_entropy, clipped, interval_s]


class Evidence:
    """Running means of FINDS for one finder."""

    def __init__(self) -> None:
        self._sums, self._weights = np.zeros(len(FINDS)), np.zeros(len(FINDS))
        self._previous = np.empty((0, 4))
        self._pts = -math.inf

    def notice(self, finds: Finds, objects_seen: bool) -> bool:
        """Says whether these finds show an object: a box that was there last time too.

        They are evidence only if they do, or if another finder has just seen objects. Rain or leaves in an empty
        scene say nothing of how people would be tracked.
        """
        confident = finds.scores >= CONFIDENT
        found = finds.boxes[confident]
        gap, self._pts = finds.pts - self._pts, finds.pts
        steadiness = boxes.overlap(found, self._previous).max(1, initial=0)
        self._previous, shows_objects = found, gap < RECENT_S and bool((steadiness > STEADY_IOU).any())
        if not (shows_objects or objects_seen):
            return False
        foreground = cv2.countNonZero(finds.mask) / finds.mask.size
        total, sure = finds.scores.sum(), finds.scores[confident].sum()
        values = {"count": len(found), "doubt": 1 - sure / (total + 0.05), "foreground": foreground}
        if foreground >= LEAST_FOREGROUND:
            covered = boxes.paint(found * (1, 1, 1.2, 1.1), *finds.mask.shape) & finds.mask
            values["explained"] = cv2.countNonZero(covered) / (foreground * finds.mask.size)
        if len(found):
            values["score"] = sure / len(found)
            values["filled"] = finds.filled[confident].sum() / len(found)
            values["size"] = np.log(found[:, 2] * found[:, 3]).sum() / len(found) / 2
            values["crowding"] = boxes.overlap(found, found).sum() / len(found) - 1
            if gap < RECENT_S:
                values["steadiness"] = steadiness.sum() / len(found)
        kept = math.exp(-min(gap, RECENT_S) / MEMORY_S)
        self._sums = kept * self._sums + [values.get(name, 0.0) for name in FINDS]
        self._weights = kept * self._weights + [name in values for name in FINDS]
        return shows_objects

    def features(self) -> list[float]:
        """A mean with little behind it shrinks towards 0."""
        return (self._sums / (self._weights + 0.1)).tolist()

    @property
    def exists(self) -> bool:
        return bool(self._weights[0])
