"""What the detectors see: the conditioned picture at working size, its background and its foreground."""

import math
from collections import deque

import cv2
import numpy as np

from trackswitch.messages import Quality
from trackswitch.picture.background import Background, slide
from trackswitch.picture.conditioning import Conditioner
from trackswitch.picture.frame import Frame
from trackswitch_kernels import appearance, boxes

WORKING_AREA = 384 * 288
EARLIER_S = 0.13
LEARNING_S = 2.0
MIN_MOTION_AREA = 12


def working_size(width: int, height: int, working_width: int | None = None) -> tuple[int, int]:
    """Sides are multiples of 32, so the two axes may be scaled slightly differently."""
    scale = working_width / width if working_width else math.sqrt(WORKING_AREA / (width * height))
    across, down = (min(max(round(side * scale / 32), 2), 64) * 32 for side in (width, height))
    return across, down


class Scene:
    """Pictures are uint8 (3, H, W) full-range YUV. `picture`, `earlier`, `mask` and `blobs` are of the last update."""

    def __init__(self, size: tuple[int, int], conditioned: bool = True) -> None:
        self.size = size
        self.picture = np.zeros((3, size[1], size[0]), np.uint8)
        self.earlier = self.picture
        """The picture of a moment before: far enough back to show motion."""
        self.mask = np.zeros(size[::-1], np.uint8)
        self.blobs = np.empty((0, 5))
        """Rows of x1, y1, x2, y2 and area."""
        self.pts = 0.0
        self._conditioned = conditioned
        self._conditioner = Conditioner(size)
        self._model: Background | None = None
        self._recent: deque[tuple[float, np.ndarray]] = deque()
        self._codes: np.ndarray | None = None
        self._step_s = 0.0

    @property
    def background(self) -> np.ndarray:
        if self._model is None:
            return self.picture
        return cv2.convertScaleAbs(self._model.mean.reshape(-1, self.size[0])).reshape(self.picture.shape)

    @property
    def codes(self) -> np.ndarray:
        """Colour bins for the appearance kernels."""
        if self._codes is None:
            self._codes = appearance.colour_codes(self.picture, self.mask)
        return self._codes

    @property
    def motion(self) -> np.ndarray:
        """The blobs that are more than specks."""
        return self.blobs[self.blobs[:, 4] >= MIN_MOTION_AREA]

    @property
    def noise(self) -> float:
        """What is left after conditioning, in grey levels."""
        return self._model.noise if self._model else 0.0

    @property
    def age_s(self) -> float:
        return self._model.age_s if self._model else 0.0

    @property
    def learning(self) -> bool:
        return self.age_s < LEARNING_S

    def bgr(self, frame: Frame, size: tuple[int, int], region: tuple[int, int, int, int]) -> np.ndarray:
        """A region of the last update's frame, conditioned, at another size. It is x1, y1, x2, y2 in working pixels."""
        whole = np.round(np.multiply(size, self.size) / np.subtract(region[2:], region[:2])).astype(int).tolist()
        sharper = min(frame.width, whole[0]) > 1.1 * self.size[0] and not self._conditioner.average
        planes = self._conditioner.clean(frame, (whole[0], whole[1])) if sharper else self.picture
        left, top, right, bottom = (np.multiply(region, planes[0].shape[::-1] * 2) // (self.size * 2)).tolist()
        return cv2.resize(frame.bgr_of(*(plane[top:bottom, left:right] for plane in planes)), size)

    def skip(self, frame: Frame) -> None:
        """A frame that no tracker wants. It still helps to average noise away."""
        if self._conditioner.average and not frame.suspect:
            self._conditioner.apply(frame)

    def update(self, frame: Frame, measures: Quality | None) -> None:
        if measures and self._conditioned and not frame.suspect:
            self._conditioner.adapt(measures, frame.width * math.sqrt(frame.pixel_aspect))
        self.picture, self._codes = self._conditioner.apply(frame), None
        self._step_s, self.pts = min(frame.pts - self.pts, 1.0) if self._model else 0.0, frame.pts
        model = self._model or Background(self.picture, follow_noise=self._conditioned)
        if not frame.suspect:
            self._model = model
            if any(shift := model.follow_shake(self.picture)):
                self._recent = deque((pts, slide(old, *shift, self.picture)) for pts, old in self._recent)
            model.follow_light(self.picture)
        self._recent.append((frame.pts, self.picture))
        while len(self._recent) > 1 and self._recent[1][0] <= frame.pts - EARLIER_S:
            self._recent.popleft()
        self.earlier = self._recent[0][1]
        self.mask, self.blobs = model.subtract(self.picture, self.earlier, absorb=not frame.suspect)

    def learn(self, held: np.ndarray) -> None:
        """Teach the background the last picture, but not inside `held`, the boxes of tracked objects."""
        if self._model and self._step_s:
            self._model.learn(self.picture, self.earlier, self.mask, boxes.paint(held, *self.mask.shape), self._step_s)
