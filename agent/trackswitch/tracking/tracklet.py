"""One object as the trackers know it. What is published of it is a `messages.Track`."""

import math
from collections.abc import Sequence

import numpy as np

from trackswitch.tracking.appearance import Appearance, LabelVotes
from trackswitch.tracking.kalman import KalmanFilter
from trackswitch.tracking.life_cycle import LifeCycle

SLOWING_S = 4.0
"""An unseen object slows down over this time."""
RESTING_ERROR = 0.05


class Tracklet:
    def __init__(self, box: Sequence[float], histogram: np.ndarray, pts: float, score: float) -> None:
        self.id = 0
        """0 until it is first reported."""
        self.score = score
        self.kalman = KalmanFilter(box)
        self.life = LifeCycle(pts, (box[0], box[1]))
        self.appearance = Appearance(histogram)
        self.votes = LabelVotes()

    def predict(self, pts: float) -> None:
        kalman, life = self.kalman, self.life
        dt, life.pts = pts - life.pts, pts
        if life.missed:
            slowing = 0.0 if life.stationary else math.exp(-dt / SLOWING_S)
            kalman.vx, kalman.vy = kalman.vx * slowing, kalman.vy * slowing
            if life.stationary and kalman.variance > 0.04 * kalman.w * kalman.h:
                return  # it is waited for where it stood
        kalman.predict(dt)

    def hit(self, histogram: np.ndarray | None = None) -> None:
        """It was detected just now. Give its histogram only when nothing else is in the box."""
        if histogram is not None:
            self.appearance.update(histogram, self.life.pts - self.life.seen)
        self.life.hit((self.kalman.x, self.kalman.y), self.kalman.size)

    def hold(self) -> None:
        """Nothing has changed where it stands, so no detector ran."""
        self.kalman.vx = self.kalman.vy = 0.0
        self.kalman.update_position(self.kalman.x, self.kalman.y, RESTING_ERROR)
        self.life.seen = self.life.pts
