"""How much evidence a detector must give before a track is confirmed."""

import math

from trackswitch.tracking.tracklet import Tracklet

FAINT, SURE = 0.3, 0.6
"""A detection's evidence runs from 0 at the first score to 1, which confirms a track, at the second."""
CLUTTER_PENALTY = 4.0
"""In a scene of nothing but fleeting detections, such as rain and insects, this much more evidence is needed."""
MEMORY_S = 30.0
HIT_WORTH = 0.15
"""How many fleeting detections one detection of a real object makes up for."""
FIXTURE_SCORE = 0.5
"""Something that has never moved must score this much, or it is taken for part of the scenery."""
FIXTURE_GRACE_S = 10.0
"""Until this age it is excused, if others of its class are moving."""
LONE_FIXTURE_SCORE = 0.58
"""What such a thing must score to start a track while nothing of its class moves."""
MIN_FILLED, ARRIVAL_S = 0.1, 0.7
"""An object arrives as foreground. Foreground that comes later to a still box is more likely light or rain."""


class Confirmation:
    def __init__(self) -> None:
        self._fleeting, self._hits, self._pts = 0.0, 0.0, -math.inf
        self._moving: set[str] = set()

    def review(self, tracks: list[Tracklet], pts: float) -> None:
        """Call after each detection pass."""
        kept, self._pts = math.exp((self._pts - pts) / MEMORY_S), pts
        self._fleeting, self._hits = kept * self._fleeting, kept * self._hits
        self._moving = {
            track.votes.label for track in tracks if track.life.confirmed and track.life.moved and not track.life.missed
        }
        for track in tracks:
            life = track.life
            if life.confirmed:
                self._hits += not life.missed
                excused = life.moved or (life.pts - life.born < FIXTURE_GRACE_S)
                life.scenery = not excused and track.score < FIXTURE_SCORE - (0 if life.scenery else 0.1)
            elif life.missed and life.confirmation:
                self._fleeting, life.confirmation = self._fleeting + life.confirmation, 0.0

    def weigh(self, track: Tracklet, score: float, filled: float, cropped: bool) -> None:
        """Count a detection for a track. `filled` is the share of its box that is foreground."""
        life = track.life
        arriving = filled > MIN_FILLED and life.pts - life.born < ARRIVAL_S
        life.moved = life.moved or arriving or life.travelled
        lone_fixture = not (life.moved or track.votes.label in self._moving)
        if life.confirmed or (lone_fixture and cropped):
            return
        least = LONE_FIXTURE_SCORE if lone_fixture else FAINT
        needed = 1 + CLUTTER_PENALTY * self._fleeting / (self._fleeting + HIT_WORTH * self._hits + 0.5)
        life.confirmation = max(life.confirmation + (score - least) / (SURE - FAINT) / needed, 0.0)
