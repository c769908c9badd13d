"""What every source yields, and how a live one fails."""

from typing import NamedTuple

import av
import cv2
import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.picture.frame import Frame, display_size
from trackswitch.source.geometry import Geometry


class SourceError(TrackswitchError):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        """A stable code, as `status` gives it."""


class Picture(NamedTuple):
    decoded: av.VideoFrame
    stamp: float | None = None
    """Seconds on the source's own clock, which may jump."""
    suspect: bool = False
    geometry: Geometry = Geometry()
    skipped: int = 0
    """Frames just before it that were not decoded, for want of time."""
    borrowed: bool = False
    """Its pixels may be a device's own memory, which goes when the device is closed."""

    def to_frame(self, number: int, pts: float) -> Frame:
        frame, geometry = Frame(self.decoded, pts), self.geometry
        if geometry.turns or geometry.mirrored or self.borrowed:
            y, u, v = (geometry.upright(frame.plane(index).full_range()) for index in range(3))
            frame, colours = Frame((y, np.stack([u, v])), pts), frame.colours
            frame.colours = colours
        frame.number, frame.suspect, frame.pixel_aspect = number, self.suspect, geometry.pixel_aspect
        return frame

    def to_bgr(self) -> np.ndarray:
        """Upright, in the stored pixels."""
        return self.geometry.upright(np.ascontiguousarray(self.decoded.to_ndarray(format="bgr24", threads=1)))

    def for_display(self) -> np.ndarray:
        """The same in its true proportions."""
        image = self.to_bgr()
        return cv2.resize(image, display_size(image.shape[1], image.shape[0], self.geometry.pixel_aspect))
