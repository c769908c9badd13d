"""Copying a decoder's planes."""

import numpy as np

from trackswitch_kernels.jit import kernel


@kernel
def copy_plane(source: np.ndarray, stride: int, out: np.ndarray, zero: int, gain: float, centre: int) -> None:
    """out = clip(round((source - zero) * gain) + centre), from a flat buffer whose rows are `stride` bytes apart."""
    height, width = out.shape
    factor = np.int32(round(gain * 16384))
    offset = np.int32(centre * 16384 + 8192 - zero * factor)
    for y in range(height):
        row, target = source[y * stride : y * stride + width], out[y]
        for x in range(width):
            value = np.int32(np.int32(np.int32(row[x]) * factor) + offset) >> np.int32(14)
            target[x] = np.uint8(min(max(np.int32(value), np.int32(0)), np.int32(255)))
