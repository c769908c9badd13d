"""Who is in a zone, and for how long."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from trackswitch.counting.settings import Zone
from trackswitch.messages import Tracks, ZoneEvent

SETTLE_S = 0.3
"""An object must stay on its new side of the edge for this long."""
LEAVE_MARGIN = 0.4
"""In object sizes: how far outside the edge it must be to have left, so that jitter on the edge is one stay."""
UNLISTED_S = 10.0
"""A track that is no longer listed, and whose end was not announced, has left after this long."""
INSET = 0.002
"""Feet cut off by the picture's border stand this far inside it."""


@dataclass(slots=True)
class _Stay:
    label: str
    began: float
    listed: float
    present: float
    """When it was last within the margin."""
    entered: bool = False
    dwelt: bool = False


class ZoneCounter:
    def __init__(self, name: str, zone: Zone) -> None:
        self.name, self.zone = name, zone
        self._points = np.array(zone.points, np.float32)
        self._stays: dict[int, _Stay] = {}

    @property
    def occupancy(self) -> int:
        return sum(stay.entered for stay in self._stays.values())

    def update(self, tracks: Tracks, ended: Iterable[int]) -> list[ZoneEvent]:
        now, aspect = tracks.pts, tracks.width / tracks.height
        outline = self._points * np.array([aspect, 1], np.float32)
        events: list[ZoneEvent] = []
        for track in tracks.tracks:
            if stay := self._stays.get(track.id):
                stay.listed = now
            if not self.zone.counts(track):
                continue
            x, y, size = self.zone.place(track, tracks.height)
            point = min(max(x, INSET), aspect - INSET), min(max(y, INSET), 1 - INSET)
            depth = cv2.pointPolygonTest(outline, point, True)
            if depth >= (-LEAVE_MARGIN * size if stay and stay.entered else 0):
                events += self._stay(track.id, track.label, now)
            elif stay and (not stay.entered or now - stay.present >= SETTLE_S):
                events += self._leave([track.id])
        unlisted = [id for id, stay in self._stays.items() if now - stay.listed > UNLISTED_S]
        return events + self._leave([*ended, *unlisted])

    def close(self) -> list[ZoneEvent]:
        return self._leave(list(self._stays))

    def _stay(self, id: int, label: str, now: float) -> list[ZoneEvent]:
        stay = self._stays.setdefault(id, _Stay(label, now, now, now))
        stay.label, stay.present = label, now
        if not stay.entered and now - stay.began >= SETTLE_S:
            stay.entered = True
            return [self._event("enter", id, stay)]
        if stay.entered and not stay.dwelt and now - stay.began >= self.zone.dwell_s:
            stay.dwelt = True
            return [self._event("dwell", id, stay)]
        return []

    def _leave(self, ids: list[int]) -> list[ZoneEvent]:
        return [self._event("leave", id, stay) for id in ids if (stay := self._stays.pop(id, None)) and stay.entered]

    def _event(self, action: str, id: int, stay: _Stay) -> ZoneEvent:
        dwell_s = 0.0 if action == "enter" else round(stay.present - stay.began, 2)
        return ZoneEvent(name=self.name, id=id, label=stay.label, action=action, dwell_s=dwell_s)
