"""Which destinations an event goes to."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo

from trackswitch.alerts.notice import Alertable, Notice, notice_of
from trackswitch.config import Config
from trackswitch.config.alerts import Alerting, Rule
from trackswitch.detection.classes import Labels, folded
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Alarm, ZoneEvent


@dataclass(frozen=True)
class Rules:
    alerting: Alerting
    timezone: tzinfo | None

    def notices(self, event: Alertable) -> dict[str, Notice]:
        """By destination, once however many rules ask for it."""
        return {name: notice_of(event, self.timezone, gap) for name, gap in self.cooldowns(event, event.time).items()}

    def cooldowns(self, event: Alertable, time: float) -> dict[str, float]:
        """The destinations that want `event` by the schedule at `time`, each with its shortest cooldown.

        An alarm's end is offered to all, since whoever heard of the alarm should hear of that at any hour.
        """
        local, found = datetime.fromtimestamp(time, self.timezone), {}
        for destination in self.alerting.destinations:
            own = [(rule, hours) for rule, hours in self.alerting.rules if _among(destination.name, rule.notify)]
            if cooldowns := [rule.cooldown_s for rule, hours in own if _matches(rule, event) and hours.covers(local)]:
                found[destination.name] = min(cooldowns)
            elif isinstance(event, Alarm):
                by_default = destination.alarms and not any(rule.about_alarms for rule, _ in own)
                if by_default or not event.active:
                    found[destination.name] = 0.0
        return found


def check_classes(config: Config, labels: Mapping[str, Labels]) -> None:
    """Raises for a rule that waits for a class which one of its cameras cannot report."""
    for place, (rule, _) in enumerate(config.alerting.rules):
        for name, camera in config.cameras.items():
            try:
                if rule.shapes(name, camera.monitoring):
                    labels[name].resolve(rule.classes, f"rules[{place}].classes")
            except TrackswitchError as error:
                raise TrackswitchError(f"{name}: {error}") from None


def _matches(rule: Rule, event: Alertable) -> bool:
    """A whole box's alarm concerns any camera on it."""
    if not (_among(event.host, rule.hosts) and (not event.camera or _among(event.camera, rule.cameras))):
        return False
    if isinstance(event, Alarm):
        return rule.about_alarms and _among(event.name, rule.alarms)
    if not _among(event.label.casefold(), folded(rule.classes)):
        return False
    if isinstance(event, ZoneEvent):
        return event.name in rule.zones and event.action == (rule.action or "enter")
    return event.name in rule.lines and _among(event.direction, rule.directions)


def _among(name: str, chosen: Collection[str]) -> bool:
    return not chosen or name in chosen
