"""A frame reduced to the little that shows whether it is the camera's usual view. The cost ignores its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from trackswitch.analytics.alarms.border import Border
from trackswitch.config.shapes import Polygon
from trackswitch.messages import Quality
from trackswitch.picture.frame import Frame

WIDTH, HEIGHT = 64, 48
BLOCKS = (8, 6)
CAPTION_ROWS = 4
"""Rows at the top and bottom, where cameras print a clock and a name that stay sharp whatever hides the lens."""
WHITE = 235


class WatchedArea:
    """The part of the picture that may raise alarms."""

    def __init__(self, ignore: Sequence[Polygon], border: Border | None = None) -> None:
        self.ignore, self.border = ignore, border
        hidden = np.zeros((4 * HEIGHT, 4 * WIDTH), np.uint8)
        for polygon in ignore:
            cv2.fillPoly(hidden, [np.rint(np.array(polygon) * hidden.shape[::-1]).astype(np.int32)], 255)
        outside = border.cells if border else np.zeros((HEIGHT, WIDTH), np.uint8)
        hidden |= cv2.resize(outside, hidden.shape[::-1], interpolation=cv2.INTER_NEAREST).astype(np.uint8)
        self.samples = cv2.bitwise_not(cv2.dilate(hidden, np.ones((3, 3), np.uint8)))
        """uint8, 4 times the grid: 255 outside the masks."""
        self.sample_count = cv2.countNonZero(self.samples)
        # Filters reach past a mask's edge, so it is widened.
        self.cells = cv2.bitwise_not(cv2.dilate(hidden[2::4, 2::4], np.ones((5, 5), np.uint8)))
        _, top, _, rows = cv2.boundingRect(cv2.bitwise_not(outside))
        caption = round(CAPTION_ROWS * rows / HEIGHT)
        self.cells[: top + caption] = self.cells[top + rows - caption :] = 0
        self.weights = (self.cells > 0).astype(np.float32)
        self.blocks = pool(self.weights)
        """(6, 8): the share of each block that is watched."""
        self.unbordered = pool(cv2.dilate(outside, np.ones((3, 3), np.uint8)).astype(np.float32)) == 0
        """(6, 8) bool"""

    def inside(self, shade: np.ndarray) -> np.ndarray:
        """For filters that reach too far to be masked: the picture, drawn out over its border."""
        return shade.ravel()[self.border.nearest] if self.border else shade


@dataclass(slots=True, eq=False)
class Thumbnail:
    """All that a sample takes from its frame."""

    samples: np.ndarray
    """uint8 luma, 4 times the grid."""
    fine: np.ndarray
    """Luma, twice the grid."""
    shade: np.ndarray
    chroma: np.ndarray
    quality: Quality
    suspect: bool

    @classmethod
    def of(cls, frame: Frame, quality: Quality) -> Self:
        samples = frame.sample(0, (4 * WIDTH, 4 * HEIGHT))
        fine = _halve(samples).astype(np.float32)
        chroma = cv2.merge([frame.sample(index, (WIDTH, HEIGHT), cv2.INTER_NEAREST) for index in (1, 2)])
        return cls(samples, fine, _halve(fine), chroma, quality, frame.suspect)


@dataclass(slots=True, eq=False)
class Sample:
    samples: np.ndarray
    """uint8 luma, 4 times the grid, black under the masks."""
    suspect: bool
    """The stream was damaged, so nothing is learnt from it."""
    shade: np.ndarray
    """(48, 64) luma."""
    directions: np.ndarray
    """(48, 64, 2) edge directions as doubled angles, so that an edge whose contrast infrared reverses is the same."""
    edges: np.ndarray
    """(6, 8) energy of broad edges."""
    detail: np.ndarray
    """(6, 8) energy of fine detail."""
    floor: float
    """The fine detail that noise alone gives: that of the plainest block."""
    level: float
    """The luma that nine tenths of the picture are below."""
    median: float
    spread: float
    """From the darkest fiftieth to the brightest, in grey levels."""
    white: float
    """The share that is burnt out."""
    colour: float
    """Variation of chroma for each unit of variation of luma: about 0 under infrared."""
    noise: float
    speckle: float
    blur: float


def pool(cells: np.ndarray) -> np.ndarray:
    return cv2.resize(cells, BLOCKS, interpolation=cv2.INTER_AREA)


def _halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def edge_directions(
    shade: np.ndarray, area: WatchedArea, faint: Callable[[np.ndarray], np.ndarray | float]
) -> tuple[np.ndarray, np.ndarray]:
    """As `Sample.directions`, and the edges' energy. From that, `faint` gives that at which an edge counts half."""
    gx, gy = cv2.Sobel(shade, cv2.CV_32F, 1, 0, scale=1 / 8), cv2.Sobel(shade, cv2.CV_32F, 0, 1, scale=1 / 8)
    xx, yy = gx * gx, gy * gy
    energy = xx + yy
    scale = area.weights / (energy + faint(energy))
    directions = cv2.merge([(xx - yy) * scale, 2 * gx * gy * scale])
    # Most built scenes are full of upright and level edges. What tells two views apart is where they are.
    return cv2.subtract(directions, cv2.blur(directions, (7, 7))), energy


def take_sample(thumbnail: Thumbnail, area: WatchedArea) -> Sample:
    shade, chroma, quality = thumbnail.shade, thumbnail.chroma, thumbnail.quality
    bends = cv2.Laplacian(thumbnail.fine, cv2.CV_32F)
    detail = pool(_halve(bends * bends) * area.weights)
    # "Faint" follows the picture's own contrast, so exposure changes nothing.
    directions, energy = edge_directions(
        cv2.GaussianBlur(shade, (3, 3), 0), area, lambda energy: 0.05 + 0.05 * cv2.mean(energy * area.weights)[0]
    )

    counts = np.cumsum(cv2.calcHist([shade], [0], area.cells, [256], [0, 256]))
    low, median, level, high = np.searchsorted(counts, counts[-1] * np.array([0.02, 0.5, 0.9, 0.98])).tolist()
    return Sample(
        samples=cv2.bitwise_and(thumbnail.samples, area.samples),
        suspect=thumbnail.suspect,
        shade=shade,
        directions=directions,
        edges=pool(energy * area.weights),
        detail=detail,
        floor=float(detail.min(where=area.blocks > 0.9 * area.blocks.max(), initial=1e4)),
        level=level,
        median=median,
        spread=high - low,
        white=1 - float(counts[WHITE - 1] / counts[-1]) if counts[-1] else 0.0,
        colour=float(cv2.meanStdDev(chroma, mask=area.cells)[1].max()) / (high - low + 1) * 4,
        noise=quality.noise,
        speckle=quality.speckle,
        blur=quality.blur,
    )
