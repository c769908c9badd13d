"""The one schedule of what runs on each of a camera's frames."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass

from trackswitch.detection.registry import DETECTORS
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.selector.cadence import Cadence
from trackswitch.selector.trials import Trials
from trackswitch.tracking.registry import MEMBERS, Member
from trackswitch.tracking.store import TrackStore

MEASURING_PERIOD_S = 0.2
IDLE_PASS_S = 2.0
"""How often a settled scene gets a detection pass."""
HURRIED_SKIP_S, IDLE_SKIP_S = 0.45, 0.3
"""A measured frame leaves the scene as it is only this soon after the last update, and never twice in a row."""
GOLDEN_RATIO = 1.618034
"""Its multiples spread any number of cameras evenly."""
_cameras = itertools.count()


@dataclass(slots=True)
class Plan:
    measure: bool
    """Measure the picture's quality."""
    update_scene: bool
    """Condition the picture, find its foreground, and teach the background."""
    detectors: Collection[str]
    select: bool
    """Predict each tracker's F, and perhaps switch."""
    hurried: bool = False
    """A detection pass is left out for want of time."""
    hold_tracks: bool = False
    """A detection pass is left out as nothing has changed, so the tracks stand where they are."""


class Schedule:
    def __init__(self, period_s: float, live: bool, on_trial: Collection[str]) -> None:
        """The detectors of the trackers `on_trial` run now and then, whichever is active, as evidence."""
        self._cadence = Cadence(period_s, next(_cameras) * GOLDEN_RATIO % 1 if live else None)
        self._free = {name for name, spec in DETECTORS.items() if spec.free and on_trial}
        self._trials, self._on_trial = Trials(), self._free.union(*(MEMBERS[name].source for name in on_trial))
        self._idle_until = -math.inf
        self._idle = self._skipped = False

    def plan(self, frame: Frame, member: Member, scene: Scene, hurried: bool) -> Plan:
        """What to do with `frame` while `member` is the active tracker."""
        measure = self._cadence.due(frame)
        if member.every_frame:
            return Plan(measure, True, member.source, measure)
        if measure:
            limit_s = HURRIED_SKIP_S if hurried else IDLE_SKIP_S if self._idle else 0
            self._skipped = not (self._skipped or scene.learning) and frame.pts - scene.pts < limit_s
            if not self._skipped:
                return Plan(True, True, member.source, True)
        return Plan(measure, False, (), False, hurried=measure and hurried)

    def revise(self, plan: Plan, member: Member, scene: Scene, store: TrackStore) -> None:
        """Once the frame's foreground is known: call off a pass that would find nothing new, or add trials to it."""
        if not plan.select:
            return
        if not member.every_frame:
            self._idle = scene.pts < self._idle_until and store.settled and not (scene.learning or len(scene.motion))
            if self._idle:
                plan.detectors, plan.hold_tracks = (), True
                return
            self._idle_until = scene.pts + IDLE_PASS_S
        extra = self._on_trial if self._trials.due(scene.pts, len(scene.blobs) > 0) else self._free
        plan.detectors = {*plan.detectors, *extra}
