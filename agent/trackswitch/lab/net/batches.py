"""Training batches. A composed sample is costly, so each is used a few times, damaged and cropped afresh."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from trackswitch.lab.net.boxes import clip_to
from trackswitch.lab.net.crowds import populate
from trackswitch.lab.net.cutouts import Family
from trackswitch.lab.net.damage import CONDITIONS, damage, disturb
from trackswitch.lab.net.footage import Clip
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.motion import animate
from trackswitch.lab.net.photos import from_photos
from trackswitch.lab.net.samples import PICTURE, Sample, from_clip, from_scenery
from trackswitch_kernels.net import CHANNELS, net_input

PHOTO_SHARE = 0.54
SCENERY_WEIGHT, NIGHT_WEIGHT = 14, 3
"""How often any other sample starts from still scenery and from a bad night, beside VIEW_WEIGHTS."""
ANIMATED_SHARE, PEOPLED_SHARE = 0.55, 0.15
"""Of the photographs: those in which things are made to move, and those that get pasted objects."""
SPARED_SHARE = 0.4
"""Of the photographs: those that get no damage, as appearance is the harder thing to learn."""
FIRST_FRAME_SHARE = 0.02
PHOTO_USES, OTHER_USES = 2, 5
MARGIN = 16
CASTS: list[tuple[list[Family], float]] = [
    (["upright"], 0.53), (["overhead"], 0.12), (["vehicle"], 0.25), (["upright", "vehicle"], 0.1),
]  # fmt: skip
VIEW_WEIGHTS = {"corridor": 8, "lobby": 10, "TfL-03601": 3, "TfL-06514": 2, "Intel-car-detection": 0.25, "TfL-6": 0.3}
"""Any other view weighs 0.6."""


class Batch(NamedTuple):
    features: np.ndarray
    """float32 (B, 8, H / 2, W / 2)"""
    boxes: np.ndarray
    """float32 (N, 7) rows of x1, y1, x2, y2, class, counted, index in the batch."""
    unlabelled_below: np.ndarray
    """float32 (B, 2)"""


def _weights(clips: list[Clip]) -> np.ndarray:
    frames = {view: sum(len(c.labels) for c in clips if c.view == view) for view in {clip.view for clip in clips}}
    return np.array([VIEW_WEIGHTS.get(c.view, 0.6) * len(c.labels) / frames[c.view] for c in clips])


class _Pool:
    """Samples that are each given out `uses` times, far apart."""

    def __init__(self, compose: Callable[[], Sample], size: int, uses: int) -> None:
        self._compose, self._uses, self._drawn = compose, uses, 0
        self._samples = [compose() for _ in range(size)]

    def draw(self) -> Sample:
        self._drawn += 1
        if self._drawn % self._uses == 0:
            self._samples[self._drawn // self._uses % len(self._samples)] = self._compose()
        return self._samples[self._drawn % len(self._samples)]


class Batches:
    """Crops of one `size`, a (width, height)."""

    def __init__(self, material: Material, size: tuple[int, int], pool: int, rng: np.random.Generator) -> None:
        self._material, self._size, self._rng = material, size, rng
        self._weights = _weights(material.clips)
        self._others_weight = self._weights.sum() + SCENERY_WEIGHT + NIGHT_WEIGHT
        self._views = list({clip.view: clip for clip in material.clips}.values())
        self._streets = [clip for clip in self._views if clip.traffic]
        self._odds = np.cumsum([photo.weight for photo in material.photos])
        self._bare = [photo.image for photo in material.photos if not len(photo.boxes)]
        self._padded = size[0] + MARGIN, size[1] + MARGIN
        self._photos = _Pool(self._compose_photos, pool, PHOTO_USES) if material.photos else None
        self._others = _Pool(self._compose, pool, OTHER_USES)

    def _scenery(self) -> tuple[np.ndarray, tuple[float, float]]:
        """A still picture, and the heights below which it may hold objects."""
        rng, made_up = self._rng, self._material.scenery
        if self._bare and rng.random() < 0.6:
            return self._bare[rng.integers(len(self._bare))], (0, 0)
        if self._streets and rng.random() < 0.2:  # on its side or its head, a street is just rich clutter
            clip = self._streets[rng.integers(len(self._streets))]
            turn = int(rng.choice(3, p=[0.2, 0.6, 0.2]))
            return cv2.rotate(clip.images[rng.integers(len(clip.images))], turn), clip.unlabelled_below
        if rng.random() < 0.45:
            clip = self._views[rng.integers(len(self._views))]
            return clip.empty, clip.unlabelled_below
        return made_up[rng.integers(len(made_up))], (0, 0)

    def _families(self) -> list[Family]:
        return CASTS[self._rng.choice(len(CASTS), p=[share for _, share in CASTS])][0]

    def _compose_photos(self) -> Sample:
        rng = self._rng
        sample = from_photos(self._material.photos, self._odds, self._padded, rng)
        if rng.random() < ANIMATED_SHARE:
            animate(sample, rng)
        if rng.random() < PEOPLED_SHARE:
            populate(sample, self._material, self._families(), 0.25, rng)
        if rng.random() > SPARED_SHARE:
            disturb(sample.images, rng)
        return sample

    def _compose(self) -> Sample:
        rng, material, size, real = self._rng, self._material, self._padded, self._weights.sum()
        families, draw = self._families(), rng.uniform(0, self._others_weight)
        if draw < real:
            clip = material.clips[np.searchsorted(self._weights.cumsum(), draw)]
            sample, density = from_clip(clip, size, rng), 0.45 * (rng.random() < (0.3 if clip.traffic else 0.55))
            if clip.overhead and rng.random() < 0.6:
                families = ["overhead"]
        elif draw < real + NIGHT_WEIGHT:
            triple = material.nights[rng.integers(len(material.nights))]
            sample, density = from_scenery(list(triple), (0, 0), size, rng), 0.3 * (rng.random() < 0.4)
        else:
            image, unlabelled_below = self._scenery()
            sample, density = from_scenery([image], unlabelled_below, size, rng), 1
        if density and rng.random() < 0.94:
            populate(sample, material, families, density / len(families) ** 0.5, rng)
        disturb(sample.images, rng)
        return sample

    def _crop(self, pool: _Pool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """YUV (3, 3, H, W), its (N, 6) boxes, and the heights below which one may be lacking."""
        rng, (width, height), sample = self._rng, self._size, pool.draw()
        images, boxes = sample.images, sample.boxes.copy()
        if rng.random() < 0.5:
            images = cv2.flip(images.reshape(-1, width + MARGIN, 3), 1).reshape(images.shape)
            boxes[:, [2, 0]] = width + MARGIN - boxes[:, [0, 2]]
        condition = list(CONDITIONS)[np.searchsorted(np.cumsum(list(CONDITIONS.values())), rng.random() * 0.999)]
        if pool is self._photos and rng.random() < SPARED_SHARE:
            condition = "clean"
        left, top = rng.integers(3, MARGIN - 2, 2)
        rows, columns = slice(top, top + height), slice(left, left + width)
        planes = np.ascontiguousarray(damage(images, condition, rng)[..., rows, columns])
        if rng.random() < FIRST_FRAME_SHARE:
            planes[1:] = planes[PICTURE]
        boxes = clip_to(boxes - (left, top, left, top, 0, 0), self._size)
        return planes, boxes, sample.unlabelled_below

    def batch(self, count: int) -> Batch:
        features = np.empty((count, CHANNELS, self._size[1] // 2, self._size[0] // 2), np.float32)
        rows, limits = [], np.empty((count, 2), np.float32)
        for index in range(count):
            photos = self._photos if index < round(PHOTO_SHARE * count) else None
            planes, boxes, limits[index] = self._crop(photos or self._others)
            net_input(planes[0], planes[1], planes[2], features[index])
            rows.append(np.column_stack([boxes, np.full(len(boxes), index)]))
        return Batch(features, np.vstack(rows).astype(np.float32), limits)
