"""The history's SQLite file. Every later release must read it, so a change to SCHEMA needs a new VERSION."""

import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY, stream TEXT, time REAL NOT NULL, host TEXT NOT NULL, camera TEXT NOT NULL,
    type TEXT NOT NULL, state_key TEXT, body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_time ON events (time);
CREATE TABLE IF NOT EXISTS hours (
    start INTEGER, host TEXT, camera TEXT, stream TEXT, serial INTEGER NOT NULL, offset_s INTEGER NOT NULL,
    since REAL, until REAL NOT NULL, last INTEGER NOT NULL, live_s REAL NOT NULL, reliable_s REAL NOT NULL,
    lines TEXT NOT NULL, zones TEXT NOT NULL, PRIMARY KEY (start, host, camera, stream)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS hours_by_camera ON hours (host, camera, start);
CREATE TABLE IF NOT EXISTS pictures (event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, jpeg BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
"""
PRAGMAS = """
PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 2000; PRAGMA journal_size_limit = 4200000;
PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
"""
BUSY_S = 2.0
log = logging.getLogger(__name__)


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def open_to_read(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", timeout=BUSY_S, uri=True)
    _check_version(db)
    return db


def _check_version(db: sqlite3.Connection) -> None:
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise sqlite3.DatabaseError(f"it is in format {version}, from a later trackswitch")


class Database:
    """For one thread. It opens the file when it is needed, and a new one if that was damaged or taken away."""

    def __init__(self, path: Path | None, prepare: Callable[[sqlite3.Connection], None]) -> None:
        """With no path it is in memory. `prepare` is called at each opening, outside any transaction."""
        self.path, self._prepare = path, prepare
        self.set_aside_as: Path | None = None
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._connection()
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db
        except sqlite3.Error as error:
            if is_damage(error):
                self.set_aside()
            raise

    def set_aside(self) -> None:
        """The files are renamed before they are closed, so that SQLite writes nothing more to them."""
        if self.path and self._inode == _inode(self.path):
            aside = self.path.with_name(f"{self.path.name}.damaged-{time.time_ns()}")
            for suffix in ("-wal", "-shm", ""):
                with contextlib.suppress(FileNotFoundError):
                    Path(f"{self.path}{suffix}").rename(f"{aside}{suffix}")
            self.set_aside_as = aside
            log.error("the history was damaged, so a new one starts. The old one is kept as %s", aside)
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _connection(self) -> sqlite3.Connection:
        if self._db and (not self.path or self._inode == _inode(self.path)):
            return self._db
        self.close()
        if self.path:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):  # closing a file that is in use would drop SQLite's locks
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
            self._inode = _inode(self.path)
        self._db = db = sqlite3.connect(self.path or ":memory:", timeout=BUSY_S, isolation_level=None)
        try:
            _check_version(db)
            db.executescript(f"{PRAGMAS} BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;")
            self._prepare(db)
        except Exception as error:
            if not is_damage(error):
                self.close()
            raise
        return db


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
