"""What a camera keeps through reconnects and reloads, so that nothing it publishes goes back."""

import itertools
import threading

from trackswitch.source.picture import Picture
from trackswitch.source.timeline import Timeline

GREATEST_LEAD_S = 2.0
"""A timestamp that runs this far ahead of the frames' arrival has jumped."""


class History:
    def __init__(self) -> None:
        self.ids = itertools.count(1)
        self.timeline = Timeline(GREATEST_LEAD_S)
        self.received = self.analysed = self.dropped = self.hurried = self.failures = 0
        self._arrived = 0.0
        self._lock = threading.Lock()  # at a reload, the old reader may overlap the new

    def place(self, picture: Picture, now: float) -> tuple[int, float]:
        """The number and the pts of a picture that arrived at `now` on the monotonic clock."""
        with self._lock:
            step, self._arrived = now - self._arrived, now
            self.received += 1 + picture.skipped
            return self.received, self.timeline.place(picture.stamp, step)
