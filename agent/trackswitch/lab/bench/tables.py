"""A benchmark's results as CSV, and its ranking as text."""

import csv
import io
from collections.abc import Iterable, Mapping

from trackswitch.lab.bench.summary import Summary
from trackswitch.lab.distortions.versions import REFERENCE
from trackswitch.lab.scoring.files import TITLES
from trackswitch.store.rows import as_text


def results_csv(summary: Summary) -> str:
    """A row for each run."""
    return as_csv(
        {
            "sequence": run.sequence,
            "tracker": run.tracker,
            "version": run.version.name,
            "family": run.version.family,
            "level": None if run.version == REFERENCE else run.version.level,
            "frames": run.frames,
            **run.scores,
            "cpu_ms": run.cpu_ms,
            "error": run.error,
        }
        for run in summary.runs
    )


def summary_csv(summary: Summary) -> str:
    """A row for each tracker over all versions, and one for each family."""
    rows, ranks = [], summary.ranks()
    for overall in summary.ranking():
        for family in (None, *summary.families):
            standing = summary.standing(overall.tracker, family)
            breaks = summary.breaks(overall.tracker, family) if family else []
            rows.append(
                {
                    "rank": ranks[overall.tracker],
                    "tracker": standing.tracker,
                    "family": family or "all",
                    "metric": summary.metric,
                    "reference": standing.reference,
                    "distorted": standing.distorted,
                    "worst": standing.worst,
                    "loss_rate": standing.loss_rate,
                    "breaks_at": " and ".join(f"{one.level:.4g}" for one in breaks),
                }
            )
    return as_csv(rows)


def ranking_text(summary: Summary) -> str:
    ranking = summary.ranking()
    width = max(12, *(len(one.tracker) for one in ranking))
    lines = [f"{TITLES[summary.metric]:{width}}  Reference  Distorted   Worst  Loss rate  CPU ms"]
    for one in ranking:
        loss = "-" if one.loss_rate is None else f"{one.loss_rate:.1f}%"
        figures = f"{one.reference:11.1f}{one.distorted:11.1f}{one.worst:8.1f}{loss:>11}{one.cpu_ms:8.1f}"
        lines.append(f"{one.tracker:{width}}{figures}")
    if len(leaders := [name for name, rank in summary.ranks().items() if rank == 1]) > 1:
        lines.append(f"A tie for first place: {', '.join(leaders)}.")
    return "\n".join(lines)


def as_csv(rows: Iterable[Mapping[str, object]]) -> str:
    table, text = list(rows), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table[0])
    writer.writerows([_cell(row.get(name)) for name in table[0]] for row in table)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6f}".rstrip("0").rstrip(".")
    return as_text(value) if isinstance(value, str) else value
