from typing import NamedTuple

import numpy as np

from trackswitch.frame import Frame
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
        self._previous: np.ndarray | None = None
        self._previous_pts: float | None = None
        self._measured_pts = self._changed_pts = 0.0

    def see(self, frame: Frame) -> Measures | None:
        gap = None if self._previous_pts is None else frame.pts - self._previous_pts
        previous = self._previous if self._previous is not None and self._previous.shape == frame.y.shape else None
        if previous is None or not damage.same_picture(previous, frame.y):
            self._changed_pts = frame.pts
        measures = None
        # Measure now if waiting for one more frame would overrun the period. The 2% allows for rounded timestamps.
        if previous is None or gap is None or frame.pts + gap - self._measured_pts > self._period_s * 1.02:
            self._measured_pts = frame.pts
            measures = _measure(frame.y, previous, frame.pts - self._changed_pts, gap)
        self._previous = np.empty_like(frame.y) if previous is None else previous
        np.copyto(self._previous, frame.y)
        self._previous_pts = frame.pts
        return measures


def _measure(luma: np.ndarray, previous: np.ndarray | None, frozen_s: float, gap_s: float | None) -> Measures:
    height, width = luma.shape
    step = max(min(height * width // SAMPLED_PIXELS, height // 32), 1) | 1  # odd, so not in step with a codec's blocks
    rows = np.arange(1 + step // 2, height - 4, step)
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
        frozen_s=frozen_s,
        gap_s=gap_s,
    )
