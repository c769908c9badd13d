"""`trackswitch eval`"""

import json as json_format
import sys
from pathlib import Path


def command(*, truth: Path, tracks: Path, json: bool = False) -> None:
    """Score tracks against labels: HOTA, IDF1, MOTA and F, and for one target its overlap and success curve.

    Parameters
    ----------
    truth
        MOTChallenge rows, CAVIAR's CVML, CVAT's video XML or OTB's groundtruth_rect.txt, or a folder that holds one.
    tracks
        A tracker's output in any of those forms, such as `trackswitch track` writes.
    json
        Print one JSON object. Scores are percentages.
    """
    from trackswitch.lab.scoring.files import describe, score_files

    scores = score_files(truth, tracks)
    if scores["left_out"] and not scores["matches"] + scores["false_positives"]:
        reason = (
            "each is on an ignored label or an unlabelled frame, or of a class (column 8) that the labels do not have"
        )
        print(f"trackswitch: no box of {tracks} was scored: {reason}", file=sys.stderr)
    print(json_format.dumps(scores) if json else describe(scores))
