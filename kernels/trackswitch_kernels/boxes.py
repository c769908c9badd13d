"""Geometry of boxes. Here a box is a float64 row of centre x, centre y, width and height."""

import numpy as np

from trackswitch_kernels.jit import brief, inline


@brief
def centred(corners: np.ndarray) -> np.ndarray:
    """Boxes from rows that start with x1, y1, x2, y2. No side is under 1."""
    out = np.empty((len(corners), 4))
    for i in range(len(corners)):
        for axis in range(2):
            low, high = corners[i, axis], corners[i, axis + 2]
            out[i, axis], out[i, axis + 2] = (low + high) / 2, max(high - low, 1)
    return out


@inline
def _shared(first: np.ndarray, i: int, second: np.ndarray, j: int) -> float:
    x, y, w, h = first[i, 0], first[i, 1], first[i, 2] / 2, first[i, 3] / 2
    across = min(x + w, second[j, 0] + second[j, 2] / 2) - max(x - w, second[j, 0] - second[j, 2] / 2)
    down = min(y + h, second[j, 1] + second[j, 3] / 2) - max(y - h, second[j, 1] - second[j, 3] / 2)
    return max(across, 0.0) * max(down, 0.0)


@inline
def _iou(first: np.ndarray, i: int, second: np.ndarray, j: int) -> float:
    shared = _shared(first, i, second, j)
    return shared / max(first[i, 2] * first[i, 3] + second[j, 2] * second[j, 3] - shared, 1e-9)


@brief
def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) areas of intersection."""
    out = np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            out[i, j] = _shared(first, i, second, j)
    return out


@brief
def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) intersection over union."""
    out = np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            out[i, j] = _iou(first, i, second, j)
    return out


@brief
def suppress(boxes: np.ndarray, max_iou: float) -> tuple[np.ndarray, np.ndarray]:
    """Non-maximum suppression of boxes sorted best first: each one's keeper, which may be itself, and their IoU."""
    keepers, overlaps = np.full(len(boxes), -1), np.ones(len(boxes))
    for best in range(len(boxes)):
        if keepers[best] < 0:
            keepers[best] = best
            for other in range(best + 1, len(boxes)):
                iou = _iou(boxes, best, boxes, other) if keepers[other] < 0 else 0.0
                if iou > max_iou:
                    keepers[other], overlaps[other] = best, iou
    return keepers, overlaps


@brief
def nearest_overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each of the first's greatest intersection over union with any of the second."""
    overlaps, out = overlap(first, second), np.zeros(len(first))
    for i in range(len(first)):
        for j in range(len(second)):
            out[i] = max(out[i], overlaps[i, j])
    return out


@brief
def most_shared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The greatest share of each of the first that lies within one of the second."""
    shared, out = shared_area(first, second), np.zeros(len(first))
    for i in range(len(first)):
        for j in range(len(second)):
            out[i] = max(out[i], shared[i, j] / (first[i, 2] * first[i, 3]))
    return out


@brief
def outranked(boxes: np.ndarray, ranks: np.ndarray, kinds: np.ndarray, rivals: np.ndarray, share: float) -> np.ndarray:
    """Whether more than `share` of each box lies within one that ranks higher, and is a rival to its kind."""
    shared, out = shared_area(boxes, boxes), np.zeros(len(boxes), np.bool_)
    for i in range(len(boxes)):
        for j in range(len(boxes)):
            out[i] |= shared[i, j] > share * boxes[i, 2] * boxes[i, 3] and ranks[j] > ranks[i] and rivals[j] == kinds[i]
    return out


@inline
def _span(centre: float, size: float, limit: int) -> tuple[int, int]:
    return min(max(int(centre - size / 2 + 0.5), 0), limit), min(max(int(centre + size / 2 + 0.5), 0), limit)


@brief
def paint(boxes: np.ndarray, height: int, width: int) -> np.ndarray:
    """A uint8 mask that is 1 inside the boxes."""
    out = np.zeros((height, width), np.uint8)
    for i in range(len(boxes)):
        (left, right), (top, bottom) = _span(boxes[i, 0], boxes[i, 2], width), _span(boxes[i, 1], boxes[i, 3], height)
        for y in range(top, bottom):
            row = out[y, left:right]
            for x in range(len(row)):
                row[x] = 1
    return out


@brief
def coverage(boxes: np.ndarray, mask: np.ndarray) -> tuple[float, float, float]:
    """The shares of the picture that are inside the boxes, in a 0/1 mask, and both."""
    painted, flat = paint(boxes, mask.shape[0], mask.shape[1]).ravel(), mask.ravel()
    inside = masked = both = np.uint32(0)
    for i in range(len(flat)):
        inside, masked = np.uint32(inside + painted[i]), np.uint32(masked + flat[i])
        both = np.uint32(both + np.uint8(painted[i] & flat[i]))
    return inside / len(flat), masked / len(flat), both / len(flat)


@brief
def fill_share(boxes: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mean of a 0/1 mask inside each box."""
    height, width = mask.shape
    out = np.empty(len(boxes))
    for i in range(len(boxes)):
        (left, right), (top, bottom) = _span(boxes[i, 0], boxes[i, 2], width), _span(boxes[i, 1], boxes[i, 3], height)
        total = 0
        for y in range(top, bottom):
            for value in mask[y, left:right]:
                total += value
        out[i] = total / max((right - left) * (bottom - top), 1)
    return out


@brief
def match_costs(
    expected: np.ndarray,
    variance: np.ndarray,
    histograms: np.ndarray,
    found: np.ndarray,
    found_histograms: np.ndarray,
    weights: tuple,
) -> np.ndarray:
    """(tracks, detections): about the negative log likelihood that a detection is a track's object.

    `variance` is each track's variance of position. `weights` are the detector's error in position and in log size, as
    fractions of the box, and the cost of a wholly different appearance.
    """
    position, size, appearance = weights
    out = np.full((len(expected), len(found)), 1e3)
    for i in range(len(expected)):
        x, y, w, h = expected[i, 0], expected[i, 1], expected[i, 2], expected[i, 3]
        vx, vy = variance[i] + (position * w) ** 2 + 1, variance[i] + (position * h) ** 2 + 1
        spread = 0.5 * np.log(vx * vy / (((position * w) ** 2 + 1) * ((position * h) ** 2 + 1)))
        for j in range(len(found)):
            mahalanobis = (found[j, 0] - x) ** 2 / vx + (found[j, 1] - y) ** 2 / vy
            if mahalanobis < 30:
                size_error = (np.log(found[j, 2] / w) ** 2 / 2 + np.log(found[j, 3] / h) ** 2) / size**2
                similarity = np.float32(0)
                for k in range(histograms.shape[1]):
                    similarity += np.sqrt(histograms[i, k] * found_histograms[j, k])
                out[i, j] = mahalanobis / 2 + spread + 2 * np.log1p(size_error / 4) + appearance * (1 - similarity)
    return out
