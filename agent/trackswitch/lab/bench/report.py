"""One HTML page that needs no other file, no network and no script."""

import base64
import itertools
from dataclasses import dataclass
from importlib.metadata import version as release

import jinja2
import numpy as np

from trackswitch.lab.bench import chart
from trackswitch.lab.bench.case import Case, boxes_at, sample_frame
from trackswitch.lab.bench.chart import Chart, line_chart
from trackswitch.lab.bench.store import Store
from trackswitch.lab.bench.summary import BROKEN_BELOW, MIN_REFERENCE, TIE, Summary
from trackswitch.lab.distortions.versions import FAMILIES, REFERENCE, Version
from trackswitch.lab.labels.rows import FLAG
from trackswitch.lab.scoring.files import TITLES
from trackswitch.lab.scoring.single import SUCCESS_THRESHOLDS

COLOURS = ("#2f7ed8", "#e8710a", "#12a06b", "#d6336c", "#8e5bd9", "#b39200", "#12b0c9", "#a05a3c", "#7b8794", "#7cb518")
SAMPLED_SEQUENCES = 4
SAMPLED_LEVELS = 4


@dataclass(frozen=True)
class Sample:
    label: str
    size: tuple[int, int]
    jpeg: str
    """In base 64."""
    truth: list[list[float]]
    boxes: dict[str, list[list[float]]]
    """By tracker."""


def report_html(summary: Summary, store: Store) -> str:
    loader = jinja2.PackageLoader(__package__, ".")
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    trackers = [tracker.name for tracker in summary.plan.trackers]
    return pages.get_template("report.html").render(
        summary=summary,
        ranking=summary.ranking(),
        ranks=summary.ranks(),
        tie=TIE,
        trackers=trackers,
        colours=list(itertools.islice(itertools.cycle(COLOURS), len(trackers))),
        metric=TITLES[summary.metric],
        families=FAMILIES,
        charts=_curves(summary, trackers) + ([_success(summary, trackers)] if summary.plan.single else []),
        frame=chart,
        samples=_samples(summary, store),
        failures=[run for run in summary.runs if run.error],
        broken_below=BROKEN_BELOW,
        min_reference=MIN_REFERENCE,
        level=level_text,
        release=release("trackswitch"),
    )


def level_text(level: float) -> str:
    return f"{level:.2g}" if level < 1 else f"{level:.3g}"


def axis(summary: Summary, family: str) -> list[Version]:
    """From the reference to the harshest level, or with the reference between two slopes."""
    *before, after = summary.slopes(family)
    return [*(before[0][::-1] if before else []), REFERENCE, *after]


def label(version: Version) -> str:
    return "ref" if version == REFERENCE else level_text(version.level)


def _curves(summary: Summary, trackers: list[str]) -> list[Chart]:
    highest = max(summary.accuracy(name, one) for name in trackers for one in [REFERENCE, *summary.plan.versions])
    charts = []
    for name in summary.families:
        versions, family = axis(summary, name), FAMILIES[name]
        series = {tracker: [summary.accuracy(tracker, version) for version in versions] for tracker in trackers}
        charts.append(line_chart(family.title, family.measure, list(map(label, versions)), series, highest))
    return charts


def _success(summary: Summary, trackers: list[str]) -> Chart:
    series = {name: np.mean([run.success for run in summary.runs_of(name, REFERENCE)], 0).tolist() for name in trackers}
    labels = [f"{threshold:.2g}" for threshold in SUCCESS_THRESHOLDS]
    return line_chart("Success on the reference", "% of frames above each overlap", labels, series, 100)


def _samples(summary: Summary, store: Store) -> dict[str, dict[str, list[Sample]]]:
    """By sequence, then by the title of the row."""
    cases = {(case.source.name, case.version): case for case in summary.plan.cases()}
    rows = {"Reference": [REFERENCE]}
    for family in summary.families:
        versions = [version for version in axis(summary, family) if version != REFERENCE]
        picks = np.unique(np.linspace(0, len(versions) - 1, SAMPLED_LEVELS).round()).astype(int)
        rows[f"{FAMILIES[family].title}: {FAMILIES[family].measure}"] = [versions[pick] for pick in picks]
    return {
        name: {title: [_sample(cases[name, one], store) for one in versions] for title, versions in rows.items()}
        for name in [sequence.name for sequence in summary.plan.sequences.values()][:SAMPLED_SEQUENCES]
    }


def _sample(case: Case, store: Store) -> Sample:
    sequence = case.sequence
    frame = sample_frame(sequence)
    return Sample(
        label=f"frame {frame}" if case.version == REFERENCE else label(case.version),
        size=sequence.size,
        jpeg=base64.b64encode(store.sample(case)).decode(),
        truth=boxes_at(sequence.labels[sequence.labels[:, FLAG] != 0], frame),
        boxes={run.tracker: run.sample for run in store.runs(case)},
    )
