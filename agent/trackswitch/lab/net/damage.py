"""Changes of colour and every kind of bad picture, as they look after conditioning. Noise is drawn once, ahead."""

import functools

import cv2
import numpy as np

from trackswitch.lab.net.samples import BACKGROUND, PICTURE, PREVIOUS
from trackswitch.lab.simulator.nuisances import NUISANCES
from trackswitch.lab.simulator.paint import Sprite

_BANK = 1280, 640
_BANK_DEVIATION = 32
_SPECKLE_DENSITIES = (0.03, 0.06, 0.13, 0.2)
_TO_YUV = np.array([[0.114, 0.587, 0.299], [0.5, -0.3313, -0.1687], [-0.0813, -0.4187, 0.5]])
_FROM_YUV = np.linalg.inv(_TO_YUV)
CONDITIONS = {
    "clean": 0.26, "soft": 0.08, "speckle": 0.1, "noise": 0.15, "bright": 0.09, "crushed": 0.09, "night": 0.09,
    "small": 0.07, "blur": 0.07,
}  # fmt: skip
GREY_SHARE = 0.15
_GAINS = {"bright": (1.8, 2.7), "night": (0.45, 0.8)}


@functools.cache
def _noise_bank(blur: float) -> np.ndarray:
    noise = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(_BANK, np.float32), (0, 0), blur)
    return np.clip(noise / noise.std() * _BANK_DEVIATION + 128.5, 0, 255).astype(np.uint8)


@functools.cache
def _speckle_bank(density: float) -> np.ndarray:
    """What to raise each value to, and what to lower it to."""
    draw = np.random.default_rng(1).random((*_BANK, 3), np.float32)
    return np.stack([draw < density / 2, draw < 1 - density / 2], 2).astype(np.uint8).transpose(2, 0, 1, 3).copy() * 255


def _patch(shape: tuple[int, ...], rng: np.random.Generator) -> tuple[slice, slice]:
    top, left = rng.integers(_BANK[0] - shape[0]), rng.integers(_BANK[1] - shape[1])
    return slice(top, top + shape[0]), slice(left, left + shape[1])


def _blots(images: np.ndarray, rng: np.random.Generator) -> None:
    """Insects, drops and flakes, sharp or not. One in a sample would count for nothing beside its many objects."""
    soft = rng.choice([0.1, 0.3, 0.5, 0.5])
    for _ in range(rng.integers(3, 12)):
        radius, stretch = np.exp(rng.uniform(0.7, 2.9)), rng.choice([1, 1, rng.uniform(1, 3)])
        side = int(radius * (2 * stretch + 6 * soft)) + 3
        outline = (side / 2, side / 2), (2 * radius * stretch, 2 * radius), rng.uniform(0, 180)
        cover = cv2.ellipse(np.zeros((side, side), np.float32), outline, rng.uniform(0.5, 1), cv2.FILLED)
        level = rng.uniform(200, 255) if rng.random() < 0.6 else rng.uniform(5, 45)
        pixels = cv2.GaussianBlur(cover, (0, 0), radius * soft)[..., None] * (level, level, level, 255)
        corner = rng.uniform(0, images.shape[2:0:-1]) - side / 2
        for index, shift in ((PICTURE, 0), (PREVIOUS, rng.normal(0, rng.choice([6, 20, 50]), 2))):
            Sprite(pixels.astype(np.uint8), *(corner + shift).astype(int).tolist()).paste(images[index])


