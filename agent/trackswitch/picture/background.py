"""The background model, and its recovery from ghosts, changes of light and shake."""

import cv2
import numpy as np

from trackswitch_kernels import background as model
from trackswitch_kernels import blobs as components

LUMA_THRESHOLD = 19.0
CHROMA_THRESHOLD = 14.0
NOISE_FACTOR = 3.3
"""Thresholds are at least this many standard deviations of the noise."""
SHADOW = 0.42
"""A pixel that is darker by less than this fraction is in shadow."""
EDGE_SPREAD = 0.08
MEMORY_S = 5.0
MAX_SUPPORT_S = 12.0
"""The longest that something untracked stays foreground."""
SHAKE_REACH = 8
UPHEAVAL_SHARE, UPHEAVAL_S = 0.6, 1.0
"""Foreground over this much of the view for this long is a new view."""


class Background:
    def __init__(self, picture: np.ndarray, follow_noise: bool) -> None:
        self._follow_noise = follow_noise
        self._restart(picture)

    def _restart(self, picture: np.ndarray) -> None:
        self.mean = picture.astype(np.float32)
        self.age_s = 0.0
        self.noise = 0.0
        """The standard deviation of the picture around the mean."""
        self._spread = np.zeros(picture.shape[1:], np.float32)
        self._allow_for_edges()
        self._support = np.full(picture.shape[1:], 0.3, np.float32)
        self._lessons = 1
        self._upheaval_s = 0.0
        self._threshold = LUMA_THRESHOLD

    def follow_shake(self, picture: np.ndarray) -> tuple[int, int]:
        """Slide the model to where the camera now points, and say how far."""
        dx, dy = model.find_shake(picture[0], self.mean[0], SHAKE_REACH)
        if dx or dy:
            self.mean = slide(self.mean, dx, dy, picture)
            self._spread, self._support = (slide(plane, dx, dy, plane) for plane in (self._spread, self._support))
        return dx, dy

    def follow_light(self, picture: np.ndarray) -> None:
        """Apply to the model a change of light that most of the picture agrees on. A passing bus is not one."""
        for plane, mean in zip(picture, self.mean, strict=True):
            before = model.residual_level(plane, mean)
            if before < max(1.5 * self.noise, 3):
                continue
            gain, offset, fitted = model.fit_light(plane, mean)
            if fitted > 0.5 or self.noise > 4:
                relit = np.clip(mean * np.float32(gain) + np.float32(offset), 0, 255)
                if model.residual_level(plane, relit) < 0.7 * before:
                    mean[:] = relit

    def subtract(self, picture: np.ndarray, earlier: np.ndarray, absorb: bool) -> tuple[np.ndarray, np.ndarray]:
        """The 0/1 mask, and rows of x1, y1, x2, y2 and area for its blobs. Ghosts are absorbed and left out."""
        self.noise = model.residual_level(picture[0], self.mean[0])
        chroma = CHROMA_THRESHOLD
        if self._follow_noise:
            self._threshold = max(LUMA_THRESHOLD, NOISE_FACTOR * self.noise)
            chroma = max(chroma, 1.3 * NOISE_FACTOR * model.residual_level(picture[1], self.mean[1]))
        mask = model.foreground(picture, self.mean, self._spread, self._threshold, chroma, SHADOW)
        runs, count = components.label_runs(mask)
        blobs = components.describe_blobs(runs, count, picture[0], earlier[0], self.mean[0])
        ghosts = (blobs[:, 7] > 1.6 * blobs[:, 6]) & (blobs[:, 5] < 4 + 1.5 * self.noise)
        if absorb and ghosts.any():
            components.erase_blobs(runs, ghosts, picture, self.mean, mask)
        return mask, blobs[~ghosts, :5]

    def learn(
        self, picture: np.ndarray, earlier: np.ndarray, mask: np.ndarray, held: np.ndarray, seconds: float
    ) -> None:
        self._upheaval_s = self._upheaval_s + seconds if cv2.countNonZero(mask) > UPHEAVAL_SHARE * mask.size else 0.0
        if self._upheaval_s > UPHEAVAL_S:
            self._restart(picture)
            return
        if int(self.age_s + seconds) > int(self.age_s):
            self._allow_for_edges()
        self.age_s += seconds
        self._lessons += 1
        rate = max(seconds / MEMORY_S, 1 / self._lessons)
        state = self.mean, self._spread, self._support
        model.learn(picture, earlier, mask, held, *state, seconds, rate, self._threshold, MAX_SUPPORT_S)

    def _allow_for_edges(self) -> None:
        """Sharp edges flicker with the least tremor, so they get a least spread."""
        steps = cv2.morphologyEx(cv2.convertScaleAbs(self.mean[0]), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        np.maximum(self._spread, steps * np.float32(EDGE_SPREAD), out=self._spread)


def slide(planes: np.ndarray, dx: int, dy: int, behind: np.ndarray) -> np.ndarray:
    """`planes` moved right and down, with `behind` showing at the uncovered edges."""
    height, width = planes.shape[-2:]
    out = behind.astype(planes.dtype)
    source = planes[..., max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)]
    out[..., max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)] = source
    return out
