"""For how much of each hour a camera was live and reliable, and how full its zones were."""

import threading
import time
from collections.abc import Callable

from trackswitch.config.monitoring import Monitoring
from trackswitch.messages import Status
from trackswitch.messages.history import Hour, Occupancy
from trackswitch.store.box_history import BoxHistory
from trackswitch.store.hours import hour_at

MAX_SAVE_S = 30.0
MAX_STEP_S = 5.0
"""A status holds for no longer than this: the box was asleep, or its clock was set."""


class Uptime:
    """Each status is taken to hold until the camera's next. Any thread may call it."""

    def __init__(self, host: str, history: BoxHistory, clock: Callable[[], float]) -> None:
        self._host, self._history, self._clock = host, history, clock
        self._latest: dict[str, tuple[float, Status]] = {}
        self._unsaved: dict[tuple[str, int], Hour] = {}
        self._lock, self._save_at, self._save_gap_s = threading.Lock(), 0.0, 1.0

    def note(self, camera: str, status: Status, monitoring: Monitoring) -> None:
        with self._lock:
            now = self._clock()
            then, before = self._latest.get(camera, (now, None))
            self._latest[camera] = now, status
            if before and before.state == status.state == "ended":
                return
            hour = self._hour(camera, now, monitoring)
            if before and before.state == "live" and (then := max(then, now - MAX_STEP_S)) < now:
                if then < hour.start:
                    _add(self._hour(camera, then, monitoring), before, hour.start - then)
                _add(hour, before, now - max(then, hour.start))
            hour.until, hour.last = now, status.state == "ended" and status.reason != "stopped"

    def save(self, final: bool = False) -> None:
        """Call about once a second. It saves often at first, for whoever tries `counts` straight after a start."""
        with self._lock:
            if final or (time.monotonic() >= self._save_at and not self._history.failing):
                self._save_at = time.monotonic() + self._save_gap_s
                self._save_gap_s = min(1.25 * self._save_gap_s, MAX_SAVE_S)
                for hour in self._unsaved.values():
                    self._history.add(hour)
                self._unsaved = {}

    def _hour(self, camera: str, when: float, monitoring: Monitoring) -> Hour:
        """It lists each line and zone, so that one that counted nothing has a row too."""
        start, offset_s = hour_at(when, self._history.timezone)
        if (camera, start) not in self._unsaved:
            self._unsaved[camera, start] = Hour(
                host=self._host, camera=camera, start=start, offset_s=offset_s, since=when, until=when,
                lines={name: {way: {} for way in line.directions} for name, line in monitoring.lines.items()},
                zones={name: Occupancy() for name in monitoring.zones},
            )  # fmt: skip
        return self._unsaved[camera, start]


def _add(hour: Hour, status: Status, seconds: float) -> None:
    hour.live_s += seconds
    hour.reliable_s += seconds * status.reliable
    for name, count in status.zones.items():
        zone = hour.zones.setdefault(name, Occupancy())
        zone.object_s, zone.peak = zone.object_s + seconds * count, max(zone.peak, count)
