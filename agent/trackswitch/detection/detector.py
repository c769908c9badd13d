"""What every detector offers."""

from collections.abc import Mapping

from trackswitch.config.tracking import Tracking
from trackswitch.detection.detections import Detections
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene


class Detector:
    """Proposes boxes. A quick one sets `_ready` in `start`. A slow one gives its detections to a later `collect`."""

    labels: frozenset[str]
    """What it can report."""
    on_request: frozenset[str] = frozenset()
    """What else it would report, if `classes` asked for it."""
    models: Mapping[str, str] = {}
    """The SHA-256 of each model that it uses."""
    _ready: Detections | None = None

    def __init__(self, settings: Tracking, live: bool) -> None:
        """With `live`, a slow detector may use a thread of its own."""

    @property
    def busy(self) -> bool:
        return False

    @property
    def stalled(self) -> bool:
        """Its pass is overdue, and may never end. Any thread may ask."""
        return False

    @property
    def cpu_s(self) -> float:
        """The CPU time of its own threads so far. Any thread may ask."""
        return 0.0

    def start(self, scene: Scene, frame: Frame) -> None:
        raise NotImplementedError

    def collect(self, pts: float) -> Detections | None:
        """Called for every frame."""
        ready, self._ready = self._ready, None
        return ready

    def close(self) -> None:
        """End its thread, if it has one."""
