import functools
from typing import NamedTuple

import numpy as np

from trackswitch.frame import MIN_SIDE, Frame
from trackswitch_kernels import damage, quality

SAMPLED_PIXELS = 30_000


class Measures(NamedTuple):
    """One frame's measures. `messages.Quality` says what each means."""

    signal_activity: float
    edge_entropy: float
    mssim: float | None
    noise: float
    speckle: float
    blur: float
    blockiness: float
    brightness: float
    contrast: float
    clipped_dark: float
    clipped_bright: float
    frozen_s: float
    gap_s: float | None


class Meter:
    """Sees every analysed frame, and measures one at least every `period_s` (0: all of them)."""

    def __init__(self, period_s: float = 0.0) -> None:
        self._period_s = period_s
        self._previous = Frame.blank(MIN_SIDE, MIN_SIDE)
        self._last: Measures | None = None
        self._measured_pts = self._changed_pts = 0.0

    def see(self, frame: Frame) -> Measures | None:
        previous, gap = self._previous, frame.pts - self._previous.pts if self._last else None
        follows = gap is not None and (previous.width, previous.height) == (frame.width, frame.height)
        measures = None
        # Measure now if waiting for one more frame would overrun the period. The 2% allows for rounded timestamps.
        if not follows or frame.pts + (gap or 0) - self._measured_pts > self._period_s * 1.02:
            measures = _measure(frame.y, previous.y if follows else None, gap)
            # Frames in between are not read. The first two measures sum every pixel, so they show any change there.
            if not (follows and self._last and self._last[:2] == measures[:2] and np.array_equal(previous.y, frame.y)):
                self._changed_pts = frame.pts
            self._last = measures = measures._replace(frozen_s=frame.pts - self._changed_pts)
            self._measured_pts = frame.pts
        previous.keep_luma(frame)
        previous.pts = frame.pts
        return measures


@functools.lru_cache(64)
def sampled_rows(shape: tuple[int, int]) -> np.ndarray:
    height, width = shape
    step = max(min(height * width // SAMPLED_PIXELS, height // 32), 1) | 1  # odd, so not in step with a codec's blocks
    return np.arange(1 + step // 2, height - 4, step)


def _measure(luma: np.ndarray, previous: np.ndarray | None, gap_s: float | None) -> Measures:
    rows = sampled_rows(luma.shape)
    brightness, contrast, clipped_dark, clipped_bright = damage.exposure(luma, rows)
    noise = damage.noise_level(luma, rows)
    return Measures(
        signal_activity=quality.signal_activity(luma),
        edge_entropy=quality.edge_entropy(luma),
        mssim=None if previous is None else quality.mssim(previous, luma),
        noise=noise,
        speckle=damage.speckle_density(luma, rows),
        blur=damage.blur_level(luma, rows, noise),
        blockiness=damage.blockiness(luma, rows),
        brightness=brightness,
        contrast=contrast,
        clipped_dark=clipped_dark,
        clipped_bright=clipped_bright,
        frozen_s=0.0,
        gap_s=gap_s,
    )
