"""Label and track files as they are published or saved, read into MOTChallenge rows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.lab.labels.checks import BadLine, check_rows
from trackswitch.lab.labels.markup import parse_markup
from trackswitch.lab.labels.rows import CLASS, DISTRACTORS, class_named
from trackswitch.lab.labels.text import parse_text

MAX_BYTES = 128 << 20
MOT20_DISTRACTOR = 6
"""A vehicle without a motor, such as a pram. MOT20 adds it to MOT17's distractors."""


@dataclass(frozen=True)
class Labels:
    rows: np.ndarray
    """(n, 9): see `trackswitch.lab.labels.rows`."""
    target_frames: int | None = None
    """For one target in OTB's form, a box a line: how many frames the file covers."""

    @property
    def single(self) -> bool:
        return self.target_frames is not None


def read_tracks(path: Path) -> Labels:
    """MOTChallenge or OTB text, CAVIAR's CVML or CVAT's video XML, told apart by content. It may hold no boxes."""
    data = _read(path)
    try:
        if re.match(rb"(\xef\xbb\xbf)?\s*<", data):
            (rows, lines), target_frames = parse_markup(data), None
        else:
            rows, lines, target_frames = parse_text(data.decode("utf-8-sig", errors="replace"))
        check_rows(rows, lines)
    except BadLine as bad:
        raise TrackswitchError(f"{path}, line {bad.line}: {bad.cause}") from None
    return Labels(rows, target_frames)


def read_labels(path: Path) -> Labels:
    """As `read_tracks`, for ground truth: it must hold a box, and its classes are given their usual numbers."""
    labels = read_tracks(path)
    if not len(labels.rows):
        raise TrackswitchError(f"{path} holds no boxes")
    classes = labels.rows[:, CLASS]
    if path.name == "gt.txt" and (legend := path.with_name("labels.txt")).is_file():
        classes[:] = _renumbered(classes, legend)
    elif any(folder.name.startswith("MOT20-") for folder in path.absolute().parents[:2]):
        classes[classes == MOT20_DISTRACTOR] = DISTRACTORS[2]
    return labels


def _renumbered(classes: np.ndarray, legend: Path) -> np.ndarray:
    """CVAT's MOT export numbers classes by their line in labels.txt, so that its class 2 need be no distractor."""
    names = _read(legend).decode("utf-8-sig", errors="replace").splitlines()
    if "distractor" in names:  # MOT17's own list
        return classes
    numbered = [classes == line for line in range(1, len(names) + 1)]
    return np.select(numbered, list(map(class_named, names)), classes) if names else classes


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        data = b"" if (too_big := path.stat().st_size > MAX_BYTES) else file.read(MAX_BYTES + 1)
    if too_big or len(data) > MAX_BYTES:  # a pipe has no size until it is read
        raise TrackswitchError(f"{path} is above the limit of {MAX_BYTES >> 20} MiB for a label file")
    if b"\0" in data[:4096]:
        raise TrackswitchError(f"{path} is not UTF-8 text: if it holds labels, save it again as UTF-8")
    return data
