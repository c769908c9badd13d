"""Further picture measures. Each reads only the given rows, which must lie 1 from the top and 4 from the bottom."""

import numpy as np

from trackswitch_kernels.jit import brief
from trackswitch_kernels.quality import distance


@brief
def exposure(luma: np.ndarray, rows: np.ndarray) -> tuple[float, float, float, float]:
    """The mean, the standard deviation, and the fractions at black (<= 4) and at white (>= 251)."""
    total = squares = dark = bright = 0
    for y in rows:
        row = luma[y]
        t = s = d = b = np.uint32(0)
        for x in range(len(row)):
            p = np.uint32(row[x])
            t, s = np.uint32(t + p), np.uint32(s + np.uint32(p * p))
            d, b = np.uint32(d + np.uint32(row[x] <= 4)), np.uint32(b + np.uint32(row[x] >= 251))
        total, squares, dark, bright = total + int(t), squares + int(s), dark + int(d), bright + int(b)
    count = len(rows) * luma.shape[1]
    return total / count, np.sqrt(max(squares / count - (total / count) ** 2, 0.0)), dark / count, bright / count


@brief
def noise_level(luma: np.ndarray, rows: np.ndarray) -> float:
    """median |luma * [1 -2 1]'[1 -2 1]| / (6 * 0.6745): the standard deviation of white noise, blind to most edges.

    Every second pixel counts, unless its neighbourhood is clipped flat.
    """
    counts = np.zeros(2041, np.int32)
    bends = np.empty(luma.shape[1], np.int16)
    for y in rows:
        above, here, below = luma[y - 1], luma[y], luma[y + 1]
        for x in range(len(bends)):
            bends[x] = np.int16(np.int16(above[x]) + np.int16(below[x]) - 2 * np.int16(here[x]))
        for x in range(1, len(bends) - 1, 2):
            response = abs(bends[x - 1] + bends[x + 1] - 2 * bends[x])
            counts[response] += (response > 0) | ((here[x] > 0) & (here[x] < 255))
    wanted = counts.sum() / 2
    for level in range(len(counts)):
        if counts[level] and wanted <= counts[level]:
            return max(level - 0.5 + wanted / counts[level], 0.0) / (6 * 0.6745)
        wanted -= counts[level]
    return 0.0


@brief
def speckle_density(luma: np.ndarray, rows: np.ndarray) -> float:
    """The fraction of pixels over 32 from their 3x3 median and over 8 beyond every neighbour, which a line is not."""
    inner = luma.shape[1] - 2
    total = 0
    for y in rows:
        band = luma[y - 1 : y + 2]
        found = np.int32(0)
        for x in range(inner):
            centre = band[1, x + 1]
            low, high, far = np.uint8(255), np.uint8(0), np.uint8(0)
            for dy in range(3):
                for dx in range(3):
                    if dy != 1 or dx != 1:
                        other = band[dy, x + dx]
                        low, high = min(low, other), max(high, other)
                        far = np.uint8(far + np.uint8(distance(other, centre) > 32))
            alone = (np.int16(centre) > np.int16(high + 8)) | (np.int16(centre + 8) < np.int16(low))
            found = np.int32(found + np.int32(alone & (far >= 5)))
        total += int(found)
    return total / (len(rows) * inner)


@brief
def blur_level(luma: np.ndarray, rows: np.ndarray, noise: float) -> float:
    """(E4 / E1 - 1) / 15, where Ek is the mean square step over k pixels, across and down, less the noise's part.

    The ratio is 1 for detail at every pixel, 4 for a perfect edge and 16 for a smooth ramp. A flat picture gives 1.
    """
    inner = luma.shape[1] - 4
    fine = coarse = 0
    for y in rows:
        here, below, far = luma[y], luma[y + 1], luma[y + 4]
        f = c = np.uint32(0)
        for x in range(inner):
            a, b = np.uint32(distance(here[x], here[x + 1])), np.uint32(distance(here[x], below[x]))
            d, e = np.uint32(distance(here[x], here[x + 4])), np.uint32(distance(here[x], far[x]))
            f, c = np.uint32(f + a * a + b * b), np.uint32(c + d * d + e * e)
        fine, coarse = fine + int(f), coarse + int(c)
    count, floor = 2 * len(rows) * inner, 2 * max(noise**2, 1 / 12)  # rounding to 8 bits is noise too
    e1, e4 = max(fine / count - floor, 0.0), max(coarse / count - floor, 0.0)
    return min(max(((e4 + 1.6) / (e1 + 0.1) - 1) / 15, 0.0), 1.0)


@brief
def blockiness(luma: np.ndarray, rows: np.ndarray) -> float:
    """The mean step across the 8-pixel grid over the mean step elsewhere, less 1. Steps are capped at 16."""
    steps = np.zeros((luma.shape[1] - 1) // 8 * 8, np.uint32)
    for y in rows:
        row = luma[y]
        for x in range(len(steps)):
            steps[x] += min(distance(row[x], row[x + 1]), np.uint8(16))
    on_grid = steps[7::8].sum()
    return max((on_grid + 1) / ((steps.sum() - on_grid) / 7 + 1) - 1, 0.0)
