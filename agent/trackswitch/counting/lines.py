"""Crossings of a line. Distances are in object sizes (the square root of the box's area)."""

import math
from dataclasses import dataclass

from trackswitch.counting.settings import Line
from trackswitch.messages import LineEvent, Tracks

MARGIN = 0.1
"""How far past the line an object must get."""
TRAVEL = 0.5
"""How far it must have come, across the line, from its farthest point on the old side."""
RETURN_MARGIN = 0.5
"""How far past the line an object that was already counted must get, so that jitter never counts twice."""
HEIR_S, HEIR_REACH = 1.5, 1.0
"""A new track this soon after, and this near to, one that vanished is the same object under a new id."""
UNSEEN_S = 30.0


@dataclass(slots=True)
class _Walker:
    side: int
    """1 on the line's right and -1 on its left: the side where it began, or to which it last crossed."""
    across: float
    along: float
    seen: float
    farthest: float = 0.0
    through: bool = False
    """Its latest step off its side passed between the line's ends."""
    counted: bool = False


class LineCounter:
    def __init__(self, name: str, line: Line) -> None:
        self.name, self.line = name, line
        self._walkers: dict[int, _Walker] = {}

    def update(self, tracks: Tracks, totals: dict[str, int]) -> list[LineEvent]:
        """Adds this frame's crossings to `totals`, which is by direction."""
        now, aspect = tracks.pts, tracks.width / tracks.height
        (x0, y0), (x1, y1) = self.line.points
        x0, dx, dy = x0 * aspect, (x1 - x0) * aspect, y1 - y0
        length = math.hypot(dx, dy)
        seen = [track for track in tracks.tracks if self.line.counts(track)]
        events = []
        for track in seen:
            x, y, size = self.line.place(track, tracks.height)
            x, y = x - x0, min(max(y, 0), 1) - y0
            across, along = (y * dx - x * dy) / length, (x * dx + y * dy) / length
            walker = self._walkers.get(track.id)
            if walker is None:
                walker = self._inherit({track.id for track in seen}, across, along, size, now)
                self._walkers[track.id] = walker
            if self._step(walker, across, along, size, length):
                direction = self.line.directions[walker.side < 0]
                total = totals[direction] = totals.get(direction, 0) + 1
                events.append(
                    LineEvent(name=self.name, id=track.id, label=track.label, direction=direction, total=total)
                )
            walker.across, walker.along, walker.seen = across, along, now
        if len(self._walkers) > len(seen):
            self._walkers = {id: walker for id, walker in self._walkers.items() if now - walker.seen < UNSEEN_S}
        return events

    def close(self) -> None:
        self._walkers.clear()

    def _inherit(self, seen: set[int], across: float, along: float, size: float, now: float) -> _Walker:
        distances = {
            id: math.hypot(walker.across - across, walker.along - along)
            for id, walker in self._walkers.items()
            if id not in seen and now - walker.seen <= HEIR_S
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is not None and distances[nearest] <= HEIR_REACH * size:
            return self._walkers.pop(nearest)
        return _Walker(1 if across >= 0 else -1, across, along, now)

    @staticmethod
    def _step(walker: _Walker, across: float, along: float, size: float, length: float) -> bool:
        """Whether this step completes a crossing."""
        before, after = walker.across * walker.side, across * walker.side
        if after >= 0:
            walker.farthest = max(walker.farthest, after)
            return False
        if before >= 0:
            walker.through = 0 <= walker.along + (along - walker.along) * before / (before - after) <= length
        if -after < (RETURN_MARGIN if walker.counted else MARGIN) * size or walker.farthest - after < TRAVEL * size:
            return False
        walker.side, walker.farthest = -walker.side, -after
        walker.counted |= walker.through
        return walker.through
