"""The robustness paper's figure 3: single-target trackers on Lemming and Liquor as quality falls."""

import itertools
from collections.abc import Iterable

import numpy as np

from benchmarks.experiments.setting import Setting, markdown
from trackswitch.lab.bench import Summary, benchmark, make_plan
from trackswitch.lab.bench.report import axis, label
from trackswitch.lab.distortions.versions import FAMILIES, REFERENCE, parse_versions

CLIPS = ("Lemming", "Liquor")
FAST = ["ms", "pf", "mosse", "medianflow"]
FAST_FRAMES = 1000
SLOW = ["kcf", "csrt", "mil", "tld", "boosting"]
SLOW_FRAMES = 300
"""Of Lemming only: Liquor's target does not move in its first 300."""
SLOW_VERSIONS = ("crf=30,40,50", "gain=0.4019,2.488", "size=0.7,0.4,0.2", "noise=0.07776,0.216,0.6", "rate=0.5,0.3,0.1")
RISE = 5.0
"""Points of mean overlap that count as a real rise."""


def run_fast(setting: Setting) -> str:
    return _run(setting, "robustness", CLIPS, FAST, ["paper"], setting.frames or FAST_FRAMES)


def run_slow(setting: Setting) -> str:
    return _run(setting, "robustness-slow", CLIPS[:1], SLOW, SLOW_VERSIONS, setting.frames or SLOW_FRAMES)


def _run(
    setting: Setting, name: str, clips: Iterable[str], trackers: list[str], versions: Iterable[str], frames: int | None
) -> str:
    paths = [setting.footage / "single-object" / clip for clip in clips]
    plan = make_plan(paths, trackers, parse_versions(versions), frames=frames)
    return describe(benchmark(plan, setting.work / name, jobs=setting.jobs), setting, name)


def describe(summary: Summary, setting: Setting, name: str) -> str:
    clips, families = [sequence.name for sequence in summary.plan.sequences.values()], list(summary.families)
    with setting.figure(name, len(families), len(clips), same_scale=True) as panels:
        for panel, (clip, family) in zip(panels, itertools.product(range(len(clips)), families), strict=True):
            versions = axis(summary, family)
            for tracker in summary.plan.trackers:
                overlaps = [summary.accuracy(tracker.name, version, clip) for version in versions]
                panel.plot(list(map(label, versions)), overlaps, "o-", label=tracker.name)
            panel.set(title=FAMILIES[family].title, xlabel=FAMILIES[family].measure, ylim=(0, 100))
            panel.set_ylabel(f"{clips[clip]}: mean overlap" if family == families[0] else "")
            panel.tick_params("x", labelrotation=90)
    header = ["Tracker", "Reference", "Distorted", *(f"Loss, {family}" for family in families), "Curves that rise"]
    rows = []
    for one in summary.ranking():
        curves = _curves(summary, one.tracker)
        losses = [summary.standing(one.tracker, family).loss_rate for family in families]
        shown = [None if loss is None else f"{round(loss)}%" for loss in losses]
        rows.append([one.tracker, one.reference, one.distorted, *shown, f"{sum(map(rises, curves))} of {len(curves)}"])
    return f"{markdown(header, rows)}\n{_verdict(summary)}"


def rises(curve: np.ndarray) -> bool:
    """Whether some harsher level beats a milder one by more than RISE."""
    return bool((curve - np.minimum.accumulate(curve)).max() > RISE)


def _curves(summary: Summary, tracker: str) -> list[np.ndarray]:
    """Mean overlap from the reference to the harshest level, for each clip and each slope of each family."""
    return [
        np.array([summary.accuracy(tracker, version, clip) for version in [REFERENCE, *slope]])
        for clip in range(len(summary.plan.sequences))
        for family in summary.families
        for slope in summary.slopes(family)
    ]


def _verdict(summary: Summary) -> str:
    curves = [curve for tracker in summary.plan.trackers for curve in _curves(summary, tracker.name)]
    changes = np.concatenate([curve[1:] - curve[0] for curve in curves])
    return (
        f"{sum(map(rises, curves))} of {len(curves)} curves rise by more than {RISE:g} points somewhere, and "
        f"{sum(curve[-1] < curve[0] - RISE for curve in curves)} end more than {RISE:g} below their reference. "
        f"Of {len(changes)} distorted runs, {(changes > RISE).sum()} beat their reference by more than {RISE:g}, "
        f"and {(changes < -RISE).sum()} fall short by as much."
    )
