"""Sharing cores among cameras, each of which has a ladder of ever dearer and better ways to be tracked."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

HEADROOM = 0.12
"""No step up may take this last share of the cores, so that a wobble in the costs does not undo it."""
OUTBID = 2.0
"""A camera takes cores from others only for this many times the gain that they lose."""


class Rung(NamedTuple):
    cores: float
    gain: float


type Ladder = Sequence[Rung]
"""Both `cores` and `gain` rise with every rung."""


def allocate(ladders: Sequence[Ladder], cores: float, held: Sequence[int]) -> list[int]:
    """The rung for each camera. They fit in `cores` unless all are the lowest, and leave `held` only for good cause."""
    levels = _shed(ladders, cores, held)
    while raised := _raise_one(ladders, cores * (1 - HEADROOM), levels):
        levels = raised
    return levels


def cores_of(ladders: Sequence[Ladder], levels: Sequence[int]) -> float:
    return sum(ladder[level].cores for ladder, level in zip(ladders, levels, strict=True))


def _slope(ladder: Ladder, low: int, high: int) -> float:
    return (ladder[high].gain - ladder[low].gain) / (ladder[high].cores - ladder[low].cores)


def _cheapest_loss(ladder: Ladder, level: int) -> tuple[float, int]:
    """The least gain that it can lose for each core that it gives up, and the rung on which it then stands."""
    return min((_slope(ladder, lower, level), lower) for lower in range(level))


def _shed(ladders: Sequence[Ladder], cores: float, held: Sequence[int], spared: int | None = None) -> list[int]:
    levels, excess = list(held), cores_of(ladders, held) - cores
    if excess <= 0:
        return levels
    steps = [(_cheapest_loss(ladders[i], level), i) for i, level in enumerate(levels) if level and i != spared]
    heapq.heapify(steps)
    while steps and excess > 0:
        (_, lower), i = heapq.heappop(steps)
        excess, levels[i] = excess - (ladders[i][levels[i]].cores - ladders[i][lower].cores), lower
        if lower:
            heapq.heappush(steps, (_cheapest_loss(ladders[i], lower), i))
    return levels


def _raise_one(ladders: Sequence[Ladder], cores: float, levels: list[int]) -> list[int] | None:
    """The step up with the most gain for each core, of those that fit or that outbid other cameras."""
    spent, places = cores_of(ladders, levels), list(zip(ladders, levels, strict=True))
    least_bid = OUTBID * min((_cheapest_loss(*place)[0] for place in places if place[1]), default=float("inf"))
    steps = [
        (_slope(ladder, level, higher), i, higher)
        for i, (ladder, level) in enumerate(places)
        for higher in range(level + 1, len(ladder))
    ]
    for bid, i, higher in sorted(steps, reverse=True):
        old, new = ladders[i][levels[i]], ladders[i][higher]
        if spent + new.cores - old.cores > cores and bid <= least_bid:
            continue
        limit = max(cores, spent)
        trial = _shed(ladders, limit, [*levels[:i], higher, *levels[i + 1 :]], spared=i)
        lost = sum(max(each[was].gain - each[now].gain, 0) for (each, was), now in zip(places, trial, strict=True))
        if cores_of(ladders, trial) <= limit and new.gain - old.gain > OUTBID * lost:
            return trial
    return None
