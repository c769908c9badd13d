"""A video of the tracks, zones, lines and counts, drawn on their frames."""

import colorsys
from collections import deque
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from trackswitch.analytics.monitor import Monitor
from trackswitch.cli.offline.overlay import caption, draw_shapes, line_weight
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Tracks
from trackswitch.picture.frame import Frame

CONTAINERS = (".mp4", ".mkv", ".mov")
MIN_WIDTH = 640
"""Smaller pictures are enlarged, so that the labels can be read."""
TRAIL_S = 2.0
_TICK = Fraction(1, 90_000)
_BT601 = 6


class Renderer:
    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CONTAINERS:
            raise TrackswitchError(f"--render writes {', '.join(CONTAINERS)}, not {path.suffix or 'a bare name'}")
        self._container = av.open(path.absolute(), "w")
        nominal = Fraction(rate).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", nominal, {"crf": "21", "preset": "superfast"})
        self._stream.codec_context.time_base = _TICK
        self._stream.codec_context.colorspace = _BT601  # unless told, players take a large picture for BT.709
        self._size: tuple[int, int] | None = None
        self._trails: dict[int, deque[tuple[float, int, int]]] = {}

    def add(self, frame: Frame, message: Tracks, monitor: Monitor) -> None:
        if self._size is None:
            width, height = frame.display_size
            zoom = max(MIN_WIDTH / width, 1)
            self._size = int(width * zoom) // 2 * 2, int(height * zoom) // 2 * 2
            self._stream.codec_context.width, self._stream.codec_context.height = self._size
        image = frame.to_bgr(self._size)
        draw_shapes(image, monitor)
        picture = av.VideoFrame.from_ndarray(self._draw(image, message), "bgr24")
        picture.pts, picture.time_base = round(frame.pts / _TICK), _TICK
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        if self._size:
            self._container.mux(self._stream.encode())
        self._container.close()

    def _draw(self, image: np.ndarray, message: Tracks) -> np.ndarray:
        across, down = image.shape[1] / message.width, image.shape[0] / message.height
        weight = line_weight(image)
        self._trails = {track.id: self._trails.get(track.id, deque()) for track in message.tracks}
        for track in message.tracks:
            left, top, width, height = (round(v * s) for v, s in zip(track.box, (across, down) * 2, strict=True))
            colour = tuple(255 * c for c in colorsys.hsv_to_rgb(track.id * 0.618 % 1, 0.7, 1))
            trail = self._trails[track.id]
            trail.append((message.pts, left + width // 2, top + height))
            while trail[0][0] < message.pts - TRAIL_S:
                trail.popleft()
            cv2.polylines(image, [np.array([point[1:] for point in trail], np.int32)], False, colour, weight)
            cv2.rectangle(image, (left, top, width, height), colour, weight * (1 if track.state == "occluded" else 2))
            caption(image, f"{track.id} {track.label}", left, top, colour)
        verdict, colour = ("reliable", (170, 255, 170)) if message.reliable else ("unreliable", (130, 130, 255))
        caption(image, f"frame {message.frame}  {message.tracker}  {verdict}", 0, 0, colour)
        return image
