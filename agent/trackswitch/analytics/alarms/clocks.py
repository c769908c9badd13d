"""Tells motion in the scene from the ticking of a clock that is printed over it.

Print changes sharply, within one line of text, and a clock's last digit takes part in every change. Whatever walks
or drives soon leaves the place where it began.

A codec predicts each block from those above and to its left. So a key frame of a frozen picture is drawn a little
differently below a clock each time, though far less so than one that was made from fresh sensor noise.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from trackswitch.analytics.alarms.sample import HEIGHT, WHITE, Sample, WatchedArea

MOTION = 5.5
"""Grey levels by which some cell must change. Encoding a frozen picture again changes it by less."""
INK = 40
"""Grey levels by which some sample changes when a digit does."""
MAX_ROWS = 6
"""Cells: print that is a tenth of the picture high."""
MAX_CLOCKS = 3
"""The camera's, a recorder's, and a mark that blinks."""
MARGIN = 3
"""Cells above and below a clock that share its codec blocks."""
MAX_ECHO = 0.25
"""The share of samples that a clock alone changes, however slightly, at a key frame."""
BLACK = 16
_JOIN_DIGITS = np.ones((1, 5), np.uint8)


@dataclass(slots=True)
class _Clock:
    top: int
    bottom: int
    left: int
    right: int
    """Its columns are those that every change has touched."""


class Clocks:
    def __init__(self) -> None:
        self._clocks: list[_Clock] = []

    @property
    def other_rows(self) -> np.ndarray:
        """For each row of a sample's samples, whether it is clear of the clocks."""
        rows = np.ones(HEIGHT, bool)
        for clock in self._clocks:
            rows[max(clock.top - MARGIN, 0) : clock.bottom + MARGIN] = False
        return rows.repeat(4)

    def explain(self, before: np.ndarray, after: np.ndarray) -> bool:
        """Whether the clocks alone could have made these samples differ. Black and white show no noise to judge by."""
        rows = self.other_rows
        if rows.all():
            return False
        shaded = (after > BLACK) & (after < WHITE) & rows[:, None]
        return bool(np.count_nonzero((before != after) & shaded) < MAX_ECHO * np.count_nonzero(shaded))

    def see(self, previous: Sample, sample: Sample, area: WatchedArea) -> bool:
        """Whether anything moved but a clock."""
        stirred = (cv2.absdiff(sample.shade, previous.shade) > MOTION) & (area.cells > 0)
        inked = cv2.dilate(cv2.absdiff(sample.samples, previous.samples), np.ones((4, 4), np.uint8))[2::4, 2::4] > INK
        changes = cv2.dilate((stirred | inked).astype(np.uint8), _JOIN_DIGITS)
        for outline in cv2.findContours(changes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(outline)
            box = np.s_[top : top + height, left : left + width]
            clock = _Clock(top, top + height, left, left + width)
            if not self._ticked(clock, bool(inked[box].any())) and stirred[box].any():
                self._clocks.clear()
                return True
        return False

    def _ticked(self, change: _Clock, inked: bool) -> bool:
        for clock in self._clocks:
            top, bottom = min(clock.top, change.top), max(clock.bottom, change.bottom)
            left, right = max(clock.left, change.left), min(clock.right, change.right)
            if bottom - top <= MAX_ROWS and left < right:
                clock.top, clock.bottom, clock.left, clock.right = top, bottom, left, right
                return True
        if new := bool(inked) and change.bottom - change.top <= MAX_ROWS and len(self._clocks) < MAX_CLOCKS:
            self._clocks.append(change)
        return new
