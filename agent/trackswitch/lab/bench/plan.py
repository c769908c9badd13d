"""What a benchmark is to run, checked before any work starts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.errors import TrackswitchError
from trackswitch.lab.bench.case import Case
from trackswitch.lab.bench.trackers import Entrant, choose_trackers
from trackswitch.lab.distortions.versions import REFERENCE, Version
from trackswitch.lab.labels.rows import FLAG, FRAME, ID
from trackswitch.lab.sequence import Sequence, open_sequence


@dataclass(frozen=True)
class Plan:
    sequences: dict[str, Sequence]
    """By fingerprint."""
    trackers: list[Entrant]
    versions: list[Version]
    """The distorted ones. The reference always runs too."""
    seed: int

    @property
    def single(self) -> bool:
        return self.trackers[0].single

    def cases(self) -> list[Case]:
        return [
            Case(sequence, fingerprint, version, self.seed, self.trackers)
            for version in [REFERENCE, *self.versions]
            for fingerprint, sequence in self.sequences.items()
        ]


def make_plan(
    paths: Iterable[Path],
    trackers: list[str],
    versions: list[Version],
    *,
    frames: int | None = None,
    single: bool = False,
    seed: int = 0,
    settings: Tracking | None = None,
) -> Plan:
    """No `trackers` means all that apply. `settings` are for our own multi-object trackers."""
    sequences = [_prepared(open_sequence(path).head(frames), single) for path in paths]
    if not sequences:
        raise TrackswitchError("give at least one labelled sequence")
    if len(kinds := {sequence.single: sequence.name for sequence in sequences}) > 1:
        raise TrackswitchError(f"{kinds[True]} has one target and {kinds[False]} has many: benchmark them separately")
    entrants = choose_trackers(trackers, sequences[0].single, settings or Tracking())
    return Plan({sequence.fingerprint(): sequence for sequence in _named_apart(sequences)}, entrants, versions, seed)


def _prepared(sequence: Sequence, single: bool) -> Sequence:
    counted = sequence.labels[sequence.labels[:, FLAG] != 0]
    if not len(counted):
        raise TrackswitchError(f"{sequence.name} has no counted label in its first {sequence.length} frames")
    if not single:
        return sequence
    if (targets := len(np.unique(counted[:, ID]))) > 1:
        raise TrackswitchError(f"--single needs labels of one target, and {sequence.name} has {targets}")
    return replace(sequence, single=True, labels=counted[np.argsort(counted[:, FRAME])])


def _named_apart(sequences: list[Sequence]) -> list[Sequence]:
    """A sequence that is given twice runs once. Different ones that share a name are numbered."""
    named: dict[str, Sequence] = {}
    for sequence in {sequence.layout: sequence for sequence in sequences}.values():
        name, count = sequence.name, 1
        while name in named:
            count += 1
            name = f"{sequence.name} ({count})"
        named[name] = replace(sequence, name=name)
    return list(named.values())
