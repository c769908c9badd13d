"""Tracking by detection: confident finds first, then faint ones for the tracks that are left."""

from dataclasses import replace

import numpy as np

from trackswitch.detection.detections import Detections, match_costs
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.tracking.confirmation import DOUBTFUL, Confirmation
from trackswitch.tracking.store import TrackStore, boxes_of
from trackswitch.tracking.tracklet import UNCLASSIFIED, Tracklet
from trackswitch_kernels.assignment import assign
from trackswitch_kernels.boxes import fill_share, most_shared, outranked, paint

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
        self._sceptic = Confirmation()

    def step(self, book: TrackStore, scene: Scene, frame: Frame, finds: Detections) -> None:
        entries, finds = list(book.entries), _demote_nested(finds)
        pairs = _pair(entries, finds)
        boxes, scores = finds.boxes.tolist(), finds.scores.tolist()
        filled, proofs = finds.filled.tolist(), _proofs(entries, pairs, finds)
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
        for index in sorted({index for index, score in enumerate(scores) if score > DOUBTFUL} - set(pairs.values())):
            entry = Tracklet(boxes[index], finds.looks[index], frame.pts, scores[index])
            entry.vote(finds.labels[index], scores[index])
            self._sceptic.weigh(entry, proofs[index], filled[index], finds.cropped)
            book.add(entry)


def _demote_nested(finds: Detections) -> Detections:
    """Lower the score of a find that lies within a better one of its class, such as the bonnet of a car."""
    kinds = np.array([*map(hash, finds.labels)], np.int64)
    inside = outranked(finds.boxes, finds.scores, kinds, kinds, NESTED).tolist()
    return replace(finds, scores=np.where(inside, NESTED_SCORE * finds.scores, finds.scores)) if any(inside) else finds


def _pair(entries: list[Tracklet], finds: Detections) -> dict[int, int]:
    """The index of each entry's find."""
    if not entries or not finds.labels:
        return {}
    costs = match_costs(entries, finds, MATCH_WEIGHTS)
    kinds = [(entry.label, entry.confirmed) for entry in entries]
    extra = {kind: _extra_costs(*kind, finds.labels) for kind in set(kinds)}
    costs += np.array([extra[kind] for kind in kinds])
    confident = finds.scores >= CONFIDENT
    pairs = dict(assign(np.where(confident, costs, np.inf), MATCH_LIMIT))
    if len(pairs) == len(entries):
        return pairs
    costs[list(pairs)] = np.inf
    return pairs | dict(assign(np.where(confident, np.inf, costs), FAINT_LIMIT))


def _extra_costs(label: str, confirmed: bool, found: list[str]) -> np.ndarray:
    unproven = 0.0 if confirmed else UNPROVEN_COST
    return np.array([unproven + OTHER_LABEL_COST * (label not in (other, UNCLASSIFIED)) for other in found])


def _proofs(entries: list[Tracklet], pairs: dict[int, int], finds: Detections) -> list[float]:
    """Each find's score, but less where it looks like a part or a shadow of a tracked object, or like a sliver."""
    wholes = finds.boxes.take([index for row, index in pairs.items() if entries[row].confirmed], 0)
    insides, proofs = most_shared(finds.boxes, wholes).tolist(), finds.scores.tolist()
    for index, ((x, _, w, h), inside) in enumerate(zip(finds.boxes.tolist(), insides, strict=True)):
        sliver = w < SLIVER * h and min(x, finds.mask.shape[1] - x) < w
        lying = inside > 0 and w > h and finds.labels[index] == "person"
        if inside > INSIDE or sliver or (lying and _own_foreground(finds, index, wholes) < OWN_FOREGROUND):
            proofs[index] -= PART_DISCOUNT
    return proofs


def _own_foreground(finds: Detections, index: int, wholes: np.ndarray) -> float:
    return fill_share(finds.boxes[index : index + 1], finds.mask & ~paint(wholes, *finds.mask.shape)).item()


def _covered(entries: list[Tracklet]) -> list[bool]:
    """Whether each lies behind an object that was found. The one whose foot is lower in the picture is in front."""
    feet = np.array([entry.y + entry.h / 2 for entry in entries], float)
    found = np.array([entry.confirmed and not entry.missed for entry in entries], np.int64)
    return outranked(boxes_of(entries), feet, np.ones(len(entries), np.int64), found, COVERED).tolist()


def _measure(entry: Tracklet, box: list[float], score: float, pts: float) -> None:
    doubt, late = (0.7 / score) ** 0.8, entry.pts - pts
    entry.place(box[0] + entry.vx * late, box[1] + entry.vy * late, POSITION_ERROR * doubt)
    entry.resize(box[2], box[3], SIZE_ERROR * doubt)
