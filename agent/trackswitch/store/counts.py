"""Hourly and daily counts as CSV."""

import csv
import functools
import io
import sqlite3
from collections.abc import Iterator
from datetime import tzinfo

from trackswitch.messages.history import Occupancy
from trackswitch.store.hours import local
from trackswitch.store.periods import By, decode_lines, decode_zones, periods
from trackswitch.store.reading import Selection
from trackswitch.store.rows import as_text

LINES_HEADER = "start,host,camera,line,direction,label,count,live,reliable\n"
ZONES_HEADER = "start,host,camera,zone,entries,mean,peak,live,reliable\n"


def counts_csv(
    db: sqlite3.Connection, selection: Selection, by: By, zone: tzinfo | None, now: float, zones: bool = False
) -> Iterator[str]:
    """The header, then the rows of each period that the selection touches. It is quick for a year of many cameras."""
    yield ZONES_HEADER if zones else LINES_HEADER
    for start, end, cameras in periods(db, selection, by, zone, now, "zones" if zones else "lines"):
        stamp, rows = local(start, zone).isoformat(), list[str]()
        for row in cameras:
            span_s = row.passed_s(start, end, now)
            shares = f"{_share(round(1e4 * row.live_s / span_s))},{_share(round(1e4 * row.reliable_s / span_s))}\n"
            if zones:
                rows += _zone_rows(stamp, row.host, row.camera, row.counts, row.live_s, shares)
            else:
                rows += _line_rows(stamp, row.host, row.camera, row.counts, shares)
        yield "".join(rows)


def _line_rows(stamp: str, host: str, camera: str, counts: str, shares: str) -> list[str]:
    """A direction with no crossing has one row, with no label. So has a camera with no line."""
    return [
        f"{stamp},{_cells(host, camera, line, direction, label)},{count},{shares}"
        for line, directions in (decode_lines(counts) or {"": {"": {}}}).items()
        for direction, labels in directions.items()
        for label, count in labels.items() or (("", 0),)
    ]


def _zone_rows(stamp: str, host: str, camera: str, counts: str, live_s: float, shares: str) -> list[str]:
    return [
        f"{stamp},{_cells(host, camera, name)},{zone.entries},"
        f"{round(zone.object_s / (live_s or 1), 3):g},{zone.peak},{shares}"
        for name, zone in (decode_zones(counts) or {"": Occupancy()}).items()
    ]


@functools.lru_cache(16_384)
def _share(ten_thousandths: int) -> str:
    return f"{min(ten_thousandths / 1e4, 1):g}"


@functools.lru_cache(16_384)
def _cells(*texts: str) -> str:
    csv.writer(line := io.StringIO()).writerow(map(as_text, texts))
    return line.getvalue().removesuffix("\r\n")
