"""Batches made ahead by other processes, and handed over in shared memory."""

import itertools
import mmap
import multiprocessing
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ProcessPoolExecutor

import cv2
import numpy as np

from trackswitch.lab.net.batches import Batch, Batches
from trackswitch.lab.net.material import Material

SMALL, LARGE = ((224, 160), 24), ((288, 256), 12)
CROPS = [SMALL, SMALL, SMALL, LARGE]
"""The size and number of the samples in each step, in turn. The large crop holds people close to the camera."""
POOL_BATCHES = 12

_sources: dict[tuple[int, int], Batches] = {}
_slots: list[Batch] = []


def _shared(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(int(np.prod(shape)), 1) * np.dtype(dtype).itemsize))


def _start(material: Material, slots: list[Batch]) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng()
    _sources.update({size: Batches(material, size, POOL_BATCHES * count + 1, rng) for size, count in set(CROPS)})
    _slots[:] = slots


def _fill(slot: int) -> None:
    _sources[CROPS[slot % len(CROPS)][0]].fill(_slots[slot])


def feed(material: Material, workers: int) -> Generator[Batch]:
    """Without end. A batch is overwritten once the next is asked for."""
    slots = [Batch.empty(*crop, _shared) for crop in CROPS * workers]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (material, slots)) as pool:
        coming: deque[Future[None]] = deque(pool.submit(_fill, slot) for slot in range(len(slots)))
        for slot in itertools.cycle(range(len(slots))):
            coming.popleft().result()
            yield slots[slot]
            coming.append(pool.submit(_fill, slot))
