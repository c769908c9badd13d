"""Training batches. A composed sample is costly, so each is used a few times, damaged and cropped afresh."""

from dataclasses import dataclass

import cv2
import numpy as np

from trackswitch.lab.net.boxes import area
from trackswitch.lab.net.crowds import populate
from trackswitch.lab.net.cutouts import Family
from trackswitch.lab.net.damage import CONDITIONS, damage, disturb
from trackswitch.lab.net.footage import Clip
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.samples import PICTURE, Sample, from_clip, from_scenery
from trackswitch_kernels.net import CHANNELS, net_input

REAL_SHARE, NIGHT_SHARE = 0.4, 0.07
FIRST_FRAME_SHARE = 0.02
USES = 6
MARGIN = 16
MIN_IN_VIEW = 0.25
CASTS: list[tuple[list[Family], float]] = [
    (["upright"], 0.53), (["overhead"], 0.12), (["vehicle"], 0.25), (["upright", "vehicle"], 0.1),
]  # fmt: skip
VIEW_WEIGHTS = {"corridor": 5, "lobby": 8, "TfL-03601": 3, "TfL-06514": 2, "Intel-car-detection": 0.25, "TfL-6": 0.3}
"""Any other view weighs 0.8."""


@dataclass(slots=True)
class Batch:
    features: np.ndarray
    """float32 (B, 8, H / 2, W / 2)"""
    boxes: np.ndarray
    """float32 (N, 7) rows of x1, y1, x2, y2, class, counted, index in the batch."""
    unlabelled_below: np.ndarray
    """float32 (B, 2)"""


def _weights(clips: list[Clip]) -> np.ndarray:
    frames = {view: sum(len(c.labels) for c in clips if c.view == view) for view in {clip.view for clip in clips}}
    weights = np.array([VIEW_WEIGHTS.get(c.view, 0.8) * len(c.labels) / frames[c.view] for c in clips])
    return weights / weights.sum()


class Batches:
    """Crops of one `size`, a (width, height)."""

    def __init__(self, material: Material, size: tuple[int, int], pool: int, rng: np.random.Generator) -> None:
        self._material, self._size, self._rng = material, size, rng
        self._weights = _weights(material.clips)
        self._views = list({clip.view: clip for clip in material.clips}.values())
        self._streets = [clip for clip in self._views if clip.traffic]
        self._pool = [self._compose() for _ in range(pool)]
        self._drawn = 0

    def _scenery(self) -> tuple[np.ndarray, tuple[float, float]]:
        """A still picture, and the heights below which it may hold objects."""
        rng, made_up = self._rng, self._material.scenery
        if self._streets and rng.random() < 0.2:  # on its side or its head, a street is just rich clutter
            clip = self._streets[rng.integers(len(self._streets))]
            turn = int(rng.choice(3, p=[0.2, 0.6, 0.2]))
            return cv2.rotate(clip.images[rng.integers(len(clip.images))], turn), clip.unlabelled_below
        if rng.random() < 0.45:
            clip = self._views[rng.integers(len(self._views))]
            return clip.empty, clip.unlabelled_below
        return made_up[rng.integers(len(made_up))], (0, 0)

    def _compose(self) -> Sample:
        rng, material, size = self._rng, self._material, (self._size[0] + MARGIN, self._size[1] + MARGIN)
        families, draw = CASTS[rng.choice(len(CASTS), p=[share for _, share in CASTS])][0], rng.random()
        if draw < REAL_SHARE:
            clip = material.clips[rng.choice(len(material.clips), p=self._weights)]
            sample, density = from_clip(clip, size, rng), 0.45 * (rng.random() < (0.3 if clip.traffic else 0.55))
            if clip.overhead and rng.random() < 0.6:
                families = ["overhead"]
        elif draw < REAL_SHARE + NIGHT_SHARE:
            triple = material.nights[rng.integers(len(material.nights))]
            sample, density = from_scenery(list(triple), (0, 0), size, rng), 0.3 * (rng.random() < 0.4)
        else:
            image, unlabelled_below = self._scenery()
            sample, density = from_scenery([image], unlabelled_below, size, rng), 1
        if density and rng.random() < 0.94:
            populate(sample, material, families, density / len(families) ** 0.5, rng)
        disturb(sample.images, rng)
        return sample

    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """YUV (3, 3, H, W), its (N, 6) boxes, and the heights below which objects may lack one."""
        rng, (width, height) = self._rng, self._size
        self._drawn += 1
        if self._drawn % USES == 0:
            self._pool[self._drawn // USES % len(self._pool)] = self._compose()
        sample = self._pool[self._drawn * 7 % len(self._pool)]
        images, boxes = sample.images, sample.boxes.copy()
        if rng.random() < 0.5:
            images = cv2.flip(images.reshape(-1, width + MARGIN, 3), 1).reshape(images.shape)
            boxes[:, [2, 0]] = width + MARGIN - boxes[:, [0, 2]]
        condition = list(CONDITIONS)[np.searchsorted(np.cumsum(list(CONDITIONS.values())), rng.random() * 0.999)]
        left, top = rng.integers(3, MARGIN - 2, 2)
        planes = np.ascontiguousarray(damage(images, condition, rng)[..., top : top + height, left : left + width])
        if rng.random() < FIRST_FRAME_SHARE:
            planes[1:] = planes[PICTURE]
        whole = area(boxes)
        boxes[:, :4] = np.clip(boxes[:, :4] - (left, top, left, top), 0, self._size * 2)
        boxes[:, 5] *= (area(boxes) > MIN_IN_VIEW * whole) & (boxes[:, 2:4] - boxes[:, :2] >= 4).all(1)
        return planes, boxes[area(boxes) > 0], sample.unlabelled_below

    def batch(self, count: int) -> Batch:
        features = np.empty((count, CHANNELS, self._size[1] // 2, self._size[0] // 2), np.float32)
        rows, limits = [], np.empty((count, 2), np.float32)
        for index in range(count):
            planes, boxes, limits[index] = self.sample()
            net_input(planes[0], planes[1], planes[2], features[index])
            rows.append(np.column_stack([boxes, np.full(len(boxes), index)]))
        return Batch(features, np.vstack(rows).astype(np.float32), limits)
