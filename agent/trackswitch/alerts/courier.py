"""The thread that delivers to one destination, and tries again until it can."""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from trackswitch.alerts.notice import Notice
from trackswitch.alerts.queue import MAX_AGE_S, Queue
from trackswitch.alerts.subject import Subject
from trackswitch.transport.error_log import ErrorLog

MIN_RETRY_S, MAX_RETRY_S = 1.0, 120.0
RETRY_SHARE = 0.25
"""The pause before another attempt, as a share of the time for which a message has been failing."""
PICTURE_S = 10.0
"""A message that has failed for this long is also tried without its picture, which may be what is refused."""
log = logging.getLogger(__name__)


class Retry(NamedTuple):
    at: float
    failing_since: float


class Courier:
    """Each subject is retried by itself, so that one message which is always refused holds up no other."""

    def __init__(
        self, name: str, send: Callable[[Notice], str | None], queue: Queue, subjects: dict[str, Subject]
    ) -> None:
        self.name, self.send, self._queue = name, send, queue
        self.problem: str | None = None
        self._subjects, self._retries = defaultdict(Subject, subjects), dict[str, Retry]()
        self._pending = {key for key, subject in subjects.items() if subject.waiting}
        self._changed, self._closing = threading.Condition(), False
        self._errors = ErrorLog(f"notifying {name}")
        self.thread = threading.Thread(target=self._run, name=f"notify {name}", daemon=True)

    @property
    def waiting(self) -> int:
        with self._changed:
            return sum(len(self._subjects[key].waiting) for key in self._pending)

    def add(self, notice: Notice) -> None:
        with self._changed:
            self._subjects[notice.subject].add(notice)
            self._pending.add(notice.subject)
            self._record(notice.subject)
            self._changed.notify()

    def add_if_news(self, notice: Notice) -> None:
        """For how an alarm stands, rather than for an event, which the history would have queued."""
        with self._changed:
            told = self._subjects[notice.subject].told if notice.subject in self._subjects else Subject().told
            if notice.kind == "raised" and told.raised is None:
                is_news = not notice.camera or notice.time > told.cleared
            else:
                is_news = notice.kind == "cleared" and told.raised is not None
            if is_news:
                self._queue.put(self.name, notice)
                self.add(notice)

    def close(self) -> None:
        """The thread ends once nothing is due, or at the first failure."""
        with self._changed:
            self._closing = True
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                while not (message := self._due()):
                    if self._closing:
                        return
                    self._changed.wait(0.25 if self._pending else None)
            with self._errors:
                self._deliver(message)
            if self._closing and self.problem:
                return

    def _due(self) -> Notice | None:
        now, due = time.monotonic(), []
        for key in list(self._pending):
            subject = self._subjects[key]
            if (key not in self._retries or self._retries[key].at <= now) and (message := subject.next(time.time())):
                due.append(message)
            if subject.settled:
                self._record(key)
            if not subject.waiting:
                self._pending.discard(key)
        never = Retry(-math.inf, 0)
        return min(due, key=lambda message: (self._retries.get(message.subject, never).at, message.time), default=None)

    def _deliver(self, message: Notice) -> None:
        key, began = message.subject, time.monotonic()
        since = self._retries[key].failing_since if key in self._retries else began
        problem = self.send(message)
        if problem and message.picture and began - since >= PICTURE_S:
            problem = self.send(replace(message, picture=None))
        if problem and not self.problem:
            log.warning("cannot notify %s: %s. Its messages are kept, and tried again", self.name, problem)
        elif self.problem and not problem:
            log.info("%s takes messages again", self.name)
        self.problem, now = problem, time.monotonic()
        if not problem:
            self._retries = {other: Retry(0, retry.failing_since) for other, retry in self._retries.items()}
        elif time.time() - message.time < MAX_AGE_S or now - since < MAX_RETRY_S:
            self._retries[key] = Retry(now + min(max(RETRY_SHARE * (now - since), MIN_RETRY_S), MAX_RETRY_S), since)
            with self._changed:
                self._subjects[key].unsent()
                self._record(key)
            return
        else:
            log.warning("gave up a week-old message to %s: %s", self.name, message.title)
        with self._changed:
            self._retries.pop(key, None)
            self._subjects[key].sent(message, time.time())
            self._record(key)
        self._queue.flush()

    def _record(self, key: str) -> None:
        subject = self._subjects[key]
        self._queue.settle(self.name, key, subject.told, subject.settled)
        subject.settled = []
