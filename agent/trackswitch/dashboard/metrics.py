"""The whole fleet for Prometheus, under the names that a box uses, with `host` as a further label."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest

from trackswitch.alerts.metrics import Sample, Samples, outlet_samples, status_samples
from trackswitch.dashboard.feed import Feed
from trackswitch.dashboard.fleet import SILENT_S

MEANINGS = {"box_up": "1 while the box is heard.", "history_up": "1 while events can be stored."}


def exposition(feed: Feed) -> bytes:
    registry = CollectorRegistry()
    registry.register(Samples(lambda: _samples(feed), MEANINGS))
    return generate_latest(registry)


def _samples(feed: Feed) -> Iterator[Sample]:
    """A silent camera is down and has no other series, as its last status may no longer hold."""
    boxes: dict[str, bool] = {}
    for status, age_s in feed.cameras():
        labels, heard = {"host": status.host, "camera": status.camera or ""}, age_s <= SILENT_S
        boxes[status.host] = boxes.get(status.host, False) or heard
        yield from status_samples(status, labels) if heard else [("camera_up", labels, 0)]
    yield from (("box_up", {"host": host}, heard) for host, heard in boxes.items())
    yield "history_up", {}, not feed.history.failing
    yield from outlet_samples(feed.alerts.notifier.couriers.values() if feed.alerts else ())
