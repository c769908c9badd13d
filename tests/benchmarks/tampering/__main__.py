"""Try the alarms on every clip in some folders: PYTHONPATH=tests python -m benchmarks.tampering FOLDER ..."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import cyclopts
import numpy as np
from rich.console import Console
from rich.table import Table

from benchmarks.tampering import stills, trials
from benchmarks.tampering.trials import Outcome
from trackswitch.cli.progress import with_progress
from trackswitch.lab.distortions import images
from trackswitch.source.recording import Recording

EXCERPT_S, EXCERPT_WIDTH = 10, 384
STILLS_RATE = 12.5


def sweep(*folders: Path, only: tuple[str, ...] = ()) -> None:
    """Each clip is played whole as it is, and its start is put through each trial. `only` names some trials."""
    cv2.setNumThreads(1)
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".mp4", ".mpg"))
    outcomes: defaultdict[str, list[Outcome]] = defaultdict(list)
    for seed, path in enumerate(with_progress(paths, len(paths), "Clips")):
        for name, outcome in _try_clip(Recording(path), seed, only):
            outcomes[name].append(outcome)
            if not outcome.passed or outcome.others:
                print(f"{path}: {name}: {outcome}", flush=True)
    table = Table("Trial", "Passed", "Slowest to raise", "Slowest to clear", "With another alarm")
    for name, results in outcomes.items():
        times = ([t for t in column if t] for column in zip(*((r.raised_s, r.cleared_s) for r in results), strict=True))
        slowest = (f"{max(column):.1f} s" if column else "" for column in times)
        passed, others = sum(r.passed for r in results), sum(bool(r.others) for r in results)
        table.add_row(name, f"{passed} of {len(results)}", *slowest, str(others))
    Console().print(table)


def _try_clip(recording: Recording, seed: int, only: tuple[str, ...]) -> Iterator[tuple[str, Outcome]]:
    def excerpt(rate: float) -> tuple[list[np.ndarray], float]:
        step = max(round(recording.rate / rate), 1)
        pictures = itertools.islice(recording.images(), 0, round(EXCERPT_S * recording.rate), step)
        return [images.resize(p, min(EXCERPT_WIDTH / p.shape[1], 1)) for p in pictures], recording.rate / step

    (slow, _), (quick, rate) = excerpt(trials.RATE), excerpt(STILLS_RATE)
    runs: dict[str, Callable[[], Outcome]] = {
        "as recorded": lambda: Outcome.of(trials.alarms(trials.measure(recording.images(), recording.rate))),
        **{name: partial(trials.run, slow, trial, seed) for name, trial in trials.TRIALS.items()},
        "freeze": partial(stills.run_freeze, quick, rate, 23 if seed % 2 else None),
        "streamed_freeze": partial(stills.run_streamed_freeze, quick, rate),
        "empty_room": partial(stills.run_empty_room, quick, rate),
    }
    return ((name, run()) for name, run in runs.items() if name in only or not only)


if __name__ == "__main__":
    cyclopts.run(sweep)
