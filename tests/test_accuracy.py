"""Accuracy on real footage, with default settings, must not fall.

The net was trained on all these clips but TfL-06514, so the floors guard against regressions and measure nothing.
"""

import csv
from contextlib import closing

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from trackswitch import Pipeline
from trackswitch.lab.distortions.versions import REFERENCE, distort, parse_versions
from trackswitch.lab.labels.rows import BOX, CLASS, FLAG, FRAME, PERSON, UNKNOWN, VEHICLE
from trackswitch.lab.scoring import score
from trackswitch.lab.scoring.pairs import overlap
from trackswitch.lab.sequence import open_sequence
from trackswitch.source.recording import Recording
from trackswitch.store.rows import mot_rows

# Every floor is here, in percent, two or three points below its figure. Raise it when the figure rises.
HOTA_FLOORS = {
    ("Walk2_800-1043", None): 54,
    ("Walk3_1096-1378", None): 59,
    ("TfL-03601a", None): 69,
    ("Walk3_1096-1378", "speckle=0.1"): 56,
    ("TfL-06514", "night=0.2"): 48,
}
VIEW_FLOORS = {"f": 61, "precision": 68, "recall": 55}

VIEWS = [
    "car_park",
    "shop_door",
    "suburban_road",
    "motorway-nighttraffic",
    "cctv-003",
    "cctv-023",
    "cctv-069",
    "cctv-112",
]
FOUND_IOU, EXCUSED_IOU = 0.4, 0.3


def tracked(frames):
    with closing(Pipeline()) as pipeline:
        return np.array([row for frame in frames for row in mot_rows(pipeline.process(frame).tracks)]).reshape(-1, 9)


@pytest.mark.parametrize(("clip", "version"), HOTA_FLOORS)
def test_hota_on_labelled_clips(footage, clip, version):
    version_of_it = parse_versions([version])[0] if version else REFERENCE
    sequence = distort(open_sequence(footage / "train" / clip), version_of_it)
    assert score(sequence.labels, tracked(sequence.frames())).hota >= HOTA_FLOORS[clip, version]


def view_labels(folder, view):
    """Model-labelled, on a few frames. A box with flag 0 need not be found, and class 0 only marks a labelled frame."""
    with (folder / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["view"] == view]
    columns = ("frame", "frame", "left", "top", "width", "height", "required", "class")
    return np.array([[row[column] for column in columns] for row in rows], float)


def found_missed_false(labels, tracks):
    found = false = 0
    for frame in np.unique(labels[:, FRAME]):
        for kind in (PERSON, VEHICLE, UNKNOWN):
            known, shown = (rows[(rows[:, FRAME] == frame) & (rows[:, CLASS] == kind)] for rows in (labels, tracks))
            iou, required = overlap(known[:, None, BOX], shown[None, :, BOX]), known[:, FLAG] == 1
            pairs = linear_sum_assignment(np.where(iou >= EXCUSED_IOU, iou, 0) * (1 + required[:, None]), maximize=True)
            found += np.sum(required[pairs[0]] & (iou[pairs] >= FOUND_IOU))
            false += len(shown) - np.sum(iou[pairs] >= EXCUSED_IOU)
    return np.array([found, labels[:, FLAG].sum() - found, false])


def test_what_is_shown_on_ordinary_views_is_there(footage):
    folder = footage / "new-views"
    counts = [
        found_missed_false(view_labels(folder, view), tracked(Recording(folder / f"{view}.mp4"))) for view in VIEWS
    ]
    found, missed, false = sum(view / max(view.sum(), 1) for view in counts)  # each view weighs the same
    figures = {
        "f": 200 * found / (2 * found + missed + false),
        "precision": 100 * found / (found + false),
        "recall": 100 * found / (found + missed),
    }
    assert all(figures[name] >= floor for name, floor in VIEW_FLOORS.items()), figures
