"""The mean shift and particle followers on their own: one target, from its first box, with no background model."""

import cv2
import numpy as np

from trackswitch.detection.detections import sample_grid
from trackswitch.messages import Box
from trackswitch.tracking.blobs import FOLLOWER_ERROR, MIN_LIKENESS, Follower
from trackswitch.tracking.mean_shift import MeanShift
from trackswitch.tracking.particles import Particles
from trackswitch.tracking.tracklet import Tracklet
from trackswitch_kernels import appearance

STEP_S = 0.1
"""Single-target trackers are given no timestamps, so frames are taken to be this far apart."""


class _Target:
    follower: type[Follower]

    def init(self, image: np.ndarray, box: Box) -> None:
        """`image` is BGR, and `box` is left, top, width and height."""
        left, top, w, h = map(float, box)
        centred = np.array([[left + w / 2, top + h / 2, max(w, 1), max(h, 1)]])
        look = appearance.histograms(_codes(image), sample_grid(), centred)[0]
        self._entry, self._follower = Tracklet(centred[0].tolist(), look, 0.0, 1.0), self.follower()

    def update(self, image: np.ndarray) -> Box:
        entry = self._entry
        entry.advance(entry.pts + STEP_S)
        x, y, scale, likeness = self._follower.locate(entry, _codes(image))
        entry.missed = likeness < MIN_LIKENESS
        if not entry.missed:
            entry.place(x, y, FOLLOWER_ERROR / 4)
            entry.resize(entry.w * scale, entry.h * scale, 1.0)
        entry.x, entry.y = min(max(entry.x, 0), image.shape[1]), min(max(entry.y, 0), image.shape[0])
        return entry.x - entry.w / 2, entry.y - entry.h / 2, entry.w, entry.h


class MeanShiftTarget(_Target):
    follower = MeanShift


class ParticleTarget(_Target):
    follower = Particles


def _codes(image: np.ndarray) -> np.ndarray:
    y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    return appearance.colour_codes(np.stack([y, u, v]), np.ones_like(y))
