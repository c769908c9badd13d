"""Every camera that has been heard of. `now` is on this machine's monotonic clock, as boxes' clocks may be wrong."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from trackswitch.dashboard.history import Series, Timeline
from trackswitch.messages import Event, Host, Status

Key = tuple[str, str]
"""Host and camera."""
SILENT_S = 5.0
REMOVED_S = 30.0
"""A camera that a live box has not mentioned for this long has left its config."""
MAX_CAMERAS = 2000
LEVELS = ("down", "alarm", "warning", "idle", "ok")
"""Worst first."""
WARNINGS = {"ImageTooNoisy", "TrackingUnreliable"}


@dataclass(slots=True)
class Camera:
    status: Status
    heard: float
    series: Series = field(default_factory=Series)
    timeline: Timeline = field(default_factory=Timeline)


@dataclass(slots=True)
class Box:
    heard: float
    about: Host | None = None


class Fleet:
    def __init__(self) -> None:
        self.cameras: dict[Key, Camera] = {}
        """The longest unheard first."""
        self._boxes: dict[str, Box] = {}

    def hear(self, message: Status | Host | Event, now: float) -> None:
        key = message.host, message.camera or ""
        if isinstance(message, Status):
            self._status(key, message, now)
            if message.reason == "removed":
                del self.cameras[key]
        elif isinstance(message, Host):
            if box := self._boxes.get(message.host):
                box.about = message
        elif camera := self.cameras.get(key):
            camera.timeline.event(message, now)

    def forget_removed(self) -> None:
        self.cameras = {
            key: camera for key, camera in self.cameras.items() if self._boxes[key[0]].heard - camera.heard < REMOVED_S
        }
        self._boxes = {host: self._boxes[host] for host, _ in self.cameras}

    def overview(self, now: float) -> dict[str, Any]:
        tiles = [self.tile(key, now) for key in self.cameras]
        tiles.sort(key=lambda tile: (LEVELS.index(tile["level"]), _natural(tile["host"]), _natural(tile["camera"])))
        boxes = [
            {"host": host, "silent_s": _silence(box.heard, now), "about": box.about}
            for host, box in sorted(self._boxes.items())
        ]
        return {"tiles": tiles, "boxes": boxes}

    def tile(self, key: Key, now: float) -> dict[str, Any]:
        camera = self.cameras[key]
        status, silent_s = camera.status, _silence(camera.heard, now)
        state = status.state
        if silent_s is not None and status.reason != "stopped":
            state = "unreported" if _silence(self._boxes[key[0]].heard, now) is None else "silent"
        return {
            "host": key[0],
            "camera": key[1],
            "level": _level(state, status),
            "state": state,
            "silent_s": silent_s,
            "detail": status.detail,
            "learning": status.learning,
            "reliable": status.reliable,
            "alarms": [{"name": a.name, "detail": a.detail, "for_s": status.time - a.since} for a in status.alarms],
            "fps": status.fps,
            "tracker": status.tracker,
            "predicted": status.quality.predicted.get(status.tracker or "") if status.quality else None,
        }

    def _status(self, key: Key, status: Status, now: float) -> None:
        camera = self.cameras.pop(key) if key in self.cameras else Camera(status, now)
        self.cameras[key] = camera
        camera.status, camera.heard = status, now
        camera.timeline.status(status, now)
        if status.quality and status.state == "live":
            camera.series.add(time.time(), status.quality)
        self._boxes.setdefault(status.host, Box(now)).heard = now
        if len(self.cameras) > MAX_CAMERAS:
            del self.cameras[next(iter(self.cameras))]


def _natural(name: str) -> str:
    """So that cam2 comes before cam10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(10), name)


def _silence(heard: float, now: float) -> int | None:
    return round(now - heard) if now - heard > SILENT_S else None


def _level(state: str, status: Status) -> str:
    names = {alarm.name for alarm in status.alarms}
    if state in ("silent", "lost") or (state == "ended" and status.reason) or (state == "connecting" and names):
        return "down"
    if state != "live":
        return "idle"
    if names - WARNINGS:
        return "alarm"
    return "warning" if names or status.reason else "ok"
