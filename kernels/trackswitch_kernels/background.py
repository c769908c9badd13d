"""A background model of 20 bytes a pixel.

`mean` is float32 (3, H, W) YUV. `spread` is each pixel's mean absolute luma residual, which quiets leaves and
flicker. `support` is the time in seconds for which a pixel's mean has been confirmed: a different value must stay
for as long before it takes over, so whatever was in view at the start soon loses to what was behind it.
"""

import numpy as np

from trackswitch_kernels.jit import brief, inline, kernel, zero

f32 = np.float32
FOREGROUND = 64
"""What `contrast` writes for a pixel exactly at its threshold."""
GRID = 6
"""The spacing of the pixels that the whole-picture estimates read."""


@kernel
def foreground(
    picture: np.ndarray, mean: np.ndarray, spread: np.ndarray, luma: float, chroma: float, shadow: float
) -> np.ndarray:
    """The 0/1 mask of where the 3x3 mean of `contrast` is above FOREGROUND, closed by 5 rows and 3 columns."""
    height, width = spread.shape
    scores, mask = np.empty((height, width), np.uint8), np.empty((height, width), np.uint8)
    contrast(picture, mean, spread, luma, chroma, shadow, scores)
    sums = np.empty(width + 2, np.uint16)
    for y in range(height):  # the border is mirrored
        above, here, below, out = scores[abs(y - 1)], scores[y], scores[min(y + 1, 2 * height - 3 - y)], mask[y]
        for x in range(width):
            sums[x + 1] = np.uint16(above[x]) + np.uint16(here[x]) + np.uint16(below[x])
        sums[0], sums[width + 1] = sums[2], sums[width - 1]
        for x in range(width):
            out[x] = np.uint16(sums[x] + sums[x + 1] + sums[x + 2]) > 9 * FOREGROUND + 4
    _clear_of(mask, scores)
    _clear_of(scores, mask)
    return mask


@inline
def _clear_of(mask: np.ndarray, out: np.ndarray) -> None:
    """1 where no pixel of the 0/1 mask is within two rows and one column. Twice over, that is a closing."""
    height, width = mask.shape
    near, last = np.zeros(width + 2, np.uint8), height - 1
    for y in range(height):
        a, b, c, d, e = (
            mask[max(y - 2, 0)],
            mask[max(y - 1, 0)],
            mask[y],
            mask[min(y + 1, last)],
            mask[min(y + 2, last)],
        )
        for x in range(width):
            near[x + 1] = a[x] | b[x] | c[x] | d[x] | e[x]
        row = out[y]
        for x in range(width):
            row[x] = 1 ^ (near[x] | near[x + 1] | near[x + 2])


@kernel
def contrast(
    picture: np.ndarray,
    mean: np.ndarray,
    spread: np.ndarray,
    luma: float,
    chroma: float,
    shadow: float,
    out: np.ndarray,
) -> None:
    """out = FOREGROUND * ((dY / tY)^2 + (dU^2 + dV^2) / tC^2), capped at twice that.

    tY is the greatest of `luma`, three spreads and, for a darker pixel, the fraction `shadow` of the background.
    tC is the greater of `chroma` and two spreads.
    """
    ys, us, vs = picture[0].ravel(), picture[1].ravel(), picture[2].ravel()
    my, mu, mv = mean[0].ravel(), mean[1].ravel(), mean[2].ravel()
    spreads, flat = spread.ravel(), out.ravel()
    least, least_chroma, dimming = f32(luma), f32(chroma), f32(shadow)
    for i in range(len(flat)):
        dy, du, dv = f32(ys[i]) - my[i], f32(us[i]) - mu[i], f32(vs[i]) - mv[i]
        threshold = max(max(least, f32(3) * spreads[i]), dimming * my[i] if dy < 0 else f32(0))
        colour = max(least_chroma, f32(2) * spreads[i])
        score = dy * dy / (threshold * threshold) + (du * du + dv * dv) / (colour * colour)
        flat[i] = np.uint8(np.int32(min(score, f32(2)) * f32(FOREGROUND)))


