"""What the history page shows of a span of time: counts, and for how much of it each camera was live and reliable."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self
from zoneinfo import ZoneInfo

import msgspec

from trackswitch.config.history import time_zone
from trackswitch.errors import TrackswitchError
from trackswitch.store.hours import DAY_S
from trackswitch.store.periods import By, Counts, period_at, periods
from trackswitch.store.reading import Key, Selection, site_zone
from trackswitch.store.times import parse_time

MAX_DAYS = {"hour": 32, "day": 400}


class Question(msgspec.Struct):
    """As the page asks it. Times are as `trackswitch counts` takes them."""

    host: str = ""
    camera: str = ""
    """Empty for all."""
    since: str = "24h"
    until: str = "now"
    by: By = "hour"
    timezone: str | None = None
    """The browser's, for sites that name none."""
    zones: bool = False


@dataclass(frozen=True)
class Span:
    """Whole periods of the site's clock, so that every part of the page covers the same time."""

    selection: Selection
    by: By
    zone: ZoneInfo | None
    now: float

    @classmethod
    def of(cls, db: sqlite3.Connection, question: Question, now: float) -> Self:
        cameras = (f"{question.host}/{question.camera}",) if question.camera else ()
        zone, by = site_zone(db, cameras) or _known_zone(question.timezone), question.by
        since, until = (parse_time(text, zone, now) for text in (question.since, question.until))
        if since >= until:
            raise TrackswitchError("the last day must not come before the first")
        if until - since > MAX_DAYS[by] * DAY_S:
            raise TrackswitchError(f"by the {by}, up to {MAX_DAYS[by]} days can be shown at once")
        bounds = period_at(since, by, zone)[0], period_at(until - 1e-3, by, zone)[1]
        return cls(Selection(cameras, *bounds), by, zone, now)


def _known_zone(name: str | None) -> ZoneInfo | None:
    try:
        return time_zone(name)
    except TrackswitchError:
        return None


def availability(db: sqlite3.Connection, span: Span) -> list[dict[str, Any]]:
    """The time before a camera was first set up, or after it was removed, is no part of its shares."""
    seconds = defaultdict[Key, list[float]](lambda: [0.0, 0.0, 0.0])
    first: dict[Key, float] = {}
    query = "SELECT coalesce(since, start) FROM hours WHERE host = ? AND camera = ? ORDER BY start, since LIMIT 1"
    for start, end, rows in periods(db, span.selection, "hour", span.zone, span.now, None):
        for row in rows:
            if (key := (row.host, row.camera)) not in first:
                first[key] = (db.execute(query, key).fetchone() or (start,))[0]
            upto = min(start + row.passed_s(start, end, span.now), row.until if row.last else math.inf)
            total = seconds[key]
            total[0] += max(upto - max(start, first[key]), row.live_s)
            total[1] += row.live_s
            total[2] += row.reliable_s
    return [
        {"host": host, "camera": camera, "watched_s": watched, "live_s": live, "reliable_s": reliable}
        for (host, camera), (watched, live, reliable) in sorted(seconds.items())
    ]


def counts(db: sqlite3.Connection, span: Span, kind: Counts) -> list[dict[str, Any]]:
    """One camera's periods, with the figures that its CSV has."""
    return [
        {
            "start": start,
            "end": end,
            "live": min(row.live_s / row.passed_s(start, end, span.now), 1),
            "reliable": min(row.reliable_s / row.passed_s(start, end, span.now), 1),
            "counts": msgspec.Raw(row.counts),
        }
        for start, end, rows in periods(db, span.selection, span.by, span.zone, span.now, kind)
        for row in rows
    ]
