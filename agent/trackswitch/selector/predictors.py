"""What turns the measured frames of the sliding window into a predicted F-measure for each tracker."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from trackswitch.detection.detections import Detections
from trackswitch.detection.group import Source
from trackswitch.messages import Quality
from trackswitch.picture.scene import Scene
from trackswitch.selector import evidence
from trackswitch.selector.evidence import INFORMED, PICTURE, TRACKS, Tallier
from trackswitch.selector.trials import RUNS
from trackswitch.selector.window import Window
from trackswitch.tracking.registry import MEMBERS
from trackswitch.tracking.store import TrackStore
from trackswitch_models.selectors import Models

SUDDEN_S = 1.0
"""Trust does not wait for the window when this much of the latest picture is far worse."""
SUDDEN_DROP, RUIN = 0.1, 2.0
"""It is at most this much above what the paper's models make of that, and this many times what ours do."""
BRIEF_S = 0.25
"""Objects seen for this long outweigh what the picture alone suggests."""
CONCLUSIVE_S = 1.2
"""It takes this long before they decide trust or a switch, which a person at the picture's edge should not."""
PRESENT_S = 2.0
"""A switch needs half of that time within this long, or passing lights would add up to it in an empty scene."""
CHALLENGE_S = 0.9
"""How often the trackers that are not running are predicted, and so how often a switch is considered."""
FUSION_GAIN = 0.3
"""Two detectors together do as well as the better, and the other makes up this share of what it can of the rest."""


class Forecast(NamedTuple):
    predicted: Mapping[str, float] = {}
    """Each tracker's F over the window."""
    trust: Mapping[str, float] = {}
    """The F by which each is called reliable."""
    informed: bool = True
    """It is good enough to switch on."""


class Predictor:
    """`count` is the number of frames analysed so far."""

    reads_detections = False
    """Then detectors that are not running are given a trial now and then."""

    def notice(self, count: int, found: Mapping[Source, Detections], source: Source, store: TrackStore) -> None:
        """Detections have arrived. The active tracker has taken those of `source`."""

    def predict(self, count: int, measures: Quality, scene: Scene) -> Forecast:
        return Forecast()


def paper_features(measures: Quality) -> tuple[float, float, float]:
    """A first frame has no MSSIM, and is taken to equal the frame before it."""
    return measures.signal_activity, measures.edge_entropy, 1.0 if measures.mssim is None else measures.mssim


class PaperPredictor(Predictor):
    """From each picture's three measures alone, averaged."""

    def __init__(self, models: Models, window: int) -> None:
        self._models, self._window, self._lately = models, Window(window), Window(SUDDEN_S)

    def predict(self, count: int, measures: Quality, scene: Scene) -> Forecast:
        names, row = self._models.trackers, np.array([paper_features(measures)])
        now = np.concatenate([self._models.predict(name, row) for name in names])
        self._window.add(count, now)
        self._lately.add(scene.pts, now)
        predicted = self._window.mean(count)
        trust = np.minimum(predicted, self._lately.mean(scene.pts) + SUDDEN_DROP)
        return Forecast(
            dict(zip(names, predicted.tolist(), strict=True)), dict(zip(names, trust.tolist(), strict=True))
        )


