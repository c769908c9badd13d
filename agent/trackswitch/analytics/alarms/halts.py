"""Tells objects that a freeze caught in mid-motion from ones that braked.

In a freeze, the change from frame to frame ends between two measures, while an object is still at its full speed.
Before a real stop, one of the two dwindles.
"""

import math
from collections import deque
from statistics import median

from trackswitch.messages import Track, Tracks

RECENT = 5
"""Measures: about a second."""
MAX_STEP_S = 0.4
"""A car can brake unseen between measures that are further apart."""
STILL, UNDIMINISHED = 0.1, 0.7
"""Shares of the recent change from frame to frame."""
TICK_S = 0.9
"""Changes that are this far apart may be key frames, or a printed clock."""
MOVING = 0.4
"""Sizes a second."""
FULL_SPEED = 0.6
"""A share of the object's highest recent speed."""


class Halts:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, Tracks]] = deque(maxlen=RECENT)
        self._halted: set[int] = set()
        self._still_below, self._stirred = 0.0, -math.inf

    def see(self, mssim: float | None, tracks: Tracks) -> None:
        """Call for every measured frame."""
        if mssim is None or (self._recent and not 0 < tracks.pts - self._recent[-1][1].pts <= MAX_STEP_S):
            self._recent.clear()
        if mssim is None:
            return
        change = 1 - mssim
        if change > self._still_below:
            if tracks.pts - self._stirred < TICK_S:
                self._halted = set()
            self._stirred = tracks.pts
        if len(self._recent) == RECENT and not self._halted:
            usual = median(before for before, _ in self._recent)
            if change < STILL * usual and self._recent[-1][0] > UNDIMINISHED * usual:
                self._halted, self._still_below, self._stirred = self._at_full_speed(), STILL * usual, -math.inf
        self._recent.append((change, tracks))

    def count(self, tracks: Tracks) -> int:
        """The objects that stopped dead and are still there, with nothing having moved since."""
        return sum(track.id in self._halted and track.state != "occluded" for track in tracks.tracks)

    def _at_full_speed(self) -> set[int]:
        speeds = [{track.id: math.hypot(*track.velocity) for track in tracks.tracks} for _, tracks in self._recent]
        last = self._recent[-1][1]
        return {
            track.id
            for track in last.tracks
            if _on_the_move(track, last) and speeds[-1][track.id] > FULL_SPEED * max(s.get(track.id, 0) for s in speeds)
        }


def _on_the_move(track: Track, tracks: Tracks) -> bool:
    """One that is cut by the picture's border may simply have left."""
    left, top, width, height = track.box
    inside = left > 2 and top > 2 and left + width < tracks.width - 2 and top + height < tracks.height - 2
    return inside and track.state == "moving" and math.hypot(*track.velocity) > MOVING * min(width, height)
