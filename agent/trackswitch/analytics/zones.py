"""Who is in a zone, and for how long."""

from collections import deque
from collections.abc import Container, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from trackswitch.analytics.paths import UNSEEN_S
from trackswitch.config.shapes import Zone
from trackswitch.messages import Tracks, ZoneEvent

SETTLE_S = 0.3
"""An object must stay on its new side of the edge for this long."""
LEAVE_MARGIN = 0.4
"""In object sizes: how far outside the edge it must be to have left, so that jitter on the edge is one stay."""
UNLISTED_S, PARKED_S = 10.0, 600.0
"""A track that is no longer listed, and whose end was not announced, has left after this long, or this if it parked."""
OCCLUSION_S = 1.0
"""Occupancy is the most objects that were in view at once within this time."""
INSET = 0.002
"""Feet cut off by the picture's border stand this far inside it."""


@dataclass(slots=True)
class _Stay:
    label: str
    began: float
    listed: float
    present: float
    """When it was last within the margin."""
    epoch: float = 0.0
    """The Unix time of pts 0, by which an event that had to wait is dated."""
    entered: bool = False
    """That has been announced."""
    dwelt: bool = False
    parked: bool = False

    @property
    def settled(self) -> bool:
        return self.present - self.began >= SETTLE_S


class ZoneCounter:
    def __init__(self, name: str, zone: Zone) -> None:
        self.name, self.zone = name, zone
        self._points = np.array(zone.points, np.float32)
        self._stays: dict[int, _Stay] = {}
        self._unproved: dict[int, _Stay] = {}
        """The last stay of each track that left before it had proved to be an object."""
        self._in_view: deque[tuple[float, int]] = deque()
        """Recent times, and how many of those who had entered were listed at each."""

    @property
    def occupancy(self) -> int:
        """A hidden object keeps its stay, but it may be the one that is now in view under another id."""
        in_view = max((count for _, count in self._in_view), default=0)
        return min(in_view, sum(stay.entered for stay in self._stays.values()))

    def update(self, tracks: Tracks, time: float, real: Container[int], ended: Iterable[int]) -> list[ZoneEvent]:
        """Only the ids of `real` objects enter."""
        now, aspect = tracks.pts, tracks.width / tracks.height
        outline = self._points * np.array([aspect, 1], np.float32)
        self._unproved = {id: stay for id, stay in self._unproved.items() if now - stay.present < UNSEEN_S}
        events = self._announce_late(real)
        for track in tracks.tracks:
            if (stay := self._stays.get(track.id)) and self.zone.takes(track):
                stay.listed, stay.parked = now, stay.parked or track.state == "stationary"
            if not self.zone.counts(track):
                continue
            x, y, size = self.zone.place(track, tracks.height)
            point = min(max(x, INSET), aspect - INSET), min(max(y, INSET), 1 - INSET)
            depth = cv2.pointPolygonTest(outline, point, True)
            if depth >= (-LEAVE_MARGIN * size if stay and stay.settled else 0):
                events += self._stay(track.id, track.label, track.id in real, now, time)
            elif stay and (not stay.settled or now - stay.present >= SETTLE_S):
                events += self._leave([track.id])
        self._in_view.append((now, sum(stay.entered and stay.listed == now for stay in self._stays.values())))
        while not 0 <= now - self._in_view[0][0] <= OCCLUSION_S:
            self._in_view.popleft()
        unlisted = [id for id, s in self._stays.items() if now - s.listed > (PARKED_S if s.parked else UNLISTED_S)]
        return events + self._leave([*ended, *unlisted])

    def close(self, real: Container[int] = ()) -> list[ZoneEvent]:
        events = self._leave(list(self._stays)) + self._announce_late(real)
        self._unproved.clear()
        return events

    def _announce_late(self, real: Container[int]) -> list[ZoneEvent]:
        stays = {id: self._unproved.pop(id) for id in list(self._unproved) if id in real}
        return [
            self._event(action, id, stay, pts)
            for id, stay in stays.items()
            for action, pts in (("enter", stay.began + SETTLE_S), ("leave", stay.present))
        ]

    def _stay(self, id: int, label: str, real: bool, now: float, time: float) -> list[ZoneEvent]:
        stay = self._stays.setdefault(id, _Stay(label, now, now, now))
        stay.label, stay.present, stay.epoch = label, now, time - now
        if real and not stay.entered and stay.settled:
            stay.entered = True
            return [self._event("enter", id, stay, stay.began + SETTLE_S)]
        if stay.entered and not stay.dwelt and now - stay.began >= self.zone.dwell_s:
            stay.dwelt = True
            return [self._event("dwell", id, stay)]
        return []

    def _leave(self, ids: list[int]) -> list[ZoneEvent]:
        stays = {id: stay for id in ids if (stay := self._stays.pop(id, None))}
        self._unproved |= {id: stay for id, stay in stays.items() if stay.settled and not stay.entered}
        return [self._event("leave", id, stay) for id, stay in stays.items() if stay.entered]

    def _event(self, action: str, id: int, stay: _Stay, pts: float | None = None) -> ZoneEvent:
        """`pts` is when it happened, if that is not now."""
        time = 0.0 if pts is None else stay.epoch + pts
        dwell_s = 0.0 if action == "enter" else round(stay.present - stay.began, 2)
        return ZoneEvent(name=self.name, id=id, label=stay.label, action=action, dwell_s=dwell_s, time=time)
