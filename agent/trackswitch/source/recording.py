"""A video file or an image folder, read from start to end with nothing dropped."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from trackswitch.frame import MIN_SIDE, Frame
from trackswitch.source.image_folder import ImageFolder
from trackswitch.source.timeline import Timeline
from trackswitch.source.video_file import DamagedError, VideoFile

__all__ = ["DEFAULT_RATE", "DamagedError", "Recording"]
DEFAULT_RATE = 25.0
"""Frames a second, for a recording that states no rate."""


class Recording:
    """Every pass starts again from the first frame. A rotation that the file asks for is applied.

    A missing file or one that is not video raises TrackswitchError here. A truncated or damaged one yields what
    can be decoded, and then raises DamagedError.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._reader = ImageFolder(self.path) if self.path.is_dir() else VideoFile(self.path)
        self.rate: float = self._reader.rate or DEFAULT_RATE
        self.length: int | None = self._reader.length
        """Frames, where the file says."""

    def __iter__(self) -> Iterator[Frame]:
        """One Frame, refilled each time. Its pts starts at 0 and always increases."""
        stored, timeline, turns = Frame.blank(MIN_SIDE, MIN_SIDE), Timeline(), 0
        for number, (picture, stamp, suspect) in enumerate(self._reader.pictures(), 1):
            if number == 1:
                turns = round(picture.rotation / 90) % 4
            frame = stored.load(picture)
            if turns:
                frame = Frame(np.rot90(frame.y, turns).copy(), np.rot90(frame.uv, turns, (1, 2)).copy())
            frame.pts, frame.number, frame.suspect = timeline.place(stamp, 1 / self.rate), number, suspect
            yield frame

    def images(self) -> Iterator[np.ndarray]:
        """A new uint8 BGR array (height, width, 3) for each frame."""
        turns = None
        for picture, _, _ in self._reader.pictures():
            turns = round(picture.rotation / 90) if turns is None else turns
            yield np.ascontiguousarray(np.rot90(picture.to_ndarray(format="bgr24", threads=1), turns))
