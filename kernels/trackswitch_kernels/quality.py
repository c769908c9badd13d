"""The three picture measures of the performance-prediction paper, on 8-bit full-range luma.

Windows are 8x8 and do not overlap, and partial ones are left out. Every intermediate is cast back to a narrow
integer, because numba otherwise widens it to 64 bits and the loop no longer vectorises.
"""

import numpy as np

from trackswitch_kernels.jit import inline, kernel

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


@kernel
def edge_entropy(luma: np.ndarray) -> float:
    """The entropy in bits of the 256-bin histogram of (|Gx| + |Gy|) >> 3, by 3x3 Sobel over interior pixels.

    Counting is the scalar part, so two neighbours are counted at once, in a table of pairs.
    """
    height, inner = luma.shape[0], luma.shape[1] - 2
    edges = np.empty(inner + 8, np.uint8)
    eights = edges[: inner // 8 * 8].view(np.uint64)
    pairs = np.zeros((2, 192 * 256), np.uint32)  # |Gx| + |Gy| is at most 6 * 255, so a bin is below 192
    even, odd = pairs[0], pairs[1]  # two tables, so that a flat area does not wait on one counter
    counts = np.zeros(256, np.uint32)
    low = np.uint64(0xFFFF)
    for y in range(1, height - 1):
        above, here, below = luma[y - 1], luma[y], luma[y + 1]
        for x in range(inner):
            # |Gx| + |Gy| = max(|Gx + Gy|, |Gx - Gy|), and each of those is twice a sum of six pixels.
            right = np.int16(np.int16(here[x + 2]) - np.int16(here[x]))
            down = np.int16(np.int16(below[x + 1]) - np.int16(above[x + 1]))
            falling = np.int16(np.int16(below[x + 2]) - np.int16(above[x]) + right + down)
            rising = np.int16(np.int16(above[x + 2]) - np.int16(below[x]) + right - down)
            larger = max(max(falling, np.int16(-falling)), max(rising, np.int16(-rising)))
            edges[x] = np.uint8(larger >> 2)
        for i in range(len(eights)):
            word = eights[i]
            even[word & low] += 1
            odd[(word >> np.uint64(16)) & low] += 1
            even[(word >> np.uint64(32)) & low] += 1
            odd[word >> np.uint64(48)] += 1
        for x in range(inner // 8 * 8, inner):
            counts[edges[x]] += 1
    for high in range(192):
        first, second = even[high * 256 : high * 256 + 192], odd[high * 256 : high * 256 + 192]
        row_total = np.uint32(0)
        for x in range(192):
            both = np.uint32(first[x] + second[x])
            counts[x] += both
            row_total = np.uint32(row_total + both)
        counts[high] += row_total
    entropy = 0.0
    for count in counts:
        if count:
            share = count / ((height - 2) * inner)
            entropy -= share * np.log2(share)
    return entropy


@inline
def _window_sums(columns: np.ndarray, out: np.ndarray) -> None:
    for window in range(len(out)):
        total = np.int32(0)
        for x in range(8):
            total = np.int32(total + columns[window * 8 + x])
        out[window] = total


@kernel
def mssim(first: np.ndarray, second: np.ndarray) -> float:
    """The mean over windows of (2 ma mb + C1)(2 cov + C2) / ((ma^2 + mb^2 + C1)(va + vb + C2)).

    It is computed from sums of a, b, a^2 + b^2 and (a - b)^2, since 2 cov = va + vb - var(a - b).
    """
    rows, windows = first.shape[0] // 8, first.shape[1] // 8
    columns, sums = np.empty((3, windows * 8), np.int32), np.empty((3, windows), np.int32)
    levels, squares, errors = columns[0], columns[1], columns[2]
    c1, c2 = np.float32(C1 * 4096), np.float32(C2 * 4096)  # everything below is 64 * 64 times too large
    total = 0.0
    for top in range(0, rows * 8, 8):
        a, b = first[top : top + 8], second[top : top + 8]
        _column_sums(a, b, levels, squares, errors)
        for k in range(3):
            _window_sums(columns[k], sums[k])
        band_total = np.float32(0)
        for window in range(windows):
            sa, sb = np.int32(sums[0, window] & 0xFFFF), np.int32(sums[0, window] >> 16)
            means, apart = np.int32(sa * sa + sb * sb), np.int32((sa - sb) * (sa - sb))
            spread, error = np.int32(64 * sums[1, window] - means), np.int32(64 * sums[2, window] - apart)
            above = (np.float32(np.int32(means - apart)) + c1) * (np.float32(np.int32(spread - error)) + c2)
            band_total += above / ((np.float32(means) + c1) * (np.float32(spread) + c2))
        total += float(band_total)
    return total / (rows * windows)


@inline
def _column_sums(a: np.ndarray, b: np.ndarray, levels: np.ndarray, squares: np.ndarray, errors: np.ndarray) -> None:
    """Sums down eight rows. `levels` holds a's in its low half and b's in its high half."""
    for x in range(len(levels)):
        level, square, product = np.int32(0), np.int32(0), np.int32(0)
        for y in range(8):
            p, q = np.int32(a[y, x]), np.int32(b[y, x])
            both = np.int32(p + (q << 16))
            level = np.int32(level + both)
            square = np.int32(square + np.int32(p * p) + np.int32(q * q))
            product = np.int32(product + np.int32(p * q))
        levels[x], squares[x], errors[x] = level, square, np.int32(square - 2 * product)
