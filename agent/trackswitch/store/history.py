"""The one thread that writes a history. Whoever adds an event never waits, and never meets an error."""

import contextlib
import itertools
import logging
import math
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trackswitch.config.history import HistorySettings
from trackswitch.messages import StoredEvent
from trackswitch.messages.history import Hour
from trackswitch.store.database import Database, is_damage, open_to_read
from trackswitch.store.reading import reading
from trackswitch.store.retention import prune
from trackswitch.transport.error_log import ErrorLog

COMMIT_GAP_S = 0.25
"""What arrives this soon after a commit waits for the next, since each costs a flash card a write."""
RETRY_S, PRUNE_S, HUNG_S = 2.0, 60.0, 3.0
MAX_UNSTORED, MAX_COMMIT = 20_000, 1000
log = logging.getLogger(__name__)


class Listener:
    schema = ""
    """Statements that make its own tables, if they do not exist."""

    def storing(self, db: sqlite3.Connection, row: int, event: StoredEvent) -> None:
        """Inside the event's transaction, which may be rolled back and tried again. `row` is its `events.id`."""

    def stored(self, event: StoredEvent) -> None:
        """Once for each event, in order. It must not block.

        If the disk fails or hangs, the event comes with no serial, and `storing` follows only once the disk is back.
        """


@dataclass(slots=True)
class Pending:
    item: StoredEvent | Hour
    context: Any
    """What the kind of history wants to store with it."""
    number: int
    """Its place in the queue."""
    serial: int | None = None


