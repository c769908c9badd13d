"""One camera's tracks, shared by all its trackers. That is why an id survives a switch."""

from collections.abc import Iterable

import numpy as np

from trackswitch.detection.detections import Detections
from trackswitch.tracking.life_cycle import LOST_S
from trackswitch.tracking.tracklet import Tracklet

HELD_S = 600.0
"""How long an object that has stopped is kept out of the background."""
MAX_TRACKS = 600
MARGINS = np.array([1, 1, 1.2, 1.1])
"""Times a box, they take in the foreground that spills over its edges."""


class TrackStore:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size, self.pts = size, 0.0
        self.tracks: list[Tracklet] = []

    def predict(self, pts: float) -> list[Tracklet]:
        """Move every track to `pts`, and give back those that have ended."""
        gap, self.pts = pts - self.pts, pts
        kept: list[Tracklet] = []
        ended: list[Tracklet] = []
        for track in self.tracks:
            track.predict(pts)
            (ended if gap > LOST_S or (track.life.missed and self._gone(track)) else kept).append(track)
        self.tracks = kept
        return ended

    def start(self, detections: Detections, index: int) -> Tracklet:
        """A tentative track on one of `detections`. A full store does not keep it."""
        box, score = detections.boxes[index].tolist(), detections.scores.item(index)
        track = Tracklet(box, detections.histograms[index], self.pts, score)
        if len(self.tracks) < MAX_TRACKS:
            self.tracks.append(track)
        return track

    @property
    def settled(self) -> bool:
        """All that is tracked stands still."""
        return all(not t.life.confirmed if t.life.missed else t.life.stationary for t in self.tracks)

    def hold(self) -> None:
        for track in self.tracks:
            if not track.life.missed:
                track.hold()

    def foreground(self) -> np.ndarray:
        """Boxes that the background must not learn."""
        real = (t for t in self.tracks if t.life.confirmed and t.life.travelled and not t.life.missed)
        return boxes_of(track for track in real if track.life.resting_s < HELD_S) * MARGINS

    def _gone(self, track: Tracklet) -> bool:
        return track.life.expired or not (0 < track.kalman.x < self.size[0] and 0 < track.kalman.y < self.size[1])


def boxes_of(tracks: Iterable[Tracklet]) -> np.ndarray:
    return np.array([track.kalman.box for track in tracks], float).reshape(-1, 4)
