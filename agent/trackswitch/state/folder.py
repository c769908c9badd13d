"""Keeps each camera's learnt normal and line totals across restarts."""

import contextlib
import hashlib
import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from trackswitch.messages import LineTotals
from trackswitch.monitor import Monitor
from trackswitch.state import formats

log = logging.getLogger(__name__)
File = TypeVar("File")

NORMAL_EVERY_S = 600.0
"""The normal drifts slowly, and an edge box's flash wears."""


def default_folder() -> Path:
    if systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(systemd.split(":")[0])
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111 (never raises)
    return Path(home, "trackswitch")


def unnamed_key(name: str, source: str) -> str:
    """`cam1` is whatever came first on the command line, so its state belongs to its source."""
    return f"{name}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:12]}"


@dataclass(slots=True)
class _Saved:
    totals: dict[str, LineTotals]
    revision: int
    normal_at: float


class StateFolder:
    """Trouble with the folder is logged once and never stops a camera."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._saved: dict[str, _Saved] = {}
        self._failing = False

    def restore(self, key: str, monitor: Monitor) -> None:
        with self._lock:
            normal = self._read(self.path / f"{key}.normal.json", formats.decode_normal)
            totals = self._read(self.path / f"{key}.lines.json", formats.decode_totals)
            monitor.restore(normal.normal if normal else None, totals.lines if totals else {})
            self._saved[key] = _Saved(monitor.copy_totals(), monitor.normal_revision, time.monotonic())

    def save(self, key: str, monitor: Monitor, final: bool = False) -> None:
        """Writes whatever is due. Call it about once a second, off the frame's path."""
        with self._lock:
            now = time.monotonic()
            saved = self._saved.setdefault(key, _Saved({}, 0, now))
            totals, revision = monitor.copy_totals(), monitor.normal_revision
            if totals != saved.totals and self._write(f"{key}.lines.json", formats.TotalsFile(1, totals)):
                saved.totals = totals
            if final or revision != saved.revision or now - saved.normal_at > NORMAL_EVERY_S:
                normal = monitor.copy_normal()
                if not normal.views or self._write(f"{key}.normal.json", formats.NormalFile(1, normal)):
                    saved.revision, saved.normal_at = revision, now

    def _read(self, path: Path, decode: Callable[[bytes], File]) -> File | None:
        try:
            return decode(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, msgspec.DecodeError) as error:
            aside = path.with_name(f"{path.name}.unreadable-{int(time.time())}")
            with contextlib.suppress(OSError):
                path = path.rename(aside)
            log.warning("starting afresh, because a state file cannot be read (%s). It is kept as %s", error, path)
            return None

    def _write(self, name: str, content: msgspec.Struct) -> bool:
        try:
            write_atomically(self.path / name, formats.encode(content))
        except OSError as error:
            if not self._failing:
                log.warning(
                    "cannot write to %s (%s): a restart will lose counts and normals", self.path, error.strerror
                )
            self._failing = True
        else:
            self._failing = False
        return not self._failing


def write_atomically(path: Path, content: bytes) -> None:
    """After a power cut at any moment, the file is whole: either the old one or the new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
