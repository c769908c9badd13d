"""One learnt appearance of a camera's scene, and how a look compares with it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Self

import cv2
import numpy as np

from trackswitch.health.look import BLOCKS, HEIGHT, WIDTH, Look, Sight, edge_directions, pool

YOUNG_S = 2.0
AGREES = 0.5
"""A block whose edge directions correlate this well shows the same thing."""
QUARTERS = [np.s_[y : y + HEIGHT // 2, x : x + WIDTH // 2] for y in (0, HEIGHT // 2) for x in (0, WIDTH // 2)]
LIGHT_S, SCENE_S, NEWCOMER_S, OPTICS_S = 10.0, 30.0, 300.0, 600.0
"""How long the normal takes to follow the light, the blocks that agree, those that do not, and focus and noise."""


@dataclass(slots=True, frozen=True, eq=False)
class Likeness:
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
    """Much of what is in sight has gained fine detail."""


@dataclass(slots=True, eq=False)
class View:
    """Running means of a `Look`'s fields. Whatever moves averages out of `directions`, and so carries no weight."""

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
    def of(cls, look: Look) -> Self:
        shared = {f.name: copy.copy(getattr(look, f.name)) for f in fields(cls) if hasattr(look, f.name)}
        return cls(**shared, dimmest=look.level, first_level=look.level, age_s=0.0)

    def learn(self, look: Look, likeness: Likeness, step_s: float, noisy: bool) -> None:
        self.age_s += step_s

        def rate(memory_s: float, doubt: float = 1.0) -> float:
            """A young normal is a plain mean. Even so it is slow to take in what may be a fault setting in."""
            return step_s / (min(self.age_s * (doubt if self.age_s > YOUNG_S else 1), memory_s) + step_s)

        optics = 0 if noisy else rate(OPTICS_S, 1 if likeness.kept > 0.7 and likeness.sharpness > 0.8 else 20)
        rates = np.where(likeness.agrees, np.float32(rate(SCENE_S)), np.float32(rate(NEWCOMER_S, 6)))
        cells = cv2.resize(rates, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
        self.directions += (look.directions - self.directions) * cv2.merge([cells, cells])
        cv2.accumulateWeighted(look.shade, self.shade, rate(SCENE_S, 1 if likeness.kept > 0.7 else 6))
        self.level += (look.level - self.level) * rate(LIGHT_S)
        self.median += (look.median - self.median) * rate(LIGHT_S)
        self.spread += min(look.spread - self.spread, 0.3 * self.spread + 2) * rate(LIGHT_S)  # not a passing car's
        self.dimmest = min(self.dimmest, self.level)
        self.white += (look.white - self.white) * rate(SCENE_S, 4)
        self.colour += (look.colour - self.colour) * rate(SCENE_S)
        self.edges += (look.edges - self.edges) * optics
        self.detail += (look.detail - self.detail) * optics
        self.noise += (look.noise - self.noise) * optics
        self.speckle += (look.speckle - self.speckle) * optics
        self.blur += (look.blur - self.blur) * optics

    def compare(self, look: Look, sight: Sight) -> Likeness:
        usual = _dot(self.directions, self.directions, sight)
        both, now = _dot(self.directions, look.directions, sight), _dot(look.directions, look.directions, sight)
        agrees = both > AGREES * np.sqrt(usual * now) + 1e-6
        weights = np.minimum(usual, 0.1) + 1e-9
        total = weights.sum()
        blank = ~agrees & (look.edges < 0.1 * self.edges) & (look.detail < 0.1 * self.detail + look.floor)
        return Likeness(
            agrees=agrees,
            kept=float(weights[agrees].sum() / total),
            trace=float(both.sum() / (np.sqrt(usual.sum() * now.sum()) + 1e-6)),
            blank=float(weights[blank].sum() / total),
            layout=partial(self._layout, look, sight),
            outline=cache(partial(self._outline, look, sight)),
            sharpness=self._sharpness(look, sight, agrees),
            grainier=bool(sight.blocks[look.detail > self.detail + 5].sum() > 0.4 * sight.blocks.sum()),
        )

    def _layout(self, look: Look, sight: Sight) -> float:
        return _correlation(_patches(self.shade, sight), _patches(look.shade, sight))

    def _outline(self, look: Look, sight: Sight) -> float:
        """That of the second worst quarter, so that a part which is still in view does not speak for the rest."""
        then, now = _fine_edges(self.shade, sight), _fine_edges(look.shade, sight)
        seen = [quarter for quarter in QUARTERS if sight.weights[quarter].mean() > 0.2] or QUARTERS
        return sorted(_correlation(then[quarter], now[quarter]) for quarter in seen)[(len(seen) - 1) // 2]

    def _sharpness(self, look: Look, sight: Sight, agrees: np.ndarray) -> float:
        """Judged on the most detailed blocks, and for choice on those that nothing hides."""
        best = np.argsort(self.detail * (sight.blocks > 0.3) * ((agrees & sight.unbordered) + 1e-3), axis=None)[-12:]
        detail = np.maximum(look.detail - 0.7 * look.floor, 0)
        ratios = (detail * self.edges / (look.edges * self.detail + 1e-6)).ravel()[best]
        return float(np.sort(ratios)[7])


def _dot(a: np.ndarray, b: np.ndarray, sight: Sight) -> np.ndarray:
    product = a * b
    return pool((product[..., 0] + product[..., 1]) * sight.weights)


def _patches(shade: np.ndarray, sight: Sight) -> np.ndarray:
    shade = sight.inside(shade)
    return (cv2.blur(shade, (5, 5)) - cv2.blur(shade, (21, 21))) * sight.weights


def _fine_edges(shade: np.ndarray, sight: Sight) -> np.ndarray:
    """Without the slopes of a lamp's beam, and with dim corners counting as much as the lit middle."""
    shade = sight.inside(shade)
    fine = shade - cv2.GaussianBlur(shade, (0, 0), 1.5)
    return edge_directions(fine, sight, lambda energy: 0.3 + 3 * cv2.blur(energy, (9, 9)))[0] * sight.weights[..., None]


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-6))
