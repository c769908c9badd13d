"""One learnt appearance of a camera's scene, and how a sample compares with it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Self

import cv2
import numpy as np

from trackswitch.analytics.alarms.sample import BLOCKS, HEIGHT, WIDTH, Sample, WatchedArea, edge_directions, pool

YOUNG_S = 2.0
AGREES = 0.5
"""A block whose edge directions correlate this well shows the same thing."""
QUARTERS = [np.s_[y : y + HEIGHT // 2, x : x + WIDTH // 2] for y in (0, HEIGHT // 2) for x in (0, WIDTH // 2)]
LIGHT_S, SCENE_S, NEWCOMER_S, OPTICS_S = 10.0, 30.0, 300.0, 600.0
"""How long the baseline takes to follow the light, the blocks that agree, those that do not, and focus and noise."""


@dataclass(slots=True, frozen=True, eq=False)
class Similarity:
    agrees: np.ndarray
    """(6, 8) bool"""
    kept: float
    """The share of the view's structure that is still there."""
    trace: float
    """Correlation of edge directions over the whole picture: faint, but above chance, when the light is new."""
    blank: float
    """The share of the view's structure where there is now nothing to see."""
    layout: Callable[[], float]
    """Correlation of the broad patches of light and dark, which survive any defocus. It is seldom needed."""
    outline: Callable[[], float]
    """Correlation of the finest edges over most of the picture, which survive any new light. Also seldom needed."""
    sharpness: float
    """Fine detail for each unit of broad edge, where 1 is normal."""
    grainier: bool
    """Much of the watched area has gained fine detail."""


@dataclass(slots=True, eq=False)
class View:
    """Running means of a `Sample`'s fields. Whatever moves averages out of `directions`, and so carries no weight."""

    shade: np.ndarray
    directions: np.ndarray
    edges: np.ndarray
    detail: np.ndarray
    level: float
    dimmest: float
    """The lowest `level` at which it has been healthy."""
    first_level: float
    """Where it began. An operator may accept a view that is very dim."""
    median: float
    spread: float
    white: float
    colour: float
    noise: float
    speckle: float
    blur: float
    age_s: float

    def __post_init__(self) -> None:
        """It may have come from a file."""
        shapes = [array.shape for array in (self.shade, self.directions, self.edges, self.detail)]
        if shapes != [(HEIGHT, WIDTH), (HEIGHT, WIDTH, 2), BLOCKS[::-1], BLOCKS[::-1]]:
            raise ValueError(f"a view cannot have arrays of shapes {shapes}")

    @classmethod
    def of(cls, sample: Sample) -> Self:
        shared = {f.name: copy.copy(getattr(sample, f.name)) for f in fields(cls) if hasattr(sample, f.name)}
        return cls(**shared, dimmest=sample.level, first_level=sample.level, age_s=0.0)

    def learn(self, sample: Sample, similarity: Similarity, step_s: float, noisy: bool) -> None:
        self.age_s += step_s

        def rate(memory_s: float, slowdown: float = 1.0) -> float:
            """A young baseline is a plain mean. Even so it is slow to take in what may be a fault setting in."""
            return step_s / (min(self.age_s * (slowdown if self.age_s > YOUNG_S else 1), memory_s) + step_s)

        optics = 0 if noisy else rate(OPTICS_S, 1 if similarity.kept > 0.7 and similarity.sharpness > 0.8 else 20)
        rates = np.where(similarity.agrees, np.float32(rate(SCENE_S)), np.float32(rate(NEWCOMER_S, 6)))
        cells = cv2.resize(rates, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
        self.directions += (sample.directions - self.directions) * cv2.merge([cells, cells])
        cv2.accumulateWeighted(sample.shade, self.shade, rate(SCENE_S, 1 if similarity.kept > 0.7 else 6))
        self.level += (sample.level - self.level) * rate(LIGHT_S)
        self.median += (sample.median - self.median) * rate(LIGHT_S)
        self.spread += min(sample.spread - self.spread, 0.3 * self.spread + 2) * rate(LIGHT_S)  # not a passing car's
        self.dimmest = min(self.dimmest, self.level)
        self.white += (sample.white - self.white) * rate(SCENE_S, 4)
        self.colour += (sample.colour - self.colour) * rate(SCENE_S)
        self.edges += (sample.edges - self.edges) * optics
        self.detail += (sample.detail - self.detail) * optics
        self.noise += (sample.noise - self.noise) * optics
        self.speckle += (sample.speckle - self.speckle) * optics
        self.blur += (sample.blur - self.blur) * optics

    def compare(self, sample: Sample, area: WatchedArea) -> Similarity:
        usual = _dot(self.directions, self.directions, area)
        both, now = _dot(self.directions, sample.directions, area), _dot(sample.directions, sample.directions, area)
        agrees = both > AGREES * np.sqrt(usual * now) + 1e-6
        weights = np.minimum(usual, 0.1) + 1e-9
        total = weights.sum()
        blank = ~agrees & (sample.edges < 0.1 * self.edges) & (sample.detail < 0.1 * self.detail + sample.floor)
        return Similarity(
            agrees=agrees,
            kept=float(weights[agrees].sum() / total),
            trace=float(both.sum() / (np.sqrt(usual.sum() * now.sum()) + 1e-6)),
            blank=float(weights[blank].sum() / total),
            layout=partial(self._layout, sample, area),
            outline=cache(partial(self._outline, sample, area)),
            sharpness=self._sharpness(sample, area, agrees),
            grainier=bool(area.blocks[sample.detail > self.detail + 5].sum() > 0.4 * area.blocks.sum()),
        )

    def _layout(self, sample: Sample, area: WatchedArea) -> float:
        return _correlation(_patches(self.shade, area), _patches(sample.shade, area))

    def _outline(self, sample: Sample, area: WatchedArea) -> float:
        """That of the second worst quarter, so that a part which is still in view does not speak for the rest."""
        then, now = _fine_edges(self.shade, area), _fine_edges(sample.shade, area)
        seen = [quarter for quarter in QUARTERS if area.weights[quarter].mean() > 0.2] or QUARTERS
        return sorted(_correlation(then[quarter], now[quarter]) for quarter in seen)[(len(seen) - 1) // 2]

    def _sharpness(self, sample: Sample, area: WatchedArea, agrees: np.ndarray) -> float:
        """Judged on the most detailed blocks, and for choice on those that nothing hides."""
        best = np.argsort(self.detail * (area.blocks > 0.3) * ((agrees & area.unbordered) + 1e-3), axis=None)[-12:]
        detail = np.maximum(sample.detail - 0.7 * sample.floor, 0)
        ratios = (detail * self.edges / (sample.edges * self.detail + 1e-6)).ravel()[best]
        return float(np.sort(ratios)[7])


def _dot(a: np.ndarray, b: np.ndarray, area: WatchedArea) -> np.ndarray:
    product = a * b
    return pool((product[..., 0] + product[..., 1]) * area.weights)


def _patches(shade: np.ndarray, area: WatchedArea) -> np.ndarray:
    shade = area.inside(shade)
    return (cv2.blur(shade, (5, 5)) - cv2.blur(shade, (21, 21))) * area.weights


def _fine_edges(shade: np.ndarray, area: WatchedArea) -> np.ndarray:
    """Without the slopes of a lamp's beam, and with dim corners counting as much as the lit middle."""
    shade = area.inside(shade)
    fine = shade - cv2.GaussianBlur(shade, (0, 0), 1.5)
    return edge_directions(fine, area, lambda energy: 0.3 + 3 * cv2.blur(energy, (9, 9)))[0] * area.weights[..., None]


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-6))
