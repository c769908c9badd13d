"""Making up the background and the previous picture of a photograph, as if some of what it shows had been moving.

Things without a label move too, so that motion draws the net's eye and appearance still has to decide.
"""

import functools

import cv2
import numpy as np

from trackswitch.lab.net.boxes import area, shared_area, window
from trackswitch.lab.net.samples import BACKGROUND, PICTURE, PREVIOUS, Sample

MOVING_SHARE = (0.8, 0.5)
"""Of people and of vehicles."""
FIDGETING_SHARE = 0.35
"""Of people who move: they sit or stand in one place, so the background holds a blur of them."""
MAX_MOVERS = 10
_SIDE, _PAD = 32, 6


@functools.cache
def _prior(label: int) -> np.ndarray:
    """The chance that a pixel belongs to the object, over its box and a margin."""
    y, x = np.abs(np.mgrid[: _SIDE + 2 * _PAD, : _SIDE + 2 * _PAD] + 0.5 - _PAD - _SIDE / 2) / (_SIDE / 2)
    inside = 0.97 - 0.8 * np.minimum(x**4 * 0.8 + y**4 * 0.8 if label else x**2 + 0.45 * y**4, 1)
    return np.where(np.maximum(x, y) < 1, inside, 0).astype(np.float32)


def silhouette(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """float32 from 0 to 1 over `window(box)`: pixels whose colour is commoner in the box's middle than around it."""
    scale = _SIDE / (box[2:4] - box[:2])
    warp = np.column_stack([np.diag(scale), _PAD - box[:2] * scale])
    small = cv2.warpAffine(image, warp, (_SIDE + 2 * _PAD,) * 2, borderMode=cv2.BORDER_REPLICATE)
    codes = (small // 32) @ np.array([64, 8, 1])
    chance = prior = _prior(int(box[4]))
    for _ in range(2):
        own, other = ((np.bincount(codes.ravel(), w.ravel(), 512) + 0.3) / w.sum() for w in (chance, 1 - chance))
        odds = prior * (own / other)[codes]
        chance = cv2.blur((odds / (odds + 1 - prior)).astype(np.float32), (3, 3))
    whole = cv2.resize(chance[_PAD:-_PAD, _PAD:-_PAD], image[window(box)].shape[1::-1])
    return np.clip(5 * whole - 1.7, 0, 1)


def _shifted(image: np.ndarray, shift: np.ndarray, lean: float, border: int) -> np.ndarray:
    warp = np.array([[1, lean, shift[0] - lean * len(image) / 2], [0, 1, shift[1]]])
    return cv2.warpAffine(image, warp, image.shape[1::-1], borderMode=border)


def _lay(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> None:
    under[:] = cv2.blendLinear(over, under, alpha, 1 - alpha)


def _move(images: np.ndarray, box: np.ndarray, fidgeting: bool, rng: np.random.Generator) -> None:
    picture, size = images[PICTURE], float(np.sqrt(area(box)))
    alpha = np.zeros(picture.shape[:2], np.float32)
    alpha[window(box)] = silhouette(picture, box)
    around = window(box, 0.3 * size)
    own, alpha = picture[around], alpha[around]
    if fidgeting:
        shifts = rng.normal(0, 0.02 * size, 2), rng.normal(0, 0.07 * size, 2)
        for index, shift, weight in zip((PREVIOUS, BACKGROUND), shifts, (1, rng.uniform(0.5, 1)), strict=True):
            lean = rng.normal(0, abs(shift[0]) / size)
            reach = np.maximum(alpha, _shifted(alpha, shift, lean, cv2.BORDER_CONSTANT)) * np.float32(weight)
            _lay(images[index][around], _shifted(own, shift, lean, cv2.BORDER_REPLICATE), reach)
        return
    # What lies beside it stands in for what it hides.
    aside = rng.choice([-1, 1]) * (box[2] - box[0]) * rng.uniform(0.9, 1.5), rng.normal(0, 0.1 * size)
    warp = np.column_stack([np.eye(2), np.subtract(aside, (around[1].start, around[0].start))])
    behind = cv2.warpAffine(picture, warp, own.shape[1::-1], borderMode=cv2.BORDER_WRAP)
    step = size * np.exp(rng.uniform(-3.8, -1.4)) * rng.normal(0, (1, 0.4))
    trails = {PREVIOUS: (step, 1.0), BACKGROUND: (step * rng.uniform(2, 8), rng.uniform(0, 1) * (rng.random() < 0.5))}
    for index, (shift, weight) in trails.items():
        _lay(images[index][around], behind, alpha)
        if weight:
            lean = rng.normal(0, 0.03)
            trail = _shifted(alpha, shift, lean, cv2.BORDER_CONSTANT) * np.float32(weight)
            _lay(images[index][around], _shifted(own, shift, lean, cv2.BORDER_REPLICATE), trail)


def _decoys(sample: Sample, rng: np.random.Generator) -> list[np.ndarray]:
    """Boxes clear of every label, to move as doors, branches and balloons do."""
    shape = np.array(sample.images.shape[2:0:-1])
    sizes = np.minimum(np.exp(rng.uniform(3.2, 4.7, (3, 1)) + rng.normal(0, 0.35, (3, 2))), shape - 1)
    corners = rng.uniform(0, shape - sizes)
    boxes = np.column_stack([corners, corners + sizes, rng.integers(2, size=3)])
    return list(boxes[shared_area(boxes, sample.boxes).sum(1) < 0.1 * area(boxes)][: rng.choice([0, 0, 1, 3])])


def animate(sample: Sample, rng: np.random.Generator) -> None:
    """The picture and its boxes stay as they are."""
    counted = sample.boxes[sample.boxes[:, 5] > 0]
    for box in counted[np.argsort(-area(counted))[:MAX_MOVERS]]:
        if rng.random() < MOVING_SHARE[int(box[4])]:
            _move(sample.images, box, not box[4] and rng.random() < FIDGETING_SHARE, rng)
    for box in _decoys(sample, rng):
        _move(sample.images, box, rng.random() < 0.6, rng)