@kernel
def learn(
    picture: np.ndarray,
    earlier: np.ndarray,
    mask: np.ndarray,
    held: np.ndarray,
    mean: np.ndarray,
    spread: np.ndarray,
    support: np.ndarray,
    seconds: float,
    rate: float,
    threshold: float,
    most_support: float,
) -> None:
    """Blend background pixels in at `rate`, and let foreground pixels wear their support down and then take over.

    Foreground that is `held` wears nothing down. Foreground that differs from `earlier` wears it down slowly.
    """
    ys, us, vs, before = picture[0].ravel(), picture[1].ravel(), picture[2].ravel(), earlier[0].ravel()
    my, mu, mv = mean[0].ravel(), mean[1].ravel(), mean[2].ravel()
    front, kept, spreads, supports = mask.ravel(), held.ravel(), spread.ravel(), support.ravel()
    step, blend, limit, most = f32(seconds), f32(rate), f32(threshold), f32(most_support)
    calm = f32(min(seconds / 8, 0.1))
    for i in range(len(ys)):
        luma, free, behind = f32(ys[i]), f32(1) - f32(kept[i]), f32(front[i]) == 0
        wear = free * (step if abs(luma - f32(before[i])) < limit else f32(0.2) * step)
        left = min(supports[i] + (step if behind else -wear), most)
        blended, taken = blend * (f32(0.1) + f32(0.9) * free), f32(1) if left < 0 else f32(0)
        share = blended if behind else taken
        supports[i] = max(left, f32(0))
        spreads[i] += calm * free * (min(abs(luma - my[i]), limit + spreads[i]) - spreads[i])
        my[i] += share * (luma - my[i])
        mu[i] += share * (f32(us[i]) - mu[i])
        mv[i] += share * (f32(vs[i]) - mv[i])


@brief
def residual_level(plane: np.ndarray, mean: np.ndarray) -> float:
    """The noise's standard deviation, from the 40th percentile of |plane - mean|, which objects barely move."""
    counts = np.zeros(1024, np.int32)
    rows, columns = range(GRID // 2, plane.shape[0], GRID), range(GRID // 2, plane.shape[1], GRID)
    for y in rows:
        for x in columns:
            counts[min(int(abs(plane[y, x] - mean[y, x]) * 4), 1023)] += 1
    wanted = 0.4 * (len(rows) * len(columns))
    for level in range(1024):
        wanted -= counts[level]
        if wanted <= 0:
            return (level + 0.5) / 4 / 0.5244
    return 0.0


@brief
def fit_light(plane: np.ndarray, mean: np.ndarray) -> tuple[float, float, float]:
    """A robust fit of plane = gain * mean + offset. Gives those and the share of pixels that it fits within 8."""
    gain, offset, fitted = 1.0, 0.0, 0.0
    for scale in (64.0, 16.0, 8.0, 4.0, 4.0):
        total = sx = sy = sxx = sxy = close = count = 0.0
        for y in range(GRID // 2, plane.shape[0], 2 * GRID):
            for x in range(GRID // 2, plane.shape[1], GRID):
                old, new = float(mean[y, x]), float(plane[y, x])
                error = new - min(max(gain * old + offset, 0.0), 255.0)
                weight = 1 / (1 + (error / scale) ** 2) if 0 < new < 255 else 1e-3
                total, sx, sy = total + weight, sx + weight * old, sy + weight * new
                sxx, sxy = sxx + weight * old * old, sxy + weight * old * new
                close, count = close + (abs(error) < 8), count + 1
        sx, sy = sx / total, sy / total
        gain = (sxy / total - sx * sy + 0.5) / (sxx / total - sx * sx + 0.5)
        offset, fitted = sy - gain * sx, close / count
    return gain, offset, fitted


@inline
def _mismatch(plane: np.ndarray, mean: np.ndarray, dx: int, dy: int, reach: int) -> float:
    total = 0.0
    for y in range(reach, plane.shape[0] - reach, GRID):
        for x in range(reach, plane.shape[1] - reach, GRID):
            total += min(abs(plane[y + dy, x + dx] - mean[y, x]), 24.0)
    return total


@brief
def find_shake(plane: np.ndarray, mean: np.ndarray, reach: int) -> tuple[int, int]:
    """How far the picture has slid over the background, by descent. (0, 0) unless that fits clearly better."""
    dx = dy = zero()
    best = unmoved = _mismatch(plane, mean, dx, dy, reach)
    for _ in range(2 * reach):
        from_x, from_y = dx, dy
        for x, y in ((dx - 1, dy), (dx + 1, dy), (dx, dy - 1), (dx, dy + 1)):
            cost = _mismatch(plane, mean, x, y, reach) if max(abs(x), abs(y)) <= reach else best
            if cost < best:
                best, dx, dy = cost, x, y
        if dx == from_x and dy == from_y:
            break
    return (dx, dy) if best < 0.85 * unmoved else (0, 0)
