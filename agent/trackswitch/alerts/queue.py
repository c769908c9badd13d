"""The notifications' tables in the history: what waits, and what each destination was told.

A destination is known here by its name alone. Daemons that share a state folder share these tables.
"""

import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from trackswitch.alerts.notice import Notice
from trackswitch.alerts.subject import Subject, Told
from trackswitch.store.history import History

SCHEMA = """
CREATE TABLE IF NOT EXISTS notices (
    destination TEXT, id TEXT, event INTEGER, time REAL NOT NULL, body TEXT NOT NULL, UNIQUE (destination, id)
);
CREATE TABLE IF NOT EXISTS told (
    destination TEXT, subject TEXT, body TEXT NOT NULL, PRIMARY KEY (destination, subject)
) WITHOUT ROWID;
"""
MAX_AGE_S = 7 * 86_400.0
Statement = tuple[str, tuple[Any, ...]]


def insertion(destination: str, notice: Notice, event: int | None) -> Statement:
    body = msgspec.json.encode(replace(notice, picture=None)).decode()
    return "INSERT OR IGNORE INTO notices VALUES (?, ?, ?, ?, ?)", (destination, notice.id, event, notice.time, body)


class Queue:
    """Changes gather in memory, and stay there for as long as the disk fails. No method but `load` waits for it."""

    def __init__(self, history: History) -> None:
        self._history, self._lock = history, threading.Lock()
        self._changes: dict[tuple[str, ...], Statement] = {}
        """The last unwritten change to each row."""

    def load(self, destination: str, is_ours: Callable[[str, str], bool]) -> dict[str, Subject]:
        """`is_ours` is asked about a host and a camera."""

        def read(db: sqlite3.Connection) -> dict[str, Subject]:
            subjects = defaultdict[str, Subject](Subject)
            for key, body in db.execute("SELECT subject, body FROM told WHERE destination = ?", (destination,)):
                subjects[key].told = msgspec.json.decode(body, type=Told)
            waiting = "SELECT body, jpeg FROM notices LEFT JOIN pictures USING (event) WHERE destination = ?"
            for body, jpeg in db.execute(f"{waiting} ORDER BY notices.rowid", (destination,)):
                notice = replace(msgspec.json.decode(body, type=Notice), picture=jpeg)
                if is_ours(notice.host, notice.camera):
                    subjects[notice.subject].restore(notice)
            stale = destination, time.time() - 2 * MAX_AGE_S
            db.execute("DELETE FROM notices WHERE destination != ? AND time < ?", stale)
            return subjects

        return self._history.ask(read, timeout_s=10) or {}

    def put(self, destination: str, notice: Notice) -> None:
        with self._lock:
            self._changes["notice", destination, notice.id] = insertion(destination, notice, None)

    def settle(self, destination: str, subject: str, told: Told, notices: Iterable[Notice]) -> None:
        delete = "DELETE FROM notices WHERE destination = ? AND id = ?"
        row = destination, subject, msgspec.json.encode(told).decode()
        with self._lock:
            for notice in notices:
                self._changes["notice", destination, notice.id] = delete, (destination, notice.id)
            self._changes["told", destination, subject] = "REPLACE INTO told VALUES (?, ?, ?)", row

    def flush(self) -> None:
        """Not while events wait for the disk, as a notice must be inserted before it is deleted."""
        with self._lock:
            if not self._changes or self._history.failing:
                return
            changes = self._changes.copy()
            writing = self._history.write(lambda db: [db.execute(*each).rowcount for each in changes.values()])
        writing.add_done_callback(lambda done: None if done.exception() else self._written(changes))

    def _written(self, changes: dict[tuple[str, ...], Statement]) -> None:
        with self._lock:
            self._changes = {key: new for key, new in self._changes.items() if new is not changes.get(key)}
