"""Turning the store into what is published: which tracks show, under which id, in source pixels."""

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

    def report(self, store: TrackStore, width: int, height: int) -> tuple[list[Track], list[Event]]:
        shown: list[Track] = []
        events: list[Event] = []
        across, down = width / store.size[0], height / store.size[1]
        for track in store.tracks:
            if not self._shows(track, store):
                continue
            kalman, life, label = track.kalman, track.life, track.votes.label
            left, top = max((kalman.x - kalman.w / 2) * across, 0.0), max((kalman.y - kalman.h / 2) * down, 0.0)
            right, bottom = (
                min((kalman.x + kalman.w / 2) * across, width),
                min((kalman.y + kalman.h / 2) * down, height),
            )
            if right - left < 1 or bottom - top < 1:
                continue
            box = _round(left), _round(top), _round(right - left), _round(bottom - top)
            if not track.id:
                track.id = next(self._ids)
                events.append(TrackStart(id=track.id, label=label, box=box))
            state = "occluded" if life.missed or life.occluded else "stationary" if life.stationary else "moving"
            velocity = _round(kalman.vx * across), _round(kalman.vy * down)
            self._last_shown[track.id] = message = Track(track.id, box, _round(track.score), velocity, label, state)
            shown.append(message)
        return shown, events

    def end(self, tracks: Iterable[Tracklet]) -> list[Event]:
        shown = [self._last_shown.pop(track.id) for track in tracks if track.id]
        return [TrackEnd(id=last.id, label=last.label, box=last.box) for last in shown]

    def _shows(self, track: Tracklet, store: TrackStore) -> bool:
        settings, kalman, life = self._settings, track.kalman, track.life
        if not life.visible or (self._classes and track.votes.label.casefold() not in self._classes):
            return False
        if not track.id and (track.score < settings.min_score or life.pts - life.born < settings.min_age_s):
            return False
        centre = kalman.x / store.size[0], kalman.y / store.size[1]
        return settings.min_size <= max(kalman.w, kalman.h) / store.size[1] <= settings.max_size and not any(
            cv2.pointPolygonTest(polygon, centre, False) >= 0 for polygon in self._ignore
        )


def _round(value: float) -> float:
    """To two places, several times faster than round(value, 2)."""
    return round(value * 100) / 100
