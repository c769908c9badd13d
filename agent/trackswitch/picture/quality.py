import functools
from typing import NamedTuple

import numpy as np

from trackswitch.picture.frame import Frame
from trackswitch_kernels import damage, quality
from trackswitch_kernels.planes import Plane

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
    """Sees every analysed frame, and measures those that are `due`."""

    def __init__(self) -> None:
        self._previous: Frame | None = None
        self._sums: tuple[float | None, ...] = ()
        self._changed_pts = 0.0

    def see(self, frame: Frame, due: bool = True) -> Measures | None:
        previous, self._previous = self._previous, frame
        if not due:
            return None
        gap = frame.pts - previous.pts if previous else None
        if previous and (previous.width, previous.height) != (frame.width, frame.height):
            previous = None
        luma, before = frame.plane(0), previous.plane(0) if previous else None
        measures = _measure(luma, before, gap)
        # Frames in between are not read. The first two measures sum every pixel, so they show any change there.
        if not (before and self._sums == measures[:2] and luma.shows_the_same(before)):
            self._changed_pts = frame.pts
        self._sums = measures[:2]
        return measures._replace(frozen_s=frame.pts - self._changed_pts)


def sample_strips(luma: Plane, pixels: int = SAMPLED_PIXELS) -> np.ndarray:
    """What the `damage` kernels read."""
    return luma.take(_strip_rows(luma.height, luma.width, pixels))


@functools.lru_cache(64)
def _strip_rows(height: int, width: int, pixels: int) -> np.ndarray:
    step = max(min(height * width // pixels, height // 32), 1) | 1  # odd, so not in step with a codec's blocks
    return np.arange(1 + step // 2, height - 4, step)[:, None] + damage.STRIP


def _measure(luma: Plane, previous: Plane | None, gap_s: float | None) -> Measures:
    activity, entropy, mssim = quality.paper_measures(luma, previous or luma)
    strips = sample_strips(luma)
    brightness, contrast, clipped_dark, clipped_bright = damage.exposure(strips)
    noise = damage.noise_level(strips)
    return Measures(
        signal_activity=activity,
        edge_entropy=entropy,
        mssim=mssim if previous else None,
        noise=noise,
        speckle=damage.speckle_density(strips),
        blur=damage.blur_level(strips, noise),
        blockiness=damage.blockiness(strips),
        brightness=brightness,
        contrast=contrast,
        clipped_dark=clipped_dark,
        clipped_bright=clipped_bright,
        frozen_s=0.0,
        gap_s=gap_s,
    )
