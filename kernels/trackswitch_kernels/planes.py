"""Reading a decoder's planes where they lie. A few rows at a time are brought to full range, so they stay in cache."""

from typing import Any, NamedTuple, Self

import numpy as np

from trackswitch_kernels.jit import brief, inline
from trackswitch_kernels.lanes import larger, load, narrow, smaller, store, widen, widen_unsigned

BLOCK = 64
Levels = tuple[int, int, int]
"""A stored p stands for p + ((p + lead) * fraction >> 16) + shift, clipped. These are lead, fraction and shift."""
FULL: Levels = (0, 0, 0)
LIMITED_LUMA: Levels = (-13, 10774, -16)
"""Exactly round((p - 16) * 255 / 219)."""
LIMITED_CHROMA: Levels = (-16, 9070, -15)
"""Exactly round((p - 128) * 255 / 224) + 128, with halves rounded up."""


class Plane(NamedTuple):
    """Make one with `of` or `in_buffer`."""

    pixels: np.ndarray
    stride: int
    height: int
    width: int
    levels: Levels

    @classmethod
    def of(cls, image: np.ndarray, levels: Levels = FULL) -> Self:
        height, width = image.shape
        return cls.in_buffer(image.ravel(), width, height, width, levels)

    @classmethod
    def in_buffer(cls, buffer: np.ndarray, stride: int, height: int, width: int, levels: Levels) -> Self:
        """Rows start `stride` bytes apart."""
        pixels = buffer.view() if width >= BLOCK else np.pad(buffer, (0, BLOCK))  # a narrow row is overrun
        pixels.flags.writeable = False  # one compiled specialisation, whichever the decoder gave
        return cls(pixels, stride, height, width, levels)

    @property
    def stored(self) -> np.ndarray:
        """A (height, width) view, not brought to full range."""
        return np.ndarray((self.height, self.width), np.uint8, self.pixels, strides=(self.stride, 1))

    def take(self, rows: np.ndarray) -> np.ndarray:
        """The rows with these numbers, at full range."""
        out = np.empty(rows.size * self.width + BLOCK, np.uint8)
        _take(self, rows.ravel(), out)
        return out[:-BLOCK].reshape(*rows.shape, self.width)

    def full_range(self) -> np.ndarray:
        return self.take(np.arange(self.height))

    def shows_the_same(self, other: Self) -> bool:
        if self.levels == other.levels:
            return np.array_equal(self.stored, other.stored)
        return np.array_equal(self.full_range(), other.full_range())


@inline
def at_full_range(stored: Any, levels: Levels) -> Any:
    """From lanes of bytes to lanes of bytes."""
    (lead, fraction, shift), wide = levels, widen_unsigned(stored)
    stretch = narrow((widen(wide + lead) * np.int16(fraction)) >> 16)
    return narrow(smaller(larger(wide + shift + stretch, 0), 255))


@inline
def read_row(plane: Plane, y: int, out: np.ndarray, at: int) -> None:
    """Writes at least BLOCK bytes."""
    for block in range(0, plane.width, BLOCK):
        x = max(min(block, plane.width - BLOCK), 0)
        store(out, at + x, at_full_range(load(plane.pixels, y * plane.stride + x, BLOCK), plane.levels))


@brief
def _take(plane: Plane, rows: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        read_row(plane, rows[i], out, i * plane.width)
