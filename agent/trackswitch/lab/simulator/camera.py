"""A pinhole camera over flat ground. The world is in metres: x along the street, y across it, z up."""

from typing import Literal, Self

import numpy as np

View = Literal["side", "oblique", "overhead"]
PERSON_HEIGHT = 1.75
NEAREST = 0.3
# Ranges of pitch and yaw, the vertical field of view (degrees), and the default `scale`.
_VIEWS = {
    "side": ((9, 14), (-15, 15), 32, 0.4),
    "oblique": ((22, 30), (-35, 35), 34, 0.17),
    "overhead": ((68, 85), (-90, 90), 70, 0.22),
}


class Camera:
    """Looks at waist height over the origin from `distance` metres. Angles are in radians, `focal` in pixels."""

    def __init__(self, size: tuple[int, int], pitch: float, yaw: float, distance: float, focal: float) -> None:
        self.size, self.focal = size, focal
        forward = np.array([np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), -np.sin(pitch)])
        right = np.array([np.cos(yaw), -np.sin(yaw), 0])
        self.axes = np.stack([right, np.cross(forward, right), forward])
        self.position = np.array([0, 0, 0.9]) - distance * forward
        self.centre = np.array(size) / 2

    @classmethod
    def for_view(cls, view: View, size: tuple[int, int], scale: float | None, rng: np.random.Generator) -> Self:
        """`scale` is the share of the picture's height that 1.75 m takes up at its centre."""
        pitches, yaws, field, usual = _VIEWS[view]
        focal = size[1] / 2 / np.tan(np.radians(field / 2))
        pitch, yaw = np.radians([rng.uniform(*pitches), rng.uniform(*yaws)])
        return cls(size, pitch, yaw, PERSON_HEIGHT * focal / ((scale or usual) * size[1]), focal)

    def depth(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.axes[2]

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) metres to (..., 2) pixels."""
        local = (points - self.position) @ self.axes.T
        return self.centre + self.focal * local[..., :2] / np.maximum(local[..., 2:], NEAREST)

    def ground(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 2) pixels to (..., 2) metres on the ground. The sky lands very far away."""
        local = (pixels - self.centre) / self.focal
        rays = local @ self.axes[:2] + self.axes[2]
        return self.position[:2] + rays[..., :2] * self.position[2] / np.maximum(-rays[..., 2:], 1e-3)


def place(points: np.ndarray, position: np.ndarray, heading: float) -> np.ndarray:
    """From an object's own axes (forward, left, up) to the world."""
    cos, sin = np.cos(heading), np.sin(heading)
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + (*position, 0)


def cast_on_ground(points: np.ndarray, sun: np.ndarray) -> np.ndarray:
    """Where the shadows of `points` fall. `sun` points towards the light."""
    return points - points[..., 2:] * sun / sun[2]
