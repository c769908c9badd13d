"""What stands still: the ground, a row of buildings, trees and street furniture."""

from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from trackswitch.lab.simulator.camera import Camera, cast_on_ground, place
from trackswitch.lab.simulator.paint import Shape, Sprite, clouds, rasterise, shadow, tint
from trackswitch.lab.simulator.vehicles import WHITE, Block

Setting = Literal["square", "street"]
KERB = 3.4
"""Half the road's width."""
_WALLS = np.array([(88, 105, 160), (150, 178, 200), (190, 200, 205), (95, 120, 145), (160, 155, 150), (120, 160, 190)])


def _texture(x: np.ndarray, y: np.ndarray, metres: float, roughness: float = 0.8) -> np.ndarray:
    """Noise over the ground, with `metres` to each of its pixels."""
    return cv2.remap(clouds(roughness), x / metres % 256, y / metres % 256, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)


def _band(values: np.ndarray, centre: float, width: float) -> np.ndarray:
    """How much of each pixel lies within `width` around `centre`."""
    footprint = np.hypot(*np.gradient(values)) + 1e-6
    return np.clip((width / 2 - abs(values - centre)) / footprint + 0.5, 0, np.minimum(1, width / footprint))


class Backdrop:
    """Buildings stand along y = `frontage`. A street's road lies between y = -KERB and KERB."""

    def __init__(self, camera: Camera, setting: Setting, poles: int, rng: np.random.Generator) -> None:
        self.camera, self.setting, self.rng = camera, setting, rng
        bearing = rng.uniform(np.pi, 2 * np.pi)
        sun = np.array([np.cos(bearing), np.sin(bearing), rng.uniform(1.1, 2.5)])
        self.sun, self.shade = sun / np.linalg.norm(sun), rng.uniform(0.15, 0.45)
        far = camera.ground(np.array([0.5, 0.2]) * camera.size)[1]
        self.frontage = float(np.clip(far, KERB + 3.5, max(KERB + 3.5, -0.9 * camera.position[1])))
        self.image = self._ground()
        self._buildings()
        self._furniture()
        self.poles = [self._pole() for _ in range(poles)]

    def _ground(self) -> np.ndarray:
        rng, (width, height) = self.rng, self.camera.size
        shrink = max(1, width // 900)  # texture gains nothing from more pixels than this
        pixels = np.stack(np.meshgrid(np.arange(0, width, shrink), np.arange(0, height, shrink)), -1) + shrink / 2
        x, y = np.moveaxis(self.camera.ground(pixels), -1, 0).astype(np.float32)
        u, v = x / rng.uniform(0.6, 1.6) + rng.uniform(0, 99), y / rng.uniform(0.5, 1.1) + rng.uniform(0, 99)
        joints = np.maximum(*(_band(abs(w % 1 - 0.5), 0.5, 0.05) for w in (u, v)))
        slabs = 0.035 * _texture(np.floor(u) * 7, np.floor(v) * 7, 1, 0.1) - rng.uniform(0.1, 0.3) * joints
        ground = (1 + slabs)[..., None] * (tint(rng, (135, 190), 0.06) * (0.93, 0.98, 1.02))
        if self.setting == "street":
            dashes = _band(y, 0, 0.14) * (x % 5 < 2.5) + _band(abs(y), KERB - 0.35, 0.1)
            zebra = _band(x, rng.uniform(-12, 12), 3) * _band(abs(y % 1.1 - 0.55), 0, 0.55) * (abs(y) < KERB - 0.6)
            layers = [(_band(y, 0, 2 * KERB), tint(rng, (75, 115), 0.06)), (_band(abs(y), KERB, 0.25), WHITE * 0.82)]
            layers.append((np.maximum(dashes, zebra) * 0.85, WHITE))
        else:
            lawn = _band(y, rng.uniform(-5, 5), rng.uniform(2, 4)) * _band(
                x, float(rng.choice([-9, 9])), rng.uniform(5, 10)
            )
            layers = [(_band(abs(u % 6 - 3), 0, 0.5) * 0.35, tint(rng, (70, 130), 0.25))]
            layers.append((lawn, np.array([62, 125, 88]) * (1 + 0.1 * _texture(x, y, 0.05, 0.4))[..., None]))
        for cover, colour in layers:
            ground += cover[..., None] * (colour - ground)
        ground *= (1 + 0.035 * _texture(x, y, 0.2) + 0.02 * _texture(x, y, 0.03, 0.3))[..., None]
        ground[np.hypot(x, y) > 400] = (235, 215, 195)
        return cv2.resize(np.clip(ground, 0, 255).astype(np.uint8), (width, height))

    def _in_view(self, points: np.ndarray) -> bool:
        pixels = self.camera.project(points)
        overlaps = (pixels.max(0) > 0).all() and (pixels.min(0) < self.camera.size).all()
        return bool(overlaps and self.camera.depth(points).min() > 1)

    def _stand(self, block: Block, x: float, y: float) -> None:
        position = np.array([x, y])
        corners = place(block.corners, position, 0)
        if not self._in_view(corners):
            return
        flat = self.camera.project(cast_on_ground(corners, self.sun))
        shadow([(flat, np.zeros(3))], self.camera.size, self.shade).paste(self.image)
        shapes = block.shapes(self.camera, self.sun, position, 0)
        rasterise(shapes, self.camera.size, 0.03, int(self.rng.integers(1 << 16))).paste(self.image)

    def _buildings(self) -> None:
        edges = np.cumsum(self.rng.uniform(4.5, 8, 24)) - 75
        for left, right in sorted(pairwise(edges), key=lambda lot: -abs(sum(lot) / 2 - self.camera.position[0])):
            self._stand(self._building(right - left), left, self.frontage + 4)

    def _building(self, width: float) -> Block:
        rng = self.rng
        floors, bays = int(rng.integers(2, 5)), max(2, int(width / 2))
        wall = _WALLS[rng.integers(len(_WALLS))] * rng.uniform(0.9, 1.2)
        block = Block((0, width, 4, 0), (0, width, 4, floors * 3.2), wall)
        face, door, trim = block.right, rng.integers(bays), tint(rng, (60, 190), 0.8)
        face.mark((0, 1, 0, 0.1 / floors), wall * 0.6)
        face.mark((0.03, 0.97, 0.82 / floors, 0.98 / floors), trim)
        for floor, bay in np.ndindex(floors, bays):
            side, sill, lintel = (0.25, 0.3, 0.8) if floor else (0.25, 0, 0.72) if bay == door else (0.08, 0.2, 0.75)
            glass = np.array([85, 70, 55]) * rng.uniform(0.6, 1.6)
            scale = np.array([bays, bays, floors, floors])
            frame = np.array([bay + side, bay + 1 - side, floor + sill, floor + lintel])
            pane = frame + np.array([0.035, -0.035, 0.02, -0.02])
            glint = pane + np.array([0, 0, 0.65 * (lintel - sill), 0])
            for patch, colour in ((frame, WHITE if floor else trim), (pane, glass), (glint, glass * 1.25)):
                face.mark(tuple(patch / scale), colour)
        return block

    def _furniture(self) -> None:
        rng = self.rng
        for x in sorted(np.arange(-40, 40, 4) + rng.uniform(-1, 1, 20), key=lambda x: -abs(x)):
            draw, y = rng.random(), self.frontage - rng.uniform(0.4, 0.7)
            if draw < 0.3:
                self._tree(np.array([x, y, 0]))
            elif draw < 0.7:
                half, height = (0.9, 0.5) if draw < 0.5 else (0.25, 0.95)
                self._stand(Block((-half, half, 0.22, 0), (-half, half, 0.26, height), tint(rng, (50, 150), 0.5)), x, y)

    def _tree(self, foot: np.ndarray) -> None:
        rng, camera = self.rng, self.camera
        offsets = rng.standard_normal((260, 3))
        offsets *= rng.uniform(0.6, 1.35, (260, 1)) / np.linalg.norm(offsets, axis=1, keepdims=True)
        leaves = (foot + offsets + (0, 0, 3.6))[:, None] + rng.normal(0, 0.17, (260, 7, 3))
        if not self._in_view(np.vstack([leaves[:, 0], foot])):
            return
        flat = camera.project(cast_on_ground(leaves, self.sun))
        shadow([(leaf, np.zeros(3)) for leaf in flat], camera.size, self.shade).paste(self.image)
        self._stand(Block((-0.11, 0.11, 0.11, 0), (-0.07, 0.07, 0.07, 3), np.array([55, 72, 90])), *foot[:2])
        lights = 0.85 + 0.28 * offsets @ self.sun + rng.normal(0, 0.1, 260)
        order = np.argsort(-camera.depth(leaves[:, 0]))
        crown = [(camera.project(leaves[i]), np.array([52, 118, 78]) * lights[i]) for i in order]
        rasterise(crown, camera.size).paste(self.image)

    def _pole(self) -> tuple[float, Sprite]:
        """A lamp post that actors pass behind, with its depth."""
        foot = self.camera.ground(self.rng.uniform((0.2, 0.65), (0.8, 0.9)) * self.camera.size)
        if self.setting == "street":
            foot[1] = -KERB - 0.4
        colour = tint(self.rng, (45, 110), 0.2)
        shapes: list[Shape] = []
        for low, high, half, paint in ((0, 0.9, 0.1, colour), (0.9, 3.4, 0.06, colour), (3.4, 3.75, 0.16, WHITE)):
            block = Block((-half, half, half, low), (-half, half, half, high), paint)
            shapes += block.shapes(self.camera, self.sun, foot, 0)
        return float(self.camera.depth(np.append(foot, 0))), rasterise(shapes, self.camera.size)
