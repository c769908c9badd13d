"""The dashboard's alerts: what its boxes report, and that a box has fallen silent, which none can report itself."""

import math
import sqlite3
import time
from collections import deque
from collections.abc import Iterable
from datetime import tzinfo
from typing import Self

from trackswitch.alerts.notice import Alertable
from trackswitch.alerts.notifier import Notifier, senders_for
from trackswitch.config.alerts import BOX_SILENT, Alerting
from trackswitch.messages import Alarm, Status, StoredEvent
from trackswitch.store.history import MAX_COMMIT, History, Listener
from trackswitch.transport.error_log import ErrorLog

DEFAULT_SILENT_S = 30.0
"""Long enough for a daemon to restart."""
FRESH_S = 3.0
SILENT = "It has stopped reporting, so its cameras may be unwatched. Check its power, its network and its daemon."
RETURNED = "It is reporting again."


class FleetAlerts(Listener):
    """Make it before the history starts, and enter it after."""

    schema = Notifier.schema

    def __init__(
        self, history: History, alerting: Alerting, timezone: tzinfo | None, silent_s: float = DEFAULT_SILENT_S
    ) -> None:
        """Raises for a destination that cannot work."""
        self.notifier = Notifier(history)
        self._history, self._silent_s = history, silent_s
        self._settings = alerting, timezone, senders_for(alerting)
        self._began, self._errors = time.monotonic(), ErrorLog("the alerts")
        self._known_since: dict[str, float] = {}
        """By host, on its own clock. What a box did before the dashboard knew it is history, and alerts no one."""
        self._inserted = deque[Alertable](maxlen=MAX_COMMIT)
        history.listen(self)

    def __enter__(self) -> Self:
        self.notifier.configure(*self._settings, is_ours=lambda *_: True)
        self._began = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self._history.flush()
        self.notifier.close()

    def review(self, cameras: Iterable[tuple[Status, float]]) -> None:
        """Call about once a second, with each camera's last status and its age in seconds. It does not block."""
        ages: dict[str, float] = {}
        for status, age_s in cameras if self.notifier.couriers else ():
            self._known_since[status.host] = min(self._known_since.get(status.host, math.inf), status.time)
            ages[status.host] = min(ages.get(status.host, math.inf), age_s)
            if age_s < FRESH_S:
                with self._errors:
                    self.notifier.review(status)
        listened_s = time.monotonic() - self._began
        for host, age_s in ages.items():
            if min(age_s, listened_s) >= self._silent_s:
                self._report(host, True, SILENT)
            elif age_s < min(FRESH_S, listened_s):
                self._report(host, False, RETURNED)
        self.notifier.queue.flush()

    def storing(self, db: sqlite3.Connection, row: int, event: StoredEvent) -> None:
        if isinstance(event, Alertable) and self._is_news(event):
            self.notifier.storing(db, row, event)
            self._inserted.append(event)

    def stored(self, event: StoredEvent) -> None:
        """The history passes over an event that it has already, and so must the alerts."""
        if not (isinstance(event, Alertable) and self._is_news(event)):
            return
        if self._history.failing or any(event is inserted for inserted in reversed(self._inserted.copy())):
            self.notifier.stored(event)

    def _is_news(self, event: Alertable) -> bool:
        return event.time >= self._known_since.get(event.host, math.inf)

    def _report(self, host: str, silent: bool, detail: str) -> None:
        alarm = Alarm(host=host, camera=None, name=BOX_SILENT, active=silent, detail=detail, time=time.time())
        self.notifier.report(alarm)
