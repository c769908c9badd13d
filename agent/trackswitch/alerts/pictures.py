"""A picture for an alert, with its object and its zone or line drawn."""

import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from trackswitch.alerts.notice import Alertable, notice_of, one_line
from trackswitch.alerts.subject import has_room, spend
from trackswitch.config.monitoring import Monitoring
from trackswitch.messages import Alarm, Event, Tracks, ZoneEvent
from trackswitch.picture.frame import Frame

MIN_SIDE, MAX_SIDE = 640, 1280
"""Of the longer side. A small picture is enlarged, so that its captions can be read."""
JPEG_QUALITY = 75
SHAPE_COLOUR, BOX_COLOUR = (0, 215, 255), (70, 70, 255)
GAP_S = 60.0
"""After a burst, between pictures of one subject, so that a busy zone does not push the events out of the history."""
MAX_HELD = 64


@dataclass(eq=False)
class Snapshot:
    """It costs a frame's path nothing to make. The drawing is done by whoever first asks for `jpeg`."""

    event: Alertable
    frame: Frame
    tracks: Tracks
    monitoring: Monitoring

    @cached_property
    def jpeg(self) -> bytes:
        across, down = self.frame.display_size
        zoom = min(max(across, down, MIN_SIDE), MAX_SIDE) / max(across, down)
        size = max(round(across * zoom), 1), max(round(down * zoom), 1)
        image = self.frame.to_bgr(size)
        shapes = self.monitoring.zones if isinstance(self.event, ZoneEvent) else self.monitoring.lines
        if not isinstance(self.event, Alarm) and (shape := shapes.get(self.event.name)):
            outlines = [(np.array(shape.points) * size, self.event.name, SHAPE_COLOUR)]
            for track in self.tracks.tracks:
                if track.id == self.event.id:
                    left, top, wide, tall = track.box
                    corners = np.array([(0, 0), (wide, 0), (wide, tall), (0, tall)]) + np.array([left, top])
                    outlines.append((corners * size / (self.tracks.width, self.tracks.height), track.label, BOX_COLOUR))
            for points, name, colour in outlines:
                _outline(image, points, one_line(name), colour)
        return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()


class Snapshots:
    """Holds a frame from its analysis until its event has been stored. Any thread may call it."""

    def __init__(self) -> None:
        self._held, self._busy_until = deque[Snapshot](maxlen=MAX_HELD), defaultdict[str, float](float)
        self._lock = threading.Lock()

    def offer(self, snapshot: Snapshot) -> None:
        subject, now = notice_of(snapshot.event, None).subject, time.monotonic()
        with self._lock:
            if has_room(self._busy_until[subject], GAP_S, now):
                self._busy_until[subject] = spend(self._busy_until[subject], GAP_S, now)
                self._held.append(snapshot)

    def find(self, event: Event, release: bool = False) -> Snapshot | None:
        """By its stamp, as `event` may be a copy."""
        with self._lock:
            found = next((s for s in self._held if (s.event.camera, s.event.seq) == (event.camera, event.seq)), None)
            if found and release:
                self._held.remove(found)
        return found


def _outline(image: np.ndarray, points: np.ndarray, name: str, colour: tuple[int, int, int]) -> None:
    """The name stands above the top corner, and within the picture."""
    rows, columns = image.shape[:2]
    corners = np.clip(points.round(), 1, (columns - 2, rows - 2)).astype(np.int32)
    scale = max(rows, columns) / MIN_SIDE
    cv2.polylines(image, [corners], True, colour, round(2 * scale), cv2.LINE_AA)
    (width, height), below = cv2.getTextSize(name, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * scale, 1)
    x, y = min(corners.tolist(), key=lambda corner: corner[::-1])
    x, y = max(min(x, columns - width - 4), 0), max(y, height + below)
    cv2.rectangle(image, (x, y - height - below), (x + width + 4, y), colour, cv2.FILLED)
    cv2.putText(image, name, (x + 2, y - below), cv2.FONT_HERSHEY_SIMPLEX, 0.5 * scale, (0, 0, 0), 1, cv2.LINE_AA)
