"""A constant-velocity Kalman filter of a box.

Positions are in working pixels. Constants are in seconds and in object sizes, sqrt(width * height).
"""

import math
from collections.abc import Sequence

ACCELERATION = 0.7
"""How fast velocity wanders, in sizes a second after one second. Higher follows turns sooner and jitters more."""
INITIAL_SPEED_ERROR = 1.5
"""The standard error of a new object's velocity, in sizes a second."""
GROWTH = 0.2
"""How fast the log of size wanders, after one second."""


class KalmanFilter:
    """Both axes share one covariance of position and velocity. `variance` is that of the position."""

    __slots__ = ("_covariance", "_size_variance", "_speed_variance", "h", "variance", "vx", "vy", "w", "x", "y")

    def __init__(self, box: Sequence[float]) -> None:
        self.x, self.y, self.w, self.h = box
        self.vx = self.vy = self._covariance = 0.0
        self.variance, self._speed_variance = (0.1 * self.size) ** 2, (INITIAL_SPEED_ERROR * self.size) ** 2
        self._size_variance = 0.15**2

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Centre x, centre y, width and height."""
        return self.x, self.y, self.w, self.h

    @property
    def size(self) -> float:
        return math.sqrt(self.w * self.h)

    def predict(self, dt: float) -> None:
        self.x += self.vx * dt
        self.y += self.vy * dt
        noise = ACCELERATION**2 * self.w * self.h * dt
        self.variance += dt * (2 * self._covariance + dt * (self._speed_variance + noise / 3))
        self._covariance += dt * (self._speed_variance + noise / 2)
        self._speed_variance += noise
        self._size_variance += GROWTH**2 * dt

    def update_position(self, x: float, y: float, error: float) -> None:
        """A measured centre, with its standard error in sizes."""
        total = self.variance + error**2 * self.w * self.h
        gain, speed_gain = self.variance / total, self._covariance / total
        dx, dy = x - self.x, y - self.y
        self.x, self.y = self.x + gain * dx, self.y + gain * dy
        self.vx, self.vy = self.vx + speed_gain * dx, self.vy + speed_gain * dy
        self._speed_variance -= speed_gain * self._covariance
        self.variance, self._covariance = self.variance * (1 - gain), self._covariance * (1 - gain)

    def update_size(self, w: float, h: float, error: float) -> None:
        """A measured size, with its relative standard error."""
        gain = self._size_variance / (self._size_variance + error**2)
        self.w, self.h = self.w + gain * (w - self.w), self.h + gain * (h - self.h)
        self._size_variance *= 1 - gain
