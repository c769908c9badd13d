import functools

import numpy as np

from trackswitch.messages import Quality
from trackswitch.picture.frame import Frame
from trackswitch_kernels import damage, quality
from trackswitch_kernels.planes import Plane

SAMPLED_PIXELS = 30_000


class Meter:
    """Sees every analysed frame, and measures those that are `due`. `predicted` is left for the selector."""

    def __init__(self) -> None:
        self._previous: Frame | None = None
        self._sums: tuple[float | None, ...] = ()
        self._changed_pts = 0.0

    def see(self, frame: Frame, due: bool = True) -> Quality | None:
        previous, self._previous = self._previous, frame
        if not due:
            return None
        gap = frame.pts - previous.pts if previous else None
        if previous and (previous.width, previous.height) != (frame.width, frame.height):
            previous = None
        luma, before = frame.plane(0), previous.plane(0) if previous else None
        measures = _measure(frame, luma, before, gap)
        sums = measures.signal_activity, measures.edge_entropy
        # Frames in between are not read. These two measures sum every pixel, so they show any change there.
        if not (before and self._sums == sums and luma.shows_the_same(before)):
            self._changed_pts = frame.pts
        self._sums, measures.frozen_s = sums, frame.pts - self._changed_pts
        return measures


def sample_strips(luma: Plane, pixels: int = SAMPLED_PIXELS) -> np.ndarray:
    """What the `damage` kernels read."""
    return luma.take(_strip_rows(luma.height, luma.width, pixels))


@functools.lru_cache(64)
def _strip_rows(height: int, width: int, pixels: int) -> np.ndarray:
    step = max(min(height * width // pixels, height // 32), 1) | 1  # odd, so not in step with a codec's blocks
    return np.arange(1 + step // 2, height - 4, step)[:, None] + damage.STRIP


def _measure(frame: Frame, luma: Plane, previous: Plane | None, gap_s: float | None) -> Quality:
    activity, entropy, mssim = quality.paper_measures(luma, previous or luma)
    strips = sample_strips(luma)
    brightness, contrast, clipped_dark, clipped_bright = damage.exposure(strips)
    noise = damage.noise_level(strips)
    return Quality(
        frame=frame.number,
        pts=frame.pts,
        predicted={},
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
