"""A camera's recent past, in fixed space: its quality for the charts, and what happened for the timeline."""

import math
import time
from collections import deque
from typing import Any

import numpy as np
from msgspec import Struct

from trackswitch.messages import Alarm, Event, LineEvent, QualitySummary, Status, Switch, ZoneEvent

ROWS = 1800
"""At most one a second."""
MEASURES = tuple(name for name in QualitySummary.__struct_fields__ if name != "predicted")
MAX_TRACKERS = 6
MAX_ENTRIES, MAX_COUNTS, MAX_LETTERS = 100, 20, 300
SETTLE_S = 2.0
"""A status may have been made just before an alarm event that overtook it."""


class Series:
    def __init__(self) -> None:
        self._times = np.zeros(ROWS)
        self._values = np.zeros((ROWS, len(MEASURES) + MAX_TRACKERS), np.float32)
        self._trackers: list[str] = []
        self._count = 0

    def add(self, when: float, quality: QualitySummary) -> None:
        if self._count and int(when) == int(self._times[(self._count - 1) % ROWS]):
            return
        self._trackers = list(dict.fromkeys([*self._trackers, *quality.predicted]))[:MAX_TRACKERS]
        values = [*(getattr(quality, name) for name in MEASURES), *map(quality.predicted.get, self._trackers)]
        row = self._count % ROWS
        self._times[row], self._values[row] = when, math.nan
        self._values[row, : len(values)] = values
        self._count += 1

    def after(self, count: int) -> dict[str, Any]:
        """The rows added since there were `count`. A missing value is NaN, which JSON carries as null."""
        rows = np.arange(max(count, self._count - ROWS), self._count) % ROWS
        columns = self._values[rows].astype(float).round(3).T.tolist()
        return {
            "count": self._count,
            "now": time.time(),
            "times": self._times[rows].round(1).tolist(),
            "measures": dict(zip(MEASURES, columns, strict=False)),
            "predicted": dict(zip(self._trackers, columns[len(MEASURES) :], strict=False)),
        }


class TimelineItem(Struct):
    time: float
    type: str
    """`raised`, `cleared`, `switch`, `restart`, `zone` or `line`."""
    name: str
    detail: str

    def __post_init__(self) -> None:
        self.name, self.detail = self.name[:MAX_LETTERS], self.detail[:MAX_LETTERS]


class Timeline:
    def __init__(self) -> None:
        self.entries: deque[TimelineItem] = deque(maxlen=MAX_ENTRIES)
        self.counts: deque[TimelineItem] = deque(maxlen=MAX_COUNTS)
        """Apart, so that a busy door does not push out the alarms."""
        self._raised: set[str] = set()
        self._run: str | None = None
        self._alarm_heard = -math.inf

    def event(self, event: Event, now: float) -> None:
        self._notice_run(event)
        match event:
            case Alarm():
                self._alarm_heard = now
                self._alarm(event.time, event.name, event.active, event.detail)
            case Switch():
                self.entries.append(TimelineItem(event.time, "switch", f"{event.from_} → {event.to}", event.detail))
            case ZoneEvent():
                stay = "" if event.action == "enter" else f" after {event.dwell_s:.0f} s"
                detail = f"{event.label} {event.id}: {event.action}{stay}"
                self.counts.append(TimelineItem(event.time, "zone", event.name, detail))
            case LineEvent():
                self.counts.append(
                    TimelineItem(event.time, "line", event.name, f"{event.label} {event.id}: {event.direction}")
                )

    def status(self, status: Status, now: float) -> None:
        """Fills in the alarm events that were missed."""
        self._notice_run(status)
        if now - self._alarm_heard > SETTLE_S:
            for name in self._raised - {alarm.name for alarm in status.alarms}:
                self._alarm(status.time, name, False, "The box no longer reports this alarm.")
            for alarm in status.alarms:
                self._alarm(alarm.since, alarm.name, True, alarm.detail)

    def _alarm(self, when: float, name: str, active: bool, detail: str) -> None:
        if active != (name in self._raised) and not (active and len(self._raised) >= MAX_ENTRIES):
            self._raised ^= {name}
            self.entries.append(TimelineItem(when, "raised" if active else "cleared", name, detail))

    def _notice_run(self, message: Status | Event) -> None:
        if self._run not in (None, message.run):
            self.entries.append(TimelineItem(message.time, "restart", "Daemon restarted", ""))
        self._run = message.run
