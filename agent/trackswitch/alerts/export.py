"""Taking the alerts' pictures out of a history."""

import sqlite3
from pathlib import Path

from trackswitch.store.reading import Selection


def save_pictures(db: sqlite3.Connection, selection: Selection, folder: Path) -> None:
    """One short query for each, as a reader that lingers makes the history's log grow."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    query = f"""SELECT event, jpeg FROM pictures CROSS JOIN events ON id = event
        WHERE event > ? AND time >= ? AND time < ? AND {selection.where()} ORDER BY event LIMIT 1"""
    serial = 0
    while rows := db.execute(query, (serial, selection.since, selection.until, *selection.cameras * 2)).fetchall():
        ((serial, jpeg),) = rows
        (folder / f"{serial}.jpg").write_bytes(jpeg)
