"""One camera's detectors, run together, with the fusions of those that a tracker reads as a pair."""

from collections.abc import Collection

from trackswitch.config.tracking import Tracking
from trackswitch.detection.detections import Detections
from trackswitch.detection.fusion import Fusion
from trackswitch.detection.registry import DETECTORS
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene

Source = tuple[str, ...]
"""Where a tracker's detections come from: one detector, or a quick one and a slow one, fused."""


class DetectorGroup:
    def __init__(self, sources: Collection[Source], settings: Tracking, live: bool) -> None:
        wanted = [name for name, spec in DETECTORS.items() if spec.free or any(name in source for source in sources)]
        self.detectors = {name: DETECTORS[name].create(settings, live) for name in wanted}
        self.models = {name: digest for each in self.detectors.values() for name, digest in each.models.items()}
        self._fusions = {source: Fusion() for source in sources if len(source) > 1}
        self._waiting: dict[Source, Detections | None] = {}
        """The quick detector's side of each pair, until the slow one has answered for the same picture."""

    def labels(self, source: Source) -> frozenset[str]:
        return frozenset(label for name in source for label in self.detectors[name].labels)

    @property
    def stalled(self) -> set[str]:
        """Any thread may ask."""
        return {name for name, detector in self.detectors.items() if detector.stalled}

    def detect(self, names: Collection[str], scene: Scene, frame: Frame) -> dict[Source, Detections]:
        """Start these detectors on this frame, and give the detections that are ready, from it or an earlier one."""
        busy = [name for name in names if self.detectors[name].busy]
        for name in names:
            self.detectors[name].start(scene, frame)
        ready: dict[Source, Detections] = {}
        for name, detector in self.detectors.items():
            detections = detector.collect(frame.pts)
            if detections and detections.mask.shape == scene.mask.shape:  # else from before a change of size
                ready[name,] = detections
        for pair, fuse in self._fusions.items():
            quick, slow = ready.get(pair[:1]), ready.get(pair[1:])
            if self.detectors[pair[1]].stalled:
                self._waiting[pair] = None
            if pair[1] in names and pair[1] not in busy:
                self._waiting[pair] = quick
            elif quick and pair[1] in names:  # the slow one is behind, and the quick one does not wait
                ready[pair] = quick
            if slow and (waiting := self._waiting.pop(pair, None)):
                ready[pair] = fuse(waiting, slow)
        return ready

    def close(self) -> None:
        for detector in self.detectors.values():
            detector.close()
