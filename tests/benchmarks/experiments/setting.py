"""Where an experiment reads and writes, and the one style of its figures and tables."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trackswitch.lab.bench.report import COLOURS


@dataclass(frozen=True)
class Setting:
    footage: Path
    figures: Path
    work: Path
    frames: int | None = None
    jobs: int | None = None

    @contextlib.contextmanager
    def figure(self, name: str, columns: int, rows: int = 1, same_scale: bool = False) -> Iterator[list[Axes]]:
        """Panels to draw in, saved as an SVG that has the same bytes for the same data."""
        with matplotlib.rc_context():
            matplotlib.rc("svg", fonttype="none", hashsalt=name)
            matplotlib.rc("font", size=9)
            matplotlib.rc("axes", grid=True, prop_cycle=f"cycler(color={[colour[1:] for colour in COLOURS]})")
            matplotlib.rc("axes.spines", top=False, right=False)
            matplotlib.rc("grid", color="0.9")
            matplotlib.rc("lines", markersize=3, linewidth=1.4)
            figure = Figure((min(3.4 * columns, 12.5), 2.5 * rows + 0.4), layout="constrained")
            panels = list(figure.subplots(rows, columns, sharey=same_scale, squeeze=False).flat)
            yield panels
            handles, labels = panels[0].get_legend_handles_labels()
            figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
            self.figures.mkdir(parents=True, exist_ok=True)
            figure.savefig(self.figures / f"{name}.svg", metadata={"Date": None, "Creator": None})


def markdown(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *([_cell(value) for value in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else "-" if value is None else str(value)
