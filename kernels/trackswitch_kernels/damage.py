"""Further picture measures, from a sample of rows.

Each takes `strips`, uint8 (N, 4, width): for every sampled row, the rows at the offsets in STRIP.
"""

import numpy as np

from trackswitch_kernels.jit import brief, inline

STRIP = (-1, 0, 1, 4)
_CLIPPED = 8 * 255 + 1


@inline
def distance(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@brief
def exposure(strips: np.ndarray) -> tuple[float, float, float, float]:
    """The mean, the standard deviation, and the fractions at black (<= 4) and at white (>= 251)."""
    total = squares = dark = bright = 0
    for n in range(len(strips)):
        row = strips[n, 1]
        t = s = d = b = np.uint32(0)
        for x in range(len(row)):
            p = np.uint32(row[x])
            t, s = np.uint32(t + p), np.uint32(s + np.uint32(p * p))
            d, b = np.uint32(d + np.uint32(row[x] <= 4)), np.uint32(b + np.uint32(row[x] >= 251))
        total, squares, dark, bright = total + int(t), squares + int(s), dark + int(d), bright + int(b)
    count = len(strips) * strips.shape[2]
    return total / count, np.sqrt(max(squares / count - (total / count) ** 2, 0.0)), dark / count, bright / count


@brief
def noise_level(strips: np.ndarray) -> float:
    """median |luma * [1 -2 1]'[1 -2 1]| / (6 * 0.6745): the standard deviation of white noise, blind to most edges.

    Every second pixel counts, unless its neighbourhood is clipped flat.
    """
    counts = np.zeros(_CLIPPED + 1, np.int32)
    bends, responses = np.empty(strips.shape[2], np.int16), np.empty(strips.shape[2] - 2, np.uint16)
    for n in range(len(strips)):
        above, here, below = strips[n, 0], strips[n, 1], strips[n, 2]
        for x in range(len(bends)):
            bends[x] = np.int16(np.int16(above[x]) + np.int16(below[x]) - 2 * np.int16(here[x]))
        for x in range(len(responses)):
            response = np.uint16(abs(np.int16(bends[x] + bends[x + 2] - 2 * bends[x + 1])))
            clipped = (response == 0) & ((here[x + 1] == 0) | (here[x + 1] == 255))
            responses[x] = np.uint16(_CLIPPED) if clipped else response
        for x in range((len(responses) + 1) // 2):
            counts[responses[np.uint64(2 * x)]] += 1
    wanted = (len(strips) * ((len(responses) + 1) // 2) - counts[_CLIPPED]) / 2
    for level in range(_CLIPPED):
        if counts[level] and wanted <= counts[level]:
            return max(level - 0.5 + wanted / counts[level], 0.0) / (6 * 0.6745)
        wanted -= counts[level]
    return 0.0


@brief
def speckle_density(strips: np.ndarray) -> float:
    """The fraction of pixels over 32 from their 3x3 median and over 8 beyond every neighbour, which a line is not."""
    inner = strips.shape[2] - 2
    total, specks = 0, np.empty(inner, np.uint8)
    for n in range(len(strips)):
        band = strips[n]
        for x in range(inner):
            centre = band[1, x + 1]
            low, high, far = np.uint8(255), np.uint8(0), np.uint8(0)
            for dy in range(3):
                for dx in range(3):
                    if dy != 1 or dx != 1:
                        other = band[dy, x + dx]
                        low, high = min(low, other), max(high, other)
                        far = np.uint8(far + np.uint8(distance(other, centre) > 32))
            beyond = distance(centre, min(max(centre, low), high))
            specks[x] = (beyond > 8) & (far >= 5)
        found = np.uint16(0)
        for x in range(inner):
            found = np.uint16(found + specks[x])
        total += int(found)
    return total / (len(strips) * inner)


@brief
def blur_level(strips: np.ndarray, noise: float) -> float:
    """(E4 / E1 - 1) / 15, where Ek is the mean square step over k pixels, across and down, less the noise's part.

    The ratio is 1 for detail at every pixel, 4 for a perfect edge and 16 for a smooth ramp. A flat picture gives 1.
    """
    inner = strips.shape[2] - 4
    fine = coarse = 0
    for n in range(len(strips)):
        here, below, far = strips[n, 1], strips[n, 2], strips[n, 3]
        f = c = np.uint32(0)
        for x in range(inner):
            a, b = np.uint32(distance(here[x], here[x + 1])), np.uint32(distance(here[x], below[x]))
            d, e = np.uint32(distance(here[x], here[x + 4])), np.uint32(distance(here[x], far[x]))
            f, c = np.uint32(f + a * a + b * b), np.uint32(c + d * d + e * e)
        fine, coarse = fine + int(f), coarse + int(c)
    count, floor = 2 * len(strips) * inner, 2 * max(noise**2, 1 / 12)  # rounding to 8 bits is noise too
    e1, e4 = max(fine / count - floor, 0.0), max(coarse / count - floor, 0.0)
    return min(max(((e4 + 1.6) / (e1 + 0.1) - 1) / 15, 0.0), 1.0)


@brief
def blockiness(strips: np.ndarray) -> float:
    """The mean step across the 8-pixel grid over the mean step elsewhere, less 1. Steps are capped at 16."""
    steps = np.zeros((strips.shape[2] - 1) // 8 * 8, np.uint32)
    for n in range(len(strips)):
        row = strips[n, 1]
        for x in range(len(steps)):
            steps[x] += min(distance(row[x], row[x + 1]), np.uint8(16))
    on_grid = everywhere = 0.0
    for x in range(len(steps)):
        on_grid, everywhere = on_grid + steps[x] * (x % 8 == 7), everywhere + steps[x]
    return max((on_grid + 1) / ((everywhere - on_grid) / 7 + 1) - 1, 0.0)
