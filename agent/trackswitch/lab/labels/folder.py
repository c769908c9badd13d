"""Which file in a sequence's folder holds its labels."""

import re
from pathlib import Path

from trackswitch.errors import TrackswitchError

LABEL_SUFFIXES = {".csv", ".tsv", ".txt", ".xml"}
USUAL_LABELS = re.compile(r"(gt|annotations|groundtruth(_rect)?(\.(?P<target>\d+))?)\.\w+", re.IGNORECASE)
NOT_LABELS = re.compile(r"\.|(readme|licen[cs]e|(labels|det|temporalROI)\.txt)", re.IGNORECASE)


def label_files(folder: Path) -> list[Path]:
    found = [*folder.iterdir(), *folder.glob("gt/*")]
    return sorted(
        p for p in found if p.suffix.lower() in LABEL_SUFFIXES and p.is_file() and not NOT_LABELS.match(p.name)
    )


def clip_name(labels: Path) -> str:
    """The clip that a label file says it is for. CAVIAR's are named otherwise than their videos."""
    with labels.open(encoding="utf-8", errors="replace") as file:
        stated = re.search(r'<dataset\s+name="([^"]+)"', file.read(1000))
    return stated[1] if stated else labels.stem


def labels_in(folder: Path, stem: str | None = None) -> Path:
    found = [path for path in label_files(folder) if path.stat().st_size]  # OTB's Human4 has an empty one
    named = [path for path in found if clip_name(path) == stem]
    usual = [path for path in found if USUAL_LABELS.fullmatch(path.name)]
    markup = [path for path in found if path.suffix.lower() == ".xml"]
    expected = "gt/gt.txt, groundtruth_rect.txt, or CVML or CVAT XML"
    return only(usual or named or markup or found, folder, "label file", expected)


def only(found: list[Path], folder: Path, kind: str, expected: str) -> Path:
    if not found:
        raise TrackswitchError(f"{folder} is not a labelled sequence: it has no {kind} (expected {expected})")
    if len(found) > 1:
        names = ", ".join(path.name for path in found[:4])
        raise TrackswitchError(f"{folder} has more than one {kind} ({names}): give the path of the one to use")
    return found[0]
