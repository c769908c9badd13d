"""A picture and its time, in the one layout that the pipeline reads."""

import threading
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from trackswitch.errors import TrackswitchError
from trackswitch_kernels.images import to_planes
from trackswitch_kernels.planes import FULL, LIMITED_CHROMA, LIMITED_LUMA, Plane

MAX_PIXELS = 8192 * 4320
MIN_SIDE = 16
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
"""Of red and blue in BT.709, SMPTE 240M and BT.2020, by H.273's numbers. Any other stream is taken for BT.601."""


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TrackswitchError(f"the picture is {width}x{height}, above the limit of 8K (8192x4320)")
    if min(width, height) < MIN_SIDE:
        raise TrackswitchError(f"the picture is {width}x{height}, below the limit of {MIN_SIDE} pixels a side")


def display_size(width: int, height: int, pixel_aspect: float) -> tuple[int, int]:
    """The size in square pixels. One side is stretched, so that no detail is lost."""
    return round(width * max(pixel_aspect, 1)), round(height / min(pixel_aspect, 1))


class Frame:
    """Full-range YUV 4:2:0 in contiguous uint8 planes. Do not change one that a pipeline has been given.

    A decoder's picture is converted only when `y` or `uv` is first read. The pipeline reads it in place, by `plane`.
    """

    __slots__ = (
        "_decoded", "_uv", "_y", "colours", "height", "number", "pixel_aspect", "pts", "suspect", "time", "width",
    )  # fmt: skip

    def __init__(self, picture: av.VideoFrame | tuple[np.ndarray, np.ndarray], pts: float = 0.0) -> None:
        """From a decoder's picture, or from the planes `y` and `uv`."""
        self._decoded: av.VideoFrame | None = None
        self._y: np.ndarray | None = None
        self._uv: np.ndarray | None = None
        if isinstance(picture, tuple):
            (self._y, self._uv), (self.height, self.width) = picture, picture[0].shape
        else:
            self._decoded, self.height, self.width = picture, picture.height, picture.width
        check_size(self.width, self.height)
        self.colours = None if isinstance(picture, tuple) else LUMA_WEIGHTS.get(picture.colorspace)
        """The weights of red and blue in `y`, where they are not BT.601's."""
        self.pixel_aspect = 1.0
        """A pixel's width over its height."""
        self.pts = pts
        """Seconds on the stream's clock."""
        self.number = 0
        """From 1. Left at 0, the pipeline counts."""
        self.time = 0.0
        """Unix seconds when it was decoded."""
        self.suspect = False
        """The stream was damaged: this frame neither starts tracks nor teaches the background."""

    @property
    def display_size(self) -> tuple[int, int]:
        """The width and height that show it in its true proportions."""
        return display_size(self.width, self.height, self.pixel_aspect)

    @property
    def y(self) -> np.ndarray:
        """(height, width)"""
        if self._y is None:
            self._y = self.plane(0).full_range()
        return self._y

    @property
    def uv(self) -> np.ndarray:
        """(2, height / 2, width / 2), rounded up"""
        if self._uv is None:
            self._uv = np.stack([self.plane(index).full_range() for index in (1, 2)])
        return self._uv

    @classmethod
    def blank(cls, width: int, height: int, pts: float = 0.0) -> Self:
        check_size(width, height)
        return cls((np.zeros((height, width), np.uint8), np.full(_chroma_shape(width, height), 128, np.uint8)), pts)

    @classmethod
    def from_image(cls, image: np.ndarray, pts: float) -> Self:
        """From uint8 BGR (height, width, 3), as OpenCV gives it, or grey (height, width)."""
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            raise TrackswitchError(f"an image must be uint8 BGR or grey, not {image.dtype} of shape {image.shape}")
        frame = cls.blank(image.shape[1], image.shape[0], pts)
        if image.ndim == 2:
            frame.y[:] = image
        else:
            to_planes(np.ascontiguousarray(image), frame.y, frame.uv)
        return frame

    def to_bgr(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """(height, width, 3), at the frame's own size or at `size`, a (width, height)."""
        size = size or (self.width, self.height)
        luma = self.sample(0, size, cv2.INTER_AREA if size[0] < self.width else cv2.INTER_LINEAR)
        return self.bgr_of(luma, self.sample(1, size), self.sample(2, size))

    def bgr_of(self, y: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """From full-range planes of one size that were made from this frame's."""
        if self.colours is None:
            return cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2BGR)
        red, blue = self.colours
        to_blue, to_red = np.array([2 - 2 * blue, 0]), np.array([0, 2 - 2 * red])
        chroma = np.array([to_blue, -(blue * to_blue + red * to_red) / (1 - red - blue), to_red])
        return cv2.transform(cv2.merge([y, u, v]), np.column_stack([np.ones(3), chroma, -128 * chroma.sum(1)]))

    def sample(self, index: int, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """Y, U or V at full range and at `size`, a (width, height)."""
        plane = self.plane(index)
        return Plane.of(cv2.resize(plane.stored, size, interpolation=interpolation), plane.levels).full_range()

    def plane(self, index: int) -> Plane:
        """Y, U or V as it is stored, which may be at limited range. What was drawn on `y` or `uv` shows in it."""
        if self._decoded is None or (self._uv if index else self._y) is not None:
            return Plane.of(self.uv[index - 1] if index else self.y)
        if self._decoded.format.name not in ("yuv420p", "yuvj420p"):
            self._decoded = _thread.reformatter.reformat(
                self._decoded, format="yuvj420p", dst_color_range=ColorRange.JPEG, threads=1
            )
        full = self._decoded.format.name == "yuvj420p" or self._decoded.color_range == ColorRange.JPEG
        plane, levels = self._decoded.planes[index], FULL if full else LIMITED_CHROMA if index else LIMITED_LUMA
        pixels = np.frombuffer(memoryview(plane), np.uint8)
        return Plane.in_buffer(pixels, plane.line_size, plane.height, plane.width, levels)


def _chroma_shape(width: int, height: int) -> tuple[int, int, int]:
    return 2, (height + 1) // 2, (width + 1) // 2


class _Thread(threading.local):
    def __init__(self) -> None:
        self.reformatter = VideoReformatter()  # it keeps its tables from frame to frame


_thread = _Thread()
