"""What `events` and `counts` share: finding the history, and choosing from it."""

import contextlib
import math
import re
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from cyclopts import Parameter

from trackswitch.config import state_folder
from trackswitch.config.state import SERVICE_FOLDER, default_folder
from trackswitch.errors import TrackswitchError
from trackswitch.store.reading import BOX_FILE, DASHBOARD_FILE, Selection, check_cameras, reading, site_zone
from trackswitch.store.times import parse_time


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class HistoryOptions:
    config: Path | None = None
    """The daemon's config, if that sets `state`."""
    state: Path | None = None
    """The state folder of a daemon or a dashboard, if it is not the default, or a history file."""
    camera: tuple[str, ...] = ()
    """Only this camera, as NAME or HOST/NAME. May be repeated."""
    since: str | None = None
    """From this time on the site's clock: 2027-01-31, 2027-01-31T09:00, 9:00, today, yesterday, or 12h ago as 12h."""
    until: str | None = None
    """Up to this time, which is left out. A date means the start of that day."""

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[sqlite3.Connection, Selection, tzinfo | None]]:
        with reading(self._file()) as db:
            zone, now = site_zone(db, self.camera), time.time()
            since = -math.inf if self.since is None else parse_time(self.since, zone, now)
            until = math.inf if self.until is None else parse_time(self.until, zone, now)
            if since > now and re.fullmatch(r"\s*\d\d?:[\d:]+\s*", self.since or ""):
                raise TrackswitchError(
                    f"{self.since} is still to come today: write 'yesterday {self.since}', or a date"
                )
            if since >= until:
                raise TrackswitchError("--until must be later than --since: a date means the start of that day")
            check_cameras(db, self.camera)
            yield db, Selection(self.camera, since, until), zone

    def _file(self) -> Path:
        if self.config and self.state:
            raise TrackswitchError("give --config or --state, not both")
        own = self.state or (state_folder(self.config) if self.config else default_folder())
        folders = [own] if self.state or own != default_folder() else list(dict.fromkeys((own, SERVICE_FOLDER)))
        for path in (own, *(folder / name for name in (BOX_FILE, DASHBOARD_FILE) for folder in folders)):
            try:
                if path.is_file():
                    return path
            except PermissionError:
                raise TrackswitchError(f"{path.parent} belongs to another user: run this as the daemon's") from None
        places = " or ".join(map(str, folders))
        raise TrackswitchError(
            f"there is no history in {places}: run the daemon first, or give its --config or --state"
        )
