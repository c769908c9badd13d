"""What turns one measured frame into a predicted F-measure for each tracker."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from trackswitch.bank.finds import Finds
from trackswitch.bank.members import FUSED, MEMBERS
from trackswitch.quality import Measures
from trackswitch.scene import Scene
from trackswitch.selector.evidence import FEATURES, FINDS, RECENT_S, Evidence, picture_features
from trackswitch_models.selectors import Models

FORGETTING_S = 1.0
"""With nothing in view, the evidence gives way over this time to what the picture alone suggests."""
BLIND_COUNT = 0.5
FUSION_GAIN = 0.3
"""Two finders together do as well as the better, and the other makes up this share of what it can of the rest."""


class Predictor:
    reads_finds = False
    """Then finders that are not running are given a trial now and then."""
    informed = True
    """The last prediction is good enough to switch on."""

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
        self._objects_pts = -math.inf

    def notice(self, found: Mapping[str, Finds]) -> None:
        for source, finds in found.items():
            if source != FUSED and self._evidence[source].notice(finds, finds.pts - self._objects_pts < RECENT_S):
                self._objects_pts = finds.pts

    def gather(
        self, trackers: Collection[str], measures: Measures, scene: Scene
    ) -> dict[str, tuple[np.ndarray, float]]:
        """For each source, a row with its evidence and a row without, and the weight of the first."""
        picture = picture_features(measures, scene, min(measures.gap_s or 0.1, 1.0))
        weight = min(math.exp((self._objects_pts + RECENT_S - scene.pts) / FORGETTING_S), 1)
        self.informed = weight > 0.5
        blank = [*picture, 0, *[0] * len(FINDS)]
        sources = {source: self._evidence[source] for source in {MEMBERS[name].source for name in trackers}}
        return {s: (np.array([[*picture, 1, *e.features()], blank]), weight * e.exists) for s, e in sources.items()}


class ScenePredictor(SceneFeatures):
    def __init__(self, models: Models, trackers: Collection[str]) -> None:
        super().__init__()
        self._models, self._fused = models, FUSED in trackers
        self._trackers = [name for name in trackers if name != FUSED]

    def predict(self, measures: Measures, scene: Scene) -> dict[str, float]:
        gathered, predicted = self.gather(self._trackers, measures, scene), {}
        for name in self._trackers:
            rows, weight = gathered[MEMBERS[name].source]
            informed, blind = self._models.predict(MEMBERS[name].judged_as, rows).tolist()
            if MEMBERS[name].judged_as != name:  # the borrowed model has hardly met a finder that finds nothing
                informed *= min(rows[0, FEATURES.index("count")].item() / BLIND_COUNT, 1)
            predicted[name] = weight * informed + (1 - weight) * blind
        if self._fused:
            low, high = sorted((predicted["net"], predicted["detector"]))
            predicted[FUSED] = high + FUSION_GAIN * low * (1 - high)
        return predicted
