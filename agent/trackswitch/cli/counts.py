import sys
import time

from trackswitch.cli.history import HistoryOptions
from trackswitch.store.counts import counts_csv
from trackswitch.store.periods import By


def command(*, options: HistoryOptions | None = None, by: By = "hour", zones: bool = False) -> None:
    """Print the crossings of each line as CSV, with the share of each period that the camera was live and reliable.

    Parameters
    ----------
    by
        The period. Days follow the site's time zone.
    zones
        Print each zone's entries and its mean and peak occupancy instead.
    """
    with (options or HistoryOptions()).open() as (db, selection, zone):
        for rows in counts_csv(db, selection, by, zone, time.time(), zones):
            sys.stdout.buffer.write(rows.encode())
