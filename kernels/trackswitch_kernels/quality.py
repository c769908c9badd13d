"""The three picture measures of the performance-prediction paper, on 8-bit full-range luma.

Windows are 8x8 and do not overlap, and partial ones are left out. Outside `lanes`, every intermediate is cast back
to a narrow integer, because numba otherwise widens it to 64 bits and the loop no longer vectorises.
"""

from typing import Any

import numpy as np

from trackswitch_kernels.jit import inline, kernel
from trackswitch_kernels.lanes import LANES, larger, load, magnitude, pair_sums, store, widen

C1 = (0.01 * 255) ** 2
C2 = (0.03 * 255) ** 2


@inline
def distance(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@kernel
def signal_activity(luma: np.ndarray) -> float:
    """The mean over windows of (Ah + Av) / 2, where Ah and Av are the mean absolute steps inside a window."""
    rows, width = luma.shape[0] // 8, luma.shape[1] // 8 * 8
    across, down = np.empty(width, np.uint16), np.empty(width, np.uint16)
    total = 0
    for top in range(0, rows * 8, 8):
        band = luma[top : top + 8]
        for x in range(width - 1):
            steps = np.uint16(0)
            for y in range(8):
                steps = np.uint16(steps + distance(band[y, x], band[y, x + 1]))
            across[x] = steps
        across[7::8] = 0  # steps from one window into the next
        for x in range(width):
            steps = np.uint16(0)
            for y in range(7):
                steps = np.uint16(steps + distance(band[y, x], band[y + 1, x]))
            down[x] = steps
        band_total = np.uint32(0)
        for x in range(width):
            band_total = np.uint32(band_total + np.uint16(across[x] + down[x]))
        total += int(band_total)
    return total / (2 * 56 * rows * (width // 8))


@inline
def _edge_bins(pixels: np.ndarray, corner: int, width: int) -> Any:
    """(|Gx| + |Gy|) >> 3 for LANES pixels, whose first 3x3 neighbourhood starts at `corner`.

    |Gx| + |Gy| = max(|Gx + Gy|, |Gx - Gy|), and each of those is twice a sum of six pixels.
    """
    middle, bottom = corner + width, corner + 2 * width
    right = load(pixels, middle + 2) - load(pixels, middle)
    down = load(pixels, bottom + 1) - load(pixels, corner + 1)
    falling = load(pixels, bottom + 2) - load(pixels, corner) + right + down
    rising = load(pixels, corner + 2) - load(pixels, bottom) + right - down
    return larger(magnitude(falling), magnitude(rising)) >> 2


@kernel
def edge_entropy(luma: np.ndarray) -> float:
    """The entropy in bits of the 256-bin histogram of (|Gx| + |Gy|) >> 3, by 3x3 Sobel over interior pixels.

    Counting is the scalar part, so two pixels are counted at once, in a table of pairs. They are half a picture
    apart, and successive pairs a quarter of a row, so that a flat area does not keep waiting on one counter.
    """
    width, rows, inner = luma.shape[1], luma.shape[0] - 2, luma.shape[1] - 2
    half, quarter = rows // 2, (inner + 3) // 4
    source = luma.ravel()
    if inner < LANES:  # a narrow row is overrun
        source = np.concatenate((source, np.zeros(LANES, np.uint8)))
    # A bin is at most 6 * 255 >> 3 = 191, so 192 stands for no pixel.
    codes, pairs = np.empty(inner + LANES, np.uint16), np.zeros(193 * 208, np.uint32)
    a, b, c, d = codes[:quarter], codes[quarter:], codes[2 * quarter :], codes[3 * quarter :]
    for y in range(rows - half):
        for block in range(0, inner, LANES):
            x = max(min(block, inner - LANES), 0)
            upper = _edge_bins(source, y * width + x, width) * 208
            if y < half:
                store(codes, x, upper + _edge_bins(source, (y + rows - half) * width + x, width))
            else:
                store(codes, x, upper + 192)
        codes[inner:] = 192 * 208 + 192
        for i in range(quarter):
            pairs[a[i]] += 1
            pairs[b[i]] += 1
            pairs[c[i]] += 1
            pairs[d[i]] += 1
    counts = np.zeros(193, np.uint32)
    for high in range(193):
        row, row_total = pairs[high * 208 :], np.uint32(0)
        for low in range(193):
            counts[low] += row[low]
            row_total = np.uint32(row_total + row[low])
        counts[high] += row_total
    entropy = 0.0
    for count in counts[:192]:
        if count:
            share = count / (rows * inner)
            entropy -= share * np.log2(share)
    return entropy


@inline
def _products(a: Any, b: Any) -> Any:
    return pair_sums(widen(a) * widen(b))


@kernel
def mssim(first: np.ndarray, second: np.ndarray) -> float:
    """The mean over windows of (2 ma mb + C1)(2 cov + C2) / ((ma^2 + mb^2 + C1)(va + vb + C2))."""
    width, rows, windows = first.shape[1], first.shape[0] // 8, first.shape[1] // 8
    if windows * 8 < LANES or first.shape != second.shape:
        raise ValueError("the pictures are too narrow or differ in size")
    one, other = first.ravel(), second.ravel()
    # For each pair of columns, over eight rows: the sums of a and of b, of a^2 + b^2, and of ab.
    levels, squares, products = (
        np.empty(windows * 4, np.int32),
        np.empty(windows * 4, np.int32),
        np.empty(windows * 4, np.int32),
    )
    c1, c2 = np.float32(C1 * 4096), np.float32(C2 * 4096)  # the sums make everything 64 * 64 times too large
    total = 0.0
    for top in range(0, rows * 8, 8):
        for block in range(0, windows * 8, LANES):
            x = min(block, windows * 8 - LANES)
            sum_a, sum_b = load(one, top * width + x), load(other, top * width + x)
            square, product = _products(sum_a, sum_a) + _products(sum_b, sum_b), _products(sum_a, sum_b)
            for y in range(1, 8):
                a, b = load(one, (top + y) * width + x), load(other, (top + y) * width + x)
                sum_a, sum_b = sum_a + a, sum_b + b
                square, product = square + _products(a, a) + _products(b, b), product + _products(a, b)
            store(levels, x // 2, pair_sums(widen(sum_a)) + pair_sums(widen(sum_b)) * 65536)
            store(squares, x // 2, square)
            store(products, x // 2, product)
        band_total = np.float32(0)
        for window in range(windows):
            level = _window_sum(levels, window)
            sa, sb = np.int32(level & 0xFFFF), np.int32(level >> 16)
            means, cross = np.int32(sa * sa + sb * sb), np.int32(2 * sa * sb)
            variances = np.int32(64 * _window_sum(squares, window) - means)
            covariance = np.int32(128 * _window_sum(products, window) - cross)
            above = (np.float32(cross) + c1) * (np.float32(covariance) + c2)
            band_total += above / ((np.float32(means) + c1) * (np.float32(variances) + c2))
        total += np.float64(band_total)
    return total / (rows * windows)


@inline
def _window_sum(pairs: np.ndarray, window: int) -> np.int32:
    total = np.int32(0)
    for k in range(4):
        total = np.int32(total + pairs[np.uint64(4 * window + k)])
    return total
