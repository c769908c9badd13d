"""The register of finders and trackers. A new one is a file beside this and a line here."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from trackswitch.bank.blobs import BlobFinder, BlobTracker
from trackswitch.bank.boxes import BoxTracker
from trackswitch.bank.detector import DetectorFinder
from trackswitch.bank.finds import Finder, Finds
from trackswitch.bank.mean_shift import MeanShift
from trackswitch.bank.net import NetFinder
from trackswitch.bank.particles import Particles
from trackswitch.book import Book
from trackswitch.frame import Frame
from trackswitch.scene import Scene

FUSED = "net+detector"


class Tracker(Protocol):
    def step(self, book: Book, scene: Scene, frame: Frame, finds: Finds) -> None: ...


class Member(NamedTuple):
    source: str
    """A finder, or several joined by `+`."""
    tracker: Callable[[], Tracker]
    every_frame: bool
    """Otherwise it searches only measured frames, and the Kalman filters carry its tracks in between."""
    cost: int
    """Its rank in CPU time at a camera's usual rate."""
    judged_as: str
    """The tracker whose model predicts it."""

    @property
    def finders(self) -> list[str]:
        return self.source.split("+")


FINDERS: dict[str, type[Finder]] = {"blobs": BlobFinder, "net": NetFinder, "detector": DetectorFinder}
MEMBERS = {
    "cc": Member("blobs", BlobTracker, True, 2, "cc"),
    "ms": Member("blobs", lambda: BlobTracker(MeanShift()), True, 3, "ms"),
    "pf": Member("blobs", lambda: BlobTracker(Particles()), True, 4, "pf"),
    "net": Member("net", BoxTracker, False, 1, "net"),
    "detector": Member("detector", BoxTracker, False, 5, "net"),
    FUSED: Member(FUSED, BoxTracker, False, 6, "net"),
}
