"""A video file or an image folder, read from start to end with nothing dropped."""

from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from trackswitch.config.address import may_hold_password
from trackswitch.errors import TrackswitchError
from trackswitch.picture.frame import Frame
from trackswitch.source.image_folder import ImageFolder
from trackswitch.source.picture import Picture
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

    def __init__(self, path: str | Path, rotate: int = 0) -> None:
        """`rotate` turns it further: 90, 180 or 270 degrees clockwise."""
        self.path, self._rotate = Path(path), rotate
        if may_hold_password(str(path)) and not self.path.exists():
            raise TrackswitchError("there is no such file: this takes a video or an image folder, not a URL")
        self._reader = ImageFolder(self.path) if self.path.is_dir() else VideoFile(self.path)
        self.rate: float = self._reader.rate or DEFAULT_RATE
        self.codec: str = self._reader.codec
        self.length: int | None = self._reader.length
        """Frames, where the file says."""
        self.files: list[Path] = self._reader.files
        """All that it reads."""

    def __iter__(self) -> Iterator[Frame]:
        """The pts starts at 0 and always increases."""
        return (picture.to_frame(number, pts) for number, (pts, picture) in enumerate(self.pictures(), 1))

    def images(self) -> Iterator[np.ndarray]:
        """A new uint8 BGR array (height, width, 3) for each frame."""
        return (picture.to_bgr() for picture in self._reader.pictures(self._rotate))

    def pictures(self) -> Generator[tuple[float, Picture]]:
        """The decoder's own pictures, each after its pts."""
        timeline, pictures = Timeline(), self._reader.pictures(self._rotate)
        return ((timeline.place(picture.stamp, 1 / self.rate), picture) for picture in pictures)
