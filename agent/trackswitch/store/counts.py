"""Hourly counts as CSV. A period in which the daemon did not run has rows too, with `live` at 0."""

import csv
import functools
import io
import math
import sqlite3
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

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


class _Row(NamedTuple):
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
            if len(hours) == 1:
                _, _, _, until, _, live_s, reliable_s, counts = hours[0]
            else:
                until, live_s, reliable_s, counts = _summed(hours, zones)
            span_s = end - start if now >= end else max((until if now - until < UNSAVED_S else now) - start, 1e-3)
            before, after = (
                f"{stamp},{_cells(host, camera)},",
                f",{_share(live_s / span_s)},{_share(reliable_s / span_s)}\n",
            )
            rows += before, (after + before).join(_zone_cells(counts, live_s) if zones else _line_cells(counts)), after
        yield "".join(rows)


def _periods(
    db: sqlite3.Connection, selection: Selection, by: By, zone: tzinfo | None, now: float, column: str
) -> Iterator[tuple[int, int, dict[tuple[str, str], list[_Row]]]]:
    """The start and end of each period, and each camera's hours in it. One that was away gets an hour of zeros."""

    def select(start: str, since: float, until: float, rest: str = "") -> Iterator[_Row]:
        query = f"""SELECT host, camera, {start}, until, last, live_s, reliable_s, {column} FROM hours
            WHERE start >= ? AND start < ? AND {selection.where()} {rest}"""
        return map(_Row._make, db.execute(query, (since, until, *selection.cameras * 2)).fetchall())

    def first_hour(since: float) -> float:
        return next((row.start for row in select("start", since, math.inf, "ORDER BY start LIMIT 1")), math.inf)

    when = max(selection.since, first_hour(-math.inf))
    if when == math.inf:
        return
    when = _period_at(when, by, zone)[0]
    latest = {row[:2]: row for row in select("max(start)", when - MAX_GAP_S, when, "GROUP BY host, camera")}
    while when < selection.until:
        start, end = _period_at(when, by, zone)
        cameras: dict[tuple[str, str], list[_Row]] = {}
        for row in select("start", when, end):
            cameras.setdefault(key := row[:2], []).append(row)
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


def _summed(hours: list[_Row], zones: bool) -> tuple[float, float, float, str]:
    total = Hour(host="", camera="", start=0, offset_s=0)
    for row in hours:
        hour = Hour(
            host="", camera="", start=0, offset_s=0, until=row.until, live_s=row.live_s, reliable_s=row.reliable_s
        )
        hour.lines, hour.zones = ({}, _zones.decode(row.counts)) if zones else (_lines.decode(row.counts), {})
        total.add(hour)
    return (
        total.until,
        total.live_s,
        total.reliable_s,
        msgspec.json.encode(total.zones if zones else total.lines).decode(),
    )


_lines = msgspec.json.Decoder(dict[str, dict[str, dict[str, int]]])
_zones = msgspec.json.Decoder(dict[str, Occupancy])


@functools.lru_cache(1024)
def _zeroed(counts: str, column: str) -> str:
    names = msgspec.json.decode(counts)
    zeros: object = {name: {way: {} for way in ways} if column == "lines" else {} for name, ways in names.items()}
    return msgspec.json.encode(zeros).decode()


def _line_cells(counts: str) -> list[str]:
    """A direction with no crossing has one row, with no label. So has a camera with no line."""
    return [
        f"{_cells(line, direction, label)},{count}"
        for line, directions in _lines.decode(counts).items()
        for direction, labels in directions.items()
        for label, count in labels.items() or (("", 0),)
    ] or [",,,0"]


def _zone_cells(counts: str, live_s: float) -> list[str]:
    return [
        f"{_cells(name)},{zone.entries},{round(zone.object_s / live_s, 3) if live_s else 0:g},{zone.peak}"
        for name, zone in _zones.decode(counts).items()
    ] or [",0,0,0"]


def _share(fraction: float) -> str:
    return "1" if fraction >= 0.99995 else f"{round(fraction, 4):g}"


@functools.lru_cache(16_384)
def _cells(*texts: str) -> str:
    csv.writer(line := io.StringIO()).writerow(map(as_text, texts))
    return line.getvalue().removesuffix("\r\n")
