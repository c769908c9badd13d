"""Our own net as a detector."""

import math

import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.detection.detections import Detections
from trackswitch.detection.detector import Detector
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch_models.net import CLASSES, SIDE_MULTIPLE, Net

SWEEP_S = 0.9
"""How often it runs on the whole picture. In between it runs around the foreground and its last detections."""
FOLLOWED_SCORE = 0.2
CONTEXT = 24
"""Working pixels around those."""


class NetDetector(Detector):
    labels = frozenset(CLASSES)

    def __init__(self, settings: Tracking, live: bool) -> None:
        self._net = Net(settings.provider, settings.net)
        self.models = {"net": self._net.digest}
        self._followed, self._sweep_due = np.empty((0, 4)), -math.inf

    def start(self, scene: Scene, frame: Frame) -> None:
        left, top, right, bottom = self._region(scene)
        pictures = scene.picture, scene.background, scene.earlier
        rows = self._net.detect(*(picture[:, top:bottom, left:right] for picture in pictures))
        rows[:, :4] += np.array([left, top, left, top], np.float32)
        self._followed = rows[rows[:, 4] >= FOLLOWED_SCORE, :4]
        self._ready = Detections.in_scene(scene, rows, rows[:, 4], [CLASSES[int(kind)] for kind in rows[:, 5].tolist()])
        self._ready.cropped = (left, top) != (0, 0) or right < scene.size[0] or bottom < scene.size[1]

    def _region(self, scene: Scene) -> tuple[int, int, int, int]:
        corners = np.concatenate([self._followed, scene.motion[:, :4]])
        if scene.learning or scene.pts >= self._sweep_due or not len(corners):
            self._sweep_due = scene.pts + SWEEP_S
            return 0, 0, *scene.size
        (left, top, _, _), (_, _, right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
        low = (max(math.floor((edge - CONTEXT) / SIDE_MULTIPLE), 0) * SIDE_MULTIPLE for edge in (left, top))
        high = (math.ceil((edge + CONTEXT) / SIDE_MULTIPLE) * SIDE_MULTIPLE for edge in (right, bottom))
        return next(low), next(low), next(high), next(high)
