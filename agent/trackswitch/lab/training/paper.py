"""The paper's training: sequences under salt-and-pepper noise, three measures a frame, and each frame's F."""

from dataclasses import dataclass

import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.lab.distortions.versions import REFERENCE, Version
from trackswitch.lab.scoring import frame_counts
from trackswitch.lab.sequence import Sequence
from trackswitch.lab.training.runs import run_side_by_side
from trackswitch.messages import Quality
from trackswitch.picture.scene import Scene
from trackswitch.pipeline import Pipeline
from trackswitch.selector.predictors import Forecast, Predictor, paper_features
from trackswitch.selector.setup import PAPER_TRACKERS
from trackswitch_models import fitting

TRACKERS = PAPER_TRACKERS
VERSIONS = (REFERENCE, *(Version("speckle", density) for density in (0.02, 0.05, 0.1, 0.2, 0.4)))


@dataclass(frozen=True)
class Sample:
    features: np.ndarray
    """(frames, 3)"""
    f: dict[str, np.ndarray]
    """Each tracker's F for each frame: NaN where there are neither objects nor tracks."""


class _Recorder(Predictor):
    def __init__(self) -> None:
        self.rows: list[tuple[float, float, float]] = []

    def predict(self, count: int, measures: Quality, scene: Scene) -> Forecast:
        self.rows.append(paper_features(measures))
        return Forecast()


def collect(sequence: Sequence) -> Sample:
    recorders = {name: _Recorder() for name in TRACKERS}
    pipelines = {
        name: Pipeline(Tracking(tracker=name, profile="paper"), predictor=recorders[name]) for name in TRACKERS
    }
    tracks = run_side_by_side(sequence.frames(), pipelines)
    features = np.array(recorders[TRACKERS[0]].rows)
    return Sample(features, {name: frame_counts(sequence.labels, tracks[name], len(features)).f for name in TRACKERS})


def fit(samples: list[Sample]) -> dict[str, bytes]:
    """Each tracker's ONNX model."""
    features = np.concatenate([sample.features for sample in samples])
    labels = {name: np.concatenate([sample.f[name] for sample in samples]) for name in TRACKERS}
    return {name: fitting.export(fitting.fit_paper(features, f), features) for name, f in labels.items()}
