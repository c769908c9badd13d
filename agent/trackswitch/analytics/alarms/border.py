"""Finds the plain border around a picture: bars, a frame or a fisheye's corners. Its edge outlasts any tampering."""

from dataclasses import dataclass

import cv2
import numpy as np

FLAT = 2.5
"""Grey levels by which a border's shade may vary."""
MIN_PLAIN = 0.75
"""The share of a border that has its shade. The rest may be print."""
MIN_PICTURE = 0.2
"""The share of the frame that a border leaves."""
MIN_STEP, MIN_ABRUPT = 12, 0.75
"""Along this share of its edge the picture differs from a border by this much, which a scene's own shadows do not."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(slots=True, frozen=True, eq=False)
class Border:
    cells: np.ndarray
    """uint8: 255 on the border."""
    level: float
    nearest: np.ndarray
    """For each cell, the flat index of the nearest that is wholly in the picture."""

    def shows_in(self, shade: np.ndarray) -> bool:
        return bool(np.mean(np.abs(shade[self.cells > 0] - self.level) <= FLAT) >= MIN_PLAIN)


def find_border(shade: np.ndarray) -> Border | None:
    """The widest that has the shade of a corner."""
    borders = (_border_of(shade, float(level)) for level in np.unique(shade[[0, 0, -1, -1], [0, -1, 0, -1]]))
    return max(filter(None, borders), key=lambda border: cv2.countNonZero(border.cells), default=None)


def _border_of(shade: np.ndarray, level: float) -> Border | None:
    """The picture is the convex hull of the largest patch that has other shades."""
    contrast = np.abs(shade - level)
    patches = cv2.morphologyEx((contrast > FLAT).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines, _ = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    cells = np.full(shade.shape, 255, np.uint8)
    cv2.fillConvexPoly(cells, cv2.convexHull(max(outlines, key=cv2.contourArea)), 0)
    widened = cv2.dilate(cells, _NEIGHBOURS)
    rim = cv2.dilate(widened, _NEIGHBOURS) > widened
    if cv2.countNonZero(cells) < min(shade.shape) or np.mean(cells == 0) < MIN_PICTURE or not rim.any():
        return None
    _, labels = cv2.distanceTransformWithLabels(widened, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    border = Border(cells, level, np.flatnonzero(widened == 0)[labels.astype(np.intp) - 1])
    return border if np.mean(contrast[rim] > MIN_STEP) >= MIN_ABRUPT and border.shows_in(shade) else None
