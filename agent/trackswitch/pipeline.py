"""The path of a frame. It has no clock or socket: the daemon, `track` and the lab all drive this one object."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from trackswitch.analytics.classes import resolve_shape_classes
from trackswitch.analytics.monitor import Monitor
from trackswitch.config.checked import checked
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.tracking import Tracking
from trackswitch.detection.group import DetectorGroup
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Event, Message, Quality, Tracks
from trackswitch.picture.frame import Frame
from trackswitch.picture.quality import Meter
from trackswitch.picture.scene import Scene, working_size
from trackswitch.selector.predictors import Predictor
from trackswitch.selector.schedule import Schedule
from trackswitch.selector.setup import make_setup
from trackswitch.selector.switching import Selector
from trackswitch.tracking.bank import Bank
from trackswitch.tracking.registry import MEMBERS
from trackswitch.tracking.report import Reporter
from trackswitch.tracking.store import TrackStore


@dataclass(slots=True)
class Analysis:
    tracks: Tracks
    quality: Quality | None
    """None on a frame that was not measured."""
    events: list[Event]
    trust: float
    """The F that the selector expects of the active tracker, from which `reliable` follows."""
    hurried: bool = False
    """A detection pass was left out for want of CPU."""

    def messages(self) -> list[Message]:
        return [self.tracks, *([self.quality] if self.quality else []), *self.events]


class Pipeline:
    """Tracks one camera. Give it frames in order, from one thread at a time.

    `ids` numbers the tracks, and may outlive the pipeline. With `live`, a user's detector runs on its own thread,
    the measured frames differ from camera to camera, and output no longer repeats exactly.
    `cpu` is the share of a core that its tracker and audits may cost, by the registry's fixed costs.
    `predictor` replaces the trained one, which is how training sees the features.
    """

    def __init__(
        self,
        settings: Tracking | None = None,
        monitoring: Monitoring | None = None,
        *,
        ids: Iterator[int] | None = None,
        live: bool = False,
        cpu: float = math.inf,
        predictor: Predictor | None = None,
    ) -> None:
        self._settings = settings = settings or Tracking()
        self._setup = setup = make_setup(settings, predictor)
        self._detectors = DetectorGroup(setup.detectors, settings, live)
        self._bank = bank = Bank(setup.trackers, settings, self._detectors)
        self.trackers, self.labels = list(bank.trackers), bank.labels
        """The trackers that it may run, and the labels that they report."""
        self.models = setup.models | self._detectors.models
        """The SHA-256 of each model in use."""
        self.selector, self.audits = Selector(settings, self.trackers, setup.paper, cpu), setup.predictor.audits
        if self.audits:
            self.audits.labels = {name: self._detectors.labels((name,)) for name in setup.detectors}
        self._schedule = Schedule(setup.period_s, live, self.audits, self._detectors)
        self._monitoring = checked(monitoring or Monitoring())
        resolve_shape_classes(self._monitoring, self.labels)
        self._reporter = Reporter(settings, ids or itertools.count(1), self._monitoring.ignore)
        self._meter, self.scene, self._store = Meter(), Scene((0, 0)), TrackStore((0, 0))
        self._count, self._pts = 0, -math.inf
        self.passes = 0
        """The frames so far on which it has run a detector."""

    def process(self, frame: Frame) -> Analysis:
        analysis = self.track(frame)
        analysis.events += self.monitor.observe(frame, analysis)  # analytics/
        return analysis

    def track(self, frame: Frame) -> Analysis:
        """All but the analytics, for a caller that needs none, or whose own Monitor outlives the pipeline."""
        events = self._begin(frame)
        scene, store, predictor, active = self.scene, self._store, self._setup.predictor, self.selector.active
        member = MEMBERS[active]
        plan = self._schedule.plan(frame, member, scene, self.selector.allowance)

        # picture/
        measures = self._meter.see(frame, plan.measure)
        if plan.update_scene:
            scene.update(frame, measures)
        else:
            scene.skip(frame)

        # detection/
        events += self._reporter.end(store.predict(frame.pts))
        self._schedule.revise(plan, member, scene, store)
        detections = self._detectors.detect(plan.detectors, member.source, scene, frame)
        self.passes += bool(plan.detectors)

        # tracking/
        if plan.hold_tracks:
            store.hold()
        if member.source in detections:
            self._bank.trackers[active].step(store, scene, frame, detections[member.source])
        if plan.update_scene and not frame.suspect:
            scene.learn(store.foreground())

        # selector/
        if plan.select or any(source != member.source or not member.every_frame for source in detections):
            predictor.notice(self._count, detections, member.source, store)
        if plan.select and measures:
            forecast = predictor.predict(self._count, measures, scene)
            if switch := self.selector.observe(frame.pts, forecast, self.stalled):
                events.append(switch)

        return self._report(frame, active, measures, events, plan.hurried)

    def interrupt(self) -> list[Event]:
        """The picture has stopped: end every track, and every stay in a zone."""
        return [*self.end_tracks(), *self.monitor.end()]

    def end_tracks(self) -> list[Event]:
        ended, self._store.tracks = self._store.tracks, []
        return self._reporter.end(ended)

    def close(self) -> None:
        self._detectors.close()

    @cached_property
    def monitor(self) -> Monitor:
        return Monitor(self._monitoring)

    @property
    def stalled(self) -> list[str]:
        """The trackers whose detector has stopped answering. Any thread may ask."""
        stalled = self._detectors.stalled
        return [name for name in self.trackers if stalled.intersection(MEMBERS[name].source)] if stalled else []

    @property
    def detectors_cpu_s(self) -> float:
        """The CPU time so far of the detectors that have threads of their own. Any thread may ask."""
        return self._detectors.cpu_s

    @property
    def learning(self) -> bool:
        return self.scene.learning

    def _begin(self, frame: Frame) -> list[Event]:
        if not self._pts < frame.pts < math.inf:
            raise TrackswitchError(f"pts must be finite and increase, but {frame.pts} follows {self._pts}")
        self._count, self._pts = self._count + 1, frame.pts
        size = working_size(*frame.display_size, self._settings.working_width)
        if size == self.scene.size:
            return []
        events = self.end_tracks()
        self.scene, self._store = Scene(size, conditioned=not self._setup.paper), TrackStore(size)
        return events

    def _report(
        self, frame: Frame, tracker: str, measures: Quality | None, events: list[Event], hurried: bool
    ) -> Analysis:
        shown, started = self._reporter.report(self._store, frame.width, frame.height)
        number, pts, quality = frame.number or self._count, frame.pts, None
        events += started
        for event in events:
            event.frame, event.pts = number, pts
        tracks = Tracks(
            frame=number, pts=pts, tracker=tracker, reliable=False,
            width=frame.width, height=frame.height, tracks=shown, suspect=frame.suspect,
        )  # fmt: skip
        if measures:
            predicted = {name: round(f, 3) for name, f in self.selector.predicted.items()}
            quality = replace(measures, frame=number, pts=pts, predicted=predicted)
        return Analysis(tracks, quality, events, self.selector.trust, hurried)
