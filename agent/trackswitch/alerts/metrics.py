"""The metrics that a box and the dashboard have in common, so that one set of Prometheus rules serves both."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Protocol

from prometheus_client import Metric
from prometheus_client.registry import Collector

from trackswitch.alerts.courier import Courier
from trackswitch.messages import Status

Sample = tuple[str, dict[str, str], float]
MEANINGS = {
    "camera_up": "1 while the camera is live.",
    "camera_state": "1 for the camera's state and reason.",
    "camera_reliable": "1 while its tracks can be trusted.",
    "camera_fps": "Frames analysed a second.",
    "camera_latency_seconds": "From decoding to publishing.",
    "frames_dropped_total": "Frames left out for want of time.",
    "searches_hurried_total": "Detection passes left out for want of time.",
    "predicted_f": "Each tracker's predicted F-measure.",
    "alarm_active": "1 for each active alarm.",
    "zone_occupancy": "Objects in a zone.",
    "line_crossings_total": "Crossings of a line.",
    "destination_up": "0 while the last attempt to reach a broker or to notify has failed.",
    "notifications_waiting": "Notifications that are still to be sent.",
}


class Outlet(Protocol):
    name: str
    problem: str | None


def status_samples(status: Status, labels: dict[str, str]) -> Iterator[Sample]:
    yield "camera_up", labels, status.state == "live"
    yield "camera_state", labels | {"state": status.state, "reason": status.reason or ""}, 1
    yield "camera_reliable", labels, status.reliable
    yield "camera_fps", labels, status.fps
    if status.latency_ms is not None:
        yield "camera_latency_seconds", labels, status.latency_ms / 1000
    yield "frames_dropped_total", labels, status.dropped
    yield "searches_hurried_total", labels, status.hurried
    if status.quality:
        yield from (("predicted_f", labels | {"tracker": name}, f) for name, f in status.quality.predicted.items())
    yield from (("alarm_active", labels | {"alarm": alarm.name}, 1) for alarm in status.alarms)
    yield from (("zone_occupancy", labels | {"zone": zone}, count) for zone, count in status.zones.items())
    for line, counted in status.lines.items():
        for way, total in counted.totals.items():
            yield "line_crossings_total", labels | {"line": line, "direction": way}, total


def outlet_samples(outlets: Iterable[Outlet]) -> Iterator[Sample]:
    for outlet in outlets:
        yield "destination_up", {"destination": outlet.name}, not outlet.problem
        if isinstance(outlet, Courier):
            yield "notifications_waiting", {"destination": outlet.name}, outlet.waiting


class Samples(Collector):
    def __init__(self, samples: Callable[[], Iterable[Sample]], meanings: Mapping[str, str]) -> None:
        """`meanings` are of the names that are not in MEANINGS."""
        self._samples, self._meanings = samples, {**MEANINGS, **meanings}

    def collect(self) -> Iterable[Metric]:
        families = {
            name: Metric(f"trackswitch_{name.removesuffix('_total')}", text, "counter" if "_total" in name else "gauge")
            for name, text in self._meanings.items()
        }
        for name, labels, value in self._samples():
            families[name].add_sample(f"trackswitch_{name}", labels, float(value))
        return families.values()
