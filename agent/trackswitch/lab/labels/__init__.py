"""Label and track files as they are published or saved, read into MOTChallenge rows."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.lab.labels.checks import BadLine, check_rows
from trackswitch.lab.labels.markup import parse_markup
from trackswitch.lab.labels.rows import CLASS, DISTRACTORS, LEFT, TOP, class_named
from trackswitch.lab.labels.text import parse_text

MAX_BYTES = 128 << 20
MOT20_DISTRACTOR = 6
"""A vehicle without a motor, such as a pram. MOT20 adds it to MOT17's distractors."""
OTB_FIRST_FRAMES = {("David", 471): 300, ("Diving", 215): 1, ("Football1", 74): 1, ("Freeman3", 460): 1,
                    ("Freeman4", 283): 1}  # fmt: skip
"""OTB labels only a part of these clips. The key is the clip's name and its number of labelled frames."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    rows: np.ndarray
    """(n, 9): see `trackswitch.lab.labels.rows`."""
    target_frames: int | None = None
    """For one target in OTB's form, a box a line: how many frames the file covers."""
    frames: range | None = None
    """The video's frames that were labelled, where the file says so. Nothing is known of the others."""
    cvat_mot: bool = False
    """CVAT's MOT export, which does not say which frames were labelled."""

    @property
    def single(self) -> bool:
        return self.target_frames is not None


def otb_frames(clip: str, lines: int) -> range | None:
    """The frames that a file of so many lines is about, if it is one of those that OTB labels in part."""
    firsts = {(name.lower(), count): first for (name, count), first in OTB_FIRST_FRAMES.items()}
    first = firsts.get((re.sub(r"-\d$", "", clip.lower()), lines))
    return range(first, first + lines) if first else None


def read_tracks(path: Path) -> Labels:
    """MOTChallenge or OTB text, CAVIAR's CVML or CVAT's video XML, told apart by content. It may hold no boxes."""
    data, target_frames, frames = _read(path), None, None
    try:
        if re.match(rb"(\xef\xbb\xbf)?\s*<", data):
            rows, lines, frames = parse_markup(data)
        else:
            rows, lines, target_frames = parse_text(data.decode("utf-8-sig", errors="replace"))
        check_rows(rows, lines)
    except BadLine as bad:
        raise TrackswitchError(f"{path}, line {bad.line}: {bad.cause}") from None
    return Labels(rows, target_frames, frames)


def read_labels(path: Path) -> Labels:
    """As `read_tracks`, for ground truth: it must hold a box, and its classes are given their usual numbers."""
    labels = read_tracks(path)
    if not len(labels.rows):
        raise TrackswitchError(f"{path} holds no boxes")
    classes = labels.rows[:, CLASS]
    if path.name == "gt.txt" and (legend := path.with_name("labels.txt")).is_file():
        names = _read(legend).decode("utf-8-sig", errors="replace").splitlines()
        if names and "distractor" not in names:  # which is MOT17's own list
            return _from_cvat(labels, names)
    if any(folder.name.startswith("MOT20-") for folder in path.absolute().parents[:2]):
        classes[classes == MOT20_DISTRACTOR] = DISTRACTORS[2]
    return labels


def warn_of_cvat_mot(path: Path, last_labelled: int, last_seen: int) -> None:
    """Labels that end early may be a whole video that ends empty, or a part of one: the file cannot tell."""
    if last_seen > last_labelled:
        log.warning(
            "%s ends at frame %d of at least %d. CVAT's MOT export does not say which frames were labelled, so if it "
            "is of one job, a range or every Nth frame, the scores are wrong: export as 'CVAT for video'",
            *(path, last_labelled, last_seen),
        )


def _from_cvat(labels: Labels, names: list[str]) -> Labels:
    """CVAT's MOT export counts pixels from 0, and classes by their line in labels.txt, so its 2 is no distractor."""
    rows = labels.rows
    numbered = [rows[:, CLASS] == line for line in range(1, len(names) + 1)]
    rows[:, CLASS] = np.select(numbered, list(map(class_named, names)), rows[:, CLASS])
    rows[:, [LEFT, TOP]] += 1
    return replace(labels, cvat_mot=True)


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        data = b"" if (too_big := path.stat().st_size > MAX_BYTES) else file.read(MAX_BYTES + 1)
    if too_big or len(data) > MAX_BYTES:  # a pipe has no size until it is read
        raise TrackswitchError(f"{path} is above the limit of {MAX_BYTES >> 20} MiB for a label file")
    if b"\0" in data[:4096]:
        raise TrackswitchError(f"{path} is not UTF-8 text: if it holds labels, save it again as UTF-8")
    return data
