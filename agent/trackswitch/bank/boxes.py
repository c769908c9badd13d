"""Tracking by detection: confident finds first, then faint ones for the tracks that are left."""

from dataclasses import replace

import numpy as np

from trackswitch.bank.finds import Finds, assign, match_costs
from trackswitch.bank.proof import DOUBTFUL, Sceptic
from trackswitch.book import Book, Entry
from trackswitch.book.book import boxes_of
from trackswitch.book.entry import UNCLASSIFIED
from trackswitch.frame import Frame
from trackswitch.scene import Scene
from trackswitch_kernels.boxes import fill_share, nested, paint, shared_area

CONFIDENT = 0.35
MATCH_WEIGHTS = (0.15, 0.2, 4.0)
MATCH_LIMIT, FAINT_LIMIT = 8.0, 4.5
OTHER_LABEL_COST, UNPROVEN_COST = 3.0, 1.0
POSITION_ERROR, SIZE_ERROR = 0.05, 0.09
"""Of a find with a score of 0.7. Fainter ones count for less."""
FADED = 0.2
"""A track whose running score falls below this counts as not found."""
SCORE_RATE = 0.3
COVERED = 0.45
NESTED, NESTED_SCORE = 0.8, 0.5
OWN_FOREGROUND = 0.05
SLIVER = 0.3
INSIDE, PART_DISCOUNT = 0.4, 0.15
"""A find that lies this far inside a tracked object may be a part of it, so it proves this much less."""


class BoxTracker:
    def __init__(self) -> None:
        self._sceptic = Sceptic()

    def step(self, book: Book, scene: Scene, frame: Frame, finds: Finds) -> None:
        entries, finds = list(book.entries), _demote_nested(finds)
        pairs = _pair(entries, finds)
        boxes, scores = finds.boxes.tolist(), finds.scores.tolist()
        filled, proofs = finds.filled.tolist(), (finds.scores - PART_DISCOUNT * _parts(entries, pairs, finds)).tolist()
        for row, (entry, covered) in enumerate(zip(entries, _covered(entries), strict=True)):
            index = pairs.get(row)
            entry.score += SCORE_RATE * ((entry.score * 0.7 if index is None else scores[index]) - entry.score)
            entry.hidden, entry.missed = covered, True
            if index is not None:
                _measure(entry, boxes[index], scores[index], finds.pts)
                entry.vote(finds.labels[index], scores[index])
                if not frame.suspect:
                    self._sceptic.weigh(entry, proofs[index], filled[index], finds.cropped)
                if entry.score >= FADED:
                    entry.sight(None if covered else finds.looks[index])
        self._sceptic.review(entries, frame.pts)
        if frame.suspect:
            return
        for index in sorted(set(np.flatnonzero(finds.scores > DOUBTFUL).tolist()) - set(pairs.values())):
            entry = Entry(boxes[index], finds.looks[index], frame.pts, scores[index])
            entry.vote(finds.labels[index], scores[index])
            self._sceptic.weigh(entry, proofs[index], filled[index], finds.cropped)
            book.add(entry)


def _demote_nested(finds: Finds) -> Finds:
    """Lower the score of a find that lies within a better one of its class, such as the bonnet of a car."""
    inside = nested(finds.boxes, finds.scores, np.array([*map(hash, finds.labels)], np.int64), NESTED)
    return replace(finds, scores=np.where(inside, NESTED_SCORE * finds.scores, finds.scores))


def _pair(entries: list[Entry], finds: Finds) -> dict[int, int]:
    """The index of each entry's find."""
    if not entries or not finds.labels:
        return {}
    costs = match_costs(entries, finds, MATCH_WEIGHTS)
    labels = np.array([entry.label for entry in entries])[:, None]
    costs += OTHER_LABEL_COST * ((labels != np.array(finds.labels)) & (labels != UNCLASSIFIED))
    costs += np.array([[0.0 if entry.confirmed else UNPROVEN_COST] for entry in entries])
    confident = finds.scores >= CONFIDENT
    pairs = dict(assign(np.where(confident, costs, np.inf), MATCH_LIMIT))
    costs[list(pairs)] = costs[:, confident] = np.inf
    return pairs | dict(assign(costs, FAINT_LIMIT))


def _parts(entries: list[Entry], pairs: dict[int, int], finds: Finds) -> np.ndarray:
    """Whether each find looks like less than an object: a part or a shadow of a tracked one, or a sliver."""
    wholes = finds.boxes[[index for row, index in pairs.items() if entries[row].confirmed]]
    shared, (x, _, w, h) = shared_area(finds.boxes, wholes).max(1, initial=0), finds.boxes.T
    own = fill_share(finds.boxes, finds.mask & ~paint(wholes, *finds.mask.shape))
    shadow = (shared > 0) & (own < OWN_FOREGROUND) & (w > h) & (np.array(finds.labels, str) == "person")
    sliver = (w < SLIVER * h) & (np.minimum(x, finds.mask.shape[1] - x) < w)
    return (shared > INSIDE * w * h) | shadow | sliver


def _covered(entries: list[Entry]) -> list[bool]:
    """Whether each lies behind an object that was found. The one whose foot is lower in the picture is in front."""
    boxes = boxes_of(entries)
    feet = boxes[:, 1] + boxes[:, 3] / 2
    in_front = (feet > feet[:, None]) & np.array([entry.confirmed and not entry.missed for entry in entries], bool)
    return ((shared_area(boxes, boxes) * in_front).max(1, initial=0) > COVERED * boxes[:, 2] * boxes[:, 3]).tolist()


def _measure(entry: Entry, box: list[float], score: float, pts: float) -> None:
    doubt, late = (0.7 / score) ** 0.8, entry.pts - pts
    entry.place(box[0] + entry.vx * late, box[1] + entry.vy * late, POSITION_ERROR * doubt)
    entry.resize(box[2], box[3], SIZE_ERROR * doubt)
