"""A daemon's history: it gives each event its serial, counts by the hour, and makes the batches that are forwarded.

Daemons that share a state folder share the file and its serials. Each has a `stream` in it, and forwards that alone.
"""

import secrets
import sqlite3
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from datetime import tzinfo

import msgspec

from trackswitch.config import Config
from trackswitch.errors import TrackswitchError
from trackswitch.messages import LineEvent, StoredEvent, ZoneEvent, wire
from trackswitch.messages.header import Header
from trackswitch.messages.history import HOURS, Batch, Hour, KeptPicture, Occupancy
from trackswitch.store.claims import Claims
from trackswitch.store.history import History, Pending
from trackswitch.store.hours import end_hours, hour_at, read_hours, write_hour
from trackswitch.store.reading import BOX_FILE, known_cameras

MAX_REPLAYED = 250
Item = tuple[int, str, msgspec.Raw]


class BoxHistory(History):
    """An event's context is its camera's state key. An hour that is added is summed with the one that is stored."""

    schema = """
    CREATE INDEX IF NOT EXISTS hours_by_serial ON hours (serial);
    CREATE TABLE IF NOT EXISTS streams (stream TEXT, host TEXT, camera TEXT, PRIMARY KEY (stream, camera));
    """

    def __init__(self, config: Config, forward: Callable[[Batch], None], clock: Callable[[], float]) -> None:
        super().__init__(config.state / BOX_FILE, config.history, clock)
        self.timezone: tzinfo | None = config.timezone
        self._config, self._forward, self._claims = config, forward, Claims(config.state)
        self._head: Batch | None = None
        """An empty batch, at the end of this daemon's stream."""
        self._stream, self._items = "", list[Item]()

    @property
    def serial(self) -> int | None:
        """All up to here is on the disk."""
        return self._head.upto if self._head and self.path else None

    @property
    def stream(self) -> str | None:
        return self._stream or None

    def configure(self, config: Config) -> None:
        self._config, self.timezone = config, config.timezone
        self.write(self._register)
        self.limit(config.history)

    def close(self) -> None:
        super().close()
        self._claims.keep_only(())

    def remind(self) -> None:
        """Forwards where the stream ends, so that a subscriber can tell what it has missed."""
        if head := self._head:
            self._forward(head)

    def replay(self, stream: str, after: int) -> Future[Batch] | None:
        return self.write(lambda db: self._batch_after(db, after)) if stream == self._stream else None

    def picture_after(self, stream: str, after: int) -> Future[tuple[KeptPicture, bytes] | None] | None:
        """A camera whose previews are off, or that has left the config, keeps its pictures to itself."""
        public = [name for name, camera in self._config.cameras.items() if camera.reading.preview_fps]
        query = f"""SELECT id, body, jpeg FROM pictures CROSS JOIN events ON id = event
            WHERE event > ? AND stream = ? AND camera IN ({", ".join("?" * len(public))}) ORDER BY event LIMIT 1"""

        def find(db: sqlite3.Connection) -> tuple[KeptPicture, bytes] | None:
            for serial, body, jpeg in db.execute(query, (after, stream, *public)).fetchall():
                event = msgspec.json.decode(body, type=Header)
                return KeptPicture(
                    stream=stream,
                    serial=serial,
                    host=event.host,
                    camera=event.camera or "",
                    run=event.run,
                    seq=event.seq,
                ), jpeg
            return None

        return self.write(find) if stream == self._stream else None

    def crossings(self, state_key: str, after: int) -> list[LineEvent]:
        query = "SELECT body FROM events WHERE id > ? AND type = 'line' AND state_key = ?"
        rows = self.ask(lambda db: db.execute(query, (after, state_key)).fetchall(), timeout_s=30)
        return [msgspec.json.decode(body, type=LineEvent) for (body,) in rows or ()]

    def _open(self, db: sqlite3.Connection) -> None:
        """Serials go on from the clock's milliseconds, so that a new or a restored file repeats none."""
        super()._open(db)
        with db:
            db.execute("BEGIN IMMEDIATE")
            serial = max(self._last_serial(db), time.time_ns() // 10**6)
            db.execute("REPLACE INTO meta VALUES ('serial', ?)", (serial,))
            self._stream = self._own_stream(db, self._config.cameras)
            self._register(db)
        self._head = Batch(stream=self._stream, after=serial, upto=serial)
        self.remind()

    def _last_serial(self, db: sqlite3.Connection) -> int:
        """A counter of its own would be one more page to write at every commit."""
        used = db.execute(
            "SELECT (SELECT max(id) FROM events), (SELECT max(serial) FROM hours), "
            "(SELECT value FROM meta WHERE key = 'serial')"
        ).fetchone()
        return max(self._head.upto if self._head else 0, *(int(serial or 0) for serial in used))

    def _own_stream(self, db: sqlite3.Connection, cameras: Collection[str]) -> str:
        """The one that it has, or one that had any of these cameras and that no running daemon holds, or a new one.

        Another host name gets a new one, since boxes that were made from one disk image must not share a stream.
        """
        rows = db.execute("SELECT stream, camera FROM streams WHERE host = ?", (self._config.host,))
        known = [stream for stream, camera in rows if camera in cameras]
        for stream in filter(None, (self._stream, *known, secrets.token_hex(8))):
            try:
                if self.path:
                    self._claims.take(f"stream+{stream}", stream)
                break
            except TrackswitchError:
                continue
        return stream

    def _register(self, db: sqlite3.Connection) -> None:
        """Notes the config. A camera that has left it, or its former host name, is not down from then on."""
        config, stream = self._config, self._stream
        before = {camera for (camera,) in db.execute("SELECT camera FROM streams WHERE stream = ?", (stream,))}
        for camera in before - config.cameras.keys():
            db.execute("DELETE FROM streams WHERE stream = ? AND camera = ?", (stream, camera))
            for hour in read_hours(db, "stream = ? AND camera = ? ORDER BY start DESC LIMIT 1", stream, camera):
                self.add(Hour(host=hour.host, camera=camera, start=hour.start, offset_s=0, until=hour.until, last=True))
        for camera in config.cameras.keys() - before:
            db.execute("INSERT INTO streams VALUES (?, ?, ?)", (stream, config.host, camera))
        for key in known_cameras(db, tuple(config.cameras)):
            if key[0] != config.host:
                end_hours(db, key)
        db.execute("REPLACE INTO meta VALUES ('timezone', ?)", (config.timezone and config.timezone.key,))

    def _insert(self, db: sqlite3.Connection, batch: list[Pending]) -> None:
        serial, hours, self._items = self._last_serial(db), dict[tuple[int, str, str], Hour](), []
        for pending in batch:
            item = pending.item
            if not isinstance(item, Hour):
                pending.serial = serial = serial + 1
                event = msgspec.structs.replace(item, serial=serial)
                self._insert_event(db, event, body := wire.encode(event), serial, self._stream, pending.context)
                self._items.append((serial, wire.topic(event).decode(), msgspec.Raw(body)))
            if more := item if isinstance(item, Hour) else self._counted(item):
                if (key := (more.start, more.host, more.camera)) not in hours:
                    empty = Hour(host=more.host, camera=more.camera, start=more.start, offset_s=more.offset_s)
                    kept = read_hours(db, "(start, host, camera, stream) = (?, ?, ?, ?)", *key, self._stream)
                    hours[key] = kept[0] if kept else empty
                hours[key].add(more)
        for hour in hours.values():
            hour.serial = serial = serial + 1
            write_hour(db, hour, self._stream)
            self._items.append(_item(hour))

    def _counted(self, event: StoredEvent) -> Hour | None:
        start, offset_s = hour_at(event.time, self.timezone)
        hour = Hour(host=event.host, camera=event.camera or "", start=start, offset_s=offset_s)
        if isinstance(event, LineEvent):
            hour.lines[event.name] = {event.direction: {event.label: 1}}
        elif isinstance(event, ZoneEvent) and event.action == "enter":
            hour.zones[event.name] = Occupancy(entries=1, peak=1)
        return hour if hour.lines or hour.zones else None

    def _committed(self, batch: list[Pending]) -> None:
        after, upto = self._head.upto if self._head else 0, self._items[-1][0]
        self._forward(Batch(stream=self._stream, after=after, upto=upto, items=self._items))
        self._head = Batch(stream=self._stream, after=upto, upto=upto)

    def _batch_after(self, db: sqlite3.Connection, after: int) -> Batch:
        values = self._stream, after, MAX_REPLAYED
        events = db.execute(
            "SELECT id, host, camera, body FROM events WHERE stream = ? AND id > ? ORDER BY id LIMIT ?", values
        )
        items = [(id, f"event/{host}/{camera}/", msgspec.Raw(body)) for id, host, camera, body in events]
        items += map(_item, read_hours(db, "stream = ? AND serial > ? ORDER BY serial LIMIT ?", *values))
        items = sorted(items, key=lambda item: item[0])[:MAX_REPLAYED]
        upto = items[-1][0] if len(items) == MAX_REPLAYED else self._head.upto if self._head else after
        return Batch(stream=self._stream, after=after, upto=upto, items=items)


def _item(hour: Hour) -> Item:
    return hour.serial, f"{HOURS.decode()}{hour.host}/{hour.camera}/", msgspec.Raw(msgspec.json.encode(hour))
