"""Our own net as a detector."""

import math

import cv2
import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.detection.attention import Attention, Region, extent, placed, region_around
from trackswitch.detection.detections import Detections
from trackswitch.detection.detector import Detector
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch_models.net import CLASSES, SIDE_MULTIPLE, Net

SWEEP_S = 0.9


class NetDetector(Detector):
    """Every other picture is mirrored. The net then makes other mistakes, which a track averages away for free."""

    labels = frozenset(CLASSES)

    def __init__(self, settings: Tracking, live: bool, zoom: float = 1.0) -> None:
        """It sees the working picture enlarged by `zoom`."""
        self._net, self._zoom = Net(settings.provider, settings.net), zoom
        self.models = {"net": self._net.digest}
        self._attention, self._mirrored = Attention(SWEEP_S), True

    def start(self, scene: Scene, frame: Frame) -> None:
        region, self._mirrored = self._region(scene), not self._mirrored
        left, top, right, bottom = region
        shown = self._shown(right - left), self._shown(bottom - top)
        pictures = scene.picture, scene.background, scene.earlier
        rows = self._net.detect(*(self._show(picture[:, top:bottom, left:right], shown) for picture in pictures))
        corners, labels = placed(rows[:, :4], shown, self._mirrored, region), rows[:, 5].astype(int).tolist()
        found = Detections.in_scene(scene, corners, rows[:, 4], [CLASSES[label] for label in labels])
        self._ready = self._attention.complete(found, region, scene)

    def _region(self, scene: Scene) -> Region:
        if (corners := self._attention.activity(scene)) is None:
            return 0, 0, *scene.size
        step = SIDE_MULTIPLE / self._zoom
        width, height = (math.ceil(side / step) * step for side in extent(corners))
        return region_around(corners, width, height, scene.size)

    def _shown(self, side: int) -> int:
        return max(round(side * self._zoom / SIDE_MULTIPLE), 1) * SIDE_MULTIPLE

    def _show(self, planes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        shown = np.empty((3, size[1], size[0]), np.uint8)
        for plane, out in zip(planes, shown, strict=True):
            cv2.resize(cv2.flip(plane, 1) if self._mirrored else plane, size, out)
        return shown
