"""Red boxes on a plain floor, and detectors that find them by their colour, so that no test depends on a model."""

import cv2
import numpy as np

from trackswitch import Frame, ImageDetector
from trackswitch.detection.detections import Detections
from trackswitch.picture.scene import Scene

SIZE = 384, 288
FLOOR = cv2.resize(np.random.default_rng(0).integers(100, 140, (9, 12), np.uint8), SIZE)[..., None].repeat(3, 2)


def painted(pts, *corners):
    image = FLOOR.copy()
    for left, top, right, bottom in np.round(corners).astype(int):
        image[top:bottom, left:right] = 30, 30, 220
    return Frame.from_image(image, pts)


def patches(red):
    """The corners of each patch of a mask."""
    stats = cv2.connectedComponentsWithStats(red.astype(np.uint8))[2][1:, :4]
    return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:]])


class RedDetector(ImageDetector):
    labels = frozenset({"person", "vehicle"})
    label = "vehicle"

    def detect(self, image):
        corners = patches(image[..., 2].astype(int) - image[..., 0] > 95)
        return corners, [0.9] * len(corners), [self.label] * len(corners)


def scene_at(pts, *moving):
    """A scene whose foreground is these corners."""
    scene = Scene(SIZE)
    scene.pts = pts
    for left, top, right, bottom in moving:
        scene.mask[top:bottom, left:right] = 1
    return scene


def found(scene, *corners, score=0.8, label="person"):
    return Detections.in_scene(scene, np.array(corners), np.full(len(corners), score), [label] * len(corners))


def corners_of(detections):
    """From left to right."""
    centres, sizes = detections.boxes[:, :2], detections.boxes[:, 2:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2])[np.argsort(centres[:, 0])]
