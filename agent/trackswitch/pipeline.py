"""The path of a frame. It has no clock or socket: the daemon, `track` and the lab all drive this one object."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from trackswitch.analytics.classes import resolve_shape_classes
from trackswitch.analytics.monitor import Monitor
from trackswitch.config.checked import checked
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.tracking import Tracking
from trackswitch.detection.classes import Labels
from trackswitch.errors import TrackswitchError
from trackswitch.messages import Event, Message, Quality, Tracks
from trackswitch.picture.frame import Frame
from trackswitch.picture.quality import Measures, Meter
from trackswitch.picture.scene import Scene, working_size
from trackswitch.selector.plan import make_plan
from trackswitch.selector.predictors import Predictor
from trackswitch.selector.schedule import Schedule
from trackswitch.selector.switching import Selector
from trackswitch.selector.trials import Trials
from trackswitch.tracking.bank import Bank
from trackswitch.tracking.registry import MEMBERS, Member
from trackswitch.tracking.report import Reporter
from trackswitch.tracking.store import TrackStore

GOLDEN_RATIO = 1.618034
"""Its multiples spread any number of cameras evenly."""
_cameras = itertools.count()


@dataclass(slots=True)
class Analysis:
    tracks: Tracks
    quality: Quality | None
    """None on a frame that was not measured."""
    events: list[Event]
    trust: float
    """The F that the selector expects of the active tracker, from which `reliable` follows."""
    hurried: bool = False
    """A search was left out for want of time."""

    def messages(self) -> list[Message]:
        return [self.tracks, *([self.quality] if self.quality else []), *self.events]


class Pipeline:
    """Tracks one camera. Give it frames in order, from one thread at a time.

    `ids` numbers the tracks, and may outlive the pipeline. With `live`, a user's detector runs on its own thread,
    the measured frames differ from camera to camera, and output no longer repeats exactly.
    `predictor` replaces the trained one, which is how training sees the features.
    """

    def __init__(
        self,
        settings: Tracking | None = None,
        monitoring: Monitoring | None = None,
        *,
        ids: Iterator[int] | None = None,
        live: bool = False,
        predictor: Predictor | None = None,
    ) -> None:
        self._settings = settings = settings or Tracking()
        self._plan = plan = make_plan(settings, predictor)
        self._meter = Meter(plan.period_s, next(_cameras) * GOLDEN_RATIO % 1 if live else None)
        self._bank = Bank(plan.trackers, settings, live)
        self._selector = Selector(settings, self.trackers, plan.paper)
        self._trials = Trials({"blobs", *(finder for name in self.trackers for finder in MEMBERS[name].finders)})
        self._pace = Schedule()
        self._monitoring = checked(monitoring or Monitoring())
        resolve_shape_classes(self._monitoring, self.labels)
        self._reporter = Reporter(settings, ids or itertools.count(1), self._monitoring.ignore)
        self.scene = Scene((0, 0))
        self._book = TrackStore((0, 0))
        self._count, self._pts = 0, -math.inf

    def process(self, frame: Frame, hurried: bool = False) -> Analysis:
        """`hurried` says that the frame is late. Then up to every other search is left out."""
        analysis = self.track(frame, hurried)
        analysis.events += self.monitor.observe(frame, analysis)
        return analysis

    def track(self, frame: Frame, hurried: bool = False) -> Analysis:
        """All but the analytics, for a caller that needs none, or whose own Monitor outlives the pipeline."""
        events = self._begin(frame)
        selector, active = self._selector, self._selector.active
        measures = self._meter.see(frame)
        events += self._reporter.end(self._book.advance(frame.pts))
        skip = bool(measures) and not MEMBERS[active].every_frame and self._pace.skips(frame.pts, self.scene, hurried)
        events += self._track(frame, None if skip else measures)
        tracks, started = self._reporter.report(self._book, frame.width, frame.height)
        events += started

        number, pts = frame.number or self._count, frame.pts
        for event in events:
            event.frame, event.pts = number, pts
        message = Tracks(
            frame=number, pts=pts, tracker=active, reliable=False,
            width=frame.width, height=frame.height, tracks=tracks, suspect=frame.suspect,
        )  # fmt: skip
        quality = self._quality(number, pts, measures) if measures else None
        return Analysis(message, quality, events, selector.trust, skip and hurried)

    def interrupt(self) -> list[Event]:
        """The picture has stopped: end every track, and every stay in a zone."""
        return [*self.end_tracks(), *self.monitor.end()]

    def end_tracks(self) -> list[Event]:
        ended, self._book.entries = self._book.entries, []
        return self._reporter.end(ended)

    def close(self) -> None:
        self._bank.close()

    @cached_property
    def monitor(self) -> Monitor:
        return Monitor(self._monitoring)

    @property
    def models(self) -> dict[str, str]:
        """The SHA-256 of each model in use."""
        return self._plan.models | self._bank.models

    @property
    def trackers(self) -> list[str]:
        """The trackers that it may run."""
        return list(self._bank.trackers)

    @property
    def labels(self) -> Labels:
        return self._bank.labels

    @property
    def stalled(self) -> list[str]:
        """The trackers whose detector has stopped answering. Any thread may ask."""
        return self._bank.stalled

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
        self.scene, self._book = Scene(size, conditioned=not self._plan.paper), TrackStore(size)
        return events

    def _track(self, frame: Frame, measures: Measures | None) -> list[Event]:
        """Search the frame if it was measured or the tracker wants every one. Gives the switch, if there is one."""
        scene, book, active, predictor = self.scene, self._book, self._selector.active, self._plan.predictor
        member = MEMBERS[active]
        if looking := measures or member.every_frame:
            scene.look(frame, measures)
        else:
            scene.glance(frame)
        found = self._bank.search(self._searching(member, measures), scene, frame)
        if member.source in found:
            self._bank.trackers[active].step(book, scene, frame, found[member.source])
        if looking and not frame.suspect:
            scene.learn(book.held())
        if measures or (found and not member.every_frame):
            predictor.notice(self._count, found, member.source, book)
        if not measures:
            return []
        switch = self._selector.observe(frame.pts, predictor.predict(self._count, measures, scene), self.stalled)
        return [switch] if switch else []

    def _searching(self, member: Member, measures: Measures | None) -> set[str]:
        """The finders to start on this frame."""
        if not measures:
            return set(member.finders if member.every_frame else ())
        if not member.every_frame and self._pace.rests(self.scene, self._book):
            self._book.stay()
            return set()
        stirring = len(self.scene.blobs) > 0
        return {*member.finders, *(self._trials.due(self._pts, stirring) if self._plan.predictor.reads_finds else ())}

    def _quality(self, number: int, pts: float, measures: Measures) -> Quality:
        predicted = {name: round(f, 3) for name, f in self._selector.predicted.items()}
        return Quality(frame=number, pts=pts, predicted=predicted, **measures._asdict())
