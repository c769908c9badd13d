"""What turns one measured frame into a predicted F-measure for each tracker."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from trackswitch.bank.finds import Finds
from trackswitch.quality import Measures
from trackswitch.scene import Scene
from trackswitch_models.paper import PaperModel


class Predictor(Protocol):
    def notice(self, found: Mapping[str, Finds]) -> None:
        """Finds have arrived, by finder."""

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]: ...


def paper_features(measures: Measures) -> tuple[float, float, float]:
    """A first frame has no MSSIM, and is taken to equal the frame before it."""
    return measures.signal_activity, measures.edge_entropy, 1.0 if measures.mssim is None else measures.mssim


class PaperPredictor:
    def __init__(self, model: PaperModel) -> None:
        self._model = model

    def notice(self, found: Mapping[str, Finds]) -> None:
        """The paper predicts from the picture alone."""

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]:
        return {name: float(f[0]) for name, f in self._model.predict(np.array([paper_features(measures)])).items()}
