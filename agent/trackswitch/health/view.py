"""One learnt appearance of a camera's scene, and how a look compares with it."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from trackswitch.health.look import HEIGHT, WIDTH, Look, Sight, pool

AGREES = 0.5
"""A block whose edge directions correlate this well shows the same thing."""
LIGHT_S, SCENE_S, NEWCOMER_S, OPTICS_S = 10.0, 30.0, 300.0, 600.0
"""How long the normal takes to follow the light, the blocks that agree, those that do not, and focus and noise."""


@dataclass(slots=True, frozen=True, eq=False)
class Likeness:
    agrees: np.ndarray
    """(6, 8) bool"""
    kept: float
    """The share of the view's structure that is still there."""
    kept_where_lit: float
    blank: float
    """The share of the view's structure where there is now nothing to see."""
    layout: float
    """Correlation of the broad patches of light and dark, which survive any defocus."""
    sharpness: float
    """Fine detail for each unit of broad edge, where 1 is normal."""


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
    """Where it began. An operator may accept a view that is all but black."""
    white: float
    colour: float
    noise: float
    speckle: float
    blur: float
    age_s: float

    @classmethod
    def of(cls, look: Look) -> Self:
        arrays = (look.shade.copy(), look.directions.copy(), look.edges.copy(), look.detail.copy())
        return cls(*arrays, *[look.level] * 3, look.white, look.colour, look.noise, look.speckle, look.blur, 0.0)

    def learn(self, look: Look, likeness: Likeness, step_s: float) -> None:
        self.age_s += step_s

        def rate(memory_s: float) -> float:
            return step_s / (min(self.age_s, memory_s) + step_s)

        rates = np.where(likeness.agrees, np.float32(rate(SCENE_S)), np.float32(rate(NEWCOMER_S)))
        cells = cv2.resize(rates, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
        self.directions += (look.directions - self.directions) * cv2.merge([cells, cells])
        cv2.accumulateWeighted(look.shade, self.shade, rate(SCENE_S))
        self.level += (look.level - self.level) * rate(LIGHT_S)
        self.dimmest = min(self.dimmest, self.level)
        self.white += (look.white - self.white) * rate(SCENE_S)
        self.colour += (look.colour - self.colour) * rate(SCENE_S)
        self.edges += (look.edges - self.edges) * rate(OPTICS_S)
        self.detail += (look.detail - self.detail) * rate(OPTICS_S)
        self.noise += (look.noise - self.noise) * rate(OPTICS_S)
        self.speckle += (look.speckle - self.speckle) * rate(OPTICS_S)
        self.blur += (look.blur - self.blur) * rate(OPTICS_S)

    def compare(self, look: Look, sight: Sight) -> Likeness:
        usual = _dot(self.directions, self.directions, sight)
        both, now = _dot(self.directions, look.directions, sight), _dot(look.directions, look.directions, sight)
        agrees = both > AGREES * np.sqrt(usual * now) + 1e-6
        weights = np.minimum(usual, 0.1) + 1e-9
        total = weights.sum()
        lit = weights * (look.edges > 0.5)
        blank = ~agrees & (look.edges < 0.1 * self.edges) & (look.detail < 0.1 * self.detail + _floor(look, sight))
        return Likeness(
            agrees=agrees,
            kept=float(weights[agrees].sum() / total),
            kept_where_lit=float(lit[agrees].sum() / max(lit.sum(), 0.2 * total)),
            blank=float(weights[blank].sum() / total),
            layout=self._layout(look, sight),
            sharpness=self._sharpness(look, sight),
        )

    def _layout(self, look: Look, sight: Sight) -> float:
        then, now = _patches(self.shade, sight), _patches(look.shade, sight)
        return float(then @ now / (np.sqrt((then @ then) * (now @ now)) + 1e-6))

    def _sharpness(self, look: Look, sight: Sight) -> float:
        best = np.argsort(self.detail * (sight.blocks > 0.3), axis=None)[-16:]
        detail = np.maximum(look.detail - 0.7 * _floor(look, sight), 0)
        ratios = (detail * self.edges / (look.edges * self.detail + 1e-6)).ravel()[best]
        return float(np.sort(ratios)[10])


def _dot(a: np.ndarray, b: np.ndarray, sight: Sight) -> np.ndarray:
    product = a * b
    return pool((product[..., 0] + product[..., 1]) * sight.weights)


def _patches(shade: np.ndarray, sight: Sight) -> np.ndarray:
    return ((cv2.blur(shade, (5, 5)) - cv2.blur(shade, (21, 21))) * sight.weights).ravel()


def _floor(look: Look, sight: Sight) -> float:
    """The fine detail that noise alone gives: that of the plainest block."""
    return float(look.detail.min(where=sight.blocks > 0.9, initial=1e4))
