"""From runs to conclusions: accuracy, the rate of loss, and the level at which a tracker breaks."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from trackswitch.errors import TrackswitchError
from trackswitch.lab.bench.case import Run
from trackswitch.lab.bench.plan import Plan
from trackswitch.lab.distortions.versions import FAMILIES, REFERENCE, Version

BROKEN_BELOW = 0.5
"""A tracker is broken at a level where it keeps less than this fraction of its accuracy on the reference."""
MIN_REFERENCE = 5.0
"""Below this accuracy on the reference there is nothing to lose, and ratios to it are noise."""
TIE = 0.5
"""Accuracies that are closer than this are level."""


@dataclass(frozen=True)
class Break:
    level: float
    recovers: bool
    """It is no longer broken at some harsher level."""


@dataclass(frozen=True)
class Standing:
    """One tracker over some distorted versions. All but the cost are percentages."""

    tracker: str
    reference: float
    distorted: float
    worst: float
    cpu_ms: float
    """On the reference."""

    @property
    def loss_rate(self) -> float | None:
        """The mean of (reference - version) / reference. It is negative where distortion helped."""
        return 100 * (1 - self.distorted / self.reference) if self.reference >= MIN_REFERENCE else None


class Summary:
    def __init__(self, plan: Plan, runs: list[Run]) -> None:
        self.plan, self.runs = plan, runs
        self.metric = "mean_overlap" if plan.single else "hota"
        self.families: dict[str, list[Version]] = {}
        """Each family's versions, by rising level."""
        for version in plan.versions:
            self.families.setdefault(version.family, []).append(version)
        for versions in self.families.values():
            versions.sort(key=lambda version: version.level)
        self._runs: dict[tuple[str, Version], list[Run]] = defaultdict(list)
        for run in runs:
            self._runs[run.tracker, run.version].append(run)

    def runs_of(self, tracker: str, version: Version) -> list[Run]:
        """One for each sequence, in the plan's order."""
        return self._runs[tracker, version]

    def accuracy(self, tracker: str, version: Version, sequence: int | None = None) -> float:
        """The mean over the sequences, or that of one, given by its place in the plan."""
        scores = [run.scores[self.metric] for run in self.runs_of(tracker, version)]
        return fmean(scores) if sequence is None else scores[sequence]

    def standing(self, tracker: str, family: str | None = None, sequence: int | None = None) -> Standing:
        versions = self.families[family] if family else self.plan.versions
        scores = [self.accuracy(tracker, version, sequence) for version in versions]
        cost = fmean(run.cpu_ms for run in self.runs_of(tracker, REFERENCE))
        return Standing(tracker, self.accuracy(tracker, REFERENCE, sequence), fmean(scores), min(scores), cost)

    def ranking(self) -> list[Standing]:
        return sorted((self.standing(one.name) for one in self.plan.trackers), key=lambda one: -one.distorted)

    def ranks(self) -> dict[str, int]:
        """From 1. Trackers that are level with the best of those left share its rank."""
        ranks, rank, top = dict[str, int](), 0, math.inf
        for place, one in enumerate(self.ranking(), 1):
            if top - one.distorted >= TIE:
                rank, top = place, one.distorted
            ranks[one.tracker] = rank
        return ranks

    def slopes(self, family: str) -> list[list[Version]]:
        """The family's versions from mildest to harshest. Gain has two such lists: darker and brighter."""
        neutral, versions = FAMILIES[family].neutral, self.families[family]
        below, above = [v for v in reversed(versions) if v.level < neutral], [v for v in versions if v.level >= neutral]
        return [slope for slope in (below, above) if slope]

    def breaks(self, tracker: str, family: str) -> list[Break]:
        """The mildest level on each slope at which the tracker is broken."""
        reference, found = self.accuracy(tracker, REFERENCE), []
        for slope in self.slopes(family) if reference >= MIN_REFERENCE else []:
            broken = [self.accuracy(tracker, version) < BROKEN_BELOW * reference for version in slope]
            if any(broken):
                first = broken.index(True)
                found.append(Break(slope[first].level, not all(broken[first:])))
        return found

    def check_each_tracker_ran(self) -> None:
        for tracker in self.plan.trackers:
            errors = [run.error for run in self.runs if run.tracker == tracker.name]
            if all(errors):
                raise TrackswitchError(f"the tracker {tracker.name} failed in every run: {errors[0]}")