def disturb(images: np.ndarray, rng: np.random.Generator) -> None:
    """Changes between the three BGR images that no object caused: weather, lights, wind and shake."""
    height, width = images.shape[1:3]
    if rng.random() < 0.15:
        _blots(images, rng)
    if rng.random() < 0.17:
        if rng.random() < 0.5:
            images[:] = images * np.float32(rng.uniform(0.35, 0.8))
        time, seed = rng.uniform(0, 3), int(rng.integers(1 << 30))
        for nuisance in NUISANCES.values():
            if rng.random() < 0.55:
                nuisance(images[PICTURE], time + 0.16, seed)
                nuisance(images[PREVIOUS], time, seed)
                if rng.random() < 0.2:
                    nuisance(images[BACKGROUND], time / 2, seed)
    if rng.random() < 0.12:
        patches = rng.normal(128, rng.uniform(4, 26), (*rng.integers(2, 9, 2), 1)).clip(0, 255).astype(np.uint8)
        light = cv2.merge([cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)] * 3)
        cv2.multiply(images[BACKGROUND], light, images[BACKGROUND], 1 / 128)
    if rng.random() < 0.25:
        top, left = rng.integers(height - 20), rng.integers(width - 20)
        part = (
            np.s_[:, :]
            if rng.random() < 0.5
            else np.s_[top : top + rng.integers(20, 90), left : left + rng.integers(20, 90)]
        )
        for image in (images[BACKGROUND][part], images[PREVIOUS][part]):
            shift = np.column_stack([np.eye(2), rng.normal(0, 0.7, 2)])
            image[:] = cv2.warpAffine(image, shift, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _recolour(stack: np.ndarray, gain: float, rng: np.random.Generator) -> np.ndarray:
    hue = rng.normal(0, 0.25) if rng.random() < 0.87 else rng.uniform(0, 2 * np.pi)
    saturation = np.exp(rng.normal(-0.1, 0.35))
    cos, sin, contrast = saturation * np.cos(hue), saturation * np.sin(hue), np.exp(rng.normal(-0.03, 0.17))
    linear = _FROM_YUV @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ _TO_YUV * contrast
    offset = 110 * (1 - contrast) + rng.normal(0, 14) + rng.normal(0, 4, 3)
    if rng.random() < GREY_SHARE:  # under infrared, dyes and leaves come out in other greys than by day
        weights = _TO_YUV[0] + rng.choice([0, 0.6]) * rng.normal(0, 1, 2) @ _TO_YUV[1:] * 2
        linear, offset = np.tile(weights * contrast, (3, 1)), np.full(3, offset[0])
    return cv2.transform(stack, np.column_stack([linear, offset]) * gain)


def _soften(stack: np.ndarray, condition: str, rng: np.random.Generator) -> np.ndarray:
    if condition == "soft":
        return cv2.GaussianBlur(stack, (3, 3), 0)
    if condition == "blur":
        small = cv2.pyrDown(stack)
        for _ in range(rng.choice([0, 1, 2, 2])):  # deviations of 1.4, 2 and 2.4 pixels
            small = cv2.GaussianBlur(small, (3, 3), 0)
        return cv2.pyrUp(small)
    if condition == "small":
        shrink = float(rng.choice([0.34, 0.34, 0.5, 0.65]))
        small = cv2.resize(cv2.blur(stack, (3, 3)) if shrink < 0.5 else stack, None, fx=shrink, fy=shrink)
        return cv2.resize(small, stack.shape[1::-1])
    return _crush(stack, rng) if condition in ("crushed", "night") else stack


def _crush(stack: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Like starved H.264: patches of the picture lag behind, and coarse blocks lose their detail."""
    picture, _, previous = np.split(stack, 3)
    patches = np.clip(rng.normal(0, 0.3, (len(picture) // 12, stack.shape[1] // 12)), 0, 0.7).astype(np.float32)
    lag = cv2.resize(patches, picture.shape[1::-1])
    picture[:] = cv2.blendLinear(picture, previous, 1 - lag, lag)
    shrink = rng.uniform(0.5, 0.85)
    small = cv2.resize(stack, None, fx=shrink, fy=shrink)
    coded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(12, 45))])[1]
    return cv2.resize(np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR)), stack.shape[1::-1])


def _planes(stack: np.ndarray) -> list[np.ndarray]:
    luma, red, blue = cv2.split(cv2.cvtColor(stack, cv2.COLOR_BGR2YCrCb))
    return [luma, blue, red]


def _speckled(stack: np.ndarray, density: float, rng: np.random.Generator) -> list[np.ndarray]:
    """Salt and pepper in each colour, then 4:2:0, then a median filter."""
    (salt, pepper), patch = _speckle_bank(density), _patch(stack.shape, rng)
    luma, *chroma = _planes(cv2.min(cv2.max(stack, salt[patch]), pepper[patch]))
    halves = [cv2.medianBlur(cv2.resize(plane, None, fx=0.5, fy=0.5), 3) for plane in chroma]
    return [cv2.medianBlur(luma, 3), *(cv2.resize(half, luma.shape[::-1]) for half in halves)]


def _noisy(planes: list[np.ndarray], deviation: float, rng: np.random.Generator) -> list[np.ndarray]:
    grain = rng.choice([0.3, 0.3, 0.6, 1.0])
    strength = deviation / _BANK_DEVIATION * (0.55 if grain == 1 else 1)
    colour = strength * rng.uniform(0.1, 0.55)
    return [
        cv2.addWeighted(plane, 1, _noise_bank(blur)[_patch(plane.shape, rng)], weight, -128 * weight)
        for plane, blur, weight in zip(planes, (grain, 1.0, 1.0), (strength, colour, colour), strict=False)
    ]


def damage(images: np.ndarray, condition: str, rng: np.random.Generator) -> np.ndarray:
    """BGR (3, H, W, 3) to YUV (3, 3, H, W). The background has averaged most of its noise away."""
    height, width = images.shape[1:3]
    gain = rng.uniform(*_GAINS.get(condition, (1, 1)))
    stack = _soften(_recolour(images.reshape(-1, width, 3), gain, rng), condition, rng)
    calm, washed = _planes(stack), 0.0
    if condition == "speckle":
        density = rng.choice(_SPECKLE_DENSITIES)
        rough, washed = _speckled(stack, density, rng), 0.6 * density
    elif condition == "noise":
        rough = _noisy(calm, rng.uniform(4, 26), rng)
    elif condition == "night":
        rough = _noisy(calm, rng.uniform(1.5, 7), rng)
    else:
        rough = _noisy(calm[:1], rng.uniform(0, 2) ** 2, rng) + calm[1:]
    out = np.stack([plane.reshape(3, height, width) for plane in rough], 1)
    left = 1 if rng.random() < 0.15 else rng.uniform(0.1, 0.5)
    relit, lift = (rng.normal(1, 0.07), rng.normal(0, 5)) if rng.random() < 0.2 else (1, rng.normal(0, 0.7))
    for plane, clean, slope, offset in zip(out[BACKGROUND], calm, (relit, 1, 1), (lift, 0, 0), strict=True):
        kept, middle = (1 - left) * (1 - washed) * slope, 128 * (1 - left) * washed + offset
        cv2.addWeighted(plane, left * slope, clean[height : 2 * height], kept, middle, dst=plane)
    return out
