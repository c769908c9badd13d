"""Connected components of the foreground, as detections."""

import numpy as np

from trackswitch.detection.detections import MAX_DETECTIONS, UNCLASSIFIED, Detections
from trackswitch.detection.detector import Detector
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene

MIN_AREA = 1 / 2000
"""Of the picture, for a blob to start a track. A quarter of that may be a part of one."""
MAX_AREA = 1 / 3


class BlobDetector(Detector):
    labels = frozenset([UNCLASSIFIED])

    def start(self, scene: Scene, frame: Frame) -> None:
        areas = scene.blobs[:, 4] / scene.mask.size
        blobs = scene.blobs[(areas >= MIN_AREA / 4) & (areas < MAX_AREA)]
        blobs = blobs[np.argsort(-blobs[:, 4])[:MAX_DETECTIONS]]
        scores = 1 - 0.5 ** (blobs[:, 4] / (MIN_AREA * scene.mask.size))
        self._ready = Detections.in_scene(scene, blobs, scores, [UNCLASSIFIED] * len(blobs))
