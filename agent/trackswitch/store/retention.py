"""Keeping a history within its limits, a short transaction at a time."""

import sqlite3

from trackswitch.config.history import HistorySettings
from trackswitch.store.hours import DAY_S

AGED_AT_ONCE, SURPLUS_AT_ONCE = 2000, 100
MAX_MB_IN_MEMORY = 16


def prune(db: sqlite3.Connection, settings: HistorySettings, now: float) -> bool:
    """Whether there may be more to do. Rows that reference an event go with it."""
    max_mb = settings.max_mb if settings.enabled else min(settings.max_mb, MAX_MB_IN_MEMORY)
    size, pages, free = (db.execute(f"PRAGMA {n}").fetchone()[0] for n in ("page_size", "page_count", "freelist_count"))
    allowed = int(max_mb * 1e6 / size)
    events = "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE time < ? ORDER BY time LIMIT ?)"
    hours = "DELETE FROM hours WHERE start IN (SELECT start FROM hours WHERE start < ? ORDER BY start LIMIT ?)"
    steps = [(events, now - settings.event_days * DAY_S, AGED_AT_ONCE)]
    steps += [(hours, now - settings.count_days * DAY_S, AGED_AT_ONCE)]
    if pages - free > allowed:
        steps += [(events, float("inf"), SURPLUS_AT_ONCE), (hours, float("inf"), SURPLUS_AT_ONCE)]
    if any(db.execute(statement, values).rowcount for statement, *values in steps):
        return True
    surplus = min(pages - allowed, free, AGED_AT_ONCE)
    for _ in range(surplus):
        db.execute("PRAGMA incremental_vacuum(1)").close()
    return surplus == AGED_AT_ONCE
