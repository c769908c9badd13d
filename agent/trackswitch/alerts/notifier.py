"""From stored events to the couriers. A notice is queued in the transaction that stores its event."""

import math
import sqlite3
import time
from collections.abc import Callable
from datetime import tzinfo
from functools import partial

from msgspec.structs import replace

from trackswitch.alerts.courier import Courier
from trackswitch.alerts.notice import Alertable, Notice, notice_of
from trackswitch.alerts.queue import SCHEMA, Queue, insertion
from trackswitch.alerts.rules import Rules
from trackswitch.config.alarms import DEFAULT_TIMES
from trackswitch.config.alerts import Alerting
from trackswitch.messages import Alarm, Status
from trackswitch.store.history import History

SETTLED_S = 5.0
"""An alarm that has stood for this long has had its event."""
GONE_S = 30.0
"""A camera that has been live for this long without an alarm is not about to raise it again after a restart."""
GONE = "The camera no longer reports this alarm."
CLOSE_S = 1.0
Senders = dict[str, Callable[[Notice], str | None]]


def senders_for(alerting: Alerting) -> Senders:
    """Raises for a URL that cannot be used. Nothing is sent."""
    if not alerting.destinations:
        return {}
    from trackswitch.alerts.service import Service

    return {destination.name: Service(destination).send for destination in alerting.destinations}


class Notifier:
    schema = SCHEMA

    def __init__(self, history: History) -> None:
        self.rules, self.queue = Rules(Alerting(), None), Queue(history)
        self.couriers: dict[str, Courier] = {}
        """Replaced whole, so any thread may read it."""
        self._steady: dict[tuple[str, str | None], tuple[object, float]] = {}
        """Each camera's state and alarms, and when they will have lasted for GONE_S."""

    def configure(
        self, alerting: Alerting, timezone: tzinfo | None, senders: Senders, is_ours: Callable[[str, str], bool]
    ) -> None:
        """Once the history has started. What waits for a destination stays with its name when its URL changes."""
        old, couriers = self.couriers, {}
        for name, send in senders.items():
            couriers[name] = old.get(name) or Courier(name, send, self.queue, self.queue.load(name, is_ours))
            couriers[name].send = send
        self.couriers, self.rules = couriers, Rules(alerting, timezone)
        for name in couriers.keys() - old.keys():
            couriers[name].thread.start()
        for name in old.keys() - couriers.keys():
            old[name].close()

    def storing(self, db: sqlite3.Connection, row: int, event: Alertable) -> None:
        for name, notice in self.rules.notices(event).items():
            db.execute(*insertion(name, notice, row))

    def stored(self, event: Alertable, picture: bytes | None = None) -> None:
        for name, notice in self.rules.notices(event).items():
            if courier := self.couriers.get(name):
                courier.add(replace(notice, picture=picture))

    def review(self, status: Status) -> None:
        """Tells what no event will: of an alarm from before its schedule began, and of one that a restart ended."""
        alarm = partial(Alarm, host=status.host, camera=status.camera)
        for active in status.alarms:
            if status.time - active.since > SETTLED_S:
                self.report(alarm(name=active.name, active=True, detail=active.detail, time=active.since))
        key, names = (status.host, status.camera), {active.name for active in status.alarms}
        outline, (before, due) = (status.run, status.state, names), self._steady.get(key, (None, 0.0))
        if outline != before:
            self._steady[key] = outline, status.time + GONE_S
        elif status.state == "live" and status.time >= due:
            self._steady[key] = outline, math.inf
            for name in DEFAULT_TIMES.keys() - names:
                self.report(alarm(name=name, active=False, detail=GONE, time=status.time))

    def report(self, alarm: Alarm) -> None:
        """How an alarm stands now. It may be repeated, as each destination is told only of a change."""
        for name in self.rules.cooldowns(alarm, time.time()):
            if courier := self.couriers.get(name):
                courier.add_if_news(notice_of(alarm, self.rules.timezone))

    def close(self) -> None:
        """Before the history is closed. What cannot be sent within a second waits there for the next start."""
        deadline, couriers = time.monotonic() + CLOSE_S, self.couriers.values()
        for courier in couriers:
            courier.close()
        for courier in couriers:
            courier.thread.join(max(deadline - time.monotonic(), 0))
        self.queue.flush()
