"""Messages that say that something happened."""

from typing import Literal

from msgspec import field

from trackswitch.messages.header import Box, Header


class _Event(Header, kw_only=True, tag_field="type"):
    kind: Literal["event"] = "event"
    frame: int | None = None
    """None when no frame caused it, as when a camera is lost."""
    pts: float | None = None


class Switch(_Event, kw_only=True, tag="switch"):
    from_: str = field(name="from")
    to: str
    reason: str
    detail: str


class _TrackEvent(_Event, kw_only=True):
    id: int
    label: str


class TrackStart(_TrackEvent, kw_only=True, tag="track_start"):
    box: Box


class TrackEnd(_TrackEvent, kw_only=True, tag="track_end"):
    box: Box


class Alarm(_Event, kw_only=True, tag="alarm"):
    name: str
    active: bool
    detail: str


class ZoneEvent(_TrackEvent, kw_only=True, tag="zone"):
    name: str
    action: str
    """`enter`, `dwell` or `leave`."""
    dwell_s: float


class LineEvent(_TrackEvent, kw_only=True, tag="line"):
    name: str
    direction: str
    total: int


Event = Switch | TrackStart | TrackEnd | Alarm | ZoneEvent | LineEvent
