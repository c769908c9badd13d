"""Things that move and must not be tracked. Each paints one instant on a BGR image, in place."""

from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np

Nuisance = Literal["rain", "insects", "headlights"]


def rain(image: np.ndarray, time: float, seed: int) -> None:
    """Slanted streaks, new in every frame."""
    height, width = image.shape[:2]
    slant, rng = np.random.default_rng(seed).uniform(-0.3, 0.3), np.random.default_rng([seed, round(time * 1000)])
    streaks = np.zeros_like(image)
    for x, y, length, level in rng.uniform((0, -0.1, 0.03, 20), (1, 1, 0.16, 90), (int(rng.integers(50, 110)), 4)):
        start = int(x * width), int(y * height)
        end = int(x * width + slant * length * height), int((y + length) * height)
        thickness = 1 + int(height * length / 45)
        cv2.line(streaks, start, end, (level,) * 3, thickness, cv2.LINE_AA)
    cv2.add(image, streaks, dst=image)


def insects(image: np.ndarray, time: float, seed: int) -> None:
    """Out-of-focus blots, lit or dark, that dart about near the lens for a few seconds at a time."""
    height, width = image.shape[:2]
    for insect in range(3):
        visit, since = divmod(time + 1.7 * insect, 5)
        rng = np.random.default_rng([seed, insect, int(visit)])
        if since > rng.uniform(1, 4):
            continue
        rates, phases = rng.uniform(0.5, 2, (3, 2)) * [[1], [3], [8]], rng.uniform(0, 6.28, (3, 2))
        instants = since + np.array([0, 0.02])[:, None, None]
        ends = (0.5 + (np.sin(instants * rates + phases) * [[0.4], [0.12], [0.03]]).sum(1)) * (width, height)
        radius = max(1, round(rng.uniform(0.008, 0.045) * height))
        left, top = np.maximum(ends.min(0) - 3 * radius, 0).astype(int)
        right, bottom = np.maximum(ends.max(0) + 3 * radius, 0).astype(int)
        under = image[top:bottom, left:right]
        if under.size:
            cover = np.zeros(under.shape[:2], np.float32)
            start, end = (ends - (left, top)).astype(int).tolist()
            cv2.line(cover, start, end, rng.uniform(0.5, 1), 2 * radius)
            cv2.GaussianBlur(cover, (0, 0), radius * 0.45, dst=cover)
            under[:] = under + cover[..., None] * ((245.0 if rng.random() < 0.7 else 20.0) - under)


def headlights(image: np.ndarray, time: float, seed: int) -> None:
    """Every seven seconds, two pools of light from a vehicle out of sight sweep across the ground."""
    sweep, since = divmod(time, 7)
    rng = np.random.default_rng([seed, int(sweep)])
    progress = since / rng.uniform(2, 5)
    if progress > 1:
        return
    x, y = np.meshgrid(np.linspace(0, 1, 64, dtype=np.float32), np.linspace(0, 1, 48, dtype=np.float32))
    x -= 0.5 + rng.choice([-1, 1]) * (2 * progress - 1)
    y -= rng.uniform(0.4, 0.85) + rng.uniform(-0.3, 0.3) * (progress - 0.5)
    angle, length, breadth = rng.uniform(-0.6, 0.6) + progress - 0.5, rng.uniform(0.12, 0.3), rng.uniform(0.04, 0.1)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    pools = np.exp(-((along / length) ** 2) - ((abs(across) - 0.8 * breadth) / breadth) ** 2)
    gain = cv2.resize(cv2.convertScaleAbs(pools, alpha=rng.uniform(90, 230)), image.shape[1::-1])
    cv2.add(image, cv2.multiply(cv2.add(image, (20, 25, 30)), cv2.merge([gain] * 3), scale=1 / 128), dst=image)


NUISANCES: dict[Nuisance, Callable[[np.ndarray, float, int], None]] = {
    "headlights": headlights,
    "rain": rain,
    "insects": insects,
}
