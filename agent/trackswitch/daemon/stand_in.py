"""How a camera is tracked while its named detector is not yet on the box."""

from collections.abc import Iterator

from msgspec.structs import replace

from trackswitch.config import CameraConfig
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.tracking import Tracking
from trackswitch.detection.classes import Labels, folded, matching
from trackswitch.detection.detections import UNCLASSIFIED
from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Analysis, Pipeline
from trackswitch.selector.needs import missing_model
from trackswitch_models import coco
from trackswitch_models.catalogue import Published
from trackswitch_models.net import CLASSES

BUILT_IN = frozenset((*CLASSES, UNCLASSIFIED))
NO_OBJECT_SIZE = 1e-9


def at_hand(settings: Tracking) -> Tracking:
    """The nearest settings that need no download."""
    if not missing_model(settings):
        return settings
    wanted = _wanted(settings)
    known = tuple(sorted(matching(BUILT_IN, wanted)))
    settings = replace(settings, tracker="auto", detector=None, detector_names=(), classes=known)
    # A camera that is to report only dogs must not report people meanwhile.
    return replace(settings, min_size=0.0, max_size=NO_OBJECT_SIZE) if wanted and not known else settings


class StandIn(Pipeline):
    """The built-in trackers. They are not `reliable` if the camera asks for a class that only its detector knows."""

    def __init__(self, config: CameraConfig, model: Published, ids: Iterator[int]) -> None:
        settings, monitoring = config.tracking, config.monitoring
        super().__init__(at_hand(settings), Monitoring(ignore=monitoring.ignore), ids=ids, live=True)
        self.model, self.detail = model, f"{model.name} is being fetched"
        self.settled = False
        """The model has arrived, and has been taken up or refused."""
        counted = {
            name for shapes in (monitoring.zones, monitoring.lines) for s in shapes.values() for name in s.classes
        }
        others = {name for name in (*_wanted(settings), *counted) if name.casefold() not in BUILT_IN}
        self._complete = not others
        if model.hub_path or settings.detector_names:  # its classes are checked when it arrives
            self.labels = Labels(BUILT_IN | others, BUILT_IN | others)
        else:
            known = BUILT_IN | folded(coco.NAMES_80)
            reported = Labels(known, known).resolve(settings.classes, "classes")
            self.labels = Labels(frozenset(reported or BUILT_IN), known)

    def track(self, frame: Frame) -> Analysis:
        analysis = super().track(frame)
        analysis.trust *= self._complete
        return analysis


def _wanted(settings: Tracking) -> tuple[str, ...]:
    return settings.classes or (
        () if settings.detector_names in (coco.NAMES_80, coco.NAMES_91) else settings.detector_names
    )
