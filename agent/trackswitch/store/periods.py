"""Stored hours as a site's hours and days. A period in which the daemon did not run is there too, with nothing live."""

import functools
import itertools
import math
import sqlite3
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal

import msgspec

from trackswitch.messages.history import Hour, Occupancy
from trackswitch.store.hours import DAY_S, HOUR_S, hour_at, local
from trackswitch.store.reading import Key, Selection, known_cameras

UNSAVED_S = 45.0
"""A running daemon may not yet have saved this much of its time, which is then no part of a share."""
MAX_GAP_S = 400 * DAY_S
"""A camera that has been away for longer has gone, or its box's clock was wrong."""
By = Literal["hour", "day"]
Counts = Literal["lines", "zones"] | None
decode_lines = msgspec.json.Decoder(dict[str, dict[str, dict[str, int]]]).decode
decode_zones = msgspec.json.Decoder(dict[str, Occupancy]).decode


class Period(msgspec.Struct, gc=False):
    """One camera's hour or day. Most fields are as in `Hour`."""

    host: str
    camera: str
    start: int
    until: float
    last: int
    live_s: float
    reliable_s: float
    counts: str
    """Its `lines` or its `zones`, as JSON."""

    def passed_s(self, start: float, end: float, now: float) -> float:
        """The time that its shares are of."""
        if now >= end:
            return end - start
        return max((self.until if now - self.until < UNSAVED_S else now) - start, 1e-3)


def periods(
    db: sqlite3.Connection, selection: Selection, by: By, zone: tzinfo | None, now: float, counts: Counts
) -> Iterator[tuple[int, int, list[Period]]]:
    """The start and end of each period that the selection touches, and its cameras in order."""
    columns = f"host, camera, start, until, last, live_s, reliable_s, {counts or "'{}'"}"

    def select(where: str, *values: object) -> Iterator[Period]:
        return itertools.starmap(Period, db.execute(f"SELECT {columns} FROM hours WHERE {where}", values).fetchall())

    def first_hour(since: float) -> float:
        query = "host = ? AND camera = ? AND start >= ? ORDER BY start LIMIT 1"
        return min((row.start for key in keys for row in select(query, *key, since)), default=math.inf)

    keys = known_cameras(db, selection.cameras)
    if (when := max(selection.since, first_hour(-math.inf))) == math.inf:
        return
    when = period_at(when, by, zone)[0]
    before = "host = ? AND camera = ? AND start < ? ORDER BY start DESC, until DESC LIMIT 1"
    latest = {key: row for key in keys for row in select(before, *key, when)}
    within = f"start >= ? AND start < ? AND {selection.where()}"
    while when < selection.until:
        start, end = period_at(when, by, zone)
        cameras: dict[Key, list[Period]] = {}
        for row in select(within, when, end, *selection.cameras * 2):
            cameras.setdefault((row.host, row.camera), []).append(row)
        found = {key: rows[0] if len(rows) == 1 else _summed(rows, counts) for key, rows in cameras.items()}
        for key in latest.keys() - found.keys():
            if (row := latest[key]).last or start > min(now, row.start + MAX_GAP_S):
                del latest[key]
            else:
                found[key] = Period(*key, start, 0, 0, 0, 0, _zeroed(row.counts, counts))
        latest |= {key: found[key] for key in cameras}
        if found:
            yield start, end, [found[key] for key in sorted(found)]
        when = end if latest else first_hour(end)


def period_at(when: float, by: By, zone: tzinfo | None) -> tuple[int, int]:
    """A day has 23 or 25 hours when the clocks change."""
    if by == "hour":
        start = hour_at(when, zone)[0]
        following = hour_at(start + HOUR_S, zone)[0]
        return start, following if following > when else start + HOUR_S
    day = local(when, zone).date()
    start, end = (round(datetime.combine(day + timedelta(n), time(), zone).timestamp()) for n in (0, 1))
    return start, end


def _summed(rows: list[Period], counts: Counts) -> Period:
    total, part = (Hour(host="", camera="", start=0, offset_s=0) for _ in range(2))
    for row in rows:
        part.until, part.last, part.live_s, part.reliable_s = row.until, bool(row.last), row.live_s, row.reliable_s
        if counts == "zones":
            part.zones = decode_zones(row.counts)
        else:
            part.lines = decode_lines(row.counts)
        total.add(part)
    text = msgspec.json.encode(total.zones or total.lines).decode()
    return Period(row.host, row.camera, row.start, total.until, total.last, total.live_s, total.reliable_s, text)


@functools.lru_cache(1024)
def _zeroed(text: str, counts: Counts) -> str:
    names = msgspec.json.decode(text)
    zeros: object = {name: {way: {} for way in ways} if counts == "lines" else {} for name, ways in names.items()}
    return msgspec.json.encode(zeros).decode()
