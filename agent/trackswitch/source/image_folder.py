"""A folder of images, read as a video."""

import configparser
import math
import re
from collections.abc import Iterator
from pathlib import Path

import av

from trackswitch.errors import TrackswitchError
from trackswitch.source.geometry import StreamGeometry
from trackswitch.source.picture import Picture
from trackswitch.source.video_file import DamagedError, open_video

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
INNER_FOLDERS = ("img1", "img", "input")
"""Where MOTChallenge, OTB and CDnet keep a sequence's images."""


def images_in(folder: Path) -> list[Path]:
    """In natural order, so that 2.jpg comes before 10.jpg. Hidden files are left out."""
    found = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    return sorted(found, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(30), path.name.lower()), path.name))


def _info_files(folder: Path) -> tuple[Path, Path]:
    return folder / "seqinfo.ini", folder.resolve().parent / "seqinfo.ini"


def stated_rate(folder: Path) -> float | None:
    """The frameRate of a seqinfo.ini in the folder or the one above."""
    for path in _info_files(folder):
        if path.is_file():
            info = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=(";", "#"))
            try:
                info.read(path, encoding="utf-8-sig")
                rate = info.getfloat("Sequence", "frameRate", fallback=None)
            except (configparser.Error, ValueError) as error:
                raise TrackswitchError(f"{path}: its frameRate cannot be read: {error}") from None
            if rate is not None and not 0 < rate < math.inf:
                raise TrackswitchError(f"{path}: frameRate must be above 0, not {rate}")
            return rate
    return None


class ImageFolder:
    def __init__(self, path: Path) -> None:
        self._images = images_in(path)
        for inner in (path / name for name in INNER_FOLDERS):
            if not self._images and inner.is_dir():
                self._images = images_in(inner)
        if not self._images:
            raise TrackswitchError(f"{path}: not a video: it is a folder with no images in it")
        self.codec, self.rate = "images", stated_rate(path)
        self.length: int | None = len(self._images)
        self.files = [*self._images, *filter(Path.is_file, _info_files(path))]

    def pictures(self, rotate: int = 0) -> Iterator[Picture]:
        for path in self._images:
            with open_video(path) as (container, stream):
                geometry = StreamGeometry(stream, rotate)
                stream.codec_context.options = {"err_detect": "explode"}
                try:
                    picture = next(container.decode(stream))
                except av.FFmpegError, StopIteration:
                    raise DamagedError(f"{path}: the image is truncated or damaged") from None
                found = geometry.of(picture, stream.codec_context)
            yield Picture(picture, geometry=found)
