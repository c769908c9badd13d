"""Crossings of a line. Distances are in object sizes (the square root of the box's area)."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace

from trackswitch.analytics.paths import HEIR_REACH, HEIR_S, UNSEEN_S
from trackswitch.config.shapes import Line
from trackswitch.messages import LineEvent, Tracks

MARGIN = 0.1
"""How far past the line an object must get."""
TRAVEL = 0.5
"""How far it must have come, across the line, from its farthest point on the old side."""
RETURN_MARGIN = 0.5
"""How far past the line an object that was already counted must get, so that jitter never counts twice."""
MAX_SIDESTEP = 0.5
"""A new id that is farther across the line than this from where the old one was heading did not walk there."""
SPEED_MEMORY_S = 0.4


@dataclass(slots=True)
class _Walker:
    side: int
    """1 on the line's right and -1 on its left: the side where it began, or to which it last crossed."""
    across: float
    along: float
    seen: float
    label: str = ""
    speed: float = 0.0
    """Across the line."""
    farthest: float = 0.0
    through: bool = False
    """Its latest step off its side passed between the line's ends."""
    counted: bool = False
    pending: int = 0
    """The side to which it crossed, until that is counted. Crossing back before then cancels it."""
    crossed_at: float = 0.0
    """Unix seconds."""
    forebear: int | None = None
    """The vanished track that it took over from, for as long as that may yet come back."""


class LineCounter:
    def __init__(self, name: str, line: Line) -> None:
        self.name, self.line = name, line
        self._walkers: dict[int, _Walker] = {}

    def update(self, tracks: Tracks, time: float, real: Container[int], totals: dict[str, int]) -> list[LineEvent]:
        """Adds crossings to `totals`, which is by direction. Each waits until its id is among the `real` objects."""
        self._follow(tracks, time)
        return self._count(real, totals)

    def close(self, real: Container[int], totals: dict[str, int]) -> list[LineEvent]:
        events, self._walkers = self._count(real, totals), {}
        return events

    def _count(self, real: Container[int], totals: dict[str, int]) -> list[LineEvent]:
        events = []
        for id, walker in self._walkers.items():
            if walker.pending and walker.forebear is None and id in real:
                direction, walker.pending, walker.counted = self.line.directions[walker.pending < 0], 0, True
                total = totals[direction] = totals.get(direction, 0) + 1
                events.append(LineEvent(name=self.name, id=id, label=walker.label, direction=direction, total=total))
                events[-1].time = walker.crossed_at
        return events

    def _follow(self, tracks: Tracks, time: float) -> None:
        now, aspect = tracks.pts, tracks.width / tracks.height
        (x0, y0), (x1, y1) = self.line.points
        x0, dx, dy = x0 * aspect, (x1 - x0) * aspect, y1 - y0
        length = math.hypot(dx, dy)
        seen = {track.id: track for track in tracks.tracks if self.line.counts(track)}
        self._settle(seen, now)
        for id, track in seen.items():
            x, y, size = self.line.place(track, tracks.height)
            x, y = x - x0, min(max(y, 0), 1) - y0
            across, along = (y * dx - x * dy) / length, (x * dx + y * dy) / length
            if id not in self._walkers:
                self._walkers[id] = self._inherit(seen, across, along, size, now)
            walker = self._walkers[id]
            if self._step(walker, across, along, size, length):
                walker.pending = 0 if walker.pending == -walker.side else walker.side
                walker.crossed_at = time
            step_s = now - walker.seen
            walker.speed += (across - walker.across - walker.speed * step_s) / max(step_s, SPEED_MEMORY_S)
            walker.across, walker.along, walker.seen, walker.label = across, along, now, track.label

    def _settle(self, seen: Container[int], now: float) -> None:
        """An heir starts afresh if the track that it took over from is back, and replaces one that stays away."""
        for id, walker in list(self._walkers.items()):
            if now - walker.seen >= UNSEEN_S:
                self._walkers.pop(id, None)
            if walker.forebear is None:
                continue
            if walker.forebear in seen:
                self._walkers[id] = _new_walker(walker.across, walker.along, walker.seen)
            elif not (forebear := self._walkers.get(walker.forebear)) or now - forebear.seen > HEIR_S:
                self._walkers.pop(walker.forebear, None)
                walker.forebear = None

    def _inherit(self, seen: Container[int], across: float, along: float, size: float, now: float) -> _Walker:
        taken = {walker.forebear for walker in self._walkers.values()}
        distances = {
            id: math.hypot(walker.across - across, walker.along - along)
            for id, walker in self._walkers.items()
            if id not in seen and id not in taken and now - walker.seen <= HEIR_S
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] > HEIR_REACH * size:
            return _new_walker(across, along, now)
        forebear = self._walkers[nearest]
        heir, forebear.pending = replace(forebear, forebear=nearest), 0
        expected = sorted((forebear.across, forebear.across + forebear.speed * (now - forebear.seen)))
        if not expected[0] - MAX_SIDESTEP * size <= across <= expected[1] + MAX_SIDESTEP * size:
            heir.across, heir.along, heir.through = across, along, False
        return heir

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
        return walker.through


def _new_walker(across: float, along: float, now: float) -> _Walker:
    return _Walker(1 if across >= 0 else -1, across, along, now)
