"""Pasting people and vehicles into a sample, with their motion, their shadows and their ghosts."""

from dataclasses import dataclass

import cv2
import numpy as np

from trackswitch.lab.net.boxes import window
from trackswitch.lab.net.cutouts import Family, tighten
from trackswitch.lab.net.footage import PERSON, VEHICLE
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.samples import BACKGROUND, PICTURE, PREVIOUS, Sample
from trackswitch.lab.simulator.paint import Sprite, clouds, tint

REAL_SHARE: dict[Family, float] = {"upright": 0.52, "overhead": 0.5, "vehicle": 0.68}
STILL_SHARE: dict[Family, float] = {"upright": 0.11, "overhead": 0.04, "vehicle": 0.25}
SIZES: dict[Family, tuple[int, int, int]] = {
    "upright": (16, 55, 190),
    "overhead": (14, 32, 90),
    "vehicle": (12, 38, 150),
}
"""The least, commonest and greatest size in pixels: a height for upright people, else the root of the area."""
MIN_VISIBLE = 0.25


@dataclass(slots=True)
class _Member:
    label: int | None
    """None for a prop."""
    now: np.ndarray
    earlier: np.ndarray
    foot: np.ndarray
    velocity: np.ndarray
    """Pixels a second."""
    casts_shadow: bool = True


def _sprite(pixels: np.ndarray, foot: np.ndarray) -> Sprite:
    return Sprite(pixels, round(foot[0] - pixels.shape[1] / 2), round(foot[1]) - pixels.shape[0])


def _recolour(pixels: np.ndarray, family: Family, rng: np.random.Generator) -> np.ndarray:
    """New clothes or paint: each band keeps its detail and takes a new mean colour."""
    height = len(pixels)
    waist = int(height * rng.uniform(0.47, 0.62))
    bands = [(int(height * 0.15), waist), (waist, int(height * 0.95))] if family == "upright" else [(0, height)]
    for top, bottom in bands:
        if bottom > top and rng.random() < (0.55 if family == "upright" else 0.3):
            band = pixels[top:bottom]
            mean = np.array(cv2.mean(band))
            old = mean[:3] * 255 / max(mean[3], 1)
            new = tint(rng, (20, float(rng.choice([80, 150, 230]))), float(rng.choice([0.2, 0.9])))
            gain = np.clip(np.sqrt((new.mean() + 10) / (old.mean() + 10)), 0.5, 1.8)
            matrix = np.diag([gain, gain, gain, 1.0])
            matrix[:3, 3] = (new - gain * old) / 255
            band[:] = cv2.transform(band, matrix)
    return pixels


