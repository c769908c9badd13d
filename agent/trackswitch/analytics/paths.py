"""Tells objects from things that sway in one place, such as a flag, by the path that each takes.

Positions are a box's centre, in picture heights. Distances are in object sizes (the square root of the box's area).
"""

import math
from collections.abc import Container
from dataclasses import dataclass, field

from trackswitch.config.shapes import Point
from trackswitch.messages import Tracks

TRAVEL, MAX_TRAVEL = 2.0, 0.4
"""Nothing that is fixed at one end ranges this far: in sizes, and at most in picture heights."""
SWING = 0.25
"""Coming back by this much is a swing."""
STILL, STILL_S = 0.08, 1.5
STEADY_S, MAX_STEADY_S = 3.5, 30.0
"""How long an object must go without a swing. Each swing so far adds as much again."""
MOVING_S = 6.0
"""The same for one that is on the move, as a tree may take so long to come back."""
MAX_SWINGS = 6
"""After so many in one place, what was taken for an object must prove itself again."""
MAX_STUMBLES = 2
"""So few swings may be no more than a poor box."""
SWING_MEMORY_S = 10.0
"""A path is forgiven one swing in this time."""
SIZE_MEMORY_S = 2.0
MAX_STEP_S = 1.0
"""Time out of sight beyond this proves nothing."""
HEIR_S, HEIR_REACH = 1.5, 1.0
"""A new track this soon after, and this near to, one that vanished may be the same object under a new id."""
UNSEEN_S = 30.0
"""How long a path is kept. A thing that sways keeps its path for this long, whatever its ids."""


@dataclass(slots=True)
class _Path:
    home: Point
    """Where it began, or last travelled to."""
    turn: Point
    """Where its last swing began."""
    far: Point
    """The farthest that it has been from there."""
    at: Point
    size: float
    seen: float
    turned: float
    swings: float = 0.0
    travelled: bool = False
    rest: Point | None = None
    """Where it proved itself by time alone. That holds only while it stays there, as a flag too rests between gusts."""
    held: bool = False
    """It was steady for a while, and has not swung since."""
    forebears: dict[int, float] = field(default_factory=dict)
    """Its earlier ids and when each was last seen. What they did counts once the path has proved itself."""

    def move(self, at: Point, size: float, now: float) -> None:
        self.turned += max(now - self.seen - MAX_STEP_S, 0)
        step_s = min(now - self.seen, MAX_STEP_S)
        self.swings = max(self.swings - step_s / SWING_MEMORY_S, 0)
        self.size += (size - self.size) * step_s / SIZE_MEMORY_S
        self.at, self.seen = at, now
        reach = math.dist(self.turn, self.far)
        if math.dist(self.turn, at) >= reach:
            self.far, reach = at, math.dist(self.turn, at)
        elif math.dist(self.far, at) > SWING * self.size:
            self.turn, self.far, self.turned, self.swings, self.held = self.far, at, now, self.swings + 1, False
            if self.swings > MAX_STUMBLES:
                self.forebears.clear()
        if max(math.dist(self.home, at), reach) >= min(TRAVEL * self.size, MAX_TRAVEL):
            self.home = self.turn = self.far = at
            self.swings, self.travelled = 0, True
        elif self.travelled:
            self.travelled, self.rest = self.swings < MAX_SWINGS, None
        elif self.rest is None:
            self._wait(reach / max(self.size, 1e-9), now - self.turned)
        elif math.dist(self.rest, at) > SWING * self.size:
            self.rest, self.turned = None, now

    def _wait(self, reach: float, steady_s: float) -> None:
        self.held |= not self.swings and steady_s >= STEADY_S
        if self.swings:
            needed_s = min(STEADY_S * (1 + self.swings), MAX_STEADY_S)
        else:
            needed_s = STILL_S if reach < STILL else STEADY_S if reach < SWING else MOVING_S
        if steady_s >= needed_s:
            self.swings, self.rest, self.held = 0, self.at, True

    @property
    def real(self) -> bool:
        return self.travelled or self.rest is not None

    def passed(self, now: float) -> bool:
        """It held its course, or got its own size from where it began, and then vanished and has not come back."""
        return now - self.seen > STEADY_S and (self.held or self.went_somewhere)

    @property
    def went_somewhere(self) -> bool:
        return self.swings <= MAX_STUMBLES and math.dist(self.home, self.at) >= self.size

    def may_go_on_at(self, at: Point, size: float, now: float) -> bool:
        """Whether a new track is this one again. One that begins where a passer-by did is the next passer-by."""
        distance, size = math.dist(self.at, at), max(size, self.size)
        if self.real:
            return now - self.seen <= HEIR_S and distance <= HEIR_REACH * size
        follows = not self.swings and self.went_somewhere and math.dist(self.home, at) < distance / 2
        return distance <= TRAVEL * size and not follows and not self.passed(now)


class Paths:
    def __init__(self) -> None:
        self._paths: dict[int, _Path] = {}

    def update(self, tracks: Tracks) -> set[int]:
        """Gives the ids that have proved to be objects: they travelled, held their course or kept still."""
        now, seen = tracks.pts, {track.id: track for track in tracks.tracks if track.state != "occluded"}
        for track in seen.values():
            left, top, width, height = (side / tracks.height for side in track.box)
            at, size = (left + width / 2, top + height / 2), abs(width * height) ** 0.5
            if track.id not in self._paths:
                self._paths[track.id] = self._inherit(seen, at, size, now) or _Path(at, at, at, at, size, now, now)
            self._paths[track.id].move(at, size, now)
        self._paths = {id: path for id, path in self._paths.items() if now - path.seen < UNSEEN_S}
        for path in self._paths.values():
            path.forebears = {
                id: last for id, last in path.forebears.items() if id not in seen and now - last < UNSEEN_S
            }
        return self._real(now)

    def close(self) -> set[int]:
        """The same, now that the stream is over. Whatever was cut off before it ever swung is taken for an object."""
        end = max((path.seen for path in self._paths.values()), default=0)
        for path in self._paths.values():
            path.held |= not path.swings and path.seen == end and math.dist(path.home, path.at) > SWING * path.size
        real, self._paths = self._real(math.inf), {}
        return real

    def _real(self, now: float) -> set[int]:
        proved = {id: path for id, path in self._paths.items() if path.real or path.passed(now)}
        return set(proved).union(*(path.forebears for path in proved.values()))

    def _inherit(self, seen: Container[int], at: Point, size: float, now: float) -> _Path | None:
        """Takes the path of the nearest track that has vanished."""
        distances = {
            id: math.dist(path.at, at)
            for id, path in self._paths.items()
            if id not in seen and path.may_go_on_at(at, size, now)
        }
        if not distances:
            return None
        path = self._paths.pop(nearest := min(distances, key=distances.__getitem__))
        if path.swings <= MAX_STUMBLES:
            path.forebears[nearest] = path.seen
        return path
