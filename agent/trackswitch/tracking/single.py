"""The mean shift and particle followers on their own: one target, from its first box, with no background model."""

import cv2
import numpy as np

from trackswitch.detection.detections import sample_grid
from trackswitch.messages import Box
from trackswitch.tracking.blobs import FOLLOWER_ERROR, MIN_SIMILARITY, Follower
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
        histogram = appearance.histograms(_codes(image), sample_grid(), centred)[0]
        self._track, self._follower = Tracklet(centred[0].tolist(), histogram, 0.0, 1.0), self.follower()

    def update(self, image: np.ndarray) -> Box:
        track = self._track
        kalman = track.kalman
        track.predict(track.life.pts + STEP_S)
        x, y, scale, similarity = self._follower.locate(track, _codes(image))
        track.life.missed = similarity < MIN_SIMILARITY
        if not track.life.missed:
            kalman.update_position(x, y, FOLLOWER_ERROR / 4)
            kalman.update_size(kalman.w * scale, kalman.h * scale, 1.0)
        kalman.x, kalman.y = min(max(kalman.x, 0), image.shape[1]), min(max(kalman.y, 0), image.shape[0])
        return kalman.x - kalman.w / 2, kalman.y - kalman.h / 2, kalman.w, kalman.h


class MeanShiftTarget(_Target):
    follower = MeanShift


class ParticleTarget(_Target):
    follower = Particles


def _codes(image: np.ndarray) -> np.ndarray:
    y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    return appearance.colour_codes(np.stack([y, u, v]), np.ones_like(y))
