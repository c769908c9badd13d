"""A clothed figure: parts that are each the hull of a few spheres, hung on a skeleton that walks."""

import numpy as np

from trackswitch.lab.simulator.camera import PERSON_HEIGHT, Camera, cast_on_ground, place
from trackswitch.lab.simulator.paint import Shape, tint

STRIDE = 1.35
"""Metres walked in two steps."""
Sphere = tuple[float, float, float, float]
"""Forward, left, up and radius."""
Part = tuple[list[Sphere], np.ndarray]
_RING = np.stack([np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)], 1)


def _cloth(rng: np.random.Generator, dark: float) -> np.ndarray:
    draw = rng.random()
    if draw < dark:
        return tint(rng, (18, 70), 0.4)
    if draw < (1 + dark) / 2:
        return tint(rng, (80, 235), 0.2)
    return tint(rng, (70, 220), 0.95)


def _swing(start: Sphere, length: float, angle: float, outward: float, radius: float) -> Sphere:
    """The far end of a bone that hangs from `start`, `angle` forward of straight down."""
    return start[0] + length * np.sin(angle), start[1] + outward, start[2] - length * np.cos(angle), radius


class Figure:
    """One person's build, clothes and habits."""

    grain = 0.09

    def __init__(self, rng: np.random.Generator, colour: tuple[int, int, int] | None = None) -> None:
        self.stature = rng.uniform(1.6, 1.88) / PERSON_HEIGHT
        self.girth = rng.uniform(0.9, 1.25)
        self.top = _cloth(rng, 0.42) if colour is None else np.array(colour, float)
        self.trousers = np.array([120, 85, 60]) * rng.uniform(0.5, 1.3) if rng.random() < 0.25 else _cloth(rng, 0.7)
        self.skin = np.array([150, 172, 215]) * rng.uniform(0.35, 1.05)
        self.hair = np.array([22, 30, 40]) * rng.choice([0.6, 1, 1.5, 2.5, 4.5])
        self.shoes = _cloth(rng, 0.75)
        self.sleeves = self.top * rng.uniform(0.85, 1.05) if rng.random() < 0.9 else _cloth(rng, 0.5)
        self.forearms = self.sleeves if rng.random() < 0.8 else self.skin
        self.shins = self.trousers if rng.random() < 0.9 else self.skin
        self.shirt = _cloth(rng, 0.2) if rng.random() < 0.3 else None
        self.hem = rng.choice([0.95, 0.88, 0.8, 0.58], p=[0.3, 0.35, 0.23, 0.12])
        self.hair_end = float(rng.choice([1.63, 1.55, 1.4], p=[0.65, 0.2, 0.15]))
        self.bag, self.bag_colour = rng.choice(["", "back", "hand", "hip"], p=[0.6, 0.16, 0.1, 0.14]), _cloth(rng, 0.6)
        self.elbows = rng.choice([0.15, 0.35, 0.7, 1.7], 2, p=[0.4, 0.35, 0.15, 0.1])
        self.arm_swing, self.stance = rng.uniform(0.05, 0.45), rng.uniform(-0.02, 0.035)
        self.stoop, self.phase = rng.uniform(0, 0.07), rng.uniform(0, 2 * np.pi)

    def _leg(self, side: int, phase: float, pace: float) -> list[Part]:
        thigh = pace * (0.07 + 0.31 * np.sin(phase))
        bend = 0.05 + pace * (0.1 + 0.95 * max(0, np.cos(phase + 0.55)) ** 2)
        hip = (0, side * 0.085, 0.93, 0.095 * self.girth)
        knee = _swing(hip, 0.44, thigh, side * self.stance, 0.066 * self.girth)
        ankle = _swing(knee, 0.41, thigh - bend, side * self.stance, 0.05)
        heel = (ankle[0] - 0.02, ankle[1], ankle[2] - 0.035, 0.045)
        toe = _swing(heel, 0.17, np.pi / 2 + 0.7 * (thigh - bend), side * 0.03, 0.036)
        return [([heel, toe], self.shoes), ([knee, ankle], self.shins), ([hip, knee], self.trousers)]

    def _arm(self, side: int, phase: float, pace: float) -> list[Part]:
        angle = -0.08 - pace * self.arm_swing * np.sin(phase)
        shoulder = (self.stoop, side * 0.17 * self.girth, 1.4, 0.06 * self.girth)
        elbow = _swing(shoulder, 0.29, angle, side * 0.05, 0.05 * self.girth)
        bend = self.elbows[int(side > 0)]
        wrist = _swing(elbow, 0.24, angle + bend, -side * 0.06 * bend, 0.038)
        hand = _swing(wrist, 0.07, angle + bend, 0, 0.036)
        parts: list[Part] = [([wrist, hand], self.skin), ([elbow, wrist], self.forearms)]
        parts.append(([shoulder, elbow], self.sleeves))
        if self.bag == "hand" and side > 0:
            x, y, z, _ = hand
            parts.append(([(x + a, y, z - b, 0.05) for a in (-0.13, 0.13) for b in (0.12, 0.35)], self.bag_colour))
        return parts

    def _trunk(self) -> list[Part]:
        g, x = self.girth, self.stoop
        rings = [(x, 0.12, 1.41, 0.07), (x, 0.07, 1.28, 0.115), (0, 0.06 + 0.15 * (1 - self.hem), self.hem + 0.1, 0.11)]
        body = [(ahead, side * wide * g, z, r * g) for ahead, wide, z, r in rings for side in (-1, 1)]
        parts: list[Part] = [
            ([*body, (x, 0, 1.45, 0.07)], self.top),
            ([(x + 0.01, 0, 1.52, 0.048), (x + 0.02, 0, 1.58, 0.048)], self.skin * 0.8),
            ([(x + 0.035, 0, 1.655, 0.078), (x + 0.06, 0, 1.585, 0.055)], self.skin),
            ([(x + 0.015, 0, 1.675, 0.082), (x - 0.035, 0, self.hair_end, 0.07)], self.hair),
        ]
        if self.shirt is not None:
            parts.append(([(x + 0.08, 0, 1.42, 0.04), (0.09, 0, 1.03, 0.05)], self.shirt))
        if self.bag == "back":
            parts.append(([(-0.17, y, z, 0.085) for y in (-0.06, 0.06) for z in (1.08, 1.34)], self.bag_colour))
        if self.bag == "hip":
            parts.append(([(a, -0.25, z, 0.055) for a in (-0.1, 0.08) for z in (0.85, 1.0)], self.bag_colour))
        return parts

    def shapes(
        self, camera: Camera, sun: np.ndarray, position: np.ndarray, heading: float, travelled: float, speed: float
    ) -> tuple[list[Shape], list[Shape]]:
        """The body from back to front, and its shadow."""
        phase, pace = self.phase + 2 * np.pi * travelled / STRIDE, min(speed / 1.3, 1.2)
        parts = self._trunk()
        for side, offset in ((1, 0), (-1, np.pi)):
            parts += self._leg(side, phase + offset, pace) + self._arm(side, phase + offset, pace)
        spheres = np.array([sphere for part, _ in parts for sphere in part]) * self.stature
        spheres[:, 2] -= (spheres[:, 2] - spheres[:, 3]).min()
        centres = place(spheres[:, :3], position, heading)
        depths = camera.depth(centres)
        rings = (camera.focal * spheres[:, 3] / np.maximum(depths, 0.3))[:, None, None] * _RING
        pixels = camera.project(centres)[:, None]
        towards_light = (camera.axes[:2] @ sun) * 0.3 * rings[:, :1, :1]
        layers = [(pixels + rings, 0.72), (pixels + 0.75 * rings + 0.7 * towards_light, 0.92)]
        layers.append((pixels + 0.4 * rings + 1.4 * towards_light, 1.06))
        flat = camera.project(cast_on_ground(centres, sun))[:, None] + rings * (1, 0.3 - 0.7 * camera.axes[2, 2])
        ends = np.cumsum([len(part) for part, _ in parts])
        spans = [slice(end - len(part), end) for end, (part, _) in zip(ends, parts, strict=True)]
        # Higher parts win ties, so that a coat covers the thighs from any side.
        order = np.add.reduceat(depths - 0.12 * centres[:, 2], [s.start for s in spans]) / np.diff(ends, prepend=0)
        body = [
            (layer[spans[i]].reshape(-1, 2), parts[i][1] * light) for i in np.argsort(-order) for layer, light in layers
        ]
        return body, [(flat[span].reshape(-1, 2), np.zeros(3)) for span in spans]
