"""A file of tracks scored against a file of labels."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.lab.labels import Labels, otb_frames, read_labels, read_tracks, warn_of_cvat_mot
from trackswitch.lab.labels.folder import labels_in
from trackswitch.lab.labels.rows import FRAME, ID, among, renumbered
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
log = logging.getLogger(__name__)


def score_files(truth_path: Path, tracks_path: Path) -> dict[str, Any]:
    """The fields of `Scores`, and those of `TargetScores` too when a file in OTB's form is about one target."""
    truth_path = labels_in(truth_path) if truth_path.is_dir() else truth_path
    truth, tracks = read_labels(truth_path), read_tracks(tracks_path)
    if tracks.single and np.ptp(truth.rows[:, ID]):
        raise TrackswitchError(f"{tracks_path} follows one target, a box a line, but {truth_path} labels several")
    rows = _on_labelled_frames(truth, tracks, truth_path, tracks_path)
    scores = asdict(score(truth.rows, rows))
    scores["left_out"] += len(tracks.rows) - len(rows)
    if (truth.single or tracks.single) and len(np.unique(rows[:, FRAME])) == len(rows):
        scores |= asdict(score_target(truth.rows, rows))
    return scores


def _on_labelled_frames(truth: Labels, tracks: Labels, truth_path: Path, tracks_path: Path) -> np.ndarray:
    """The tracks' rows in the frames that were labelled, under the labels' numbers for those frames."""
    last = tracks.target_frames or int(tracks.rows[:, FRAME].max(initial=0))
    if truth.cvat_mot:
        warn_of_cvat_mot(truth_path, int(truth.rows[:, FRAME].max()), last)
    if not (lines := truth.target_frames):
        return tracks.rows[among(tracks.rows[:, FRAME], truth.frames)] if truth.frames else tracks.rows
    frames = otb_frames(truth_path.resolve().parent.name, lines)
    if frames and last > lines:
        return renumbered(tracks.rows, frames)
    if last > lines or (tracks.single and last < lines):
        raise TrackswitchError(
            f"{tracks_path} goes on to frame {last} and {truth_path} has {lines} lines: there must be a line for each "
            "frame (0,0,0,0 where the target is lost, or before its labels start)"
        )
    if frames and frames.start > 1 and last < lines:
        log.warning("these labels start at the clip's frame %d, which is taken as the tracks' frame 1", frames.start)
    return tracks.rows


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
