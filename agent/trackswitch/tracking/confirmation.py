"""How much a box finder must show before a track is believed."""

import math

from trackswitch.tracking.tracklet import Tracklet

DOUBTFUL, SURE = 0.3, 0.6
"""A find's proof runs from 0 at the first score to 1, which confirms a track, at the second."""
WARINESS = 4.0
"""In a scene of nothing but fleeting finds, such as rain and insects, this much more proof is needed."""
MEMORY_S = 30.0
SIGHTING_WORTH = 0.15
"""How many fleeting finds one sighting of a real object makes up for."""
FIXTURE_SCORE = 0.5
"""Something that has never moved must score this much, or it is taken for part of the scenery."""
FIXTURE_GRACE_S = 10.0
"""Until this age it gets the benefit of the doubt, if others of its class are moving."""
LONE_FIXTURE_SCORE = 0.58
"""What such a thing must score to start a track while nothing of its class moves."""
STIRRED, STIRRED_WITHIN_S = 0.1, 0.7
"""An object arrives as foreground. Foreground that comes later to a still box is more likely light or rain."""


class Confirmation:
    def __init__(self) -> None:
        self._fleeting, self._sightings, self._pts = 0.0, 0.0, -math.inf
        self._moving: set[str] = set()

    def review(self, entries: list[Tracklet], pts: float) -> None:
        """Call after each search."""
        kept, self._pts = math.exp((self._pts - pts) / MEMORY_S), pts
        self._fleeting, self._sightings = kept * self._fleeting, kept * self._sightings
        self._moving = {entry.label for entry in entries if entry.confirmed and entry.stirred and not entry.missed}
        for entry in entries:
            if entry.confirmed:
                self._sightings += not entry.missed
                excused = entry.stirred or (entry.pts - entry.born < FIXTURE_GRACE_S)
                entry.doubted = not excused and entry.score < FIXTURE_SCORE - (0 if entry.doubted else 0.1)
            elif entry.missed and entry.proof:
                self._fleeting, entry.proof = self._fleeting + entry.proof, 0.0

    def weigh(self, entry: Tracklet, score: float, filled: float, cropped: bool) -> None:
        """Count a find for an entry. `filled` is the share of its box that is foreground."""
        arriving = filled > STIRRED and entry.pts - entry.born < STIRRED_WITHIN_S
        entry.stirred = entry.stirred or arriving or entry.travelled
        lone_fixture = not (entry.stirred or entry.label in self._moving)
        if entry.confirmed or (lone_fixture and cropped):
            return
        least = LONE_FIXTURE_SCORE if lone_fixture else DOUBTFUL
        needed = 1 + WARINESS * self._fleeting / (self._fleeting + SIGHTING_WORTH * self._sightings + 0.5)
        entry.proof = max(entry.proof + (score - least) / (SURE - DOUBTFUL) / needed, 0.0)
