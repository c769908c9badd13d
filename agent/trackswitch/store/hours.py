"""A site's hours, and their rows in the history."""

import sqlite3
from datetime import UTC, datetime, tzinfo

import msgspec

from trackswitch.messages.history import Hour, Occupancy

HOUR_S, DAY_S = 3600, 86_400
_COLUMNS = ", ".join(Hour.__struct_fields__)
_zones = msgspec.json.Decoder(dict[str, Occupancy])


def local(when: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(when, UTC).astimezone(zone)


def hour_at(when: float, zone: tzinfo | None) -> tuple[int, int]:
    """The start of the site's hour that holds `when`, and the site's offset from UTC, which may be 5:45."""
    offset = local(when, zone).utcoffset()
    offset_s = round(offset.total_seconds()) if offset else 0
    return int((when + offset_s) // HOUR_S * HOUR_S - offset_s), offset_s


def read_hours(db: sqlite3.Connection, where: str, *values: object) -> list[Hour]:
    return [
        Hour(
            serial=serial, host=host, camera=camera, start=start, offset_s=offset_s, until=until, last=bool(last),
            live_s=live_s, reliable_s=reliable_s, lines=msgspec.json.decode(lines), zones=_zones.decode(zones),
        )
        for serial, host, camera, start, offset_s, until, last, live_s, reliable_s, lines, zones in db.execute(
            f"SELECT {_COLUMNS} FROM hours WHERE {where}", values
        )
    ]  # fmt: skip


def write_hour(db: sqlite3.Connection, hour: Hour, stream: str | None) -> None:
    *plain, lines, zones = msgspec.structs.astuple(hour)
    row = (*plain, msgspec.json.encode(lines).decode(), msgspec.json.encode(zones).decode(), stream)
    db.execute(f"REPLACE INTO hours ({_COLUMNS}, stream) VALUES ({', '.join('?' * len(row))})", row)
