"""Who is in a scene, and where they go."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trackswitch.lab.simulator.camera import NEAREST, Camera
from trackswitch.lab.simulator.paint import Shape
from trackswitch.lab.simulator.people import Figure
from trackswitch.lab.simulator.vehicles import Body, Kind

MOT_PERSON, MOT_VEHICLE = 1, 3


@dataclass(frozen=True)
class Walker:
    path: Sequence[tuple[float, float, float]]
    """Seconds, then x and y of the feet as shares of the picture. It exists from the first time to the last.
    Repeat a place to stand still. In a side view, the ground is the lower half of the picture."""
    colour: tuple[int, int, int] | None = None
    """BGR of the coat, or of a vehicle's paint."""
    metres: bool = False
    """The path is in the world's metres instead."""


@dataclass(frozen=True)
class Vehicle(Walker):
    kind: Kind = "car"


class Player:
    """An actor with an appearance, on a path over one camera's ground."""

    def __init__(self, actor: Walker, camera: Camera, rng: np.random.Generator) -> None:
        path = np.array(actor.path, float)
        self.times = path[:, 0]
        if len(path) < 2 or (np.diff(self.times) <= 0).any():
            raise ValueError(f"a path needs two or more points at rising times, not {actor.path}")
        self.camera = camera
        self.places = path[:, 1:] if actor.metres else camera.ground(path[:, 1:] * camera.size)
        driven = isinstance(actor, Vehicle)
        self.appearance = (
            Body(rng, actor.kind, actor.colour) if isinstance(actor, Vehicle) else Figure(rng, actor.colour)
        )
        self.label = MOT_VEHICLE if driven else MOT_PERSON
        self.reach = self.appearance.length / 2 if isinstance(self.appearance, Body) else 0.6
        self.seed = int(rng.integers(1 << 16))
        steps = np.diff(self.places, axis=0)
        self.travelled = np.concatenate([[0], np.hypot(*steps.T).cumsum()])
        moving = np.hypot(*steps.T) > 1e-6
        # Headings are kept by distance, so that whoever stops keeps facing the same way.
        self.marks = (self.travelled[:-1] + self.travelled[1:])[moving] / 2 if moving.any() else np.zeros(1)
        self.headings = np.unwrap(np.arctan2(*steps[moving].T[::-1])) if moving.any() else rng.uniform(0, 6.28, 1)

    def position(self, time: float) -> np.ndarray:
        return np.array([np.interp(time, self.times, axis) for axis in self.places.T])

    def depth(self, time: float) -> float:
        return float(self.camera.depth(np.append(self.position(time), 0)))

    def on_stage(self, time: float) -> bool:
        """False for one who is certainly out of sight, which saves posing them."""
        if not self.times[0] <= time <= self.times[-1] or (depth := self.depth(time)) < self.reach + NEAREST:
            return False
        offset = self.camera.project(np.append(self.position(time), 0.9)) - self.camera.centre
        return bool((abs(offset) < self.camera.centre + self.camera.focal * (self.reach + 2) / depth * 1.5).all())

    def shapes(self, time: float, sun: np.ndarray) -> tuple[list[Shape], list[Shape]]:
        before, travelled, after = np.interp([time - 0.2, time, time + 0.2], self.times, self.travelled)
        heading = float(np.interp(travelled, self.marks, self.headings))
        return self.appearance.shapes(self.camera, sun, self.position(time), heading, travelled, (after - before) / 0.4)
