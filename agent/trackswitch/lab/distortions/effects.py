"""What happens to a camera, drawn on its BGR pictures.

Each function takes a random generator, which fixes the details, and gives an effect. The effect takes a picture, the
seconds since it began, and how far it has set in, from 0 to 1.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from trackswitch.lab.distortions import images

Effect = Callable[[np.ndarray, float, float], np.ndarray]
GRID = (96, 72)
_X, _Y = np.meshgrid(np.linspace(0, 1, GRID[0], dtype=np.float32), np.linspace(0, 1, GRID[1], dtype=np.float32))


def _fit(layer: np.ndarray, image: np.ndarray) -> np.ndarray:
    return cv2.resize(layer, image.shape[1::-1])


def _blend(image: np.ndarray, layer: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    weight = _fit(opacity.clip(0, 1).astype(np.float32), image)
    return cv2.blendLinear(_fit(layer, image), image, weight, 1 - weight)


def _clouds(rng: Generator, cells: int) -> np.ndarray:
    """A smooth random field with deviation near 1."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), GRID, interpolation=cv2.INTER_CUBIC)


def _paint(colour: np.ndarray, shading: np.ndarray) -> np.ndarray:
    return (shading[..., None] * colour).clip(0, 255).astype(np.uint8)


def _soften(image: np.ndarray, share: float) -> np.ndarray:
    """Defocus over a disc whose radius is this share of the width."""
    radius = share * image.shape[1]
    if radius <= 4:
        return images.defocus(image, max(radius, 0.5))
    return _fit(images.defocus(images.resize(image, 4 / radius), 4), image)


def _exposed(effect: Effect, rng: Generator) -> Effect:
    """Automatic exposure: over a second or so, gain pulls the mean back towards what it was, and brings noise."""
    most = rng.uniform(2, 5)

    def apply(image: np.ndarray, seconds: float, amount: float) -> np.ndarray:
        shown = effect(image, seconds, amount)
        wanted = np.clip(image[::8, ::8].mean() / (shown[::8, ::8].mean() + 1), 0.4, most)
        gain = float(wanted ** (1 - np.exp(-seconds / 0.8)))
        return images.gaussian_noise(images.gain(shown, gain), 0.008 * gain, rng)

    return apply


def _cover(rng: Generator, layer: np.ndarray, reach: float, sway: float) -> Effect:
    """Slides in from one side until it hides the share `reach`, and sways by this share of the picture."""
    depth = [_X, 1 - _X, 1 - _Y][rng.integers(3)] + 0.03 * _clouds(rng, 4)

    def apply(image: np.ndarray, seconds: float, amount: float) -> np.ndarray:
        shift = sway * np.array(GRID) * np.sin(seconds * np.array([2.1, 3.4]))
        moved = cv2.warpAffine(layer, np.c_[np.eye(2), shift], GRID, borderMode=cv2.BORDER_REFLECT)
        return _blend(image, moved, (reach * amount - depth) / 0.1 + 0.5)

    return apply


def hand(rng: Generator) -> Effect:
    fingers = np.abs(np.sin(rng.uniform(6, 12) * (_X + rng.uniform(-1, 1) * _Y))) ** 0.5
    shading = cv2.GaussianBlur((0.6 + 0.4 * fingers) * (1 + 0.25 * _clouds(rng, 3)), (0, 0), 2)
    skin = _paint(np.array([60, 80, 150]) * rng.uniform(0.2, 0.8), shading)
    return _exposed(_cover(rng, skin, rng.uniform(0.85, 1.3), 0.04), rng)


def cloth(rng: Generator) -> Effect:
    """Folds and weave are in view, and a little of the scene shows through."""
    colour = rng.uniform(40, 150) * (rng.uniform(0.6, 1.2, 3) if rng.random() < 0.6 else np.ones(3))
    cover = _cover(rng, _paint(colour, 1 + 0.2 * _clouds(rng, 6) + 0.08 * _clouds(rng, 40)), 1.3, 0.005)

    def apply(image: np.ndarray, seconds: float, amount: float) -> np.ndarray:
        return cv2.addWeighted(cover(image, seconds, amount), 0.95, _soften(image, 0.03), 0.05, 0)

    return _exposed(apply, rng)


def box(rng: Generator) -> Effect:
    """Light leaks in along one edge."""
    shading = 1 + 2 * np.exp(-(_Y if rng.random() < 0.5 else _X) / 0.15)
    return _exposed(_cover(rng, _paint(np.array([0.7, 0.9, 1.1]) * rng.uniform(8, 25), shading), 1.3, 0), rng)


def card(rng: Generator) -> Effect:
    """Plain, and over only part of the view."""
    return _cover(rng, _paint(np.full(3, rng.uniform(30, 200)), 1 + 0.03 * _clouds(rng, 3)), rng.uniform(0.7, 0.85), 0)


def spray(rng: Generator) -> Effect:
    paint, thickness = _paint(rng.uniform(30, 160, 3), 1 + 0.1 * _clouds(rng, 8)), 1.1 + 0.2 * _clouds(rng, 7)
    return _exposed(lambda image, _, amount: _blend(_soften(image, 0.015 * amount), paint, thickness * amount), rng)


def defocus(rng: Generator, least: float = 0.01, most: float = 0.02) -> Effect:
    share = rng.uniform(least, most)
    return lambda image, _, amount: images.gaussian_noise(_soften(image, share * amount), 0.008, rng)


