"""Turning the book into what is published: which entries show, under which id, in source pixels."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.messages import Event, Track, TrackEnd, TrackStart
from trackswitch.tracking.store import TrackStore
from trackswitch.tracking.tracklet import Tracklet

Polygon = Sequence[Sequence[float]]
"""Corners as (x, y) fractions of the picture."""


class Reporter:
    def __init__(self, settings: Tracking, ids: Iterator[int], ignore: Sequence[Polygon]) -> None:
        self._settings, self._ids = settings, ids
        self._classes = {name.casefold() for name in settings.classes}
        self._ignore = [np.array(polygon, np.float32) for polygon in ignore]
        self._last_shown: dict[int, Track] = {}

    def report(self, book: TrackStore, width: int, height: int) -> tuple[list[Track], list[Event]]:
        tracks: list[Track] = []
        events: list[Event] = []
        across, down = width / book.size[0], height / book.size[1]
        for entry in book.entries:
            if not self._shows(entry, book):
                continue
            left, top = max((entry.x - entry.w / 2) * across, 0.0), max((entry.y - entry.h / 2) * down, 0.0)
            right, bottom = min((entry.x + entry.w / 2) * across, width), min((entry.y + entry.h / 2) * down, height)
            if right - left < 1 or bottom - top < 1:
                continue
            box = _round(left), _round(top), _round(right - left), _round(bottom - top)
            if not entry.id:
                entry.id = next(self._ids)
                events.append(TrackStart(id=entry.id, label=entry.label, box=box))
            state = "occluded" if entry.missed or entry.hidden else "stationary" if entry.stationary else "moving"
            velocity = _round(entry.vx * across), _round(entry.vy * down)
            self._last_shown[entry.id] = track = Track(entry.id, box, _round(entry.score), velocity, entry.label, state)
            tracks.append(track)
        return tracks, events

    def end(self, entries: Iterable[Tracklet]) -> list[Event]:
        shown = [self._last_shown.pop(entry.id) for entry in entries if entry.id]
        return [TrackEnd(id=track.id, label=track.label, box=track.box) for track in shown]

    def _shows(self, entry: Tracklet, book: TrackStore) -> bool:
        settings = self._settings
        if not entry.believed or (self._classes and entry.label.casefold() not in self._classes):
            return False
        if not entry.id and (entry.score < settings.min_score or entry.pts - entry.born < settings.min_age_s):
            return False
        centre = entry.x / book.size[0], entry.y / book.size[1]
        return settings.min_size <= max(entry.w, entry.h) / book.size[1] <= settings.max_size and not any(
            cv2.pointPolygonTest(polygon, centre, False) >= 0 for polygon in self._ignore
        )


def _round(value: float) -> float:
    """To two places, several times faster than round(value, 2)."""
    return round(value * 100) / 100
