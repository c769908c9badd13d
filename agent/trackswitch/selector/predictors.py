"""What turns one measured frame into a predicted F-measure for each tracker."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from trackswitch.bank.finds import Finds
from trackswitch.bank.members import MEMBERS
from trackswitch.quality import Measures
from trackswitch.scene import Scene
from trackswitch.selector.evidence import FINDS, Evidence, picture_features
from trackswitch_models.selectors import Models


class Predictor:
    reads_finds = False
    """Then finders that are not running are given a trial now and then."""

    def notice(self, found: Mapping[str, Finds]) -> None:
        """Finds have arrived, by source."""

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]:
        raise NotImplementedError


def paper_features(measures: Measures) -> tuple[float, float, float]:
    """A first frame has no MSSIM, and is taken to equal the frame before it."""
    return measures.signal_activity, measures.edge_entropy, 1.0 if measures.mssim is None else measures.mssim


class PaperPredictor(Predictor):
    """From the picture's three measures alone."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]:
        row = np.array([paper_features(measures)])
        return {name: float(self._models.predict(name, row)[0]) for name in self._models.trackers}


class SceneFeatures(Predictor):
    """Gathers the default selector's features."""

    reads_finds = True

    def __init__(self) -> None:
        self._evidence: defaultdict[str, Evidence] = defaultdict(Evidence)

    def notice(self, found: Mapping[str, Finds]) -> None:
        for source, finds in found.items():
            self._evidence[source].notice(finds)

    def gather(
        self, trackers: Collection[str], measures: Measures, scene: Scene
    ) -> dict[str, tuple[np.ndarray, float]]:
        """For each source, a row with its evidence and a row without, and the weight of the first."""
        picture = picture_features(measures, scene, min(measures.gap_s or 0.1, 1.0))
        blank = [*picture, 0, *[0] * len(FINDS)]
        sources = {source: self._evidence[source] for source in {MEMBERS[name].source for name in trackers}}
        return {s: (np.array([[*picture, 1, *e.features()], blank]), e.weight(scene.pts)) for s, e in sources.items()}


class ScenePredictor(SceneFeatures):
    def __init__(self, models: Models, trackers: Collection[str]) -> None:
        super().__init__()
        self._models, self._trackers = models, trackers

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]:
        gathered, predicted = self.gather(self._trackers, measures, scene), {}
        for name in self._trackers:
            rows, weight = gathered[MEMBERS[name].source]
            informed, blind = self._models.predict(MEMBERS[name].judged_as, rows).tolist()
            predicted[name] = weight * informed + (1 - weight) * blind
        return predicted
