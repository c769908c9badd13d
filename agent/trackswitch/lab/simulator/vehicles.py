"""Cars, vans, lorries and buses: convex blocks with windows, lamps and wheels painted on their faces."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from trackswitch.lab.simulator.camera import Camera, cast_on_ground, place
from trackswitch.lab.simulator.paint import Shape, tint

Kind = Literal["car", "van", "lorry", "bus"]
Patch = tuple[float, float, float, float]
"""Part of a face: from and to along it, then from and to up it, each from 0 to 1."""
BLACK, RED, WHITE, AMBER = np.array([(22.0, 22, 22), (30, 30, 170), (235, 235, 230), (70, 200, 225)])
_CIRCLE = np.stack([np.cos(np.arange(12) * np.pi / 6), np.zeros(12), np.sin(np.arange(12) * np.pi / 6)], 1)


@dataclass(slots=True)
class Face:
    corners: np.ndarray
    """(4, 3), anticlockwise from outside, starting at the bottom left."""
    marks: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)

    def mark(self, patch: Patch, colour: np.ndarray, mirrored: bool = False) -> None:
        u1, u2, v1, v2 = patch
        u, v = np.array([[u1, u2, u2, u1], [v1, v1, v2, v2]])[..., None]
        a, b, c, d = self.corners
        self.marks.append(((a + (b - a) * u) * (1 - v) + (d + (c - d) * u) * v, colour))
        if mirrored:
            self.mark((1 - u2, 1 - u1, v1, v2), colour)

    @property
    def normal(self) -> np.ndarray:
        normal = np.cross(self.corners[2] - self.corners[0], self.corners[3] - self.corners[1])
        return normal / np.linalg.norm(normal)


class Block:
    """A box that narrows upwards. `low` and `high` are each the back, the front, the half width and the height."""

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...], colour: np.ndarray) -> None:
        lower, upper = (np.array([(a, -w, z), (b, -w, z), (b, w, z), (a, w, z)]) for a, b, w, z in (low, high))
        walls = [Face(np.array([lower[i], lower[(i + 1) % 4], upper[(i + 1) % 4], upper[i]])) for i in range(4)]
        self.right, self.front, self.left, self.back = walls
        self.roof, self.colour = Face(upper), colour
        self.faces = [*walls, self.roof]
        self.normals = np.array([face.normal for face in self.faces])
        self.corners = np.vstack([lower, upper])

    def shapes(self, camera: Camera, sun: np.ndarray, position: np.ndarray, heading: float) -> list[Shape]:
        shapes = []
        for face, normal in zip(self.faces, place(self.normals, np.zeros(2), heading), strict=True):
            corners = place(face.corners, position, heading)
            if normal @ (camera.position - corners[0]) <= 0:
                continue
            light = 0.66 + 0.2 * normal[2] + 0.28 * max(normal @ sun, 0)
            shapes.append((camera.project(corners), self.colour * light + 22 * normal[2]))
            shapes += [(camera.project(place(mark, position, heading)), colour * light) for mark, colour in face.marks]
        return shapes


def _paint(rng: np.random.Generator, kind: Kind) -> np.ndarray:
    draw = rng.random()
    if kind == "bus" and draw < 0.6:
        return np.array([40, 40, 190]) * rng.uniform(0.8, 1.15)
    if draw < (0.25 if kind == "car" else 0.7):
        return tint(rng, (215, 255), 0.04)
    return tint(rng, (25, 190), 0.15) if draw < 0.78 else tint(rng, (80, 210), 0.95)


class Body:
    """One vehicle's shape and paint."""

    grain = 0.05

    def __init__(self, rng: np.random.Generator, kind: Kind, colour: tuple[int, int, int] | None = None) -> None:
        self.colour = _paint(rng, kind) if colour is None else np.array(colour, float)
        self.glass = np.array([62, 55, 46]) * rng.uniform(0.4, 1.9)
        length, width, waist, height = {
            "car": (4.3, 1.8, 0.92, 1.48), "van": (5.2, 1.95, 1.15, 2.2),
            "lorry": (7.5, 2.3, 1.4, 3.3), "bus": (10.5, 2.5, 1.3, float(rng.choice([3.1, 4.3]))),
        }[kind] * rng.uniform(0.93, 1.08, 4)  # fmt: skip
        self.length, x, w = length, length / 2, width / 2
        self.blocks = [self._chassis(x, w, waist * 0.75, 0.32 if kind in ("car", "van") else 0.48)]
        nose = 0.3 if kind in ("car", "van") else 0.03
        base = (-x + 0.08, x - nose, w * 0.94, waist)
        self.blocks.append(Block((-x, x, w, waist * 0.75), base, self.colour))
        self.blocks[1].front.mark((0.03, 0.24, 0, 0.7), WHITE, mirrored=True)
        self.blocks[1].back.mark((0.02, 0.22, 0, 0.8), RED, mirrored=True)
        if kind == "car":
            boot, slope = (0.75, 0.65) if rng.random() < 0.4 else (0.12, 0.4)
            low, high = (boot - x, x - 1.1, w * 0.93, waist), (boot + slope - x, x - 1.85, w * 0.7, height)
            self._cabin(low, high, [(0.06, 0.48, 0.08, 0.88), (0.52, 0.94, 0.08, 0.88)], [(0.06, 0.94, 0.06, 0.95)])
        elif kind == "van":
            low, high = (base[0], x - 0.8, w * 0.94, waist), (0.15 - x, x - 1.6, w * 0.8, height)
            self._cabin(low, high, [(0.74, 0.96, 0.05, 0.65)], [(0.06, 0.94, 0.04, 0.7)], rng.random() < 0.5)
        elif kind == "bus":
            decks = [(0.03, 0.35), (0.58, 0.88)] if height > 3.6 else [(0.05, 0.75)]
            panes = [(u, u + 0.125, *deck) for u in np.arange(7) * 0.137 + 0.025 for deck in decks]
            self._cabin(base, (base[0], x - 0.2, w * 0.9, height), panes, [(0.05, 0.95, *deck) for deck in decks])
            self.blocks[-1].roof.mark((0.04, 0.96, 0.08, 0.92), WHITE)
        else:
            low, high = (x - 1.8, x - 0.03, w * 0.94, waist), (x - 1.8, x - 0.3, w * 0.88, height * 0.78)
            self._cabin(low, high, [(0.35, 0.92, 0.15, 0.8)], [(0.05, 0.95, 0.12, 0.82)], False)
            load = Block((-x, x - 1.9, w, waist * 0.9), (-x, x - 1.9, w, height), _paint(rng, kind))
            for face in (load.left, load.right, load.back):
                face.mark((0.2, 0.8, 0.4, 0.7), tint(rng, (60, 240), 0.9))
            self.blocks.append(load)

    def _chassis(self, x: float, w: float, top: float, wheel: float) -> Block:
        block = Block((0.1 - x, x - 0.1, w * 0.97, 0.22), (-x, x, w, top), self.colour * 0.9)
        block.front.mark((0.22, 0.78, 0.3, 0.95), BLACK * 1.5)
        for face, plate in ((block.front, WHITE), (block.back, AMBER)):
            face.mark((0, 1, 0, 0.22), BLACK * 1.5)
            face.mark((0.37, 0.63, 0.3, 0.55), plate)
        for face, side in ((block.right, -w), (block.left, w)):
            for hub in np.array([(0.62 * x, side, wheel), (-0.6 * x, side, wheel)]):
                face.marks += [(hub + wheel * _CIRCLE, BLACK), (hub + 0.55 * wheel * _CIRCLE, WHITE * 0.6)]
        return block

    def _cabin(
        self, low: tuple[float, ...], high: tuple[float, ...], sides: list[Patch], ends: list[Patch], rear: bool = True
    ) -> None:
        block = Block(low, high, self.colour)
        for u1, u2, v1, v2 in sides:
            block.right.mark((u1, u2, v1, v2), self.glass * 0.8)
            block.left.mark((1 - u2, 1 - u1, v1, v2), self.glass * 0.8)
        for patch in ends:
            for face in (block.front, block.back) if rear else (block.front,):
                face.mark(patch, self.glass)
        self.blocks.append(block)

    def shapes(
        self, camera: Camera, sun: np.ndarray, position: np.ndarray, heading: float, travelled: float, speed: float
    ) -> tuple[list[Shape], list[Shape]]:
        """The vehicle from back to front, and its shadow."""
        corners = [place(block.corners, position, heading) for block in self.blocks]
        order = [0, 1, *sorted(range(2, len(corners)), key=lambda i: -camera.depth(corners[i][:4].mean(0)))]
        underside = camera.project(corners[0][:4] * (1, 1, 0.2))
        body = [(underside, BLACK)]
        for index in order:
            body += self.blocks[index].shapes(camera, sun, position, heading)
        flat = camera.project(cast_on_ground(np.vstack(corners), sun))
        return body, [(np.vstack([flat, underside]), np.zeros(3))]
