"""A weekly schedule, such as "Mon-Fri 18:00-08:00"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from trackswitch.errors import TrackswitchError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY, WEEK = 24 * 60, 7 * 24 * 60
"""In minutes."""
_DASH = r"\s*(?:[-\u2013\u2014]|\bto\b)\s*"
_TIME = r"([0-9]{1,2})[:.]([0-5][0-9])"


@dataclass(frozen=True)
class Schedule:
    periods: tuple[tuple[int, int], ...] = ((0, WEEK),)
    """Each one's start, in minutes from Monday 00:00, and its length."""

    def covers(self, local: datetime) -> bool:
        """It follows the clock on the wall, so 22:00 stays 22:00 across daylight saving."""
        minute = local.weekday() * DAY + local.hour * 60 + local.minute
        return any((minute - start) % WEEK < length for start, length in self.periods)


def parse_schedule(texts: Iterable[str]) -> Schedule:
    """Hours that pass midnight belong to the day on which they start. No text at all means always."""
    periods = tuple(period for text in texts for period in _periods(text))
    return Schedule(periods) if periods else Schedule()


def _periods(text: str) -> list[tuple[int, int]]:
    fault = TrackswitchError(f'{text[:80]!r} is not a period: write "22:00-06:00", "Sat,Sun" or "Mon-Fri 18:00-08:00"')
    if not 0 < len(text.strip()) <= 200:
        raise fault
    words, start, end = text.strip().lower(), 0, DAY
    if hours := re.search(rf"(?<![0-9]){_TIME}{_DASH}{_TIME}$", words):
        start, end = int(hours[1]) * 60 + int(hours[2]), int(hours[3]) * 60 + int(hours[4])
        words = words[: hours.start()]
    if start >= DAY or end > DAY:
        raise fault
    if start == end:
        raise TrackswitchError(f'{text!r} ends when it starts: write "00:00-24:00" for the whole day')
    days: set[int] = set()
    for span in filter(None, re.split(r"[,\s]+", re.sub(_DASH, "-", words))):
        ends = [day for word in span.split("-") for day in range(7) if len(word) > 1 and DAYS[day].startswith(word)]
        if len(ends) != span.count("-") + 1 or len(ends) > 2:
            raise fault
        days |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    if not (days or hours):
        raise fault
    return [(day * DAY + start, (end - start) % DAY or DAY) for day in sorted(days) or range(7)]
