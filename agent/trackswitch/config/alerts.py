"""The rules that choose which events reach people, checked against the cameras so that none is silently idle."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from trackswitch.config.address import redact
from trackswitch.config.alarms import AlarmName
from trackswitch.config.destinations import Broker, Destination
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.schedule import Schedule, parse_schedule
from trackswitch.config.shapes import Line, Shape
from trackswitch.config.tables import nearest
from trackswitch.errors import TrackswitchError

MAX_RULES = 256
BOX_SILENT = "BoxSilent"
"""The alarm that the dashboard raises for a box."""


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An empty list means all. A rule with no zones and no lines is about alarms."""

    notify: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    cameras: tuple[str, ...] = ()
    alarms: tuple[Literal[AlarmName, "BoxSilent"], ...] = ()
    zones: tuple[str, ...] = ()
    action: Literal["enter", "dwell", "leave"] | None = None
    """Unset, it is `enter`."""
    dwell_s: float | None = None
    """Only so that whoever looks for it here is told where it is."""
    lines: tuple[str, ...] = ()
    directions: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    schedule: str | tuple[str, ...] = ()
    cooldown_s: Annotated[float, Meta(ge=0, le=86_400)] = 300.0
    """After a few messages about one zone or line, the time between further ones."""

    @property
    def about_alarms(self) -> bool:
        return bool(self.alarms) or not (self.zones or self.lines)

    def shapes(self, camera: str, monitoring: Monitoring) -> list[Shape]:
        """The zones and lines of this camera that it watches."""
        if self.cameras and camera not in self.cameras:
            return []
        zones: list[Shape] = [zone for name, zone in monitoring.zones.items() if name in self.zones]
        return zones + [line for name, line in monitoring.lines.items() if name in self.lines]


@dataclass(frozen=True)
class Alerting:
    brokers: tuple[Broker, ...] = ()
    destinations: tuple[Destination, ...] = ()
    rules: tuple[tuple[Rule, Schedule], ...] = ()


def read_rules(
    rules: Sequence[Rule], destinations: Sequence[Destination], cameras: Mapping[str, Monitoring]
) -> tuple[tuple[Rule, Schedule], ...]:
    """With no `cameras`, as in the dashboard, the names of cameras and shapes are taken on trust."""
    if len(rules) > MAX_RULES:
        raise TrackswitchError(f"there are more rules than the limit of {MAX_RULES}")
    if rules and not destinations:
        raise TrackswitchError("[[rules]] have nowhere to send: add a [[notify]] table")
    read = []
    for place, rule in enumerate(rules):
        try:
            _check_keys(rule)
            _check_names(rule.notify, [destination.name for destination in destinations], "destination")
            if cameras:
                _check_against(rule, cameras)
            read.append((rule, parse_schedule([rule.schedule] if isinstance(rule.schedule, str) else rule.schedule)))
        except TrackswitchError as error:
            raise TrackswitchError(f"rules[{place}]: {error}") from None
    return tuple(read)


def _check_keys(rule: Rule) -> None:
    if rule.dwell_s is not None:
        raise TrackswitchError('`dwell_s` belongs to the zone: set it there, and write action = "dwell" here')
    if rule.classes and not (rule.zones or rule.lines):
        raise TrackswitchError("`classes` needs `zones` or `lines`. A zone may cover the whole picture")
    if rule.action and not rule.zones:
        raise TrackswitchError("`action` needs `zones`")
    if rule.directions and not rule.lines:
        raise TrackswitchError("`directions` needs `lines`")


def _check_against(rule: Rule, cameras: Mapping[str, Monitoring]) -> None:
    if rule.hosts or set(rule.alarms) == {BOX_SILENT}:
        raise TrackswitchError(f"`hosts` and {BOX_SILENT} are for the dashboard's rules, in a file with no cameras")
    _check_names(rule.cameras, cameras, "camera")
    chosen = {name: camera for name, camera in cameras.items() if not rule.cameras or name in rule.cameras}
    _check_names(rule.zones, [zone for camera in chosen.values() for zone in camera.zones], "zone")
    _check_names(rule.lines, [line for camera in chosen.values() for line in camera.lines], "line")
    shapes = [shape for name, camera in chosen.items() for shape in rule.shapes(name, camera)]
    ways = [way for shape in shapes if isinstance(shape, Line) for way in shape.directions]
    _check_names(rule.directions, ways, "direction")
    if all(shape.classes for shape in shapes):
        counted = [label.casefold() for shape in shapes for label in shape.classes]
        _check_names(map(str.casefold, rule.classes), counted, "class, among those that its zones and lines count,")


def _check_names(names: Iterable[str], valid: Collection[str], kind: str) -> None:
    for name in names:
        if name not in valid:
            hint = nearest(name, valid) if valid else "its cameras have none"
            raise TrackswitchError(f"there is no {kind} named {redact(name)!r}: {hint}")
