"""A file of tracks scored against a file of labels."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.lab.labels import Labels, read_labels, read_tracks
from trackswitch.lab.labels.folder import labels_in
from trackswitch.lab.labels.rows import FRAME, ID
from trackswitch.lab.scoring.metrics import score
from trackswitch.lab.scoring.single import SUCCESS_THRESHOLDS, score_target

TITLES = {
    "mean_overlap": "Mean overlap",
    "success_auc": "Success AUC",
    "hota": "HOTA",
    "deta": "DetA",
    "assa": "AssA",
    "idf1": "IDF1",
    "mota": "MOTA",
    "f": "F",
    "matches": "Matches",
    "misses": "Misses",
    "false_positives": "False positives",
    "id_switches": "Id switches",
    "left_out": "Left out",
}


def score_files(truth_path: Path, tracks_path: Path) -> dict[str, Any]:
    """The fields of `Scores`, and those of `TargetScores` too when a file in OTB's form is about one target."""
    truth_path = labels_in(truth_path) if truth_path.is_dir() else truth_path
    truth, tracks = read_labels(truth_path), read_tracks(tracks_path)
    if tracks.single and np.ptp(truth.rows[:, ID]):
        raise TrackswitchError(f"{tracks_path} follows one target, a box a line, but {truth_path} labels several")
    if truth.single and tracks.single and truth.target_frames != tracks.target_frames:
        raise TrackswitchError(
            f"{tracks_path} has {tracks.target_frames} lines and {truth_path} has {truth.target_frames}: "
            "there must be a line for each frame (0,0,0,0 where the target is lost)"
        )
    scores = asdict(score(truth.rows, tracks.rows))
    if (truth.single or tracks.single) and _one_box_a_frame(tracks):
        scores |= asdict(score_target(truth.rows, tracks.rows))
    return scores


def _one_box_a_frame(tracks: Labels) -> bool:
    return len(np.unique(tracks.rows[:, FRAME])) == len(tracks.rows)


def describe(scores: dict[str, Any]) -> str:
    lines = [
        f"{title:16}{scores[name]:>9{'.2f' if isinstance(scores[name], float) else 'd'}}"
        for name, title in TITLES.items()
        if name in scores
    ]
    if "success" in scores:
        lines += ["", "Overlap above      Frames"]
        for threshold, share in zip(SUCCESS_THRESHOLDS[::2], scores["success"][::2], strict=True):
            lines.append(f"{threshold:<16.1f}{share:8.1f}%  {'#' * round(share / 2.5)}".rstrip())
    return "\n".join(lines)