class SceneFeatures(Predictor):
    """Gathers the default selector's features."""

    reads_detections = True

    def __init__(self, window: int) -> None:
        self._talliers: defaultdict[str, Tallier] = defaultdict(Tallier)
        self._detections: defaultdict[str, Window] = defaultdict(lambda: Window(window, RUNS))
        self._tracks, self._picture, self._lately = Window(window), Window(window), Window(SUDDEN_S)
        self._tracks.add(0, np.eye(2 + len(TRACKS))[0])
        self._seen, self._pts, self._objects, self._tracking = Window(window), -math.inf, False, False
        self._running: Source = ()
        self._objects_pts, self._present = -math.inf, Window(PRESENT_S)

    def notice(self, count: int, found: Mapping[Source, Detections], source: Source, store: TrackStore) -> None:
        self._running = source
        for (name, *fused), detections in found.items():
            if not fused:
                self._detections[name].add(count, self._talliers[name](detections))
                self._objects |= self._talliers[name].shows_objects
        if source in found:
            self._tracks.add(count, evidence.tally_tracks(found[source], store))
            self._tracking = any(track.life.visible for track in store.tracks)

    def gather(
        self, detectors: Collection[str], count: int, measures: Quality, scene: Scene
    ) -> tuple[dict[str, np.ndarray], float]:
        """Three rows for each detector, and the seconds of the window in which there was a sign of objects.

        The rows are for the window, for its picture alone, and for the last second's picture alone. Rain or leaves in
        an empty scene say nothing of how people would be tracked, and nor does finding nothing there.
        """
        faults = evidence.picture_faults(measures, scene)
        self._picture.add(count, faults)
        self._lately.add(scene.pts, faults)
        seen_s = self._count_sign(count, scene.pts)
        picture, lately = self._picture.mean(count).tolist(), self._lately.mean(scene.pts).tolist()
        tracks = evidence.track_features(self._tracks.total(count))
        blind = [[0] * len(INFORMED) + row for row in (picture, lately)]
        rows = {}
        for name in detectors:
            first = blind[0]
            if name in self._detections:
                detections = evidence.detector_features(self._detections[name].total(count))
                first = [1, *picture, *detections, *tracks] + [0] * len(PICTURE)
            rows[name] = np.array([first, *blind], np.float32)
        return rows, seen_s

    def _count_sign(self, count: int, pts: float) -> float:
        """Notes whether there was a sign of objects since the last call, and gives the window's seconds of them."""
        step_s = min(pts - self._pts, 1.0) if self._pts > -math.inf else 0.2
        sign = self._objects or self._tracking
        self._seen.add(count, np.array([step_s * sign]))
        self._present.add(pts, np.array([step_s * sign]))
        self._pts, self._objects = pts, False
        if sign:
            self._objects_pts = pts
        return max(self._seen.total(count).item(), 0.0)


def blend(informed: np.ndarray | float, blind: np.ndarray | float, seen_s: np.ndarray | float) -> np.ndarray | float:
    return informed + (blind - informed) * math.e ** (-seen_s / BRIEF_S)


class ScenePredictor(SceneFeatures):
    """It predicts each pair of a detector and a model once, and each tracker from the pairs that it is made of."""

    def __init__(self, models: Models, window: int, trackers: Collection[str]) -> None:
        super().__init__(window)
        self._models, self._all_due = models, -math.inf
        self._parts = {name: [(each, MEMBERS[name].model) for each in MEMBERS[name].source] for name in trackers}
        self._predicted = {part: 0.0 for parts in self._parts.values() for part in parts}
        self._trust = dict(self._predicted)
        self._with_objects: dict[tuple[str, str], float] = {}

    def predict(self, count: int, measures: Quality, scene: Scene) -> Forecast:
        if everyone := scene.pts >= self._all_due or scene.learning:
            self._all_due = scene.pts + CHALLENGE_S
        parts = [part for part in self._predicted if everyone or part[0] in self._running]
        rows, seen_s = self.gather({detector for detector, _ in parts}, count, measures, scene)
        weight = 1 - math.exp(-((seen_s / CONCLUSIVE_S) ** 3))
        for part in parts:
            informed, blind, lately = self._models.predict(part[1], rows[part[0]]).tolist()
            self._predicted[part] = float(blend(informed, blind, seen_s))
            if scene.pts - self._objects_pts < SUDDEN_S:  # the tail of a visit, alone in the window, is no news
                self._with_objects[part] = informed
            mixed = weight * self._with_objects.get(part, informed) + (1 - weight) * lately
            self._trust[part] = min(mixed, RUIN * lately)
        present_s = min(seen_s, self._present.total(scene.pts).item())
        conclusive = everyone and present_s > CONCLUSIVE_S / 2
        return Forecast(self._by_tracker(self._predicted), self._by_tracker(self._trust), conclusive)

    def _by_tracker(self, values: Mapping[tuple[str, str], float]) -> dict[str, float]:
        return {name: _fused(*(values[part] for part in parts)) for name, parts in self._parts.items()}


def _fused(first: float, second: float = 0.0) -> float:
    low, high = sorted((first, second))
    return high + FUSION_GAIN * low * (1 - high)
