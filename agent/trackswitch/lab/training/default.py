"""The default selector's training: each tracker's features beside the F-measure that it then had."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from trackswitch.bank.members import MEMBERS
from trackswitch.lab.scoring import frame_counts
from trackswitch.lab.sequence import Sequence
from trackswitch.lab.training.runs import run_side_by_side
from trackswitch.pipeline import Pipeline
from trackswitch.quality import Measures
from trackswitch.scene import Scene
from trackswitch.selector.evidence import FEATURES, TRENDS
from trackswitch.selector.predictors import SceneFeatures
from trackswitch.settings import Tracking
from trackswitch_models import fitting
from trackswitch_models.errors import ModelError

TRACKERS = ("cc", "ms", "pf", "net")
BEFORE_S, AFTER_S = 1.2, 0.4
"""A row's label is the F-measure over this span around it."""
SIMULATED = "simulated"


@dataclass(frozen=True)
class Lesson:
    """One tracker on one episode, at the measured frames that had objects in view."""

    view: str
    rows: np.ndarray
    """(N, 2, features): with the evidence, and without."""
    weights: np.ndarray
    f: np.ndarray


class _Recorder(SceneFeatures):
    def __init__(self, tracker: str) -> None:
        super().__init__()
        self._tracker = tracker
        self.seen: list[tuple[float, np.ndarray, float]] = []

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]:
        self.seen.append((scene.pts, *self.gather([self._tracker], measures, scene)[MEMBERS[self._tracker].source]))
        return {}


def collect(episode: Sequence, view: str, net: str | None) -> dict[str, Lesson]:
    recorders = {name: _Recorder(name) for name in TRACKERS}
    pipelines = {name: Pipeline(Tracking(tracker=name, net=net), predictor=recorders[name]) for name in TRACKERS}
    lessons, times = {}, np.arange(episode.length) / episode.rate
    for name, tracks in run_side_by_side(episode.frames(), pipelines).items():
        pts, rows, weights = map(np.array, zip(*recorders[name].seen, strict=True))
        near = (times >= pts[:, None] - BEFORE_S) & (times <= pts[:, None] + AFTER_S)
        counts = frame_counts(episode.labels, tracks, episode.length)
        hits, misses, false = near @ counts.matches, near @ counts.misses, near @ counts.false_positives
        kept = hits + misses > 0
        lessons[name] = Lesson(view, rows[kept], weights[kept], 2 * hits[kept] / (2 * hits + misses + false)[kept])
    return lessons


def fit(episodes: list[dict[str, Lesson]]) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Each tracker's ONNX model, and its errors with whole views left out."""
    models, validation = {}, {}
    for name in TRACKERS:
        lessons = [episode[name] for episode in episodes if len(episode[name].f)]
        if not lessons:
            raise ModelError("no excerpt of the sequences holds a labelled object")
        rows = np.concatenate([lesson.rows for lesson in lessons]).reshape(-1, len(FEATURES))
        models[name], validation[name] = fitting.export(_fit(lessons), rows), _validate(lessons)
    return models, validation


def _fit(lessons: list[Lesson]) -> Any:
    rows, f = np.concatenate([lesson.rows for lesson in lessons]), np.concatenate([lesson.f for lesson in lessons])
    informed = np.concatenate([lesson.weights for lesson in lessons])
    weights = np.column_stack([informed, np.full(len(f), 0.5)]).ravel()
    trends = [TRENDS.get(feature, 0) for feature in FEATURES]
    return fitting.fit_default(rows.reshape(-1, len(FEATURES)), f.repeat(2), weights, trends)


def _validate(lessons: list[Lesson]) -> dict[str, dict[str, float]]:
    """By view: the mean absolute error of an episode's predicted F, and of a constant guess."""
    errors = {}
    for view in sorted({lesson.view for lesson in lessons}):
        if others := [lesson for lesson in lessons if lesson.view != view]:
            model, left_out = _fit(others), [lesson for lesson in lessons if lesson.view == view]
            constant = np.median([lesson.f.mean() for lesson in others])
            errors[view] = {
                "error": _mean_size(_predict(model, lesson).mean() - lesson.f.mean() for lesson in left_out),
                "constant": _mean_size(constant - lesson.f.mean() for lesson in left_out),
            }
    return errors


def _predict(model: Any, lesson: Lesson) -> np.ndarray:
    informed, blind = model.predict(lesson.rows.reshape(-1, len(FEATURES))).clip(0, 1).reshape(-1, 2).T
    return lesson.weights * informed + (1 - lesson.weights) * blind


def _mean_size(errors: Iterable[float]) -> float:
    return round(float(np.abs(list(errors)).mean()), 3)
