"""What one camera's trackers really cost on this box, and what each would gain it just now."""

import math
from collections import Counter
from typing import NamedTuple

from trackswitch.daemon.allocation import Rung
from trackswitch.messages import Track
from trackswitch.selector.schedule import MEASURING_PERIOD_S
from trackswitch.selector.switching import LEVEL, Selector
from trackswitch.tracking.registry import MEMBERS

RESTING_SHARE = 0.25
"""Of a tracker's cost, what remains when it makes no detection pass."""
PRICING_S, FORGETTING_S = 15.0, 900.0
"""How quickly a price follows what is measured, and how slowly it is forgotten while that tracker is not in use."""
GUESS_SAMPLES = 3
"""A guessed price counts as so many measurements, as a single second may hold an audit."""
LEAST_STEP = 0.5
"""A dearer tracker is taken to cost at least this share of its nominal difference more, whatever was measured."""
LINGER_S = 10.0
"""A camera counts as busy for about this long after its last visitor, as another may follow."""
EMPTY_WEIGHT, STILL_WEIGHT = 0.02, 0.01
"""What F is worth with nothing in view, and how much a stationary object counts, beside one that moves."""
QUIET_WEIGHT = 0.35
"""Below this, nothing has moved for a while."""
HURRIED_LOSS = 0.1
"""The F that is lost at half the rate. It counts in a quiet scene too, where an arrival would be seen late."""


class Usage(NamedTuple):
    """Running totals."""

    cpu_s: float
    passes: int


class Demand:
    def __init__(self) -> None:
        self.weight = 0.0
        """How busy the camera is. One moving object gives 1."""
        self._prices: dict[str, float] = {}
        """Measured cost over nominal, by tracker."""
        self._samples, self._pace = Counter[str](), 0.0
        self._tracker: str | None = None

    def observe(self, selector: Selector, used: Usage, seconds: float, tracks: list[Track]) -> None:
        """`used` is what the last `seconds` took, and `tracks` are those in view."""
        before, self._tracker = self._tracker, selector.active
        member, lingering = MEMBERS[self._tracker], math.exp(-seconds / LINGER_S)
        pace = min(used.passes * MEASURING_PERIOD_S / seconds, 1)
        if before in (None, self._tracker):  # or those seconds were partly another's
            self._learn(self._tracker, used.cpu_s / seconds / (max(member.cost, 1e-3) * _duty(pace)), seconds)
        halved = member.cost > selector.allowance and not member.every_frame
        self._pace = max(min(2 * pace, 1) if halved else pace, lingering * self._pace)
        objects = sum(STILL_WEIGHT if track.state == "stationary" else 1 for track in tracks)
        self.weight = max(math.sqrt(objects), lingering * self.weight)

    def ladder(self, selector: Selector) -> dict[float, Rung]:
        """By the allowance that gives each rung. The last is the tracker that it would run with CPU to spare."""
        weight, options, duty = EMPTY_WEIGHT + self.weight, selector.options(), _duty(self._pace)
        names, best_price = sorted(options, key=lambda name: MEMBERS[name].cost), min(self._prices.values(), default=1)
        rungs, last, last_cost = {}, Rung(0, -math.inf), MEMBERS[names[0]].cost
        if not MEMBERS[names[0]].every_frame:
            gain = weight * options[names[0]] - max(weight, QUIET_WEIGHT) * HURRIED_LOSS
            last = rungs[0.0] = Rung(last_cost * _duty(self._pace / 2) * self._price(names[0]), gain)
        for name in names:
            cost, gain = MEMBERS[name].cost, weight * options[name]
            if name in (selector.active, selector.displaced):  # it would not leave that one for a little more F
                gain = max(gain, last.gain + weight * LEVEL)
            if gain > last.gain:
                least = last.cores + LEAST_STEP * (cost - last_cost) * duty * best_price + 1e-6
                last, last_cost = Rung(max(cost * duty * self._price(name), least), gain), cost
                rungs[cost] = last
        return rungs

    def _learn(self, tracker: str, measured: float, seconds: float) -> None:
        self._samples[tracker] += 1 if tracker in self._prices or not self._prices else 1 + GUESS_SAMPLES
        price, kept = self._price(tracker), math.exp(-seconds / FORGETTING_S)
        price += (measured - price) * max(1 / self._samples[tracker], -math.expm1(-seconds / PRICING_S))
        self._prices = {name: price + (old - price) * kept for name, old in self._prices.items()} | {tracker: price}

    def _price(self, tracker: str) -> float:
        """One that has not run gets the best price of those with its dearest detector, or of all, and so gets a try."""
        detector = MEMBERS[tracker].source[-1]
        alike = [price for name, price in self._prices.items() if MEMBERS[name].source[-1] == detector]
        return self._prices.get(tracker, min(alike or self._prices.values(), default=1))


def _duty(pace: float) -> float:
    """The share of a tracker's cost that is spent when it makes this share of its detection passes."""
    return RESTING_SHARE + (1 - RESTING_SHARE) * pace
