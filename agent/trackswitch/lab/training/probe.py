"""How the trackers behave on one fixed scene. A selector's card records it, to show when they have moved on."""

from collections.abc import Collection
from typing import Literal

from trackswitch.config.tracking import Tracking
from trackswitch.lab.scoring import score
from trackswitch.lab.simulator import random_scene
from trackswitch.lab.training.episodes import as_sequence
from trackswitch.lab.training.runs import run_side_by_side
from trackswitch.pipeline import Pipeline
from trackswitch.selector.predictors import Predictor


def probe(trackers: Collection[str], profile: Literal["default", "paper"]) -> dict[str, float]:
    sequence = as_sequence(random_scene(7, people=6, size=(384, 288), rate=10, seconds=12))
    pipelines = {name: Pipeline(Tracking(tracker=name, profile=profile), predictor=Predictor()) for name in trackers}
    tracks = run_side_by_side(sequence.frames(), pipelines)
    return {name: round(score(sequence.labels, rows).f / 100, 3) for name, rows in tracks.items()}
