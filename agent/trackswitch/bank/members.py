"""The register of finders and trackers. A new one is a file beside this and a line here."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from trackswitch.bank.blobs import BlobFinder, BlobTracker
from trackswitch.bank.finds import Finds
from trackswitch.bank.mean_shift import MeanShift
from trackswitch.bank.particles import Particles
from trackswitch.book import Book
from trackswitch.frame import Frame
from trackswitch.scene import Scene
from trackswitch.settings import Tracking


class Finder(Protocol):
    def find(self, scene: Scene, frame: Frame) -> Finds: ...


class Tracker(Protocol):
    def step(self, book: Book, scene: Scene, frame: Frame, finds: Finds) -> None: ...


class Member(NamedTuple):
    finder: str
    tracker: Callable[[], Tracker]
    every_frame: bool
    """Otherwise it searches only measured frames, and the Kalman filters carry its tracks in between."""
    cost: int
    """Its rank in CPU time."""


FINDERS: dict[str, Callable[[Tracking], Finder]] = {"blobs": lambda _: BlobFinder()}
MEMBERS = {
    "cc": Member("blobs", BlobTracker, every_frame=True, cost=1),
    "ms": Member("blobs", lambda: BlobTracker(MeanShift()), every_frame=True, cost=2),
    "pf": Member("blobs", lambda: BlobTracker(Particles()), every_frame=True, cost=3),
}
