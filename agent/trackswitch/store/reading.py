"""Reading a history while it is written. Each query is short, as a reader that lingers makes the log grow."""

import contextlib
import math
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from trackswitch.config.history import time_zone
from trackswitch.errors import TrackswitchError
from trackswitch.store.database import is_damage, open_to_read

BOX_FILE, DASHBOARD_FILE = "history.sqlite", "dashboard.sqlite"
PAGE = 5000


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


def site_zone(db: sqlite3.Connection) -> tzinfo | None:
    return time_zone(db.execute("SELECT max(value) FROM meta WHERE key = 'timezone'").fetchone()[0])


def check_cameras(db: sqlite3.Connection, cameras: tuple[str, ...]) -> None:
    """A mistyped name must not pass for a camera that saw nothing."""
    for name in cameras:
        where = Selection((name,)).where()
        queries = (f"SELECT 1 FROM {table} WHERE {where} LIMIT 1" for table in ("hours", "events"))
        if not any(db.execute(query, (name, name)).fetchone() for query in queries):
            known = ", ".join(camera for (camera,) in db.execute("SELECT DISTINCT camera FROM hours ORDER BY 1"))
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
