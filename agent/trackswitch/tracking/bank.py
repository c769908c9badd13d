from collections.abc import Collection

from trackswitch.config.tracking import Tracking
from trackswitch.detection.classes import Labels, folded, matching
from trackswitch.detection.detections import Detections
from trackswitch.detection.fusion import Fusion
from trackswitch.detection.net import NetDetector
from trackswitch.errors import TrackswitchError
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.tracking.registry import DETECTORS, FUSED, MEMBERS
from trackswitch.tracking.tracklet import UNCLASSIFIED


class Bank:
    """One camera's trackers, and the finders that they share."""

    def __init__(self, names: Collection[str], settings: Tracking, live: bool) -> None:
        """Of `names`, it keeps the trackers that can report the classes asked for."""
        needed = dict.fromkeys(["blobs", *(finder for name in names for finder in MEMBERS[name].finders)])
        self._finders = {name: DETECTORS[name](settings, live) for name in needed}
        self.models = {name: digest for finder in self._finders.values() for name, digest in finder.models.items()}
        labels = {name: {label for f in MEMBERS[name].finders for label in self._finders[f].labels} for name in names}
        known = frozenset().union(*labels.values(), *(finder.on_request for finder in self._finders.values()))
        Labels(known, known).resolve(settings.classes, "classes")
        own = self._finders["detector"].labels - NetDetector.labels if "detector" in needed else ()
        wanted = folded(settings.classes or own)  # whoever brings a detector of forklifts wants forklifts
        self.trackers = {name: MEMBERS[name].tracker() for name in names if _serves(folded(labels[name]), wanted)}
        if not self.trackers:
            raise TrackswitchError(f"{', '.join(names)} cannot report all of the classes {', '.join(settings.classes)}")
        given = frozenset().union(*(labels[name] for name in self.trackers))
        self.labels = Labels(matching(given, settings.classes or given), known)
        self._fusion = Fusion() if FUSED in names else None
        self._waiting: Detections | None = None

    @property
    def stalled(self) -> list[str]:
        """The trackers that wait on a stalled finder. Any thread may ask."""
        finders = {name for name, finder in self._finders.items() if finder.stalled}
        return [name for name in self.trackers if finders.intersection(MEMBERS[name].finders)] if finders else []

    def search(self, finders: Collection[str], scene: Scene, frame: Frame) -> dict[str, Detections]:
        """Start `finders` on this frame, and give the finds that are ready, from this frame or an earlier one."""
        free = "detector" in finders and not self._finders["detector"].busy
        for name in finders:
            self._finders[name].start(scene, frame)
        found = {name: finds for name, finder in self._finders.items() if (finds := finder.collect(frame.pts))}
        if "detector" in found and found["detector"].mask.shape != scene.mask.shape:  # from before a change of size
            del found["detector"]
        if self._fusion:
            if self._finders["detector"].stalled:
                self._waiting = None
            if free:
                self._waiting = found.get("net")
            elif "net" in found and "detector" in finders:  # the detector is behind, and the net does not wait
                found[FUSED] = found["net"]
            if self._waiting and "detector" in found:
                found[FUSED], self._waiting = self._fusion(self._waiting, found["detector"]), None
        return found

    def close(self) -> None:
        for finder in self._finders.values():
            finder.close()


def _serves(labels: frozenset[str], classes: frozenset[str]) -> bool:
    """Unclassified blobs do only where `object` is asked for. Any other tracker must know every class."""
    if labels == {UNCLASSIFIED}:
        return not classes or UNCLASSIFIED in classes
    return classes - {UNCLASSIFIED} <= labels and classes != {UNCLASSIFIED}