def _stride(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A stand-in for an earlier pose: the legs closer together or further apart."""
    moved, (height, width), spread = pixels.copy(), pixels.shape[:2], rng.uniform(0.7, 1.2)
    hips = height * 3 // 5
    warp = np.array([[spread, rng.normal(0, 0.1), (1 - spread) * width / 2], [0, 1, 0]])
    moved[hips:] = cv2.warpAffine(pixels[hips:], warp, (width, height - hips))
    return moved


def _turn(pixels: np.ndarray, degrees: float) -> np.ndarray:
    height, width = pixels.shape[:2]
    side = int(np.hypot(height, width)) + 2
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    warp[:, 2] += (side - width) / 2, (side - height) / 2
    return tighten(cv2.warpAffine(pixels, warp, (side, side)))


def _resize(pixels: np.ndarray, scale: np.ndarray) -> np.ndarray:
    size = np.maximum(np.round(pixels.shape[1::-1] * scale), 3).astype(int).tolist()
    if scale[1] < 0.55:
        pixels = cv2.blur(pixels, (int(1 / scale[1]) | 1,) * 2)
    return cv2.resize(pixels, size)


def _poses(material: Material, family: Family, size: float, rng: np.random.Generator) -> list[np.ndarray]:
    """One object's pixels now and a moment before."""
    groups = material.real[family]
    if groups and rng.random() < REAL_SHARE[family]:
        weights = np.sqrt([len(group) for group in groups])
        group = groups[np.searchsorted(weights.cumsum(), rng.uniform(0, weights.sum()))]
    else:
        group = material.drawn[family]
    # The first of a few that need not be blown up, else the largest.
    cutout = max((group[i] for i in rng.integers(len(group), size=3)), key=lambda c: min(len(c.pixels), 0.7 * size))
    poses = [cutout.pixels] if cutout.earlier is None else [cutout.pixels, cutout.earlier]
    if family == "overhead" or rng.random() < 0.15:
        degrees = rng.uniform(0, 360) if family == "overhead" else rng.normal(0, 5)
        poses = [_turn(pose, degrees) for pose in poses]
    height, width = poses[0].shape[:2]
    scale = size / (height if family == "upright" else np.sqrt(height * width)) * np.exp([rng.normal(0, 0.09), 0])
    poses = [_resize(pose, scale) for pose in poses]
    if family == "overhead":  # as the lobby's labels do, leave a pixel around them
        poses = [cv2.copyMakeBorder(pose, 1, 1, 1, 1, cv2.BORDER_CONSTANT) for pose in poses]
    if rng.random() < 0.5:
        poses = [cv2.flip(pose, 1) for pose in poses]
    if len(poses) == 2:
        return poses
    now = _recolour(poses[0], family, rng)
    return [now, _stride(now, rng) if family == "upright" else now]


def _velocity(family: Family, size: float, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < STILL_SHARE[family]:
        return np.zeros(2)
    angle, squeeze = rng.uniform(0, 2 * np.pi), rng.uniform(0.03, 0.5) if family == "upright" else 1
    speed = (
        np.exp(rng.uniform(-2.3, 1.5)) if family == "vehicle" else rng.uniform(0.15, 1) * (1 + (family == "overhead"))
    )
    return size * speed * np.array([np.cos(angle), np.sin(angle) * squeeze])


def _cast(
    material: Material, family: Family, shape: np.ndarray, density: float, rng: np.random.Generator
) -> list[_Member]:
    """Objects of one family that shrink with distance, many of them in groups or queues."""
    least, usual, most = SIZES[family]
    reach = shape[1] / 208 if family == "upright" else 1  # tall crops are there for people close by
    base = np.exp(rng.triangular(*np.log([least, usual * reach**2, most * reach])))
    slope = 0 if family == "overhead" else rng.uniform(0, 1.1)
    room = shape.prod() / base**2 * (1.5 if family == "upright" else 0.5)
    queue = np.array([rng.normal(0, 0.5), -rng.uniform(0.3, 0.8)])
    members: list[_Member] = []
    size = base
    for _ in range(int(np.clip(room * density * rng.uniform(0.3, 1.2), 1, 15 * density))):
        follows = bool(members) and rng.random() < (0.6 if family == "vehicle" else 0.45)
        if not follows:
            foot = rng.uniform((0, 0.6 * min(base, shape[1])), (shape[0], shape[1] + 0.25 * base))
        elif family == "vehicle":
            foot = members[-1].foot + size * (queue * rng.uniform(0.8, 1.4) + rng.normal(0, 0.12, 2))
        else:
            step = (rng.choice([-1, 1]) * rng.uniform(0.1, 0.45), rng.normal(0, 0.09))
            foot = members[-1].foot + size * (np.array(step) if family == "upright" else rng.normal(0, 0.7, 2))
        size = max(least, base * np.exp(slope * (foot[1] / shape[1] - 0.65) + rng.normal(0, 0.09)))
        now, earlier = _poses(material, family, size, rng)
        together = follows and rng.random() < 0.65
        velocity = members[-1].velocity * rng.uniform(0.85, 1.15) if together else _velocity(family, size, rng)
        label = VEHICLE if family == "vehicle" else PERSON
        members.append(_Member(label, now, earlier if velocity.any() else now, foot, velocity, family != "overhead"))
    return members


def _shadow(pixels: np.ndarray, light: tuple[float, float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The silhouette laid on the ground, and the offset of its bottom centre from the feet."""
    (height, width), (across, down, darkness) = pixels.shape[:2], light
    reach, soft = np.array([across, down]) * height, height // 14 + 1
    size = np.ceil(abs(reach) + np.array([width + 2 * soft, 2 * soft + 1])).astype(int)
    foot = np.maximum(-reach, 0) + np.array([width / 2 + soft, soft])
    warp = np.array([[1, -across, foot[0] - width / 2 + reach[0]], [0, -down, foot[1] + reach[1]]])
    alpha = cv2.blur(cv2.warpAffine(cv2.extractChannel(pixels, 3), warp, size.tolist()), (soft, soft))
    shadow = np.zeros((*alpha.shape, 4), np.uint8)
    shadow[..., 3] = cv2.convertScaleAbs(alpha, alpha=darkness)
    return shadow, size * (0.5, 1) - foot - (0, 0.03 * height)


def _haunt(background: np.ndarray, member: _Member, age: float | None, rng: np.random.Generator) -> None:
    """Leave in the background what a model that is `age` seconds old would. None is a model that has settled."""
    moving = member.velocity.any()
    if rng.random() > ((0.12 if moving else 0.4) if age is None else 0.85):
        return
    lag = np.exp(rng.uniform(-1, 1.5)) if age is None else age
    strength = 1.0 if rng.random() < 0.5 else rng.uniform(0.2, 1)
    trail = [(lag, strength)] if rng.random() < 0.7 else [(lag, 0.6 * strength), (lag * 0.6, 0.35), (lag * 0.3, 0.25)]
    for seconds, weight in trail:
        faded = cv2.convertScaleAbs(member.earlier, alpha=weight)
        if rng.random() < 0.3:  # a model forgets pixel by pixel
            x, y = rng.integers(200, size=2)
            faded[cv2.resize(clouds(0.6)[y : y + 48, x : x + 32], faded.shape[1::-1]) > rng.normal(0.3, 0.5)] = 0
        _sprite(faded, member.foot - member.velocity * seconds).paste(background)


def _props(material: Material, members: list[_Member], shape: np.ndarray, rng: np.random.Generator) -> list[_Member]:
    props = []
    for _ in range(rng.choice([0, 1, 2, 3, 5])):
        pixels, near = material.props[rng.integers(len(material.props))], members[rng.integers(len(members))]
        pixels = _resize(pixels, np.full(2, min(len(near.now), 150) / 100 * rng.uniform(0.6, 2)))
        in_front = near.foot + len(near.now) * np.array([rng.normal(0, 0.2), rng.uniform(0.02, 0.3)])
        foot = in_front if rng.random() < 0.25 else rng.uniform((0, 20), shape + 20)
        props.append(_Member(None, pixels, pixels, foot, np.zeros(2), casts_shadow=False))
    return props


def _label(sample: Sample, members: list[_Member]) -> None:
    """Add whole boxes. What is nearly hidden, pasted or real, is to be ignored."""
    cover, rows = np.zeros(sample.images.shape[1:3], np.uint8), []
    for member in reversed(members):
        sprite = _sprite(member.now, member.foot)
        height, width = member.now.shape[:2]
        box = np.array([sprite.left, sprite.top, sprite.left + width, sprite.top + height])
        hidden = cover[window(box)]
        own = member.now[max(-sprite.top, 0) :, max(-sprite.left, 0) :, 3][: len(hidden), : hidden.shape[1]] >> 7
        if member.label is not None and own.size:
            rows.append([*box, member.label, np.count_nonzero(own > hidden) > MIN_VISIBLE * np.count_nonzero(own)])
        hidden |= own
    for box in sample.boxes:
        if (hidden := cover[window(box)]).size and np.count_nonzero(hidden) > 0.6 * hidden.size:
            box[5] = 0
    sample.boxes = np.vstack([sample.boxes, np.array(rows).reshape(-1, 6)])


def populate(
    sample: Sample, material: Material, families: list[Family], density: float, rng: np.random.Generator
) -> None:
    shape = np.array(sample.images.shape[2:0:-1])
    members = [member for family in families for member in _cast(material, family, shape, density, rng)]
    members = sorted(members + _props(material, members, shape, rng), key=lambda member: member.foot[1])
    gap = rng.choice([0.16, rng.uniform(0.12, 0.42)])
    age = gap * np.exp(rng.uniform(0, 3.2)) if rng.random() < 0.45 else None
    picture, background, previous = sample.images[PICTURE], sample.images[BACKGROUND], sample.images[PREVIOUS]
    if rng.random() < 0.6:
        light = rng.normal(0, 0.4), rng.choice([-1, 1]) * rng.uniform(0.06, 0.4), rng.uniform(0.1, 0.55)
        for member in (member for member in members if member.casts_shadow):
            shadow, offset = _shadow(member.now, light)
            _sprite(shadow, member.foot + offset).paste(picture)
            _sprite(shadow, member.foot + offset - member.velocity * gap).paste(previous)
            if not member.velocity.any():
                _sprite(shadow, member.foot + offset).paste(background)
    haze = rng.uniform(0.7, 1), rng.uniform(0, 40)
    fade = np.diag([haze[0]] * 3 + [1.0])
    fade[:3, 3] = haze[1] / 255
    for member in members:
        member.now, member.earlier = cv2.transform(member.now, fade), cv2.transform(member.earlier, fade)
        if member.label is None:
            _sprite(member.now, member.foot).paste(background)
        else:
            _haunt(background, member, age, rng)
        _sprite(member.earlier, member.foot - member.velocity * gap).paste(previous)
        _sprite(member.now, member.foot).paste(picture)
    _label(sample, members)
