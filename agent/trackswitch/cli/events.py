import sys

from trackswitch.cli.history import HistoryOptions
from trackswitch.store.reading import event_pages


def command(*, options: HistoryOptions | None = None) -> None:
    """Print the stored events, oldest first, one JSON body a line. The daemon may be running."""
    with (options or HistoryOptions()).open() as (db, selection, _):
        for bodies in event_pages(db, selection):
            sys.stdout.buffer.write(b"\n".join(bodies) + b"\n")
