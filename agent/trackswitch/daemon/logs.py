"""Logs that suit a terminal or journald, and that a flapping camera cannot flood."""

import logging
import os
import sys

from trackswitch.daemon.reader import Condition
from trackswitch.messages import Alarm

BURST = 6
REFILL_S = 300.0
_SYSLOG = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3, logging.CRITICAL: 2}
log = logging.getLogger(__name__)


class _JournalFormatter(logging.Formatter):
    """journald stamps each line itself, and reads its priority from a prefix."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(f"<{_SYSLOG.get(record.levelno, 6)}>{line}" for line in super().format(record).splitlines())


def log_to_stderr() -> None:
    stream, handler = os.fstat(sys.stderr.fileno()), logging.StreamHandler()
    if os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}":
        handler.setFormatter(_JournalFormatter())
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)


def log_alarm(camera: str, alarm: Alarm) -> None:
    """An alarm's hold and clear times already keep it from flooding the log."""
    level, change = (logging.WARNING, "raised") if alarm.active else (logging.INFO, "cleared")
    log.log(level, "%s: alarm %s %s: %s", camera, alarm.name, change, alarm.detail)


class ConditionLog:
    """Logs a camera's changes: a burst at once, then one line every five minutes that says how it stands."""

    def __init__(self, camera: str) -> None:
        self._camera = camera
        self._seen: tuple[str, str | None] = ("connecting", None)
        self._unlogged, self._credit, self._at = 0, float(BURST), 0.0

    def note(self, condition: Condition, now: float) -> None:
        self._credit, self._at = min(self._credit + (now - self._at) / REFILL_S, BURST), now
        self._unlogged += condition[:2] != self._seen
        self._seen = condition.state, condition.reason
        if self._unlogged and self._credit >= 1:
            self._credit -= 1
            line = ": ".join(filter(None, (self._camera, condition.state, condition.detail)))
            if self._unlogged > 1:
                line += f" (after {self._unlogged - 1} changes that were not logged)"
            elif self._credit < 1:
                line += " (it keeps changing, so it will be logged less often)"
            log.log(logging.WARNING if condition.reason else logging.INFO, "%s", line)
            self._unlogged = 0
