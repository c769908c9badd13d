"""The one schedule of what runs on each of a camera's frames."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass

from trackswitch.detection.group import DetectorGroup
from trackswitch.detection.registry import DETECTORS
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.selector.audits import Audits
from trackswitch.selector.cadence import Cadence
from trackswitch.tracking.registry import MEMBERS, Member
from trackswitch.tracking.store import TrackStore

MEASURING_PERIOD_S = 0.2
IDLE_PASS_S = 2.0
"""How often a settled scene gets a detection pass."""
HURRIED_SKIP_S, IDLE_SKIP_S = 0.45, 0.3
"""A measured frame leaves the scene as it is only this soon after the last update, and never twice in a row."""
AUDIT_SHARE = 0.1
"""Audits get what the tracker leaves of the allowance, but at least this share of it, or the choice would be blind."""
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
    """A detection pass is left out for want of CPU."""
    hold_tracks: bool = False
    """A detection pass is left out as nothing has changed, so the tracks stand where they are."""


class Schedule:
    def __init__(self, period_s: float, live: bool, audits: Audits | None, detectors: DetectorGroup) -> None:
        self._cadence = Cadence(period_s, next(_cameras) * GOLDEN_RATIO % 1 if live else None)
        self._audits, self._detectors, self._allowance = audits, detectors, math.inf
        self._free = {name for name, spec in DETECTORS.items() if spec.free and audits}
        self._idle_until = self._slow_due = self._audited = -math.inf
        self._idle = self._skipped = self._hurried = False

    def plan(self, frame: Frame, member: Member, scene: Scene, allowance: float) -> Plan:
        """What to do with `frame` while `member` is the active tracker. Above its allowance, its rate is halved."""
        measure, self._allowance, self._hurried = self._cadence.due(frame), allowance, member.cost > allowance
        if member.every_frame:
            return Plan(measure, True, member.source, measure)
        if measure:
            limit_s = HURRIED_SKIP_S if self._hurried else IDLE_SKIP_S if self._idle else 0
            self._skipped = not (self._skipped or scene.learning) and frame.pts - scene.pts < limit_s
            if not self._skipped:
                return Plan(True, True, member.source, True)
        return Plan(measure, False, (), False, hurried=measure and self._hurried)

    def revise(self, plan: Plan, member: Member, scene: Scene, store: TrackStore) -> None:
        """Once the frame's foreground is known: call off a pass that would find nothing new, or make it an audit."""
        if not plan.select:
            return
        if not member.every_frame:
            self._idle = scene.pts < self._idle_until and store.settled and not (scene.learning or len(scene.motion))
            if self._idle:
                plan.detectors, plan.hold_tracks = (), True
                return
            self._idle_until = scene.pts + IDLE_PASS_S
        plan.detectors = {*member.source[: None if scene.pts >= self._slow_due else 1], *self._free}
        worth_it = not self._hurried and (store.tracks or len(scene.motion))
        if self._audits and worth_it and self._audits.due(scene.pts):
            plan.detectors |= self._audit(self._audits, member, scene.pts)
        if member.source[-1] in plan.detectors:
            self._slow_due = scene.pts + member.period_s

    def _audit(self, audits: Audits, member: Member, pts: float) -> set[str]:
        """Begin one, if it has been saved up for and all that answer are free to, and give the detectors to run."""
        asked = audits.detectors - self._detectors.stalled
        cost = sum(_pass_cost(name) for name in asked - self._free - set(member.source))
        spare = max(self._allowance - member.cost, AUDIT_SHARE * self._allowance)
        if asked & self._detectors.busy or spare * (pts - self._audited) < cost:
            return set()
        self._audited = pts
        audits.begin(pts, asked)
        return asked


def _pass_cost(detector: str) -> float:
    """In seconds of a core."""
    return MEASURING_PERIOD_S * next(member.cost for member in MEMBERS.values() if member.source == (detector,))
