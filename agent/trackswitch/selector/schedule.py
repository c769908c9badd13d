"""Which measured frames need no search, or not even a look. Trackers that want every frame get them all."""

import math

from trackswitch.picture.scene import Scene
from trackswitch.tracking.store import TrackStore

REST_S = 2.0
"""How often a settled scene is searched."""
HURRIED_SKIP_S, RESTING_SKIP_S = 0.45, 0.3
"""A measured frame gets no look only this soon after the last look, and never two in a row."""
STIRRING_AREA = 12


class Schedule:
    def __init__(self) -> None:
        self._rest_until = -math.inf
        self._resting = self._skipped = False

    def skips(self, pts: float, scene: Scene, hurried: bool) -> bool:
        """Whether to leave out the look at this measured frame, and so its search."""
        limit_s = HURRIED_SKIP_S if hurried else RESTING_SKIP_S if self._resting else 0
        self._skipped = not (self._skipped or scene.learning) and pts - scene.pts < limit_s
        return self._skipped

    def rests(self, scene: Scene, book: TrackStore) -> bool:
        """After a look, whether to leave out the search: there is no foreground, and all that is tracked is still."""
        settled = all(not entry.confirmed if entry.missed else entry.stationary for entry in book.entries)
        stirring = scene.learning or (scene.blobs[:, 4] >= STIRRING_AREA).any()
        self._resting = settled and scene.pts < self._rest_until and not stirring
        if not self._resting:
            self._rest_until = scene.pts + REST_S
        return self._resting
