"""One object: where it is, what it looks like, and how sure we are of it.

Positions are in working pixels. Constants are in seconds and in object sizes, sqrt(width * height).
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

UNCLASSIFIED = "object"
ACCELERATION = 0.7
"""How fast velocity wanders, in sizes a second after one second. Higher follows turns sooner and jitters more."""
FIRST_SPEED = 1.5
"""The doubt about a new object's velocity, in sizes a second."""
GROWTH = 0.2
"""How fast the log of size wanders, after one second."""
COASTING_S = 4.0
"""An unseen object slows down over this time."""
LOOK_MEMORY_S = 1.5
STILL_RADIUS, STILL_S = 0.25, 2.0
"""An object that stays this near to one place for this long is stationary."""
RESTING_ERROR = 0.05
COAST_S = 0.3
"""How long a track is still shown after it was last found."""
HIDDEN_COAST_S = 0.9
"""The same while it is behind another."""


class Tracklet:
    def __init__(self, box: Sequence[float], look: np.ndarray, pts: float, score: float) -> None:
        self.x, self.y, self.w, self.h = box
        self.vx = self.vy = 0.0
        self.look = look
        self.score = score
        self.id = 0
        """0 until it is first reported."""
        self.label = UNCLASSIFIED
        self.proof = 0.0
        """Evidence that it is real. At 1 it is confirmed."""
        self.born = self.seen = self.pts = pts
        self.missed = False
        """The last search did not find it."""
        self.hidden = False
        """It lies behind or merges with another object."""
        self.stirred = False
        """It has moved, or arrived as foreground."""
        self.doubted = False
        """It is followed but not shown, as it is probably part of the scenery."""
        self.reach = 0.0
        """The farthest that it has been from where it began, in sizes."""
        self._origin = self._resting_place = (self.x, self.y)
        self._resting_since = pts
        self._votes: defaultdict[str, float] = defaultdict(float)
        # A constant-velocity Kalman filter. Both axes share one covariance of position and velocity.
        self.doubt, self._cross, self._speed_doubt = (0.1 * self.size) ** 2, 0.0, (FIRST_SPEED * self.size) ** 2
        self._size_doubt = 0.15**2

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Centre x, centre y, width and height."""
        return self.x, self.y, self.w, self.h

    @property
    def size(self) -> float:
        return math.sqrt(self.w * self.h)

    @property
    def confirmed(self) -> bool:
        return self.proof >= 1

    @property
    def believed(self) -> bool:
        """It is real and in sight, or has only just gone."""
        gone = self.missed and self.pts - self.seen > (HIDDEN_COAST_S if self.hidden else COAST_S)
        return self.confirmed and not self.doubted and not gone

    @property
    def travelled(self) -> bool:
        """Then it is no ghost."""
        return self.reach > 0.5

    @property
    def resting_s(self) -> float:
        return self.seen - self._resting_since

    @property
    def stationary(self) -> bool:
        return self.resting_s >= STILL_S

    def advance(self, pts: float) -> None:
        dt, self.pts = pts - self.pts, pts
        if self.missed:
            slowing = 0.0 if self.stationary else math.exp(-dt / COASTING_S)
            self.vx, self.vy = self.vx * slowing, self.vy * slowing
            if self.stationary and self.doubt > 0.04 * self.w * self.h:
                return  # it is waited for where it stood
        self.x += self.vx * dt
        self.y += self.vy * dt
        wander = ACCELERATION**2 * self.w * self.h * dt
        self.doubt += dt * (2 * self._cross + dt * (self._speed_doubt + wander / 3))
        self._cross += dt * (self._speed_doubt + wander / 2)
        self._speed_doubt += wander
        self._size_doubt += GROWTH**2 * dt

    def place(self, x: float, y: float, error: float) -> None:
        """A measured centre, with its standard error in sizes."""
        total = self.doubt + error**2 * self.w * self.h
        gain, speed_gain = self.doubt / total, self._cross / total
        dx, dy = x - self.x, y - self.y
        self.x, self.y = self.x + gain * dx, self.y + gain * dy
        self.vx, self.vy = self.vx + speed_gain * dx, self.vy + speed_gain * dy
        self._speed_doubt -= speed_gain * self._cross
        self.doubt, self._cross = self.doubt * (1 - gain), self._cross * (1 - gain)

    def resize(self, w: float, h: float, error: float) -> None:
        """A measured size, with its relative standard error."""
        gain = self._size_doubt / (self._size_doubt + error**2)
        self.w, self.h = self.w + gain * (w - self.w), self.h + gain * (h - self.h)
        self._size_doubt *= 1 - gain

    def sight(self, look: np.ndarray | None) -> None:
        """It was found just now. Give its look only when nothing else is in the box."""
        if look is not None:
            self.look = self.look + np.float32(min((self.pts - self.seen) / LOOK_MEMORY_S, 0.3)) * (look - self.look)
        self.seen, self.missed = self.pts, False
        here = self.x, self.y
        self.reach = max(self.reach, math.dist(here, self._origin) / self.size)
        if math.dist(here, self._resting_place) > STILL_RADIUS * self.size:
            self._resting_place, self._resting_since = here, self.pts

    def stay(self) -> None:
        """Nothing has changed where it stands, so it was not searched for."""
        self.vx = self.vy = 0.0
        self.place(self.x, self.y, RESTING_ERROR)
        self.seen = self.pts

    def vote(self, label: str, weight: float) -> None:
        self._votes[label] += weight
        self.label = max(self._votes, key=self._votes.__getitem__)
