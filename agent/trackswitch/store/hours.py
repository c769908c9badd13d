"""A site's hours, and their rows in the history."""

import sqlite3
from datetime import UTC, datetime, tzinfo

import msgspec

from trackswitch.messages.history import Hour

HOUR_S, DAY_S = 3600, 86_400
_FIELDS = Hour.__struct_fields__
_WRITE = f"""INSERT INTO hours ({", ".join(_FIELDS)}, stream) VALUES ({"?, " * len(_FIELDS)}?) ON CONFLICT DO UPDATE
    SET {", ".join(f"{name} = excluded.{name}" for name in _FIELDS if name not in ("start", "host", "camera"))}"""
"""Unlike REPLACE, it leaves the pages of the index by camera as they are."""


def local(when: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(when, UTC).astimezone(zone)


def hour_at(when: float, zone: tzinfo | None) -> tuple[int, int]:
    """The start of the site's hour that holds `when`, and the site's offset from UTC, which may be 5:45."""
    offset = local(when, zone).utcoffset()
    offset_s = round(offset.total_seconds()) if offset else 0
    return int((when + offset_s) // HOUR_S * HOUR_S - offset_s), offset_s


def read_hours(db: sqlite3.Connection, where: str, *values: object) -> list[Hour]:
    def hour(*plain: object, lines: str, zones: str) -> Hour:
        fields = dict(zip(_FIELDS, (*plain, msgspec.json.decode(lines), msgspec.json.decode(zones)), strict=True))
        return msgspec.convert(fields, Hour, strict=False)

    rows = db.execute(f"SELECT {', '.join(_FIELDS)} FROM hours WHERE {where}", values)
    return [hour(*plain, lines=lines, zones=zones) for *plain, lines, zones in rows]


def write_hour(db: sqlite3.Connection, hour: Hour, stream: str) -> None:
    """Each stream has its own row for an hour, so a box whose history starts afresh overwrites nothing."""
    *plain, lines, zones = msgspec.structs.astuple(hour)
    db.execute(_WRITE, (*plain, msgspec.json.encode(lines).decode(), msgspec.json.encode(zones).decode(), stream))


def end_hours(db: sqlite3.Connection, key: tuple[str, str]) -> None:
    """That host's camera has gone, so the hours that follow are not down time."""
    latest = "SELECT max(start) FROM hours WHERE host = ?1 AND camera = ?2"
    db.execute(f"UPDATE hours SET last = 1 WHERE start = ({latest}) AND host = ?1 AND camera = ?2", key)
