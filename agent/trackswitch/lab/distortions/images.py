"""Distortions of one uint8 picture, BGR or grey. Each returns a new array, and draws only from the `rng` given."""

import functools
import math
from statistics import NormalDist

import cv2
import numpy as np
from numpy.random import Generator

from trackswitch_kernels.images import add_levels

DRAWS = 1 << 16
HAZE = 205
"""The grey level that fog tends to."""


def gain(image: np.ndarray, factor: float) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=factor)


def gaussian_noise(image: np.ndarray, sigma: float, rng: Generator) -> np.ndarray:
    """White noise, independent in each channel, then clipped. `sigma` is a fraction of full scale."""
    return add_levels(image.ravel(), _noise_levels(sigma), _draws((image.size,), rng)).reshape(image.shape)


def salt_and_pepper(image: np.ndarray, density: float, rng: Generator) -> np.ndarray:
    """As MATLAB's `imnoise`: each channel of each pixel is hit with chance `density`, half to 0 and half to 255."""
    draws, half = _draws(image.shape, rng), round(density * DRAWS / 2)
    return image * (draws >= half) | (draws >= DRAWS - half) * np.uint8(255)


def defocus(image: np.ndarray, radius: float) -> np.ndarray:
    """A lens out of focus spreads each point over a disc, here of `radius` pixels."""
    y, x = _grid(radius)
    return _spread(image, np.clip(radius + 0.5 - np.hypot(x, y), 0, 1))


def motion_blur(image: np.ndarray, length: float, angle: float = 0.0) -> np.ndarray:
    """Smear over `length` pixels, at `angle` radians from the horizontal."""
    y, x = _grid(length / 2)
    along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    return _spread(image, np.clip(length / 2 + 0.5 - abs(along), 0, 1) * np.clip(1 - abs(across), 0, 1))


def night(image: np.ndarray, light: float, rng: Generator) -> np.ndarray:
    """Keep the fraction `light` of the brightness. Colour fades and sensor noise rises as the light goes."""
    if image.ndim == 3:
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        colour = math.sqrt(light)
        image = cv2.addWeighted(image, colour, grey, 1 - colour, 0)
    dark = 1 - light
    return gaussian_noise(cv2.convertScaleAbs(image, alpha=light, beta=10 * dark), 0.04 * dark, rng)


def fog(image: np.ndarray, thickness: float) -> np.ndarray:
    """Koschmieder's law, with the top of the picture three times as far as the bottom.

    `thickness` is the optical depth at mid-height: there, 1 leaves 37% of the contrast.
    """
    kept = np.exp(-thickness * np.linspace(1.5, 0.5, len(image), dtype=np.float32))[:, None]
    rows = image.reshape(len(image), -1) * kept
    rows += HAZE * (1 - kept)
    return cv2.convertScaleAbs(rows).reshape(image.shape)


def rain(image: np.ndarray, amount: float, rng: Generator, slant: float = 0.15) -> np.ndarray:
    """Bright streaks, new in each picture, over a light haze. `amount` 1 is a downpour of 600 streaks."""
    height, width = image.shape[:2]
    count = rng.poisson(600 * amount)
    tops = rng.uniform((-0.05, -0.1), (1.05, 1), (count, 2)) * (width, height)
    falls = rng.uniform(0.03, 0.1, (count, 1)) * height * np.c_[rng.normal(slant, 0.04, count), np.ones(count)]
    streaks = np.stack([tops, tops + falls], axis=1).astype(np.int32)
    layer = np.zeros((height, width), np.uint8)
    for depth, opacity in enumerate((45, 75, 120)):
        cv2.polylines(layer, list(streaks[depth::3]), False, opacity, max(1, round(height / 480)))
    cover = cv2.blur(layer, (2, 3))
    if image.ndim == 3:
        cover = cv2.merge([cover] * 3)
    veil = min(0.2 * amount, 1)
    hazy = cv2.convertScaleAbs(image, alpha=1 - veil, beta=HAZE * veil)
    return cv2.add(hazy, cv2.multiply(cv2.bitwise_not(hazy), cover, scale=1 / 255))


def scaled_size(size: tuple[int, int], scale: float) -> tuple[int, int]:
    """(width, height) times `scale`, to the nearest even numbers, as video codecs want."""
    return max(2, round(size[0] * scale / 2) * 2), max(2, round(size[1] * scale / 2) * 2)


def resize(image: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(image, scaled_size((image.shape[1], image.shape[0]), scale), interpolation=cv2.INTER_AREA)


def _draws(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Uniform uint16, four from each raw draw, which is several times faster than asking for floats."""
    count = math.prod(shape)
    return rng.integers(0, 1 << 64, (count + 3) // 4, np.uint64).view(np.uint16)[:count].reshape(shape)


@functools.cache
def _normal_quantiles() -> np.ndarray:
    quantile = NormalDist().inv_cdf
    return np.array([quantile((draw + 0.5) / DRAWS) for draw in range(DRAWS)], np.float32)


@functools.lru_cache(maxsize=16)
def _noise_levels(sigma: float) -> np.ndarray:
    """The grey levels to add for each uniform draw."""
    return np.rint(_normal_quantiles() * (255 * sigma)).astype(np.int16)


def _grid(reach: float) -> tuple[np.ndarray, np.ndarray]:
    steps = np.arange(-math.ceil(reach), math.ceil(reach) + 1)
    return steps[:, None], steps[None, :]


def _spread(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights[np.ix_(weights.any(1), weights.any(0))]
    return cv2.filter2D(image, -1, (weights / weights.sum()).astype(np.float32))
