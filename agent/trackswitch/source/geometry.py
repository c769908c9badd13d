"""How a stored picture is meant to be seen: which way up, and with pixels of what shape."""

import math
from typing import NamedTuple, Self

import av
import cv2
import numpy as np

MAX_PIXEL_ASPECT = 8.0
"""A stream that states more, either way, is mistaken."""
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Geometry(NamedTuple):
    mirrored: bool = False
    """Left and right are swapped, before it is turned."""
    turns: int = 0
    """Quarter turns anticlockwise that set it upright."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height, once upright."""

    def turned(self, turns: int) -> Self:
        aspect = 1 / self.pixel_aspect if turns % 2 else self.pixel_aspect
        return self._replace(turns=(self.turns + turns) % 4, pixel_aspect=aspect)

    def upright(self, image: np.ndarray) -> np.ndarray:
        image = cv2.flip(image, 1) if self.mirrored else image
        return cv2.rotate(image, _ROTATIONS[self.turns]) if self.turns else image


class StreamGeometry:
    """Reads it from a stream's display matrix, which is also how FFmpeg gives EXIF's tag, and its aspect ratio."""

    def __init__(self, stream: av.VideoStream, rotate: int = 0) -> None:
        """`rotate` is degrees clockwise, on top of what the stream asks for."""
        stated = stream.sample_aspect_ratio
        self._containers_aspect = stated if stated != stream.codec_context.sample_aspect_ratio else None
        self._rotate = rotate
        self._orientation: tuple[bool, int] | None = None
        self._geometry: Geometry | None = None

    def of(self, picture: av.VideoFrame, decoder: av.VideoCodecContext) -> Geometry:
        """The pixels' shape may change at any key frame."""
        if self._geometry is None or picture.key_frame:
            mirrored, turns = self._orientation = self._orientation or _orientation(picture)
            aspect = float(self._containers_aspect or decoder.sample_aspect_ratio or 1)
            aspect = aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1.0
            self._geometry = Geometry(mirrored, 0, aspect).turned(turns - self._rotate // 90)
        return self._geometry


def _orientation(picture: av.VideoFrame) -> tuple[bool, int]:
    try:
        matrix = picture.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV gives no side data if one kind is newer than itself
        return False, round(picture.rotation / 90)
    if matrix is None:
        return False, 0
    a, b, _, c, d, *_ = np.frombuffer(memoryview(matrix), np.int32).tolist()
    sign = -1 if a * d < b * c else 1
    return sign < 0, round(-math.atan2(sign * b, sign * a) / (math.pi / 2))
