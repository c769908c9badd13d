"""Every detector by name, with what the rest of the program may know of it before it is made."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from trackswitch.config.tracking import Tracking
from trackswitch.detection.blobs import BlobDetector
from trackswitch.detection.detector import Detector
from trackswitch.detection.net import NetDetector
from trackswitch.detection.onnx import OnnxDetector


class DetectorSpec(NamedTuple):
    create: Callable[[Tracking, bool], Detector]
    """From a camera's settings, and whether it is live."""
    needs: str | None = None
    """A setting without which it cannot run."""
    classifies: bool = True
    handicap: float = 0.0
    """What `auto` takes off its predicted F, as a lead that small is as often an error of the prediction."""
    free: bool = False
    """It costs next to nothing, so it runs in every detection pass, as evidence for the selector."""


DETECTORS = {
    "blobs": DetectorSpec(BlobDetector, classifies=False, handicap=0.15, free=True),
    "net": DetectorSpec(NetDetector),
    "net-coarse": DetectorSpec(partial(NetDetector, zoom=2 / 3), handicap=0.05),
    "net-fine": DetectorSpec(partial(NetDetector, zoom=1.5), handicap=0.05),
    "detector": DetectorSpec(OnnxDetector, needs="detector"),
}
