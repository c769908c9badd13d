"""When the costly finders need not run."""

import math

from trackswitch.book import Book
from trackswitch.scene import Scene

PERIOD_S = 2.0
STIRRING_AREA = 12


class Rest:
    """A scene with no foreground, in which all that is tracked stands still, needs searching only now and then."""

    def __init__(self) -> None:
        self._until = -math.inf
        self.resting = False

    def holds(self, scene: Scene, book: Book) -> bool:
        """Call for each measured frame, after the scene has looked at it."""
        settled = all(not entry.confirmed if entry.missed else entry.stationary for entry in book.entries)
        stirring = scene.learning or (scene.blobs[:, 4] >= STIRRING_AREA).any()
        self.resting = settled and scene.pts < self._until and not stirring
        if not self.resting:
            self._until = scene.pts + PERIOD_S
        return self.resting
