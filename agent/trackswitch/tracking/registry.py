"""The register of finders and trackers. A new one is a file beside this and a line here."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from trackswitch.detection.detections import Detections, Detector
from trackswitch.detection.net import NetDetector
from trackswitch.detection.onnx import OnnxDetector
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.tracking.blobs import BlobDetector, BlobTracker
from trackswitch.tracking.boxes import BoxTracker
from trackswitch.tracking.mean_shift import MeanShift
from trackswitch.tracking.particles import Particles
from trackswitch.tracking.store import TrackStore

FUSED = "net+detector"


class Tracker(Protocol):
    def step(self, book: TrackStore, scene: Scene, frame: Frame, finds: Detections) -> None: ...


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


DETECTORS: dict[str, type[Detector]] = {"blobs": BlobDetector, "net": NetDetector, "detector": OnnxDetector}
MEMBERS = {
    "cc": Member("blobs", BlobTracker, True, 2, "cc"),
    "ms": Member("blobs", lambda: BlobTracker(MeanShift()), True, 3, "ms"),
    "pf": Member("blobs", lambda: BlobTracker(Particles()), True, 4, "pf"),
    "net": Member("net", BoxTracker, False, 1, "net"),
    "detector": Member("detector", BoxTracker, False, 5, "net"),
    FUSED: Member(FUSED, BoxTracker, False, 6, "net"),
}
