"""Copying a decoder's planes."""

import numpy as np

from trackswitch_kernels.jit import kernel
from trackswitch_kernels.lanes import LANES, larger, load, narrow, repeated, smaller, store, widen


def copy_plane(source: np.ndarray, stride: int, out: np.ndarray, zero: int, gain: float, centre: int) -> None:
    """out = clip(round((source - zero) * gain) + centre), from a flat buffer whose rows are `stride` bytes apart."""
    height, width = out.shape
    if width >= LANES:
        _copy_rows(source, stride, out, zero, gain, centre)
    else:
        wide = np.empty((height, LANES), np.uint8)
        _copy_rows(np.pad(source, (0, LANES)), stride, wide, zero, gain, centre)
        out[:] = wide[:, :width]


@kernel
def _copy_rows(source: np.ndarray, stride: int, out: np.ndarray, zero: int, gain: float, centre: int) -> None:
    """The gain is from 1 to 1.49. Its fraction is applied as the high half of a 16-bit product: one instruction."""
    height, width = out.shape
    fraction, low, shift, flat = repeated(round((gain - 1) * 65536)), repeated(zero), repeated(centre), out.ravel()
    for y in range(height):
        for block in range(0, width, LANES):
            x = min(block, width - LANES)
            level = load(source, y * stride + x) - low
            extra = narrow((widen(level * 128) * widen(fraction)) >> 16)
            value = level + shift + ((extra + 64) >> 7)
            store(flat, y * width + x, narrow(smaller(larger(value, repeated(0)), repeated(255))))
