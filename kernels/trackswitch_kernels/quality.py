"""The three picture measures of the performance-prediction paper, on 8-bit full-range luma.

Windows are 8x8 and do not overlap, and partial ones are left out. The picture is read once, in bands one window high:
flat arrays whose rows are `pitch` apart, with room to overrun each. Outside `lanes`, every intermediate is cast back
to a narrow integer, because numba otherwise widens it to 64 bits and the loop no longer vectorises.
"""

from typing import Any

import numpy as np

from trackswitch_kernels.jit import brief, inline, kernel, zero
from trackswitch_kernels.lanes import (
    LANES,
    any_set,
    equal,
    larger,
    load,
    magnitude,
    next_in_eight,
    pair_sums,
    prefetch,
    repeated,
    store,
    total,
    widen,
    widen_unsigned,
)
from trackswitch_kernels.planes import Plane, read_row

C1 = (0.01 * 255) ** 2
C2 = (0.03 * 255) ** 2
BINS = 192
"""(|Gx| + |Gy|) >> 3 is at most 6 * 255 >> 3 = 191."""
SPAN = 2 * LANES
"""As many pixels as a register holds."""


@kernel
def paper_measures(luma: Plane, previous: Plane) -> tuple[float, float, float]:
    """Signal activity, edge entropy, and MSSIM against `previous`."""
    height, width = luma.height, luma.width
    if previous.height != height or previous.width != width:
        raise ValueError("the pictures differ in size")
    pitch, windows = _pitch(width), width // 8
    band, before = np.zeros(10 * pitch, np.uint8), np.zeros(8 * pitch, np.uint8)
    whole, inside = _first(8 * windows, pitch), _first(width - 2, pitch).view(np.int16)
    faint, strong = np.empty(8 * pitch, np.uint8), np.empty(4 * pitch, np.uint16)
    sums, counts, pairs = np.zeros((3, pitch // 2), np.int32), np.zeros(BINS, np.int64), np.zeros(BINS * 256, np.uint32)
    twos = band.view(np.int16)
    activity, similarity = 0, 0.0
    for top in range(0, height, 8):
        for y in range(min(10, height - top)):  # edges need two rows of the next band, which then has them already
            if top and y < 2:
                for x in range(0, pitch, SPAN):
                    store(band, y * pitch + x, load(band, (8 + y) * pitch + x, SPAN))
            else:
                read_row(luma, top + y, band, y * pitch)
        if top + 8 <= height:
            for y in range(8):
                read_row(previous, top + y, before, y * pitch)
            activity += _steps(band, pitch, windows, whole)
            similarity += _similarity(band, before, pitch, windows, sums[0], sums[1], sums[2])
        faints = strongs = zero()
        rows = min(8, height - 2 - top)
        for x in range(0, (width - 1) // 2, LANES):
            for line in range(0, 8 * SPAN, 64):  # the next band arrives from memory meanwhile
                prefetch(luma.pixels, (top + 10) * luma.stride + 16 * x + line)
                prefetch(previous.pixels, (top + 8) * previous.stride + 16 * x + line)
            keep = load(inside, x, LANES)
            faints, strongs = _sort_edges(twos, pitch // 2, x, rows, keep, faint, faints, strong, strongs)
        _count_faint(faint, faints, counts)
        for i in range(strongs):
            pairs[strong[i]] += 1
    count = height // 8 * windows
    return activity / (2 * 56 * count), _entropy(counts, pairs, (height - 2) * (width - 2)), similarity / count


@brief
def signal_activity(luma: Plane) -> float:
    """The mean over windows of (Ah + Av) / 2, where Ah and Av are the mean absolute steps inside a window."""
    pitch, windows, activity = _pitch(luma.width), luma.width // 8, 0
    band, whole = np.zeros(8 * pitch, np.uint8), _first(8 * windows, pitch)
    for top in range(0, luma.height - 7, 8):
        for y in range(8):
            read_row(luma, top + y, band, y * pitch)
        activity += _steps(band, pitch, windows, whole)
    return activity / (2 * 56 * (luma.height // 8) * windows)


@inline
def _pitch(width: int) -> int:
    return (width + SPAN + 63) // 64 * 64


@inline
def _first(columns: int, pitch: int) -> np.ndarray:
    """A mask for a row."""
    mask = np.zeros(pitch, np.uint8)
    for x in range(columns):
        mask[x] = 255
    return mask


@inline
def _pixels(band: np.ndarray, at: int) -> Any:
    return widen_unsigned(load(band, at, LANES))


@inline
def _distance(a: Any, b: Any) -> Any:
    """Between lanes of bytes. LLVM makes one instruction of it when all that is kept is the total."""
    return magnitude(widen(widen_unsigned(a)) - widen(widen_unsigned(b)))


@inline
def _steps(band: np.ndarray, pitch: int, windows: int, whole: np.ndarray) -> int:
    """The sum of the absolute steps, across and down, inside a band's windows. `whole` masks their columns."""
    steps = repeated(np.int32(0), SPAN)
    for x in range(0, 8 * windows, SPAN):
        keep = load(whole, x, SPAN)
        here = load(band, x, SPAN) & keep
        for y in range(8):
            above, here = here, load(band, y * pitch + x, SPAN) & keep
            steps = steps + _distance(next_in_eight(here), here) + _distance(here, above)
    return int(total(steps))


@inline
def _products(a: Any, b: Any) -> Any:
    return pair_sums(widen(a) * widen(b))


@inline
def _similarity(
    one: np.ndarray,
    other: np.ndarray,
    pitch: int,
    windows: int,
    levels: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
) -> float:
    """The sum over a band's windows of (2 ma mb + C1)(2 cov + C2) / ((ma^2 + mb^2 + C1)(va + vb + C2)).

    The arrays take the sums of a and of b, of a^2 + b^2, and of ab: first by pairs of columns, and then by windows.
    """
    for x in range(0, 8 * windows, LANES):
        sum_a, sum_b = _pixels(one, x), _pixels(other, x)
        square, product = _products(sum_a, sum_a) + _products(sum_b, sum_b), _products(sum_a, sum_b)
        for y in range(1, 8):
            a, b = _pixels(one, y * pitch + x), _pixels(other, y * pitch + x)
            sum_a, sum_b = sum_a + a, sum_b + b
            square, product = square + _products(a, a) + _products(b, b), product + _products(a, b)
        store(levels, x // 2, pair_sums(widen(sum_a)) + pair_sums(widen(sum_b)) * 65536)
        store(squares, x // 2, square)
        store(products, x // 2, product)
    for sums in (levels, squares, products):
        for window in range(0, windows, 8):
            store(sums, window, pair_sums(pair_sums(load(sums, 4 * window, 32))))
    c1, c2 = np.float32(C1 * 4096), np.float32(C2 * 4096)  # the sums make everything 64 * 64 times too large
    similarity = np.float32(0)
    for window in range(windows):
        sa, sb = np.int32(levels[window] & 0xFFFF), np.int32(levels[window] >> 16)
        means, cross = np.int32(sa * sa + sb * sb), np.int32(2 * sa * sb)
        variances, covariance = np.int32(64 * squares[window] - means), np.int32(128 * products[window] - cross)
        above = (np.float32(cross) + c1) * (np.float32(covariance) + c2)
        similarity += above / ((np.float32(means) + c1) * (np.float32(variances) + c2))
    return float(similarity)


@inline
def _neighbours(twos: np.ndarray, at: int) -> tuple[Any, Any, Any]:
    """For every second pixel a, followed by b, c and d: a + b, b + c and c + d."""
    near, far = load(twos, at, LANES), load(twos, at + 1, LANES)
    a, b, c, d = near & 255, (near >> 8) & 255, far & 255, (far >> 8) & 255
    return a + b, b + c, c + d


@inline
def _edge_bins(top_left: Any, top_right: Any, low_left: Any, low_right: Any) -> Any:
    """From the four 2x2 sums in a 3x3 square. Their diagonal differences are (Gx + Gy) / 2 and (Gx - Gy) / 2."""
    return larger(magnitude(low_right - top_left), magnitude(top_right - low_left)) >> 2


@inline
def _sort_edges(
    twos: np.ndarray,
    pitch: int,
    x: int,
    rows: int,
    inside: Any,
    faint: np.ndarray,
    faints: int,
    strong: np.ndarray,
    strongs: int,
) -> tuple[int, int]:
    """Queues (|Gx| + |Gy|) >> 3 for SPAN columns, a byte a pixel, and gives the queues' new lengths.

    `twos` is the band with two pixels to an element, and `pitch` and `x` count those.
    Counting pixels one by one would take longer than all the rest. Most blocks hold only bins below 8, and go to
    `faint` to be counted by whole vectors. The others go to `strong`, to be counted in pairs. Past the edge is bin 0.
    """
    (a, b, c), (d, e, f) = _neighbours(twos, x), _neighbours(twos, pitch + x)
    low = a + d, b + e, c + f
    for y in range(rows):
        (a, b, c), (d, e, f) = (d, e, f), _neighbours(twos, (y + 2) * pitch + x)
        top, low = low, (a + d, b + e, c + f)
        bins = (_edge_bins(top[0], top[1], low[0], low[1]) + _edge_bins(top[1], top[2], low[1], low[2]) * 256) & inside
        store(faint, faints, bins)
        store(strong, strongs, bins)
        is_strong = any_set(bins & ~0x0707)
        faints, strongs = faints + SPAN * (1 - is_strong), strongs + LANES * is_strong
    return faints, strongs


@inline
def _count_faint(faint: np.ndarray, length: int, counts: np.ndarray) -> None:
    """Bins 1 to 7. Each lane counts in one byte, so it is emptied before it could overflow."""
    nothing = repeated(np.uint8(0), 64)
    store(faint, length, nothing)
    for start in range(0, length, 255 * 64):
        for level in range(1, 8):
            hits = nothing
            for i in range(start, min(start + 255 * 64, length), 64):
                hits = hits + equal(load(faint, i, 64), level)
            counts[level] += total(hits)


@inline
def _entropy(counts: np.ndarray, pairs: np.ndarray, pixels: int) -> float:
    """In bits, of `counts` and both halves of `pairs`. Bin 0 is whatever they leave of `pixels`."""
    lower = np.zeros(BINS, np.uint32)
    for upper in range(BINS):
        row, row_total = pairs[256 * upper :], np.uint32(0)
        for i in range(BINS):
            lower[i] += row[i]
            row_total = np.uint32(row_total + row[i])
        counts[upper] += row_total
    entropy, left = 0.0, pixels
    for i in range(BINS - 1, -1, -1):
        count = counts[i] + lower[i] if i else left
        if count:
            entropy -= count / pixels * np.log2(count / pixels)
            left -= count
    return entropy
