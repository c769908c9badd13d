"""A training sample, and its first layer: a crop of a real clip, or still scenery."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from trackswitch.lab.net.footage import PLATE_STEP_S, Clip

PICTURE, BACKGROUND, PREVIOUS = range(3)


@dataclass(slots=True)
class Sample:
    images: np.ndarray
    """uint8 BGR (3, height, width, 3): the picture, the background and the previous picture."""
    boxes: np.ndarray
    """(N, 6) rows of x1, y1, x2, y2, class, counted. They may reach outside the picture."""
    unlabelled_below: np.ndarray
    """For each class, the height under which an object may lack a box."""


def crop_map(
    source: tuple[int, ...],
    size: tuple[int, int],
    zoom: float | np.ndarray,
    focus: np.ndarray,
    turn: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A 2x3 map onto a crop of `size` that holds `focus`, and that stays within the source where it can."""
    cos, sin = np.cos(turn), np.sin(turn)
    linear = np.diag(zoom * np.exp(rng.normal(0, 0.07, 2))) @ np.array([[cos, -sin], [sin, cos]])
    reach, half = abs(np.linalg.inv(linear)) @ size / 2, np.array(source[1::-1]) / 2
    slack = abs(half - reach)
    centre = np.clip(focus + rng.uniform(-0.8, 0.8, 2) * reach, half - slack, half + slack)
    return np.column_stack([linear, np.array(size) / 2 - linear @ centre])


def warp_image(image: np.ndarray, warp: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """`warp` maps pixel corners, as boxes use them, and OpenCV maps pixel centres."""
    centred = np.column_stack([warp[:, :2], warp[:, 2] + warp[:, :2].sum(1) / 2 - 0.5])
    return cv2.warpAffine(image, centred, size, borderMode=border, borderValue=(110, 110, 110))


def warp_boxes(boxes: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Each object is taken for an ellipse, as a turned rectangle would get too large a box."""
    middles = (boxes[:, :2] + boxes[:, 2:4]) / 2 @ warp[:, :2].T + warp[:, 2]
    halves = np.sqrt(((boxes[:, 2:4] - boxes[:, :2]) / 2) ** 2 @ (warp[:, :2] ** 2).T)
    return np.hstack([middles - halves, middles + halves, boxes[:, 4:]])


def _background(clip: Clip, images: list[np.ndarray], index: int, rng: np.random.Generator) -> np.ndarray:
    """What a running model might hold, from its first second to when it has settled."""
    lag = rng.choice([-1, 1]) * np.exp(rng.uniform(-1.8, 1.8)) * clip.rate
    other = images[int(np.clip(index + lag, 0, len(images) - 1))]
    plate = clip.plates[int(np.clip((index + lag) / clip.rate / PLATE_STEP_S, 0, len(clip.plates) - 1))]
    choices = [clip.empty, plate, other]
    shares = [0.15, 0.5, 0.35] if clip.traffic else [0.5, 0.25, 0.25]
    first, second = (choices[i] for i in rng.choice(3, 2, p=shares))
    weight = rng.uniform(0.5, 1)
    return first if rng.random() < 0.5 else cv2.addWeighted(first, weight, second, 1 - weight, 0)


def from_clip(clip: Clip, size: tuple[int, int], rng: np.random.Generator) -> Sample:
    """Time runs backwards in half of them."""
    index = list(clip.labels)[rng.integers(len(clip.labels))]
    boxes, images = clip.labels[index], clip.crushed if rng.random() < 0.17 else clip.images
    lag = rng.choice([-1, 1]) * max(1, round(rng.choice([0.16, 0.16, 0.16, 0.32]) * clip.rate))
    previous = images[index + lag if 0 <= index + lag < len(images) else index - lag]
    counted = boxes[boxes[:, 5] > 0]
    focus = rng.uniform(0, clip.empty.shape[1::-1])
    if len(counted) and rng.random() < 0.85:
        focus = counted[rng.integers(len(counted)), :4].reshape(2, 2).mean(0)
    zoom = np.exp(rng.triangular(-0.35, 0.05, 0.65)) * (0.7 if clip.view.startswith("Intel") else 1)
    turn = rng.normal(0, 0.04) + (rng.choice([0, 0, 1, 2, 3]) * np.pi / 2 if clip.overhead else 0)
    warp = crop_map(clip.empty.shape, size, zoom, focus, turn, rng)
    triple = images[index], _background(clip, images, index, rng), previous
    crops = np.stack([warp_image(image, warp, size, cv2.BORDER_CONSTANT) for image in triple])
    return Sample(crops, warp_boxes(boxes, warp), np.array(clip.unlabelled_below) * zoom)


def from_scenery(
    images: Sequence[np.ndarray], unlabelled_below: tuple[float, float], size: tuple[int, int], rng: np.random.Generator
) -> Sample:
    """`images` are one still picture, or the three of a sample."""
    zoom = np.exp(rng.uniform(-0.3, 0.8))
    warp = crop_map(images[0].shape, size, zoom, rng.uniform(0, images[0].shape[1::-1]), rng.normal(0, 0.06), rng)
    crops = [warp_image(image, warp, size, cv2.BORDER_REFLECT) for image in images]
    return Sample(np.stack(crops * (3 // len(crops))), np.empty((0, 6)), np.array(unlabelled_below) * zoom * 0.6)
