"""A recording, played at its own pace as if it were a camera."""

import threading
import time
from collections.abc import Generator

from trackswitch.config.reading import Reading
from trackswitch.errors import TrackswitchError
from trackswitch.source.picture import Picture, SourceError
from trackswitch.source.recording import Recording

MAX_LATE_S = 0.25
"""After a longer hold-up the file plays on from where it is, and does not rush to catch up."""


def play(path: str, reading: Reading, stop: threading.Event) -> Generator[Picture]:
    """Ends with the file, or raises SourceError."""
    began, played = None, 0.0
    try:
        recording = Recording(path, reading.rotate)
        while True:
            start = played
            for pts, picture in recording.pictures():
                now, stamp = time.monotonic(), start + pts
                if began is None or now - began - stamp > MAX_LATE_S:
                    began = now - stamp
                if stop.wait(began + stamp - now):
                    return
                yield picture._replace(stamp=stamp)
                played = stamp + 1 / recording.rate
            if not reading.loop:
                return
    except TrackswitchError as error:
        raise SourceError("bad_file", str(error)) from None
