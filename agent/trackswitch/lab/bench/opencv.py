"""OpenCV's single-target trackers, made repeatable."""

import ctypes
from typing import Any

import cv2
import numpy as np

CLASSES = {
    "kcf": "TrackerKCF",
    "csrt": "TrackerCSRT",
    "mosse": "TrackerMOSSE",
    "mil": "TrackerMIL",
    "tld": "TrackerTLD",
    "medianflow": "TrackerMedianFlow",
    "boosting": "TrackerBoosting",
}
MIN_SIDE = {"mil": 5, "boosting": 5, "tld": 5}
"""On a smaller box they may never return: MIL and Boosting search without end for a feature that fits in it."""
_LIBC = ctypes.CDLL(None)


class OpenCvTarget:
    def __init__(self, name: str) -> None:
        self._least_side = MIN_SIDE.get(name, 1)
        self._frames = 0
        self._seed()
        self._tracker = (getattr(cv2, CLASSES[name], None) or getattr(cv2.legacy, CLASSES[name])).create()

    def init(self, image: np.ndarray, box: tuple[float, ...]) -> None:
        """OpenCV wants whole pixels inside the picture."""
        start = np.clip(np.rint(box[:2]), 0, image.shape[1::-1])
        size = np.clip(np.rint(np.add(box[:2], box[2:])), 0, image.shape[1::-1]) - start
        if size.min() < self._least_side:
            raise ValueError(f"the first box, {size[0]:g}x{size[1]:g}, is too small for this tracker")
        self._seed()
        if self._tracker.init(image, (*map(int, start), *map(int, size))) is False:
            raise ValueError("the tracker refused the first box")

    def update(self, image: np.ndarray) -> Any:
        self._seed()
        return self._tracker.update(image)

    def _seed(self) -> None:
        """They draw from global generators, so a result would otherwise depend on which others ran beside it."""
        self._frames += 1
        cv2.setRNGSeed(self._frames)
        _LIBC.srand(self._frames)
