"""A box's history as it is kept, and as it travels to a subscriber that resumes."""

from typing import Literal

from msgspec import Raw, Struct, field

BATCHES = b"~history/"
"""The topic of each new batch. A subscription to `~replay/STREAM/SERIAL/` asks for the batch after that serial."""
REPLAY = b"~replay/"
HOURS = b"hour/"
KEPT = b"~kept/"


def kept_topic(stream: str, after: int) -> bytes:
    """On a preview socket, a subscription to it asks for the next stored picture after that serial."""
    return b"%s%s/%d/" % (KEPT, stream.encode(), after)


class KeptPicture(Struct, kw_only=True):
    """The event that a stored picture belongs to. The JPEG follows it, as it does a preview's header."""

    v: int = 1
    kind: Literal["kept"] = "kept"
    stream: str
    serial: int
    host: str
    camera: str
    run: str
    seq: int


class Occupancy(Struct):
    entries: int = 0
    object_s: float = 0.0
    """The number of objects in the zone, summed over the seconds."""
    peak: int = 0


class Hour(Struct, kw_only=True):
    """One camera in one hour of its site's clock. Each change gives it a new serial."""

    serial: int = 0
    host: str
    camera: str
    start: int
    """Unix seconds."""
    offset_s: int
    """How far the site's clock was ahead of UTC."""
    since: float | None = None
    until: float = 0.0
    """When the camera was first and last sampled."""
    last: bool = False
    """The camera then left the config, or its file ended, so the hours that follow are not down time."""
    live_s: float = 0.0
    reliable_s: float = 0.0
    lines: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    """Crossings by line, direction and label."""
    zones: dict[str, Occupancy] = field(default_factory=dict)

    def add(self, other: Hour) -> None:
        self.live_s, self.reliable_s = self.live_s + other.live_s, self.reliable_s + other.reliable_s
        self.since = self.since or other.since
        if other.until >= self.until:
            self.until, self.last = other.until, other.last
        for line, directions in other.lines.items():
            for direction, labels in directions.items():
                counts = self.lines.setdefault(line, {}).setdefault(direction, {})
                counts |= {label: counts.get(label, 0) + count for label, count in labels.items()}
        for name, more in other.zones.items():
            zone = self.zones.get(name, Occupancy())
            object_s = round(zone.object_s + more.object_s, 2)
            self.zones[name] = Occupancy(zone.entries + more.entries, object_s, max(zone.peak, more.peak))


class Batch(Struct, kw_only=True):
    """All that one daemon's history holds with a serial above `after`, up to and including `upto`."""

    v: int = 1
    stream: str
    """Names that daemon's history, across restarts."""
    after: int
    upto: int
    items: list[tuple[int, str, Raw]] = []
    """The serial, the topic and the body of each event or hour, in order."""
