"""What every source yields, and how a live one fails."""

from typing import NamedTuple

import av
import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.frame import Frame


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
    turns: int = 0
    """Quarter turns anticlockwise that set it upright."""
    skipped: int = 0
    """Frames just before it that were not decoded, for want of time."""
    borrowed: bool = False
    """Its pixels may be a device's own memory, which goes when the device is closed."""

    def to_frame(self, number: int, pts: float) -> Frame:
        frame = Frame(self.decoded, pts)
        if self.turns or self.borrowed:
            frame = Frame((np.rot90(frame.y, self.turns).copy(), np.rot90(frame.uv, self.turns, (1, 2)).copy()), pts)
        frame.number, frame.suspect = number, self.suspect
        return frame

    def to_bgr(self) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(self.decoded.to_ndarray(format="bgr24", threads=1), self.turns))
