"""A daemon's alerts: its notifications, its brokers, and the pictures for both."""

import queue
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from trackswitch.alerts.courier import Courier
from trackswitch.alerts.notice import Alertable
from trackswitch.alerts.notifier import Notifier, senders_for
from trackswitch.alerts.pictures import Snapshot, Snapshots
from trackswitch.alerts.rules import check_classes
from trackswitch.config import CameraConfig, Config
from trackswitch.config.destinations import Broker
from trackswitch.detection.classes import Labels
from trackswitch.messages import Alarm, Event, Status, StoredEvent, Tracks, wire
from trackswitch.picture.frame import Frame
from trackswitch.store.history import History, Listener
from trackswitch.transport.error_log import ErrorLog

if TYPE_CHECKING:
    from trackswitch.alerts.mqtt import Mqtt

CLOSE_S = 1.5


class BoxAlerts(Listener):
    """Its thread feeds the brokers and reviews the statuses, so a frame's thread only ever queues."""

    schema = Notifier.schema

    def __init__(self, history: History, stamper: wire.Stamper, clock: Callable[[], float]) -> None:
        self.notifier = Notifier(history)
        self.brokers: dict[Broker, Mqtt] = {}
        """Replaced whole, so any thread may read it."""
        self._history, self._stamper, self._clock = history, stamper, clock
        self._snapshots = Snapshots()
        self._work: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._errors = ErrorLog("the alerts")
        self._thread = threading.Thread(target=self._run, name="alerts", daemon=True)
        history.listen(self)

    @property
    def outlets(self) -> list[Courier | Mqtt]:
        return [*self.notifier.couriers.values(), *self.brokers.values()]

    def prepare(self, config: Config, labels: Mapping[str, Labels]) -> Callable[[], None]:
        """Raises for a rule or a destination that cannot work. What it returns puts the config into force."""
        check_classes(config, labels)
        senders, brokers = senders_for(config.alerting), {}
        for broker in config.alerting.brokers:
            from trackswitch.alerts.mqtt import Mqtt

            brokers[broker] = self.brokers.get(broker) or Mqtt(broker, config.host)

        def apply() -> None:
            self.notifier.configure(config.alerting, config.timezone, senders, lambda _, name: name in config.cameras)
            for gone in self.brokers.keys() - brokers.keys():
                self.brokers[gone].close()
            for mqtt in brokers.values():
                mqtt.configure(config.cameras)
            self.brokers = brokers
            if (senders or brokers) and not self._thread.ident:
                self._thread.start()

        return apply

    def see(self, name: str, camera: CameraConfig, frame: Frame, tracks: Tracks, events: Iterable[Event]) -> None:
        """On a frame's thread, before its events are published."""
        for event in events if camera.reading.snapshots else ():
            event.camera = name
            if isinstance(event, Alertable) and self._is_alert(event):
                self._snapshots.offer(Snapshot(event, frame, tracks, camera.monitoring))

    def hear(self, status: Status) -> None:
        if self._thread.ident:
            self._work.put(partial(self._take_status, replace(status), self._clock()))

    def storing(self, db: sqlite3.Connection, row: int, event: StoredEvent) -> None:
        if isinstance(event, Alertable):
            self.notifier.storing(db, row, event)
            if picture := self._draw(self._snapshots.find(event)):
                db.execute("INSERT INTO pictures VALUES (?, ?)", (row, picture))

    def stored(self, event: StoredEvent) -> None:
        snapshot = self._snapshots.find(event, release=True)
        if self._thread.ident:
            self._work.put(partial(self._take_event, event, snapshot))

    def close(self) -> None:
        """After the cameras have stopped, and before the history is closed."""
        if self._thread.ident:
            self._history.flush(CLOSE_S)
            self._work.put(None)
            self._thread.join(CLOSE_S)
            closing = [threading.Thread(target=mqtt.close, daemon=True) for mqtt in self.brokers.values()]
            for thread in closing:
                thread.start()
            self.notifier.close()
            for thread in closing:
                thread.join(CLOSE_S)

    def _is_alert(self, event: Alertable) -> bool:
        return event.active if isinstance(event, Alarm) else bool(self.notifier.rules.cooldowns(event, event.time))

    def _draw(self, snapshot: Snapshot | None) -> bytes | None:
        with self._errors:  # an alert goes out even if its picture cannot be made
            return snapshot.jpeg if snapshot else None
        return None

    def _run(self) -> None:
        flushed = 0.0
        while work := self._work.get():
            with self._errors:
                work()
            if time.monotonic() - flushed > 1:
                flushed = time.monotonic()
                self.notifier.queue.flush()

    def _take_event(self, event: StoredEvent, snapshot: Snapshot | None) -> None:
        picture = self._draw(snapshot)
        for mqtt in self.brokers.values():
            mqtt.event(event, picture)
        if isinstance(event, Alertable):
            self.notifier.stored(event, picture)

    def _take_status(self, status: Status, when: float) -> None:
        self._stamper.stamp(status, status.camera, when)
        for mqtt in self.brokers.values():
            mqtt.status(status)
        self.notifier.review(status)
