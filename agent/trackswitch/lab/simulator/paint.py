"""Turning coloured polygons into sprites, and sprites into pictures."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

Shape = tuple[np.ndarray, np.ndarray]
"""A convex polygon's (N, 2) corners in pixels, in any order, and its BGR colour."""
_SUBPIXEL_BITS = 3


@dataclass(slots=True)
class Sprite:
    pixels: np.ndarray
    """uint8 (height, width, 4): BGR multiplied by alpha, then alpha."""
    left: int
    top: int

    def paste(self, image: np.ndarray) -> None:
        height, width = self.pixels.shape[:2]
        left, top = max(self.left, 0), max(self.top, 0)
        right, bottom = min(self.left + width, image.shape[1]), min(self.top + height, image.shape[0])
        if right <= left or bottom <= top:
            return
        part = self.pixels[top - self.top : bottom - self.top, left - self.left : right - self.left]
        under = image[top:bottom, left:right]
        clear = cv2.cvtColor(255 - part[..., 3], cv2.COLOR_GRAY2BGR)
        cv2.add(cv2.multiply(under, clear, scale=1 / 255), cv2.cvtColor(part, cv2.COLOR_BGRA2BGR), dst=under)


def extent(shapes: list[Shape]) -> np.ndarray:
    """x1, y1, x2, y2."""
    corners = np.concatenate([polygon for polygon, _ in shapes])
    return np.concatenate([corners.min(0), corners.max(0)])


def _fill(canvas: np.ndarray, shapes: list[Shape], corner: np.ndarray, fine: int) -> None:
    points = (np.concatenate([polygon for polygon, _ in shapes]) - corner) * fine - 0.5
    fixed, start = (points * 2**_SUBPIXEL_BITS).astype(np.int32), 0
    for polygon, colour in shapes:
        hull = cv2.convexHull(fixed[start : start + len(polygon)])
        cv2.fillConvexPoly(canvas, hull, [*colour.tolist(), 255], cv2.LINE_8, _SUBPIXEL_BITS)
        start += len(polygon)


def rasterise(shapes: list[Shape], size: tuple[int, int], grain: float = 0, seed: int = 0) -> Sprite:
    """Paint `shapes` in order, within a picture of `size`. `grain` is the depth of the folds laid over them."""
    box = extent(shapes)
    corner = np.clip(np.floor(box[:2]) - 1, 0, size).astype(int)
    span = np.maximum(np.clip(np.ceil(box[2:]) + 1, 0, size).astype(int) - corner, 1)
    fine = 4 if span.max() < 24 else 2 if span.max() < 400 else 1
    canvas = np.zeros((span[1] * fine, span[0] * fine, 4), np.uint8)
    _fill(canvas, shapes, corner, fine)
    pixels = cv2.resize(canvas, span.tolist(), interpolation=cv2.INTER_AREA) if fine > 1 else cv2.blur(canvas, (2, 2))
    if grain:
        x, y = seed % 200, seed // 200 % 200
        folds = cv2.resize(clouds()[y : y + 40, x : x + 28], span.tolist()) * (grain * 128) + 128
        levels = cv2.convertScaleAbs(folds)
        pixels = cv2.multiply(pixels, cv2.merge([levels] * 3 + [np.full_like(levels, 128)]), scale=1 / 128)
    return Sprite(pixels, *corner.tolist())


def shadow(shapes: list[Shape], size: tuple[int, int], darkness: float) -> Sprite:
    """The soft silhouette of `shapes`."""
    sharp = rasterise(shapes, size)
    pad = min(sharp.pixels.shape[:2]) // 12 + 1
    alpha = cv2.copyMakeBorder(sharp.pixels[..., 3], pad, pad, pad, pad, cv2.BORDER_CONSTANT)
    pixels = np.zeros((*alpha.shape, 4), np.uint8)
    pixels[..., 3] = cv2.convertScaleAbs(cv2.blur(alpha, (2 * pad + 1, 2 * pad + 1)), alpha=darkness)
    return Sprite(pixels, sharp.left - pad, sharp.top - pad)


@functools.cache
def clouds(roughness: float = 0.8) -> np.ndarray:
    """float32 (256, 256) noise that tiles, with unit deviation. A lower `roughness` gives finer detail."""
    frequency = np.hypot(np.fft.fftfreq(256)[:, None], np.fft.rfftfreq(256))
    spectrum = np.fft.rfft2(np.random.default_rng(0).standard_normal((256, 256)))
    noise = np.fft.irfft2(spectrum / (frequency + 0.02) ** (2 * roughness))
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)


def tint(rng: np.random.Generator, brightness: tuple[float, float], saturation: float) -> np.ndarray:
    """A BGR colour of any hue, with a saturation of up to `saturation`."""
    hue = rng.uniform(0, 2 * np.pi) + np.array([0, 2.094, 4.189])
    return rng.uniform(*brightness) * (1 - saturation * rng.uniform(0.3, 1) * (0.5 + 0.5 * np.cos(hue)))
