"""The one shape that labels and tracks take: MOTChallenge rows, float64 (n, 9), with frames and pixels from 1.

The columns are frame, id, left, top, width, height, flag, class and visibility. In labels a flag of 0 means that
the box is not counted. In tracks that column holds the score.
"""

import re

import numpy as np

FRAME, ID, LEFT, TOP, WIDTH, HEIGHT, FLAG, CLASS, VISIBILITY = range(9)
BOX = slice(LEFT, HEIGHT + 1)
UNKNOWN, PERSON, VEHICLE = -1, 1, 3
DISTRACTORS = (2, 7, 8, 12)
"""MOT17's person on a vehicle, static person, distractor and reflection."""

_DEFAULTS = (0, 0, 0, 0, 0, 0, 1, UNKNOWN, 1)
_NAMED = {
    PERSON: {"person", "people", "pedestrian", "human", "man", "woman", "child"},
    VEHICLE: {"vehicle", "car", "truck", "lorry", "bus", "van", "motorbike", "motorcycle"},
}


def as_rows(values: object) -> np.ndarray:
    """A new (n, 9) array from rows of at least six numbers. Missing columns mean counted, and of unknown class."""
    given = np.asarray(values, np.float64)
    if not given.size:
        return np.empty((0, len(_DEFAULTS)))
    rows = np.tile(np.array(_DEFAULTS, np.float64), (len(given), 1))
    rows[:, : given.shape[1]] = given[:, : len(_DEFAULTS)]
    return rows


def among(numbers: np.ndarray, frames: range) -> np.ndarray:
    """Which of these frame numbers are in `frames`."""
    with np.errstate(invalid="ignore"):
        return (numbers >= frames.start) & (numbers < frames.stop) & ((numbers - frames.start) % frames.step == 0)


def renumbered(rows: np.ndarray, frames: range) -> np.ndarray:
    """The rows of `frames` alone, with those frames counted 1, 2, 3 and so on."""
    rows = rows[among(rows[:, FRAME], frames)]
    rows[:, FRAME] = (rows[:, FRAME] - frames.start) // frames.step + 1
    return rows


def class_named(name: str) -> int:
    word = name.strip().lower()
    singular = re.sub(r"(?<=bus)es$|(?<!bu)s$", "", word)
    return next((number for number, names in _NAMED.items() if singular in names), UNKNOWN)
