"""What an operator is told about one camera: its alarms, zones and counting lines."""

import copy
import math
import threading
from collections.abc import Sequence
from typing import Protocol

from trackswitch.analytics.alarms.baseline import Baseline
from trackswitch.analytics.alarms.camera import Health
from trackswitch.analytics.alarms.diagnosis import ACCEPT
from trackswitch.analytics.lines import LineCounter
from trackswitch.analytics.paths import Paths
from trackswitch.analytics.reliability import Reliability
from trackswitch.analytics.zones import ZoneCounter
from trackswitch.config.monitoring import Monitoring
from trackswitch.messages import ActiveAlarm, Event, LineTotals, Quality, Status, TrackEnd, Tracks
from trackswitch.messages.shapes import Shapes
from trackswitch.picture.frame import Frame

COUNT_EVERY_S = 0.13
"""A crossing is found between two positions, so counting need not see every frame."""


class Analysed(Protocol):
    """What the monitor reads of a pipeline's `Analysis`."""

    @property
    def tracks(self) -> Tracks: ...
    @property
    def quality(self) -> Quality | None: ...
    @property
    def events(self) -> Sequence[Event]: ...
    @property
    def trust(self) -> float: ...


class Monitor:
    """It has no clock, file or thread of its own, and any thread may call it."""

    def __init__(self, settings: Monitoring | None = None, accept_command: str = ACCEPT) -> None:
        self._lock = threading.Lock()
        self._health, self._counted = Health(accept_command), -math.inf
        self._paths, self._reliability = Paths(), Reliability()
        self._zones: dict[str, ZoneCounter] = {}
        self._lines: dict[str, LineCounter] = {}
        self._totals: dict[str, LineTotals] = {}
        """Also of lines that have left the config, so that a slip in it loses no count."""
        self.reconfigure(settings or Monitoring())

    def reconfigure(self, settings: Monitoring) -> list[Event]:
        """Keeps the learnt baseline, the totals, and whoever is in a zone that has not changed."""
        with self._lock:
            events: list[Event] = [*self._health.configure(settings.alarms, settings.ignore)]
            zones, lines = ({name: s.points for name, s in kind.items()} for kind in (settings.zones, settings.lines))
            self.shapes = Shapes(settings.ignore, zones, lines) if settings.ignore or zones or lines else None
            for name, counter in list(self._zones.items()):
                if counter.zone != settings.zones.get(name):
                    events += self._zones.pop(name).close()
            self._zones = {name: self._zones.get(name) or ZoneCounter(name, z) for name, z in settings.zones.items()}
            same = {name: counter for name, counter in self._lines.items() if counter.line == settings.lines.get(name)}
            self._lines = {name: same.get(name) or LineCounter(name, line) for name, line in settings.lines.items()}
            return events

    def observe(self, frame: Frame, analysis: Analysed) -> list[Event]:
        """Call before publishing `analysis`, as this sets its `reliable`, and an alarm may lower its `predicted`."""
        tracks = analysis.tracks
        events: list[Event] = []
        with self._lock:
            self._reliability.from_prediction(tracks, analysis.trust)
            if analysis.quality:
                events += self._health.observe(frame, analysis.quality, tracks)
            self._reliability.from_alarms(tracks, analysis.quality, self._health.alarms)
            if analysis.events or not 0 <= tracks.pts - self._counted < COUNT_EVERY_S:
                events += self._count(tracks, analysis.events, frame.time)
        for event in events:
            event.frame, event.pts, event.time = tracks.frame, tracks.pts, event.time or frame.time
        return events

    def _count(self, tracks: Tracks, news: Sequence[Event], now: float) -> list[Event]:
        self._counted = tracks.pts
        events: list[Event] = []
        real = self._paths.update(tracks) if self._zones or self._lines else set()
        for zone in self._zones.values():
            events += zone.update(tracks, now, real, [event.id for event in news if isinstance(event, TrackEnd)])
        for name, line in self._lines.items():
            if name not in self._totals:
                self._totals[name] = LineTotals({}, now)
            events += line.update(tracks, now, real, self._totals[name].totals)
        return events

    def lost(self, now: float, detail: str | None = None) -> list[Event]:
        """There is no picture at `now`, in Unix seconds. Call it about once a second until there is."""
        events = self.end()
        with self._lock:
            return [*events, *self._health.lost(now, detail)]

    def end(self) -> list[Event]:
        """The stream is over: crossings that were waiting are settled, and everyone leaves the zones."""
        with self._lock:
            real = self._paths.close()
            events: list[Event] = []
            for name, line in self._lines.items():
                if name in self._totals:
                    events += line.close(real, self._totals[name].totals)
            return events + [event for zone in self._zones.values() for event in zone.close(real)]

    def accept(self) -> list[Event]:
        """Take the present view as the baseline. One that shows nothing is refused."""
        with self._lock:
            return [*self._health.accept()]

    @property
    def alarms(self) -> list[ActiveAlarm]:
        with self._lock:
            return self._health.alarms

    @property
    def learning(self) -> bool:
        with self._lock:
            return self._health.picture.learning

    @property
    def zones(self) -> dict[str, int]:
        with self._lock:
            return {name: zone.occupancy for name, zone in self._zones.items()}

    @property
    def lines(self) -> dict[str, LineTotals]:
        with self._lock:
            return {
                name: LineTotals({way: kept.totals.get(way, 0) for way in counter.line.directions}, kept.since)
                for name, counter in self._lines.items()
                if (kept := self._totals.get(name))
            }

    def complete(self, status: Status) -> Status:
        """Fills in the monitor's part of `status`, and returns it."""
        status.alarms, status.zones, status.lines, status.shapes = self.alarms, self.zones, self.lines, self.shapes
        status.learning |= self.learning
        status.trust = round(self._reliability.trust, 3) if status.state == "live" else None
        return status

    def copy_totals(self) -> dict[str, LineTotals]:
        with self._lock:
            return copy.deepcopy(self._totals)

    def copy_baseline(self) -> Baseline:
        with self._lock:
            return copy.deepcopy(self._health.picture.baseline)

    @property
    def baseline_revision(self) -> int:
        """Grows when the baseline has changed in a way that should be saved at once."""
        return self._health.picture.revision

    def restore(self, baseline: Baseline | None, totals: dict[str, LineTotals]) -> None:
        """Before the first frame."""
        with self._lock:
            self._health.picture.baseline, self._totals = baseline or Baseline(), totals
