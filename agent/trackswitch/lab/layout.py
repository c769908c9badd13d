"""Where a sequence keeps its pictures and its labels, in the layouts that data sets are published in."""

import errno
import os
import re
from dataclasses import dataclass
from pathlib import Path

from trackswitch.lab.labels.folder import LABEL_SUFFIXES, USUAL_LABELS, clip_name, label_files, labels_in, only
from trackswitch.source.image_folder import images_in

VIDEO_SUFFIXES = {".avi", ".flv", ".h264", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ts", ".webm", ".wmv"}
USUAL_PICTURES = re.compile(r"video\.\w+|img1?|images|frames|input|JPEGS", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    name: str
    pictures: Path
    """A video file or an image folder."""
    labels: Path


def find_layout(path: Path) -> Layout:
    """`path` is the sequence's folder, or either of its parts. Naming a part settles which, among several."""
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    path = Path(os.path.normpath(path.absolute()))
    if path.suffix.lower() in LABEL_SUFFIXES and path.is_file():
        folder = path.parents[1] if path.parent.name == "gt" else path.parent
        labels, pictures = path, _pictures_in(folder, clip_name(path))
    elif path.is_file() or (images_in(path) and not label_files(path)):
        folder = path.parent
        labels, pictures = labels_in(folder, path.stem), path
    else:
        folder = path
        labels, pictures = labels_in(folder), _pictures_in(folder)
    name = folder.name if pictures == folder or USUAL_PICTURES.fullmatch(pictures.name) else pictures.stem
    if (usual := USUAL_LABELS.fullmatch(labels.name)) and usual["target"]:
        name += f"-{usual['target']}"
    return Layout(name, pictures, labels)


def _pictures_in(folder: Path, stem: str | None = None) -> Path:
    inside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    found = [p for p in inside if (images_in(p) if p.is_dir() else p.suffix.lower() in VIDEO_SUFFIXES)]
    named = [path for path in found if path.stem == stem]
    usual = [path for path in found if USUAL_PICTURES.fullmatch(path.name)]
    loose = [folder] if images_in(folder) else []
    return only(named or usual or found or loose, folder, "video or image folder", "one beside the labels")
