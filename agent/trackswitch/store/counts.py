"""Hourly counts as CSV. A period in which the daemon did not run has rows too, with `live` at 0."""

import csv
import functools
import io
import itertools
import math
import sqlite3
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal

import msgspec

from trackswitch.messages.history import Hour, Occupancy
from trackswitch.store.hours import DAY_S, HOUR_S, hour_at, local
from trackswitch.store.reading import Selection
from trackswitch.store.rows import as_text

LINES_HEADER = "start,host,camera,line,direction,label,count,live,reliable\n"
ZONES_HEADER = "start,host,camera,zone,entries,mean,peak,live,reliable\n"
UNSAVED_S = 45.0
"""A running daemon may not yet have saved this much of its time, which is then no part of a share."""
MAX_GAP_S = 400 * DAY_S
"""A camera that has been away for longer has gone, or its box's clock was wrong."""
By = Literal["hour", "day"]


class _Row(msgspec.Struct, gc=False):
    host: str
    camera: str
    start: int
    until: float
    last: int
    live_s: float
    reliable_s: float
    counts: str
    """The hour's `lines` or `zones`, as JSON."""


def counts_csv(
    db: sqlite3.Connection, selection: Selection, by: By, zone: tzinfo | None, now: float, zones: bool = False
) -> Iterator[str]:
    """The header, then the rows of each period that the selection touches. It is quick for a year of many cameras."""
    yield ZONES_HEADER if zones else LINES_HEADER
    for start, end, cameras in _periods(db, selection, by, zone, now, "zones" if zones else "lines"):
        stamp, rows = local(start, zone).isoformat(), list[str]()
        for (host, camera), hours in sorted(cameras.items()):
            row = hours[0] if len(hours) == 1 else _summed(hours, zones)
            span_s = (
                end - start if now >= end else max((row.until if now - row.until < UNSAVED_S else now) - start, 1e-3)
            )
            shares = f"{_share(round(1e4 * row.live_s / span_s))},{_share(round(1e4 * row.reliable_s / span_s))}\n"
            if zones:
                rows += _zone_rows(stamp, host, camera, row.counts, row.live_s, shares)
            else:
                rows += _line_rows(stamp, host, camera, row.counts, shares)
        yield "".join(rows)


def _periods(
    db: sqlite3.Connection, selection: Selection, by: By, zone: tzinfo | None, now: float, column: str
) -> Iterator[tuple[int, int, dict[tuple[str, str], list[_Row]]]]:
    """The start and end of each period, and each camera's hours in it. One that was away gets an hour of zeros."""

    def select(start: str, since: float, until: float, rest: str = "") -> Iterator[_Row]:
        query = f"""SELECT host, camera, {start}, until, last, live_s, reliable_s, {column} FROM hours
            WHERE start >= ? AND start < ? AND {selection.where()} {rest}"""
        return itertools.starmap(_Row, db.execute(query, (since, until, *selection.cameras * 2)).fetchall())

    def first_hour(since: float) -> float:
        return next((row.start for row in select("start", since, math.inf, "ORDER BY start LIMIT 1")), math.inf)

    when = max(selection.since, first_hour(-math.inf))
    if when == math.inf:
        return
    when = _period_at(when, by, zone)[0]
    latest = {
        (row.host, row.camera): row for row in select("max(start)", when - MAX_GAP_S, when, "GROUP BY host, camera")
    }
    while when < selection.until:
        start, end = _period_at(when, by, zone)
        cameras: dict[tuple[str, str], list[_Row]] = {}
        for row in select("start", when, end):
            cameras.setdefault(key := (row.host, row.camera), []).append(row)
            latest[key] = row
        for key in latest.keys() - cameras.keys():
            if (row := latest[key]).last or start > min(now, row.start + MAX_GAP_S):
                del latest[key]
            else:
                cameras[key] = [_Row(*key, start, 0, 0, 0, 0, _zeroed(row.counts, column))]
        if cameras:
            yield start, end, cameras
        when = end if latest else first_hour(end)


def _period_at(when: float, by: By, zone: tzinfo | None) -> tuple[int, int]:
    """A day has 23 or 25 hours when the clocks change."""
    if by == "hour":
        start = hour_at(when, zone)[0]
        following = hour_at(start + HOUR_S, zone)[0]
        return start, following if following > when else start + HOUR_S
    day = local(when, zone).date()
    start, end = (round(datetime.combine(day + timedelta(n), time(), zone).timestamp()) for n in (0, 1))
    return start, end


def _summed(hours: list[_Row], zones: bool) -> _Row:
    total, part = (Hour(host="", camera="", start=0, offset_s=0) for _ in range(2))
    for row in hours:
        part.until, part.live_s, part.reliable_s = row.until, row.live_s, row.reliable_s
        part.lines, part.zones = ({}, _zones.decode(row.counts)) if zones else (_lines.decode(row.counts), {})
        total.add(part)
    counts = msgspec.json.encode(total.zones if zones else total.lines).decode()
    return _Row("", "", 0, total.until, 0, total.live_s, total.reliable_s, counts)


_lines = msgspec.json.Decoder(dict[str, dict[str, dict[str, int]]])
_zones = msgspec.json.Decoder(dict[str, Occupancy])


@functools.lru_cache(1024)
def _zeroed(counts: str, column: str) -> str:
    names = msgspec.json.decode(counts)
    zeros: object = {name: {way: {} for way in ways} if column == "lines" else {} for name, ways in names.items()}
    return msgspec.json.encode(zeros).decode()


def _line_rows(stamp: str, host: str, camera: str, counts: str, shares: str) -> list[str]:
    """A direction with no crossing has one row, with no label. So has a camera with no line."""
    return [
        f"{stamp},{_cells(host, camera, line, direction, label)},{count},{shares}"
        for line, directions in (_lines.decode(counts) or {"": {"": {}}}).items()
        for direction, labels in directions.items()
        for label, count in labels.items() or (("", 0),)
    ]


def _zone_rows(stamp: str, host: str, camera: str, counts: str, live_s: float, shares: str) -> list[str]:
    return [
        f"{stamp},{_cells(host, camera, name)},{zone.entries},"
        f"{round(zone.object_s / (live_s or 1), 3):g},{zone.peak},{shares}"
        for name, zone in (_zones.decode(counts) or {"": Occupancy()}).items()
    ]


@functools.lru_cache(16_384)
def _share(ten_thousandths: int) -> str:
    return f"{min(ten_thousandths / 1e4, 1):g}"


@functools.lru_cache(16_384)
def _cells(*texts: str) -> str:
    csv.writer(line := io.StringIO()).writerow(map(as_text, texts))
    return line.getvalue().removesuffix("\r\n")
