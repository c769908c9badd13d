"""What goes into the `net` detector, and what is made of its output. Training uses the same kernels."""

import numpy as np

from trackswitch_kernels.boxes import centred, suppress
from trackswitch_kernels.jit import brief, inline, kernel

CHANNELS = 8


@inline
def _block(plane: np.ndarray, y: int, x: int) -> np.float32:
    top, bottom = plane[2 * y], plane[2 * y + 1]
    total = np.int32(top[2 * x]) + np.int32(top[2 * x + 1]) + np.int32(bottom[2 * x]) + np.int32(bottom[2 * x + 1])
    return np.float32(np.int32(total)) * np.float32(0.25)


@inline
def _squash(value: np.float32, knee: int) -> np.float32:
    return np.float32(3) * value / (abs(value) + np.float32(knee))


@kernel
def net_input(picture: np.ndarray, background: np.ndarray, previous: np.ndarray, out: np.ndarray) -> None:
    """Three uint8 (3, H, W) YUV pictures to float32 (8, H / 2, W / 2), one value for each 2x2 block.

    With s(v, k) = 3v / (|v| + k), which keeps a faint change visible beside a strong one, the channels are:
    (Y - 128) / 64; s(left - right, 24); s(top - bottom, 24); s(U - 128, 48); s(V - 128, 48);
    s(Y - background Y, 32); s(|U - background U| + |V - background V|, 24); s(Y - previous Y, 32).
    """
    middle, half = np.float32(128), np.float32(0.5)
    for y in range(out.shape[1]):
        top, bottom = picture[0, 2 * y], picture[0, 2 * y + 1]
        for x in range(out.shape[2]):
            a, b = np.float32(top[2 * x]), np.float32(top[2 * x + 1])
            c, d = np.float32(bottom[2 * x]), np.float32(bottom[2 * x + 1])
            out[1, y, x] = _squash((a + c - b - d) * half, 24)
            out[2, y, x] = _squash((a + b - c - d) * half, 24)
        for x in range(out.shape[2]):
            luma = _block(picture[0], y, x)
            out[0, y, x] = (luma - middle) * np.float32(1 / 64)
            out[5, y, x] = _squash(luma - _block(background[0], y, x), 32)
            out[7, y, x] = _squash(luma - _block(previous[0], y, x), 32)
        for x in range(out.shape[2]):
            u, v = _block(picture[1], y, x), _block(picture[2], y, x)
            out[3, y, x] = _squash(u - middle, 48)
            out[4, y, x] = _squash(v - middle, 48)
            out[6, y, x] = _squash(abs(u - _block(background[1], y, x)) + abs(v - _block(background[2], y, x)), 24)


@brief
def cell_boxes(output: np.ndarray, cells: np.ndarray, height: int, width: int, least: float, side: float) -> np.ndarray:
    """float32 rows of x1, y1, x2, y2, score, class, for the cells that score above `least` with sides of `side`."""
    rows, count, threshold = np.empty((output.shape[1], 6), np.float32), 0, np.log(least / (1 - least))
    for cell in range(output.shape[1]):
        logit = max(output[4, cell], output[5, cell])
        if logit > threshold:
            row, x, y = rows[count], cells[cell, 0], cells[cell, 1]
            row[0], row[1] = max(x - output[0, cell], 0), max(y - output[1, cell], 0)
            row[2], row[3] = min(x + output[2, cell], width), min(y + output[3, cell], height)
            row[4], row[5] = 1 / (1 + np.exp(-logit)), output[5, cell] > output[4, cell]
            count += min(row[2] - row[0], row[3] - row[1]) >= side
    return rows[:count]


@brief
def merge_boxes(rows: np.ndarray, max_iou: float, vote: float) -> np.ndarray:
    """Non-maximum suppression of float32 (N, 6) rows of x1, y1, x2, y2, score, class, sorted best first.

    A row removes later ones whose IoU with it is above `max_iou`. Those above `vote` also refine its box, which
    becomes their mean weighted by the squared score: steadier from frame to frame than any one cell's answer.
    """
    kept, count = np.zeros_like(rows), 0
    keepers, overlaps = suppress(centred(rows.astype(np.float64)), max_iou)
    for best in range(len(rows)):
        if keepers[best] != best:
            continue
        total = 0.0
        for other in range(best, len(rows)):
            if keepers[other] == best and overlaps[other] > vote:
                total += rows[other, 4] ** 2
                for side in range(4):
                    kept[count, side] += rows[other, side] * rows[other, 4] ** 2
        for side in range(4):
            kept[count, side] /= total
        kept[count, 4], kept[count, 5] = rows[best, 4], rows[best, 5]
        count += 1
    return kept[:count]
