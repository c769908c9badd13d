"""How well one target was followed, as the Online Tracking Benchmark (OTB) measures it."""

from dataclasses import dataclass

import numpy as np

from trackswitch.lab.labels.rows import BOX, FLAG, FRAME, as_rows
from trackswitch.lab.scoring.pairs import overlap

SUCCESS_THRESHOLDS = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class TargetScores:
    """Percentages, over the frames in which the target is labelled."""

    mean_overlap: float
    success_auc: float
    """The mean of the success curve."""
    success: tuple[float, ...]
    """The share of frames whose overlap is above 0, 0.05 ... 1."""


def score_target(truth: np.ndarray, track: np.ndarray) -> TargetScores:
    """Both are MOTChallenge rows, at most one a frame. A labelled frame without a tracked box has overlap 0."""
    truth, track = as_rows(truth), as_rows(track)
    truth = truth[truth[:, FLAG] != 0]
    _, labelled, tracked = np.intersect1d(truth[:, FRAME], track[:, FRAME], return_indices=True)
    overlaps = np.zeros(max(len(truth), 1))
    overlaps[labelled] = overlap(truth[labelled, BOX], track[tracked, BOX])
    success = 100 * (overlaps[:, None] > SUCCESS_THRESHOLDS).mean(0)
    return TargetScores(100 * float(overlaps.mean()), float(success.mean()), tuple(success.tolist()))
