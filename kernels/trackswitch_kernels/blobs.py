"""Connected components of a foreground mask, by runs."""

import numpy as np

from trackswitch_kernels.jit import brief, inline


@inline
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@brief
def label_runs(mask: np.ndarray) -> tuple[np.ndarray, int]:
    """Rows of (y, first x, last x + 1, blob) for each horizontal run, 8-connected, and the number of blobs."""
    height, width = mask.shape
    runs = np.empty((height * (width // 2 + 1), 4), np.int32)
    parents = np.empty(len(runs), np.int32)
    count = above = 0
    for y in range(height):
        row, first = mask[y], count
        anything = np.uint8(0)
        for i in range(width):
            anything = np.uint8(anything | row[i])
        x = 0 if anything else width
        while x < width:
            start = x
            while x < width and row[x]:
                x += 1
            if x > start:
                runs[count, 0], runs[count, 1], runs[count, 2], parents[count] = y, start, x, count
                while above < first and runs[above, 2] < start:
                    above += 1
                for other in range(above, first):
                    if runs[other, 1] > x:
                        break
                    a, b = _root(parents, other), _root(parents, count)
                    parents[max(a, b)] = min(a, b)
                count += 1
            x += 1
        above = first
    blobs = 0
    for run in range(count):
        root = _root(parents, run)
        runs[run, 3] = blobs if root == run else runs[root, 3]
        blobs += root == run
    return runs[:count], blobs


@brief
def describe_blobs(runs: np.ndarray, count: int, luma: np.ndarray, earlier: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Per blob: x1, y1, x2, y2, area, mean change since `earlier`, and its outline's strength now and in `mean`.

    An object's outline is in the picture. A ghost, the hole that an object left, has its outline in the background.
    """
    blobs = np.zeros((count, 8))
    last = luma.shape[1] - 1
    for run in range(len(runs)):
        y, start, end, blob = runs[run, 0], runs[run, 1], runs[run, 2], blobs[runs[run, 3]]
        if blob[4] == 0:
            blob[0], blob[1] = start, y
        blob[0], blob[2], blob[3] = min(blob[0], start), max(blob[2], end), y + 1
        blob[4] += end - start
        for x in range(start, end):
            blob[5] += abs(np.int32(luma[y, x]) - np.int32(earlier[y, x]))
        for inside, outside in (
            (min(start + 1, end - 1), max(start - 2, 0)),
            (max(end - 2, start), min(end + 1, last)),
        ):
            blob[6] += abs(np.int32(luma[y, inside]) - np.int32(luma[y, outside]))
            blob[7] += abs(mean[y, inside] - mean[y, outside])
    for i in range(count):
        blobs[i, 5] /= blobs[i, 4]
    return blobs


@brief
def erase_blobs(runs: np.ndarray, chosen: np.ndarray, picture: np.ndarray, mean: np.ndarray, mask: np.ndarray) -> None:
    """Make the chosen blobs background."""
    for run in range(len(runs)):
        if chosen[runs[run, 3]]:
            y = runs[run, 0]
            for x in range(runs[run, 1], runs[run, 2]):
                mask[y, x] = 0
                for channel in range(3):
                    mean[channel, y, x] = picture[channel, y, x]
