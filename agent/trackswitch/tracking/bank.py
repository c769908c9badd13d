"""One camera's trackers: those of the registry that can report the classes asked for."""

from collections.abc import Collection

from trackswitch.config.tracking import Tracking
from trackswitch.detection.classes import Labels, folded, matching
from trackswitch.detection.detections import UNCLASSIFIED
from trackswitch.detection.group import DetectorGroup
from trackswitch.errors import TrackswitchError
from trackswitch.tracking.registry import MEMBERS
from trackswitch_models.net import CLASSES


class Bank:
    def __init__(self, names: Collection[str], settings: Tracking, detectors: DetectorGroup) -> None:
        labels = {name: detectors.labels(MEMBERS[name].source) for name in names}
        known = frozenset().union(*labels.values(), *(each.on_request for each in detectors.detectors.values()))
        Labels(known, known).resolve(settings.classes, "classes")
        special = {label for name in names if MEMBERS[name].classifies for label in labels[name]} - set(CLASSES)
        wanted = folded(settings.classes or special)  # whoever brings a detector of forklifts wants forklifts
        # What only an occasional detector knows would come and go, so `auto` does not count on it.
        seldom = {name: detectors.labels(MEMBERS[name].source[:1]) for name in names if MEMBERS[name].period_s}
        steady = labels | seldom if len(names) > 1 else labels
        self.trackers = {name: MEMBERS[name].create() for name in names if _serves(folded(steady[name]), wanted)}
        if not self.trackers:
            raise TrackswitchError(f"{', '.join(names)} cannot report all of the classes {', '.join(sorted(wanted))}")
        given = frozenset().union(*(labels[name] for name in self.trackers))
        self.labels = Labels(matching(given, settings.classes or given), known)


def _serves(labels: frozenset[str], classes: frozenset[str]) -> bool:
    """Unclassified blobs do only where `object` is asked for. Any other tracker must know every class."""
    if labels == {UNCLASSIFIED}:
        return not classes or UNCLASSIFIED in classes
    return classes - {UNCLASSIFIED} <= labels and classes != {UNCLASSIFIED}
