"""How much history is kept, and by which clock."""

import zoneinfo
from typing import Annotated

from msgspec import Meta, Struct

from trackswitch.errors import TrackswitchError

Days = Annotated[float, Meta(gt=0, le=36_600)]


class HistorySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True
    """Off, nothing is written to disk, and a short history lasts as long as the process."""
    event_days: Days = 90
    count_days: Days = 1830
    max_mb: Annotated[float, Meta(ge=1, le=1_000_000)] = 500


def time_zone(name: str | None) -> zoneinfo.ZoneInfo | None:
    """None stands for the system's, as it does in `datetime`."""
    try:
        return None if name is None else zoneinfo.ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise TrackswitchError(
            f"the timezone {name[:64] if name else name!r} is not in this system's tzdata: write it as Europe/London"
        ) from None
