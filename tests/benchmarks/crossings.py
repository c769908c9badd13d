"""Line counts from the tracker beside those from labels.

PYTHONPATH=tests python -m benchmarks.crossings SEQUENCE ...
"""

from collections import Counter
from pathlib import Path

import cyclopts
import numpy as np
from rich.console import Console
from rich.table import Table

from trackswitch.config.monitoring import Monitoring
from trackswitch.config.shapes import Line
from trackswitch.lab.sequence import Sequence, open_sequence
from trackswitch.messages import LineEvent
from trackswitch.pipeline import Pipeline

LINES = {
    **{f"x = {x}": Line(points=((x, 1), (x, 0))) for x in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)},
    **{f"y = {y}": Line(points=((0, y), (1, y))) for y in (0.4, 0.5, 0.6)},
    "rising": Line(points=((0, 1), (1, 0))),
    "falling": Line(points=((0, 0), (1, 1))),
}
"""Each spans the picture."""


def labelled_crossings(labels: np.ndarray, size: tuple[int, int], line: Line) -> int:
    """Every change of side by a labelled object's feet, with no allowance for jitter."""
    rows = labels[labels[:, 6] != 0]
    rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
    feet = np.column_stack([rows[:, 2] - 1 + rows[:, 4] / 2, rows[:, 3] - 1 + rows[:, 5]]) / size
    (x0, y0), (x1, y1) = line.points
    right = (feet[:, 1] - y0) * (x1 - x0) >= (feet[:, 0] - x0) * (y1 - y0)
    return int(((right[1:] != right[:-1]) & (rows[1:, 1] == rows[:-1, 1])).sum())


def counted_crossings(sequence: Sequence) -> Counter[str]:
    pipeline = Pipeline(monitoring=Monitoring(lines=LINES))
    events = [event for frame in sequence.frames() for event in pipeline.process(frame).events]
    return Counter(event.name for event in events + pipeline.interrupt() if isinstance(event, LineEvent))


def compare(*sequences: Path) -> None:
    """Count crossings, both ways together, of a fixed set of lines on labelled sequences."""
    labelled: Counter[str] = Counter()
    counted: Counter[str] = Counter()
    for sequence in map(open_sequence, sequences):
        counted += counted_crossings(sequence)
        labelled.update(
            {name: labelled_crossings(sequence.labels, sequence.size, line) for name, line in LINES.items()}
        )
    table = Table("Line", "From labels", "Counted", "Error")
    rows = [(name, labelled[name], counted[name]) for name in LINES]
    for name, truth, count in [*rows, ("all", labelled.total(), counted.total())]:
        table.add_row(name, str(truth), str(count), f"{count / truth - 1:+.0%}" if truth else "")
    Console().print(table)


if __name__ == "__main__":
    cyclopts.run(compare)
