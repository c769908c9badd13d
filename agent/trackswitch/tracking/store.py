from collections.abc import Iterable

import numpy as np

from trackswitch.tracking.tracklet import Tracklet

LOST_S = 3.0
"""How long an unseen object may come back under its id."""
PARKED_S = 30.0
"""The same for one that was stationary, though never for more than three times its stay."""
UNCONFIRMED_S = 0.5
HELD_S = 600.0
"""How long an object that has stopped is kept out of the background."""
MAX_ENTRIES = 600
MARGINS = np.array([1, 1, 1.2, 1.1])
"""Times a box, they take in the foreground that spills over its edges."""


class TrackStore:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.entries: list[Tracklet] = []

    def advance(self, pts: float) -> list[Tracklet]:
        """Move every entry to `pts`, and give back those that have ended."""
        kept: list[Tracklet] = []
        ended: list[Tracklet] = []
        for entry in self.entries:
            gap = pts - entry.pts
            entry.advance(pts)
            (kept if gap <= LOST_S and self._alive(entry) else ended).append(entry)
        self.entries = kept
        return ended

    def add(self, entry: Tracklet) -> None:
        if len(self.entries) < MAX_ENTRIES:
            self.entries.append(entry)

    def stay(self) -> None:
        for entry in self.entries:
            if not entry.missed:
                entry.stay()

    def held(self) -> np.ndarray:
        """Boxes that the background must not learn."""
        real = (e for e in self.entries if e.confirmed and e.travelled and not e.missed and e.resting_s < HELD_S)
        return boxes_of(real) * MARGINS

    def _alive(self, entry: Tracklet) -> bool:
        if not entry.missed:
            return True
        if not (0 < entry.x < self.size[0] and 0 < entry.y < self.size[1]):
            return False
        waited = max(LOST_S, min(PARKED_S, 3 * entry.resting_s)) if entry.stationary else LOST_S
        return entry.pts - entry.seen <= (waited if entry.confirmed else UNCONFIRMED_S)


def boxes_of(entries: Iterable[Tracklet]) -> np.ndarray:
    return np.array([entry.box for entry in entries], float).reshape(-1, 4)
