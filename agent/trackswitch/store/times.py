"""Times as people type them."""

import contextlib
import math
import re
from datetime import date, datetime, timedelta, tzinfo

from trackswitch.errors import TrackswitchError
from trackswitch.store.hours import local

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
MAX_SECONDS = 32e9


def parse_time(text: str, zone: tzinfo | None, now: float) -> float:
    word, today = text.strip().lower(), local(now, zone).date()
    word = re.sub(r"(^|[ t])(?=\d:)", r"\g<1>0", word)
    for name, day in (("today", today), ("yesterday", today - timedelta(1))):
        word = word.replace(name, day.isoformat())
    when = math.nan
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", word):
        when = max(now - float(ago[1]) * UNITS[ago[2]], 0)
    elif re.fullmatch(r"(0|\d{9,})(\.\d+)?|now", word):
        when = now if word == "now" else float(word)
    else:
        with contextlib.suppress(ValueError, OverflowError):
            when = _on_the_clock(f"{today}T{word}" if re.match(r"\d\d:", word) else word, zone)
    if not abs(when) < MAX_SECONDS:
        raise TrackswitchError(f"{text[:60]!r} is not a time: write 2027-01-31, 2027-01-31T09:00, 9:00, today or 12h")
    return when


def _on_the_clock(word: str, zone: tzinfo | None) -> float:
    with contextlib.suppress(ValueError):
        return datetime.combine(date.fromisoformat(word), datetime.min.time(), zone).timestamp()
    typed = datetime.fromisoformat(word.upper())
    readings = {typed.replace(tzinfo=typed.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)}
    if len(readings) > 1:
        choices = " or ".join(local(when, zone).isoformat() for when in sorted(readings))
        raise TrackswitchError(f"the clocks change at {typed}, so it is not one moment: write {choices}")
    return readings.pop()
