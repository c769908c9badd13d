"""Passes over a BGR image, as OpenCV gives it."""

import numpy as np

from trackswitch_kernels.jit import inline, kernel

i32 = np.int32


@inline
def _luma(blue: np.int32, green: np.int32, red: np.int32) -> np.int32:
    return i32(i32(i32(3735 * blue) + i32(19235 * green) + i32(9798 * red) + 16384) >> 15)


@inline
def _chroma(difference: np.int32, gain: int) -> np.uint8:
    return np.uint8(min(max(i32(i32(difference * gain + (128 << 14) + 8192) >> 14), i32(0)), i32(255)))


@kernel
def to_planes(image: np.ndarray, luma: np.ndarray, chroma: np.ndarray) -> None:
    """Full-range BT.601, with U and V from the mean of each 2x2 block. An odd last row or column counts twice."""
    height, width = luma.shape
    pixels = np.empty((3, width + 1), np.uint16)
    for top in range(0, height, 2):
        upper, lower = image[top].ravel(), image[min(top + 1, height - 1)].ravel()
        for y in range(top, min(top + 2, height)):
            row, out = image[y].ravel(), luma[y]
            for x in range(width):
                out[x] = _luma(i32(row[3 * x]), i32(row[3 * x + 1]), i32(row[3 * x + 2]))
        blues, greens, reds, us, vs = pixels[0], pixels[1], pixels[2], chroma[0, top // 2], chroma[1, top // 2]
        for x in range(width):
            blues[x] = upper[3 * x] + lower[3 * x]
            greens[x] = upper[3 * x + 1] + lower[3 * x + 1]
            reds[x] = upper[3 * x + 2] + lower[3 * x + 2]
        blues[width], greens[width], reds[width] = blues[width - 1], greens[width - 1], reds[width - 1]
        for x in range(len(us)):
            blue, green, red = _mean(blues, x), _mean(greens, x), _mean(reds, x)
            grey = _luma(blue, green, red)
            us[x], vs[x] = _chroma(i32(blue - grey), 9241), _chroma(i32(red - grey), 11682)


@inline
def _mean(column_sums: np.ndarray, block: int) -> np.int32:
    return i32(np.uint16(column_sums[2 * block] + column_sums[2 * block + 1] + 2) >> 2)


@kernel
def add_levels(pixels: np.ndarray, levels: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """clip(pixels + levels[picks]) for flat arrays."""
    out = np.empty(len(pixels), np.uint8)
    for i in range(len(pixels)):
        out[i] = min(max(i32(pixels[i] + levels[picks[i]]), i32(0)), i32(255))
    return out
