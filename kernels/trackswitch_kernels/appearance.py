"""Colour histograms, and the two ways to follow one: mean shift and particles.

A histogram is BINS float32 that sum to 1: 8 luma x 4 U x 4 V levels, for a box's upper and lower half.
It is sampled on a grid, so it costs the same at any size. Samples are weighted by an Epanechnikov kernel and,
unless they are foreground, by BACKGROUND_WEIGHT. Boxes are centre x, centre y, width and height.
"""

import numpy as np

from trackswitch_kernels.jit import brief, inline, kernel

BINS = 256
BACKGROUND_WEIGHT = 0.1


@brief
def colour_codes(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Each pixel's colour bin, plus 128 where it is foreground."""
    out = np.empty(mask.shape, np.uint8)
    ys, us, vs, front, flat = picture[0].ravel(), picture[1].ravel(), picture[2].ravel(), mask.ravel(), out.ravel()
    for i in range(len(flat)):
        # Grey lies in the middle of a level, so that noise does not split it.
        u = np.uint8(np.uint8(us[i] > 121) + np.uint8(us[i] > 134) + np.uint8(us[i] > 146))
        v = np.uint8(np.uint8(vs[i] > 121) + np.uint8(vs[i] > 134) + np.uint8(vs[i] > 146))
        flat[i] = np.uint8((front[i] << 7) | ((ys[i] >> 5) << 4) | (u << 2) | v)
    return out


@brief
def sample_grid(side: int) -> np.ndarray:
    """Rows of x and y, from -0.5 to 0.5 of a box, and the kernel's weight there."""
    grid, count = np.empty((side * side, 3)), 0
    for row in range(side):
        for column in range(side):
            x, y = (column + 0.5) / side - 0.5, (row + 0.5) / side - 0.5
            weight = 1 - 4 * (x * x + y * y)
            if weight > 0:
                grid[count, 0], grid[count, 1], grid[count, 2] = x, y, weight
                count += 1
    return grid[:count]


@inline
def _sample(codes: np.ndarray, x: float, y: float, lower: bool) -> tuple[int, float]:
    """The bin and weight at a point."""
    code = codes[min(max(int(y), 0), codes.shape[0] - 1), min(max(int(x), 0), codes.shape[1] - 1)]
    return (code & 127) + 128 * lower, 1.0 if code > 127 else BACKGROUND_WEIGHT


@brief
def _histogram(codes: np.ndarray, grid: np.ndarray, x: float, y: float, w: float, h: float, out: np.ndarray) -> float:
    """Fill `out`, and give the mean weight: 1 when all of the box is foreground."""
    out[:] = 0
    total = most = 0.0
    for i in range(len(grid)):
        index, weight = _sample(codes, x + grid[i, 0] * w, y + grid[i, 1] * h, grid[i, 1] > 0)
        out[index] += weight * grid[i, 2]
        total, most = total + weight * grid[i, 2], most + grid[i, 2]
    for k in range(BINS):
        out[k] *= np.float32(1 / total)
    return total / most


@inline
def _bhattacharyya(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for k in range(BINS):
        total += np.sqrt(first[k] * second[k])
    return float(total)


@brief
def histograms(codes: np.ndarray, grid: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    out = np.empty((len(boxes), BINS), np.float32)
    for i in range(len(boxes)):
        _histogram(codes, grid, boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3], out[i])
    return out


@brief
def mean_shift(codes: np.ndarray, grid: np.ndarray, box: np.ndarray, target: np.ndarray) -> tuple[float, float, float]:
    """Climb to the place that looks most like `target`, in at most 10 steps. Gives x, y and the similarity there.

    Each step moves to the mean of the samples, weighted by sqrt(target / seen) of their bins.
    """
    x, y, w, h = box[0], box[1], box[2], box[3]
    seen = np.empty(BINS, np.float32)
    _histogram(codes, grid, x, y, w, h, seen)
    for _ in range(10):
        dx = dy = 0.0
        total = 1e-9
        for i in range(len(grid)):
            index, weight = _sample(codes, x + grid[i, 0] * w, y + grid[i, 1] * h, grid[i, 1] > 0)
            weight *= np.sqrt(target[index] / max(seen[index], 1e-9))
            dx, dy, total = dx + weight * grid[i, 0], dy + weight * grid[i, 1], total + weight
        x, y = x + dx / total * w, y + dy / total * h
        _histogram(codes, grid, x, y, w, h, seen)
        if np.hypot(dx, dy) < 0.01 * total:
            break
    return x, y, _bhattacharyya(seen, target)


@kernel
def filter_particles(
    codes: np.ndarray, grid: np.ndarray, particles: np.ndarray, w: float, h: float, target: np.ndarray, draw: float
) -> tuple[float, float, float, float]:
    """Weigh rows of (x, y, scale) by exp(20 * Bhattacharyya) and their foreground, then resample them in place.

    Gives the weighted mean x, y, scale and similarity. `draw`, from 0 to 1, starts the systematic resampling.
    """
    count = len(particles)
    seen, weights, old = np.empty(BINS, np.float32), np.empty(count), np.empty((count, 3))
    x = y = scale = similarity = total = 0.0
    for i in range(count):
        px, py, ps = particles[i, 0], particles[i, 1], particles[i, 2]
        filled = _histogram(codes, grid, px, py, w * ps, h * ps, seen)
        coefficient = _bhattacharyya(seen, target)
        weights[i] = weight = np.exp(20 * (coefficient - 1)) * filled**3
        x, y, scale = x + weight * px, y + weight * py, scale + weight * ps
        similarity, total = similarity + weight * coefficient, total + weight
        old[i, 0], old[i, 1], old[i, 2] = px, py, ps
    source, reached = 0, weights[0]
    for i in range(count):
        while reached < (i + draw) / count * total and source < count - 1:
            source += 1
            reached += weights[source]
        for k in range(3):
            particles[i, k] = old[source, k]
    return x / total, y / total, scale / total, similarity / total
