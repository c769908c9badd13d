"""Keeps each camera's learnt baseline, line totals and audits across restarts."""

import contextlib
import functools
import hmac
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from trackswitch.analytics.monitor import Monitor
from trackswitch.messages import LineTotals
from trackswitch.store import formats
from trackswitch.store.box_history import BoxHistory
from trackswitch.store.files import write_private

log = logging.getLogger(__name__)

BASELINE_EVERY_S = 600.0
"""The baseline drifts slowly, and an edge box's flash wears."""
TOTALS_EVERY_S = 60.0
"""While the history holds the crossings in between."""


@dataclass(slots=True)
class _Saved:
    totals: dict[str, LineTotals]
    revision: int
    baseline_at: float
    unread: set[str] = field(default_factory=set)
    """`lines` or `normal`, while that file is there but cannot be read. It is not written until it has been."""
    serial: int | None = None
    totals_at: float = -math.inf


class StateFolder:
    """Trouble with the folder is logged once and never stops a camera."""

    def __init__(self, path: Path, history: BoxHistory | None = None) -> None:
        self.path, self._history = path, history
        self._lock = threading.Lock()
        self._saved: dict[str, _Saved] = {}
        self._failing = False

    def seal(self, digest: str) -> str:
        """A stand-in for `digest` that changes with it, but that no one can work out without this folder."""
        return hmac.new(self._secret, digest.encode(), "sha256").hexdigest()

    @functools.cached_property
    def _secret(self) -> bytes:
        """Where it cannot be kept, it lasts for this run."""
        path, secret = self.path / "secret", secrets.token_bytes(32)
        with contextlib.suppress(OSError):
            if path.exists() and len(kept := path.read_bytes()) == len(secret):
                return kept
            write_private(path, secret)
        return secret

    def restore(self, key: str, monitor: Monitor) -> None:
        with self._lock:
            saved = self._saved[key] = _Saved({}, monitor.baseline_revision, time.monotonic(), {"lines", "normal"})
            for error in self._catch_up(key, monitor, saved):
                log.warning("a state file cannot be read, so it is left as it is and tried again: %s", error)

    def save(self, key: str, monitor: Monitor, final: bool = False, settle: Callable[[], None] = lambda: None) -> None:
        """Writes whatever is due. Call it about once a second, off the frame's path.

        `settle` returns once the history has all that was counted, so that the totals are never ahead of it.
        """
        with self._lock:
            now = time.monotonic()
            saved = self._saved.setdefault(key, _Saved({}, 0, now))
            self._catch_up(key, monitor, saved)
            serial = self._history.serial if self._history and not self._history.failing else None
            totals, revision = monitor.copy_totals(), monitor.baseline_revision
            can_wait = serial and saved.serial and not final and totals.keys() == saved.totals.keys()
            if totals != saved.totals and not (can_wait and now - saved.totals_at < TOTALS_EVERY_S):
                settle()
                self._write_totals(key, saved, totals, serial)
            due = final or revision != saved.revision or now - saved.baseline_at > BASELINE_EVERY_S
            if due and "normal" not in saved.unread:
                baseline = monitor.copy_baseline()
                if not baseline.views or self._write(f"{key}.normal.json", formats.BaselineFile(1, baseline)):
                    saved.revision, saved.baseline_at = revision, now

    def begin_counting(self, key: str) -> None:
        """Call before a camera's first crossing, so that its file says from where to read the history."""
        with self._lock:
            if (saved := self._saved[key]).serial is None and self._history and (serial := self._history.serial):
                self._write_totals(key, saved, saved.totals, serial)

    def read_audits(self, key: str) -> formats.AuditsFile | None:
        with self._lock, contextlib.suppress(OSError):  # they are soon made again
            return self._read(self.path / f"{key}.audits.json", formats.decode_audits)
        return None

    def write_audits(self, key: str, file: formats.AuditsFile) -> bool:
        with self._lock:
            return self._write(f"{key}.audits.json", file)

    def _write_totals(self, key: str, saved: _Saved, totals: dict[str, LineTotals], serial: int | None) -> None:
        serial = serial or saved.serial
        if "lines" not in saved.unread and self._write(f"{key}.lines.json", formats.TotalsFile(1, totals, serial)):
            saved.totals, saved.serial, saved.totals_at = totals, serial, time.monotonic()

    def _brought_up_to_date(self, key: str, file: formats.TotalsFile) -> dict[str, LineTotals]:
        lines = _added(file.lines, {})
        for crossing in self._history.crossings(key, file.serial) if self._history and file.serial else ():
            totals = lines.setdefault(crossing.name, LineTotals({}, crossing.time)).totals
            totals[crossing.direction] = max(totals.get(crossing.direction, 0), crossing.total)
        return lines

    def _catch_up(self, key: str, monitor: Monitor, saved: _Saved) -> list[OSError]:
        """Reads what is still unread, and adds what was counted meanwhile. Gives the errors that remain."""
        errors = []
        for kind in sorted(saved.unread):
            path = self.path / f"{key}.{kind}.json"
            try:
                if kind == "lines" and (totals := self._read(path, formats.decode_totals)):
                    saved.totals, saved.serial = totals.lines, totals.serial
                    lines = self._brought_up_to_date(key, totals)
                    monitor.restore(monitor.copy_baseline(), _added(lines, monitor.copy_totals()))
                elif kind == "normal" and (baseline := self._read(path, formats.decode_baseline)):
                    monitor.restore(baseline.baseline, monitor.copy_totals())
                saved.unread.remove(kind)
            except OSError as error:
                errors.append(error)
        return errors

    def _read[File](self, path: Path, decode: Callable[[bytes], File]) -> File | None:
        """A damaged file is set aside. An OSError may pass, so it is raised."""
        try:
            return decode(path.read_bytes())
        except FileNotFoundError, NotADirectoryError:
            return None
        except (ValueError, msgspec.DecodeError) as error:
            aside = path.rename(path.with_name(f"{path.name}.unreadable-{int(time.time())}"))
            log.warning("starting afresh, because a state file cannot be read (%s). It is kept as %s", error, aside)
            return None

    def _write(self, name: str, content: msgspec.Struct) -> bool:
        try:
            write_private(self.path / name, formats.encode(content))
        except OSError as error:
            if not self._failing:
                log.warning(
                    "cannot write to %s (%s): a restart will lose counts and baselines", self.path, error.strerror
                )
            self._failing = True
        else:
            self._failing = False
        return not self._failing


def _added(stored: dict[str, LineTotals], recent: dict[str, LineTotals]) -> dict[str, LineTotals]:
    lines = {name: LineTotals(dict(line.totals), line.since) for name, line in stored.items()}
    for name, line in recent.items():
        totals = lines.setdefault(name, LineTotals({}, line.since)).totals
        totals |= {way: totals.get(way, 0) + count for way, count in line.totals.items()}
    return lines