class History:
    """A box's and a dashboard's differ in `_insert`. Any thread may call the public methods."""

    schema = ""

    def __init__(self, path: Path | None, settings: HistorySettings, clock: Callable[[], float] = time.time) -> None:
        self.path, self.settings, self._clock = path if settings.enabled else None, settings, clock
        self.lost = 0
        """How many events and hours were given up, as too many were waiting."""
        self._database, self._listeners = Database(self.path, self._open), list[Listener]()
        self._unstored, self._unannounced = deque[Pending](), deque[tuple[int, float, StoredEvent]]()
        self._numbers = itertools.count()
        self._jobs: deque[tuple[Callable[[sqlite3.Connection], Any], Future[Any]]] = deque()
        self._changed, self._announcing = threading.Condition(), threading.Lock()
        self._failure: str | None = None
        self._closing = self._hung = self._damaged = False
        self._commit_at = self._retry_at = 0.0
        self._prune_at, self._since_prune = math.inf, 0
        self._errors = ErrorLog("the history")
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)

    @property
    def failing(self) -> bool:
        return bool(self._failure) or self._hung

    @property
    def was_damaged(self) -> bool:
        return self._database.set_aside_as is not None

    @property
    def problem(self) -> str | None:
        """A sentence for the operator. That a damaged file was set aside is told until the next start."""
        if self.failing:
            return f"events cannot be stored: {self._failure or 'the disk does not answer'}"
        if aside := self._database.set_aside_as:
            return f"the history was damaged, and is set aside as {aside.name}"
        return f"{self.lost} events or counts were lost while they could not be stored" if self.lost else None

    def listen(self, listener: Listener) -> None:
        """Before `start`."""
        self._listeners.append(listener)

    def start(self) -> None:
        self._thread.start()
        self.write(lambda _: threading.Thread(target=self._verify, name="verify", daemon=True).start())

    def limit(self, settings: HistorySettings) -> None:
        """Nothing is deleted before the first call."""
        with self._changed:
            self.settings, self._prune_at = settings, 0.0
            self._changed.notify()

    def add(self, item: StoredEvent | Hour, context: Any = None) -> None:
        with self._changed:
            pending = Pending(item, context, next(self._numbers))
            if len(self._unstored) < MAX_UNSTORED:
                self._unstored.append(pending)
            else:
                self.lost += 1
            if not isinstance(item, Hour):
                self._unannounced.append((pending.number, time.monotonic(), item))
            if len(self._unstored) == 1 or self._failure:
                self._changed.notify()

    @property
    def waiting(self) -> int:
        return len(self._unstored)

    def unstored(self) -> list[StoredEvent]:
        with self._changed:
            return [pending.item for pending in self._unstored if not isinstance(pending.item, Hour)]

    def write[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Future[Result]:
        """Runs `work` in a transaction on the history's thread, once what was added before has been stored."""
        future: Future[Result] = Future()
        with self._changed:
            self._jobs.append((work, future))
            self._changed.notify()
        return future

    def ask[Result](self, work: Callable[[sqlite3.Connection], Result], timeout_s: float = HUNG_S) -> Result | None:
        """As `write`, but it waits. None if the disk fails or hangs."""
        with contextlib.suppress(sqlite3.Error, OSError):  # a timeout is an OSError
            return None if self._hung else self.write(work).result(timeout_s)
        return None

    def read[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """On the caller's thread if there is a file, so that a long query holds no event back."""
        if not self.path:
            return self.write(work).result()
        with reading(self.path) as db:
            return work(db)

    def flush(self, timeout_s: float = HUNG_S) -> None:
        if self._unstored and not self.failing:
            self.ask(lambda _: None, timeout_s)

    def watch(self) -> None:
        """Call a few times a second, so that a disk that hangs holds no alarm back."""
        with self._changed:
            self._hung |= bool(self._unannounced) and time.monotonic() - self._unannounced[0][1] > HUNG_S
        if self._hung:
            self._announce_all()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join(0 if self._hung else HUNG_S)
        self._announce_all()

    def _insert(self, db: sqlite3.Connection, batch: list[Pending]) -> None:
        raise NotImplementedError

    def _committed(self, batch: list[Pending]) -> None:
        """Before the listeners are told."""

    def _open(self, db: sqlite3.Connection) -> None:
        for schema in (self.schema, *(listener.schema for listener in self._listeners)):
            db.executescript(schema)

    def _insert_event(
        self,
        db: sqlite3.Connection,
        event: StoredEvent,
        body: bytes,
        id: int | None = None,
        stream: str | None = None,
        state_key: str | None = None,
    ) -> None:
        row = id, stream, event.time, event.host, event.camera, event.__struct_config__.tag, state_key, body.decode()
        inserted = db.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        for listener in self._listeners if inserted.rowcount else ():
            try:
                listener.storing(db, inserted.lastrowid or 0, event)
            except Exception as error:  # its bug must not cost the event, but the disk's fault ends the transaction
                if is_damage(error) or not db.in_transaction:
                    raise
                with self._errors:
                    raise

    def _run(self) -> None:
        closing = False
        while not closing:
            with self._changed:
                while not (self._jobs or self._closing) and (pause := self._next_work() - time.monotonic()) > 0:
                    self._changed.wait(min(pause, PRUNE_S))
                jobs, self._jobs, closing = self._jobs, deque(), self._closing
            with self._errors:
                self._store(retry=closing)
            for work, future in jobs:
                try:
                    future.set_result(self._transact(work))
                except Exception as error:
                    future.set_exception(error)
            with self._errors, contextlib.suppress(sqlite3.Error, OSError):
                self._prune()
            self._hung = False
        self._database.close()

    def _next_work(self) -> float:
        store_at = self._commit_at if self._unannounced else max(self._commit_at, self._retry_at)
        return min(store_at if self._unstored or self._unannounced else math.inf, self._prune_at)

    def _transact[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """A damaged file gives way to a new one at once."""
        if self._damaged:
            self._damaged = False
            self._database.set_aside()
        try:
            with self._database.transaction() as db:
                return work(db)
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        with self._database.transaction() as db:
            return work(db)

    def _store(self, retry: bool) -> None:
        left = len(self._unstored) if retry or time.monotonic() >= self._retry_at else 0
        while left > 0:
            with self._changed:
                batch = list(itertools.islice(self._unstored, MAX_COMMIT))
            left = left - len(batch) if self._commit(batch) else 0
        with self._changed:  # what was given up is announced too
            upto = self._unstored[0].number - 1 if self._unstored else next(self._numbers)
        with self._announcing:
            self._announce(math.inf if self._failure else upto, None)

    def _commit(self, batch: list[Pending]) -> bool:
        self._commit_at = time.monotonic() + COMMIT_GAP_S
        try:
            self._transact(lambda db: self._insert(db, batch))
        except Exception as error:
            failure = getattr(error, "strerror", None) or str(error)
            if not self._failure:
                is_bug = not isinstance(error, sqlite3.Error | OSError)
                log.error("cannot write %s (%s): tracking goes on", self.path, failure, exc_info=is_bug)
            self._failure, self._retry_at = failure, time.monotonic() + RETRY_S
            return False
        if self._failure:
            log.info("%s can be written again", self.path)
        self._failure, self._hung, self._since_prune = None, False, self._since_prune + len(batch)
        with self._changed:
            for _ in batch:
                self._unstored.popleft()
        with self._announcing:
            self._committed(batch)
            for pending in batch:
                self._announce(pending.number, pending.serial)
        return True

    def _announce_all(self) -> None:
        with self._announcing:
            self._announce(math.inf, None)

    def _announce(self, number: float, serial: int | None) -> None:
        """The events up to that one. An event that has gone out with no serial is not changed afterwards."""
        while self._unannounced and self._unannounced[0][0] <= number:
            with self._changed:
                own, _, event = self._unannounced.popleft()
            if serial and own == number:
                event.serial = serial
            for listener in self._listeners:
                with self._errors:
                    listener.stored(event)

    def _prune(self) -> None:
        if self._prune_at <= time.monotonic() or (self._since_prune >= MAX_COMMIT and self._prune_at < math.inf):
            self._prune_at, self._since_prune = time.monotonic() + PRUNE_S, 0
            if self._transact(lambda db: prune(db, self.settings, self._clock())):
                self._prune_at = 0.0

    def _verify(self) -> None:
        """Reads the whole file once, as damage in its old pages would otherwise show only when someone needs them."""
        try:
            if self.path:
                with contextlib.closing(open_to_read(self.path)) as db:
                    self._damaged = db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
        except sqlite3.Error as error:
            self._damaged = is_damage(error)
        if self._damaged:
            self.write(lambda _: None)