def slight_defocus(rng: Generator) -> Effect:
    return defocus(rng, 0.005, 0.008)


def heavy_defocus(rng: Generator) -> Effect:
    return defocus(rng, 0.025, 0.06)


def _warp(image: np.ndarray, x: float, y: float, degrees: float = 0) -> np.ndarray:
    """What comes into view is a mirror image of the scene, which is more like it than a real turn would show."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += x * width, y * height
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def turn(rng: Generator) -> Effect:
    heading, share = rng.integers(8) * np.pi / 4, rng.uniform(0.1, 0.4)
    return lambda image, _, amount: _warp(image, share * amount * np.cos(heading), share * amount * np.sin(heading))


def twist(rng: Generator) -> Effect:
    degrees = rng.uniform(15, 45) * rng.choice([-1, 1])
    return lambda image, _, amount: _warp(image, 0, 0, degrees * amount)


def torch(rng: Generator) -> Effect:
    """A burnt-out core in veiling glare."""
    (x, y), radius = rng.uniform(0.3, 0.7, 2), rng.uniform(0.25, 0.45)
    glare = 500 / (1 + (np.hypot(_X - x, 0.75 * (_Y - y)) / radius) ** 3)

    def apply(image: np.ndarray, seconds: float, amount: float) -> np.ndarray:
        gain = 1 - 0.5 * amount * (1 - np.exp(-seconds))
        return cv2.add(images.gain(image, gain), _fit(_paint(np.array([1, 0.97, 0.93]) * amount, glare), image))

    return apply


def overexposure(rng: Generator) -> Effect:
    factor = rng.uniform(3, 6)
    return lambda image, _, amount: images.gain(image, factor**amount)


def blackout(rng: Generator) -> Effect:
    light = rng.uniform(0, 0.12)
    return lambda image, _, amount: images.gaussian_noise(images.gain(image, 1 - (1 - light) * amount), 0.012, rng)


def interference(rng: Generator) -> Effect:
    level = rng.uniform(0.1, 0.2)
    if rng.random() < 0.5:
        return lambda image, _, amount: images.salt_and_pepper(image, level * amount, rng)
    return lambda image, _, amount: images.gaussian_noise(image, level, rng)


def infrared(rng: Generator) -> Effect:
    """The filter swings with a flash. Then the picture is grey, softer and noisier, surfaces of some colours have
    changed places in brightness, and the camera's own lamp lights the middle and leaves the corners dark."""
    mix = np.array([[0.33, 0.33, 0.33]]) + rng.uniform(0.5, 1.5) * np.array([[-1, 1, 0]]) * rng.choice([-1, 1])
    beam = np.exp(-((np.hypot(_X - 0.5, _Y - rng.uniform(0.5, 0.8)) / rng.uniform(0.4, 0.8)) ** 2))
    lamp = ((0.1 + beam) * (1 + 0.2 * _clouds(rng, 6)) * rng.uniform(0.6, 1.2)).astype(np.float32)
    flash, curve = rng.choice([0.1, 3]), 255 * np.linspace(0, 1, 256, dtype=np.float32) ** rng.uniform(0.5, 1.2)

    def apply(image: np.ndarray, seconds: float, amount: float) -> np.ndarray:
        grey = cv2.LUT(cv2.transform(_soften(image, 0.003), mix), curve) * _fit(lamp, image)
        shown = images.gaussian_noise(images.gain(grey, flash ** np.exp(-seconds / 0.6)), 0.02, rng)
        return cv2.cvtColor(shown, cv2.COLOR_GRAY2BGR)

    return apply


def dusk(rng: Generator) -> Effect:
    """Down to a sixth of the light within a minute."""
    return lambda image, seconds, _: images.night(image, max(1 - seconds / 70, 1 / 6), rng)


def fade(rng: Generator) -> Effect:
    """Dusk on a camera whose denoiser leaves no grain, so that the codec flattens the dim picture."""
    least = rng.uniform(0.15, 0.25)
    return lambda image, seconds, _: images.gain(image, max(1 - seconds / 45, least))


def lights(rng: Generator) -> Effect:
    """Some lamps go on or off, or the sun comes out: hard-edged patches change in brightness."""
    factor = (rng.uniform(0.5, 0.9) + 0.4 * (_clouds(rng, 5) > 0)).astype(np.float32)
    return lambda image, _, amount: images.gain(image * _fit(factor**amount, image)[..., None], 1)


def wind(rng: Generator) -> Effect:
    return lambda image, _, amount: _warp(image, *rng.normal(0, 0.006 * amount, 2))


def bus(rng: Generator) -> Effect:
    """It pulls up across two thirds of the view and waits there."""
    side = _paint(rng.uniform(30, 220, 3), 1 + 0.05 * _clouds(rng, 9))
    for left in range(2, GRID[0], 16):
        for top in (22, 44):
            side[top : top + 12, left : left + 13] = rng.uniform(20, 90, (12, 13, 1))

    def apply(image: np.ndarray, seconds: float, amount: float) -> np.ndarray:
        shift = round(GRID[0] * (1 - 0.85 * min(seconds / 2, amount)))
        return _blend(image, np.roll(side, shift, 1), (_Y > 0.25) & (np.arange(GRID[0]) >= shift))

    return apply
