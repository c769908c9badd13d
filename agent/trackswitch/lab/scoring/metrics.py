"""HOTA, IDF1, MOTA and the F-measure of many objects. All but F are defined as TrackEval computes them."""

from dataclasses import dataclass

import numpy as np

from trackswitch.lab.labels.rows import CLASS, DISTRACTORS, FLAG, FRAME, ID, PERSON, UNKNOWN, as_rows
from trackswitch.lab.scoring.pairs import Pairs
from trackswitch.lab.scoring.sparse import sparse_assignment

MATCH_IOU = 0.5
EPSILON = np.finfo(float).eps
HOTA_THRESHOLDS = np.arange(0.05, 0.99, 0.05)


@dataclass(frozen=True)
class Scores:
    """The first six are percentages. MOTA falls below 0 when errors outnumber the labelled boxes."""

    hota: float
    deta: float
    assa: float
    idf1: float
    mota: float
    f: float
    matches: int
    misses: int
    false_positives: int
    id_switches: int
    left_out: int
    """Tracked boxes that were not scored: on an ignored label, or of a class that the clip does not label."""


@dataclass(frozen=True)
class FrameCounts:
    """CLEAR MOT's counts. Index 0 is frame 1."""

    matches: np.ndarray
    misses: np.ndarray
    false_positives: np.ndarray

    @property
    def f(self) -> np.ndarray:
        """Each frame's F-measure from 0 to 1, and NaN where there are neither objects nor tracks."""
        with np.errstate(invalid="ignore"):
            return 2 * self.matches / (2 * self.matches + self.misses + self.false_positives)

    def f_over(self, window: int) -> np.ndarray:
        """The F-measure of the `window` frames that end at each frame, and NaN where they hold no object."""
        columns = self.matches, self.misses, self.false_positives
        hits, misses, false = (np.convolve(column, np.ones(window))[: len(column)] for column in columns)
        return np.where(hits + misses > 0, 2 * hits / np.maximum(2 * hits + misses + false, 1), np.nan)


def score(truth: np.ndarray, tracks: np.ndarray) -> Scores:
    """Both are MOTChallenge rows of six columns or more, in any order, with no id twice in a frame."""
    pairs = _scored_pairs(truth, tracks)
    labelled, tracked = len(pairs.truth), len(pairs.tracks)
    matched = _clear_matches(pairs)
    matches, switches = len(matched.iou), _id_switches(matched)
    detection, association = _hota_parts(pairs)
    return Scores(
        hota=100 * float(np.sqrt(detection * association).mean()),
        deta=100 * float(detection.mean()),
        assa=100 * float(association.mean()),
        idf1=200 * _identity_matches(pairs) / max(labelled + tracked, 1),
        mota=100 * (2 * matches - tracked - switches) / labelled if labelled else 0.0,
        f=200 * matches / max(labelled + tracked, 1),
        matches=matches,
        misses=labelled - matches,
        false_positives=tracked - matches,
        id_switches=switches,
        left_out=len(tracks) - tracked,
    )


def frame_counts(truth: np.ndarray, tracks: np.ndarray, frames: int) -> FrameCounts:
    """The matches, misses and false positives of frames 1 to `frames`, under the same rules as `score`."""
    pairs = _scored_pairs(truth, tracks)

    def count(rows: np.ndarray) -> np.ndarray:
        return np.bincount(rows[rows[:, FRAME] <= frames, FRAME].astype(int), minlength=frames + 1)[1:]

    matches = count(pairs.truth[_clear_matches(pairs).label])
    return FrameCounts(matches, count(pairs.truth) - matches, count(pairs.tracks) - matches)


def _scored_pairs(truth: np.ndarray, tracks: np.ndarray) -> Pairs:
    """Leave out the labels that do not count, the tracks that sit on them, and classes that the clip does not label.

    Labels that use a distractor class are MOT17's, and get its rules: only pedestrians count, and a box on a car
    or an occluder is not excused.
    """
    truth, tracks = as_rows(truth), as_rows(tracks)
    mot17 = np.isin(truth[:, CLASS], DISTRACTORS).any()
    classes = [PERSON] if mot17 else np.unique(truth[:, CLASS]).tolist()
    if classes and UNKNOWN not in classes:
        tracks = tracks[np.isin(tracks[:, CLASS], [UNKNOWN, *classes])]
    pairs = Pairs.find(truth, tracks)
    labelled = np.isin(pairs.truth[:, CLASS], classes)
    counted = labelled & (pairs.truth[:, FLAG] != 0)
    if counted.all():
        return pairs
    excuses = ~counted & (labelled | np.isin(pairs.truth[:, CLASS], DISTRACTORS))
    candidates = _close(pairs) if mot17 else pairs
    matched = _close(candidates.match(candidates.iou))
    kept = np.ones(len(tracks), bool)
    kept[matched.track[excuses[matched.label]]] = False
    return pairs.among(counted, kept)


def _close(pairs: Pairs) -> Pairs:
    return pairs.where(pairs.iou >= MATCH_IOU - EPSILON)


def _clear_matches(pairs: Pairs) -> Pairs:
    close = _close(pairs)
    return close.match(close.iou, sticky=True)


def _id_switches(matched: Pairs) -> int:
    objects, tracks = matched.truth[matched.label, ID], matched.tracks[matched.track, ID]
    order = np.argsort(objects, kind="stable")
    return int(((np.diff(objects[order]) == 0) & (np.diff(tracks[order]) != 0)).sum())


def _identity_matches(pairs: Pairs) -> int:
    """The most boxes that can be matched when each object is given to one track for its whole life."""
    close = pairs.where(pairs.iou >= MATCH_IOU)
    _, example, together = np.unique(close.identities, return_index=True, return_counts=True)
    rows = np.unique(close.truth[close.label[example], ID], return_inverse=True)[1]
    columns = np.unique(close.tracks[close.track[example], ID], return_inverse=True)[1]
    return int(together[sparse_assignment(rows, columns, together)].sum())


def _hota_parts(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Detection and association accuracy at each of HOTA's thresholds."""
    label, track, iou = pairs.label, pairs.track, pairs.iou
    label_lives, track_lives = _lifetimes(pairs.truth), _lifetimes(pairs.tracks)
    share = iou / (np.bincount(label, iou)[label] + np.bincount(track, iou)[track] - iou)
    together = np.bincount(pairs.identities, share)[pairs.identities]
    matched = pairs.match(iou * together / (label_lives[label] + track_lives[track] - together))
    lives = label_lives[matched.label] + track_lives[matched.track]
    detection, association = [], []
    for threshold in HOTA_THRESHOLDS:
        hit = matched.iou >= threshold - EPSILON
        identities = matched.identities[hit]
        together, hits = np.bincount(identities)[identities], len(identities)
        detection.append(hits / max(len(pairs.truth) + len(pairs.tracks) - hits, 1))
        association.append((together / (lives[hit] - together)).sum() / max(hits, 1))
    return np.array(detection), np.array(association)


def _lifetimes(rows: np.ndarray) -> np.ndarray:
    """For each row, how many rows have its id."""
    _, inverse, counts = np.unique(rows[:, ID], return_inverse=True, return_counts=True)
    return counts[inverse]
