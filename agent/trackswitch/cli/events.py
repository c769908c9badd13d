import sys
from pathlib import Path

from trackswitch.alerts.export import save_pictures
from trackswitch.cli.history import HistoryOptions
from trackswitch.store.reading import event_pages


def command(*, options: HistoryOptions | None = None, pictures: Path | None = None) -> None:
    """Print the stored events, oldest first, one JSON body a line. The daemon may be running.

    Parameters
    ----------
    pictures
        Also save the alerts' pictures in this folder, each as SERIAL.jpg.
    """
    with (options or HistoryOptions()).open() as (db, selection, _):
        if pictures:
            save_pictures(db, selection, pictures)
        for bodies in event_pages(db, selection):
            sys.stdout.buffer.write(b"\n".join(bodies) + b"\n")
