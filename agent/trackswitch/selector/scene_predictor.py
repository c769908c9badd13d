"""The default selector's prediction of each tracker's F."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from trackswitch.detection.registry import DETECTORS
from trackswitch.messages import Quality
from trackswitch.picture.scene import Scene
from trackswitch.selector.features import AUDITED, LATELY, PICTURE_ONLY, RECENT, SceneFeatures
from trackswitch.selector.predictors import SUDDEN_S, Forecast
from trackswitch.tracking.registry import MEMBERS
from trackswitch_models.selectors import Models

RUIN = 2.0
"""Trust is at most this many times what the last second's picture alone suggests."""
BRIEF_S = 0.25
"""Objects seen for this long outweigh what the picture alone suggests."""
CONCLUSIVE_S = 1.2
"""It takes this long before they decide trust or a switch, which a person at the picture's edge should not."""
CHALLENGE_S = 0.9
"""How often the trackers that are not running are predicted, and so how often a switch is considered."""
MIN_AUDITS = 2.5
FUSION_GAIN = 0.3
"""Two detectors together do as well as the better, and the other makes up this share of what it can of the rest."""
BLIND = 0.2
"""A detector that finds nothing at all is predicted at up to this."""
SLOW_SHARE = 0.5
"""How much of the second detector's help is left when it runs on only some of the passes."""

type Part = tuple[str, str]
"""A detector, and the model that judges it."""


def blend(informed: np.ndarray | float, blind: np.ndarray | float, seen_s: np.ndarray | float) -> np.ndarray | float:
    return informed + (blind - informed) * math.e ** (-seen_s / BRIEF_S)


class ScenePredictor(SceneFeatures):
    """It predicts each part once, and each tracker from the parts that it is made of."""

    def __init__(self, models: Models, window: int, trackers: Collection[str]) -> None:
        self._parts = {name: [(each, MEMBERS[name].model) for each in MEMBERS[name].source] for name in trackers}
        self._predicted = {part: 0.0 for parts in self._parts.values() for part in parts}
        super().__init__(window, {detector for detector, _ in self._predicted})
        self._models, self._all_due = models, -math.inf
        self._trust = dict(self._predicted)
        self._with_objects: dict[Part, float] = {}

    def predict(self, count: int, measures: Quality, scene: Scene) -> Forecast:
        if everyone := scene.pts >= self._all_due or scene.learning:
            self._all_due = scene.pts + CHALLENGE_S
        parts = [part for part in self._predicted if everyone or part[0] in self._running]
        rows, seen_s = self.gather({detector for detector, _ in parts}, count, measures, scene)
        scores = {part: self._models.predict(part[1], rows[part[0]]).tolist() for part in parts}
        weight, drift = 1 - math.exp(-((seen_s / CONCLUSIVE_S) ** 3)), self._drift(scores)
        for part, f in scores.items():
            informed = f[RECENT] if part[0] in self._detections else _from_odds(_odds(f[AUDITED]) * drift)
            self._predicted[part] = float(blend(informed, f[PICTURE_ONLY], seen_s))
            if scene.pts - self._objects_pts < SUDDEN_S:  # the tail of a visit, alone in the window, is no news
                self._with_objects[part] = informed
            mixed = weight * self._with_objects.get(part, informed) + (1 - weight) * f[LATELY]
            self._trust[part] = min(mixed, RUIN * f[LATELY])
        present_s = min(seen_s, self._present.total(scene.pts).item())
        conclusive = everyone and present_s > CONCLUSIVE_S / 2 and self.audits.weight >= MIN_AUDITS
        return Forecast(self._by_tracker(self._predicted), self._by_tracker(self._trust), conclusive)

    def _drift(self, scores: Mapping[Part, list[float]]) -> float:
        """How the running detectors' odds have changed since the audits. The others are taken to have followed.

        So trackers are compared only on the same pictures, and a hard moment is not held against the one that met it.
        """
        running = [f for (name, _), f in scores.items() if name in self._running and DETECTORS[name].classifies]
        return math.prod(_odds(f[RECENT]) / _odds(f[AUDITED]) for f in running) ** (1 / max(len(running), 1))

    def _by_tracker(self, values: Mapping[Part, float]) -> dict[str, float]:
        return {
            name: _fused(SLOW_SHARE if MEMBERS[name].period_s else 1, *(values[part] for part in parts))
            for name, parts in self._parts.items()
        }


def _odds(f: float) -> float:
    return (f + 1e-3) / (1 - f + 1e-3)


def _from_odds(odds: float) -> float:
    return odds / (1 + odds)


def _fused(share: float, first: float, second: float = 0.0) -> float:
    low, high = sorted((first, second))
    return first + share * (high + FUSION_GAIN * max(low - BLIND, 0) * (1 - high) - first)
