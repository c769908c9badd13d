"""Resizing a stored plane to a full-range one, in one pass.

Blending whole rows vectorises, and picking pixels along a row does not. So each LANES rows of the result are blended
from the source's rows, turned on their side, blended again, and turned back.
"""

import functools

import numpy as np

from trackswitch_kernels.jit import kernel
from trackswitch_kernels.lanes import LANES, load, narrow, prefetch, repeated, store, transpose, widen_unsigned
from trackswitch_kernels.planes import BLOCK, Plane, at_full_range


def resize(plane: Plane, out: np.ndarray) -> None:
    """The means of boxes, whose sides are the greatest powers of two that about fit, interpolated linearly."""
    _resize(plane, taps(plane.height, out.shape[0]), taps(plane.width, out.shape[1]), out)


@functools.lru_cache(256)
def taps(source: int, target: int) -> np.ndarray:
    """int32 (target, N, 2): for each place, N pairs of a source index and its weight in 256ths."""
    side = 1
    while source // side >= 1.9 * target:
        side *= 2
    boxes = source // side
    place = np.clip((np.arange(target) + 0.5) * boxes / target - 0.5, 0, boxes - 1)[:, None]
    index = place.astype(int) * side + np.arange(side if boxes == target else 2 * side)
    shares = np.maximum(1 - np.abs(index // side - place), 0) / side
    weights = np.diff(np.rint(256 * shares.cumsum(1)), prepend=0)
    return np.stack([np.minimum(index, source - 1), weights], 2).astype(np.int32)


@kernel
def _resize(plane: Plane, down: np.ndarray, across: np.ndarray, out: np.ndarray) -> None:
    height, width = out.shape
    pitch = (max(plane.width, width) // BLOCK + 1 | 1) * BLOCK  # odd, so that the rows use different cache sets
    rows, columns = np.zeros(LANES * pitch, np.uint8), np.empty(LANES * pitch, np.uint8)
    blended = np.zeros(LANES * pitch, np.uint8)
    for top in range(0, height, LANES):
        count = min(LANES, height - top)
        for y in range(count):
            for block in range(0, plane.width, BLOCK):
                x = max(min(block, plane.width - BLOCK), 0)
                level = repeated(np.int16(128), BLOCK)
                for tap in range(down.shape[1]):
                    at = down[top + y, tap, 0] * plane.stride + x
                    prefetch(plane.pixels, at + 8 * plane.stride)
                    level = level + widen_unsigned(load(plane.pixels, at, BLOCK)) * down[top + y, tap, 1]
                store(rows, y * pitch + x, narrow(level >> 8))
        for x in range(0, plane.width, LANES):
            transpose(rows, x, pitch, columns, LANES * x, LANES)
        for x in range(width):
            column = repeated(np.int16(128), LANES)
            for tap in range(across.shape[1]):
                column = column + widen_unsigned(load(columns, LANES * across[x, tap, 0], LANES)) * across[x, tap, 1]
            store(blended, LANES * x, at_full_range(narrow(column >> 8), plane.levels))
        for x in range(0, width, LANES):
            transpose(blended, LANES * x, LANES, rows, x, pitch)
        for y in range(count):
            source, target = rows[y * pitch :], out[top + y]
            for x in range(width):
                target[x] = source[x]
