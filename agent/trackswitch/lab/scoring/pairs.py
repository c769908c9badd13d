"""Which labelled boxes overlap which tracked ones, and the best one-to-one choice among them, frame by frame.

Only pairs that overlap are ever made, in flat arrays for the whole sequence. A frame goes to the assignment solver
only when some box in it has two candidates.
"""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trackswitch.lab.labels.rows import BOX, FRAME, ID, LEFT, WIDTH
from trackswitch.lab.scoring.sparse import sparse_assignment

CHUNK = 1 << 16
"""Candidate pairs examined at once."""
STICKY_BONUS = 1000
MAX_DENSE_CELLS = 1 << 22
FEW_PAIRS = 64
"""So few are solved without the kernel, which is slow to load, unless they tie: it breaks ties as TrackEval does."""


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of boxes (..., 4) of left, top, width and height, element by element."""
    a_end, b_end = a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]
    shared = _area(np.maximum(np.minimum(a_end, b_end) - np.maximum(a[..., :2], b[..., :2]), 0))
    return shared / np.maximum(_area(a_end - a[..., :2]) + _area(b_end - b[..., :2]) - shared, 1e-12)


def _area(sides: np.ndarray) -> np.ndarray:
    return sides[..., 0] * sides[..., 1]


@dataclass(frozen=True)
class Pairs:
    truth: np.ndarray
    """Label rows, in order of frame."""
    tracks: np.ndarray
    """Track rows, in order of frame."""
    label: np.ndarray
    """For each pair, its row of `truth`. Ascending."""
    track: np.ndarray
    """For each pair, its row of `tracks`."""
    iou: np.ndarray

    @classmethod
    def find(cls, truth: np.ndarray, tracks: np.ndarray) -> Self:
        truth, tracks = (rows[np.argsort(rows[:, FRAME], kind="stable")] for rows in (truth, tracks))
        order, first, counts = _candidates(truth, tracks)
        label_boxes, track_boxes = np.ascontiguousarray(truth[:, BOX]), tracks[order, BOX]
        ends = np.cumsum(counts)
        cuts = np.searchsorted(ends, np.arange(CHUNK, counts.sum(), CHUNK))
        found = []
        for start, stop in itertools.pairwise([0, *cuts, len(truth)]):
            some = counts[start:stop]
            label = np.repeat(np.arange(start, stop), some)
            place = np.arange(len(label)) + np.repeat(first[start:stop] - (np.cumsum(some) - some), some)
            near = abs(label_boxes[label, 1] - track_boxes[place, 1]) < np.maximum(
                label_boxes[label, 3], track_boxes[place, 3]
            )
            label, place = label[near], place[near]
            iou = overlap(label_boxes.take(label, 0), track_boxes.take(place, 0))
            found.append((label[iou > 0], order[place[iou > 0]], iou[iou > 0]))
        return cls(truth, tracks, *map(np.concatenate, zip(*found, strict=True)))

    def where(self, kept: np.ndarray) -> Self:
        """The same boxes, with fewer pairs."""
        return replace(self, label=self.label[kept], track=self.track[kept], iou=self.iou[kept])

    def among(self, labels: np.ndarray, tracks: np.ndarray) -> Self:
        """Only the boxes that these two masks keep."""
        left = self.where(labels[self.label] & tracks[self.track])
        label, track = (np.cumsum(labels) - 1)[left.label], (np.cumsum(tracks) - 1)[left.track]
        return replace(left, truth=self.truth[labels], tracks=self.tracks[tracks], label=label, track=track)

    @functools.cached_property
    def identities(self) -> np.ndarray:
        """For each pair, a number that it shares with all pairs of the same object and the same track."""
        objects = np.unique(self.truth[:, ID], return_inverse=True)[1]
        tracks = np.unique(self.tracks[:, ID], return_inverse=True)[1]
        return np.unique(objects[self.label] * len(tracks) + tracks[self.track], return_inverse=True)[1]

    def match(self, weight: np.ndarray, *, sticky: bool = False) -> Self:
        """The pairs of greatest total `weight` that use no box twice.

        `sticky` is CLEAR MOT's rule: a match of the last frame that had both labels and tracks is kept if it can be.
        """
        chosen = np.ones(len(weight), bool)
        label_frames, track_frames = self.truth[:, FRAME].copy(), self.tracks[:, FRAME].copy()
        frames = label_frames[self.label]
        rivals = (np.bincount(self.label)[self.label] > 1) | (np.bincount(self.track)[self.track] > 1)
        contested = np.unique(frames[rivals])
        shared = np.r_[-np.inf, np.intersect1d(label_frames, track_frames)]
        previous = shared[np.searchsorted(shared, contested) - 1]
        matched_at = np.full(len(weight), -1)
        spans = (_spans(column, contested) for column in (frames, label_frames, track_frames))
        for turn, (now, labels, tracks, before) in enumerate(zip(*spans, _spans(frames, previous), strict=True)):
            gains = weight[now]
            if sticky:
                matched_at[self.identities[before][chosen[before]]] = turn
                gains = gains + STICKY_BONUS * (matched_at[self.identities[now]] == turn)
            rows, columns = self.label[now] - labels.start, self.track[now] - tracks.start
            chosen[now] = assign(rows, columns, gains, (labels.stop - labels.start, tracks.stop - tracks.start))
        return self.where(chosen)


def assign(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Which of these cells of a matrix give the greatest sum with no row or column used twice."""
    if shape[0] * shape[1] > MAX_DENSE_CELLS or len(set(gains.tolist())) == len(gains) <= FEW_PAIRS:
        return sparse_assignment(rows, columns, gains)
    from trackswitch_kernels.assignment import linear_assignment

    costs = np.zeros(shape)
    costs[rows, columns] = -gains
    return linear_assignment(costs)[rows] == columns


def _spans(ascending: np.ndarray, values: np.ndarray) -> list[slice]:
    starts, stops = (np.searchsorted(ascending, values, side).tolist() for side in ("left", "right"))
    return list(map(slice, starts, stops, strict=False))


def _candidates(truth: np.ndarray, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tracks ordered by frame and left edge, and for each label the start and length of the run that may touch it."""
    keys = tracks[:, FRAME] + 1j * tracks[:, LEFT]  # complex numbers sort by one part, then by the other
    order = np.argsort(keys, kind="stable")
    furthest_right = np.maximum.accumulate((keys + 1j * tracks[:, WIDTH])[order])
    lefts = truth[:, FRAME] + 1j * truth[:, LEFT]
    first = np.searchsorted(furthest_right, lefts, "right")
    last = np.searchsorted(keys[order], lefts + 1j * truth[:, WIDTH])
    return order, first, np.maximum(last - first, 0)
