"""Reading a history while it is written. Each query is short, as a reader that lingers makes the log grow."""

import contextlib
import math
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from trackswitch.config.history import time_zone
from trackswitch.errors import TrackswitchError
from trackswitch.store.database import is_damage, open_to_read

BOX_FILE, DASHBOARD_FILE = "history.sqlite", "dashboard.sqlite"
PAGE = 5000
Key = tuple[str, str]
"""Host and camera."""


@dataclass(frozen=True)
class Selection:
    cameras: tuple[str, ...] = ()
    """Each is NAME or HOST/NAME. None means all."""
    since: float = -math.inf
    until: float = math.inf

    def where(self) -> str:
        """The condition on `cameras`, which are its parameters twice over."""
        marks = ", ".join("?" * len(self.cameras))
        return f"(camera IN ({marks}) OR host || '/' || camera IN ({marks}))" if self.cameras else "1"


@contextlib.contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with contextlib.closing(open_to_read(path)) as db:
            yield db
    except sqlite3.Error as error:
        cause = "it is damaged" if is_damage(error) else error
        raise TrackswitchError(f"cannot read the history in {path}: {cause}") from None


def known_cameras(db: sqlite3.Connection, cameras: tuple[str, ...] = ()) -> list[Key]:
    """Those that have hours. It steps along the index, where DISTINCT would read every row."""
    query = "SELECT host, camera FROM hours WHERE {} ORDER BY host, camera LIMIT 1"
    found, key = [], ("", "")
    while key := (
        db.execute(query.format("host = ? AND camera > ?"), key).fetchone()
        or db.execute(query.format("host > ?"), key[:1]).fetchone()
    ):
        if not cameras or key[1] in cameras or "/".join(key) in cameras:
            found.append(key)
    return found


def site_zone(db: sqlite3.Connection, cameras: tuple[str, ...] = ()) -> ZoneInfo | None:
    """A box's own, or in a dashboard's history the one that those cameras' boxes share. None is this machine's."""
    zones = dict(db.execute("SELECT key, value FROM meta WHERE key LIKE 'timezone%'"))
    names = {zones.get(f"timezone/{host}") for host, _ in known_cameras(db, cameras)}
    return time_zone(zones.get("timezone") or (names.pop() if len(names) == 1 else None))


def check_cameras(db: sqlite3.Connection, cameras: tuple[str, ...]) -> None:
    """A mistyped name must not pass for a camera that saw nothing."""
    for name in cameras:
        where = Selection((name,)).where()
        queries = (f"SELECT 1 FROM {table} WHERE {where} LIMIT 1" for table in ("hours", "events"))
        if not any(db.execute(query, (name, name)).fetchone() for query in queries):
            known = ", ".join(sorted({camera for _, camera in known_cameras(db)}))
            raise TrackswitchError(f"the history has no camera named {name!r}: it has {known or 'none yet'}")


def event_pages(db: sqlite3.Connection, selection: Selection) -> Iterator[list[bytes]]:
    """Bodies, in the order in which they were stored."""
    span = selection.since, selection.until
    place, last = db.execute("SELECT min(id), max(id) FROM events WHERE time >= ? AND time < ?", span).fetchone()
    query = f"""SELECT id, CAST(body AS BLOB) FROM events NOT INDEXED
        WHERE id BETWEEN ? AND ? AND time >= ? AND time < ? AND {selection.where()} ORDER BY id LIMIT {PAGE}"""
    while rows := db.execute(query, (place, last, *span, *selection.cameras * 2)).fetchall():
        yield [body for _, body in rows]
        place = rows[-1][0] + 1
