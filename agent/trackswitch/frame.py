"""A picture and its time, in the one layout that the pipeline reads."""

from dataclasses import dataclass
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from trackswitch.errors import TrackswitchError
from trackswitch_kernels.planes import copy_plane

MAX_PIXELS = 8192 * 4320
MIN_SIDE = 16


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TrackswitchError(f"the picture is {width}x{height}, above the limit of 8K (8192x4320)")
    if min(width, height) < MIN_SIDE:
        raise TrackswitchError(f"the picture is {width}x{height}, below the limit of {MIN_SIDE} pixels a side")


@dataclass(slots=True, eq=False)
class Frame:
    """Full-range YUV 4:2:0 in contiguous uint8 planes. A frame may be refilled, so copy what you keep."""

    y: np.ndarray
    """(height, width)"""
    uv: np.ndarray
    """(2, height / 2, width / 2), rounded up"""
    pts: float = 0.0
    """Seconds on the stream's clock."""
    number: int = 0
    """From 1. Left at 0, the pipeline counts."""
    time: float = 0.0
    """Unix seconds when it was decoded."""
    suspect: bool = False
    """The stream was damaged: this frame neither starts tracks nor teaches the background."""

    @property
    def width(self) -> int:
        return self.y.shape[1]

    @property
    def height(self) -> int:
        return self.y.shape[0]

    @classmethod
    def blank(cls, width: int, height: int, pts: float = 0.0) -> Self:
        check_size(width, height)
        chroma = (2, (height + 1) // 2, (width + 1) // 2)
        return cls(np.zeros((height, width), np.uint8), np.full(chroma, 128, np.uint8), pts)

    @classmethod
    def from_image(cls, image: np.ndarray, pts: float) -> Self:
        """From uint8 BGR (height, width, 3), as OpenCV gives it, or grey (height, width)."""
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            raise TrackswitchError(f"an image must be uint8 BGR or grey, not {image.dtype} of shape {image.shape}")
        frame = cls.blank(image.shape[1], image.shape[0], pts)
        if image.ndim == 2:
            frame.y[:] = image
        else:
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, dst=frame.y)
            half = cv2.resize(image, frame.uv.shape[:0:-1], interpolation=cv2.INTER_AREA)
            _, frame.uv[1], frame.uv[0] = cv2.split(cv2.cvtColor(half, cv2.COLOR_BGR2YCrCb))
        return frame

    def load(self, decoded: av.VideoFrame) -> Self:
        """Copy in a decoder's picture. The planes are reallocated only when the size changes."""
        if (decoded.height, decoded.width) != self.y.shape:
            blank = self.blank(decoded.width, decoded.height)
            self.y, self.uv = blank.y, blank.uv
        if decoded.format.name in ("yuv420p", "yuvj420p"):
            full = decoded.format.name == "yuvj420p" or decoded.color_range == ColorRange.JPEG
        else:
            decoded, full = decoded.reformat(format="yuvj420p", dst_color_range=ColorRange.JPEG), True
        luma, chroma = ((0, 1.0, 0), (0, 1.0, 0)) if full else ((16, 255 / 219, 0), (128, 255 / 224, 128))
        for plane, out, levels in zip(decoded.planes, (self.y, *self.uv), (luma, chroma, chroma), strict=True):
            source = np.frombuffer(memoryview(plane), np.uint8)
            source.flags.writeable = False  # one compiled specialisation, whichever the decoder gave
            copy_plane(source, plane.line_size, out, *levels)
        return self

    def to_bgr(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """(height, width, 3), at the frame's own size or at `size`, a (width, height)."""
        size = size or (self.width, self.height)
        luma = cv2.resize(self.y, size, interpolation=cv2.INTER_AREA if size[0] < self.width else cv2.INTER_LINEAR)
        return cv2.cvtColor(cv2.merge([luma, *(cv2.resize(c, size) for c in self.uv[::-1])]), cv2.COLOR_YCrCb2BGR)
