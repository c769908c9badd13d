"""What one camera's trackers really cost on this box, and what each would gain it just now."""

import math
from typing import NamedTuple

from trackswitch.daemon.allocation import Rung
from trackswitch.messages import Track
from trackswitch.selector.schedule import MEASURING_PERIOD_S
from trackswitch.selector.switching import LEVEL, Selector
from trackswitch.tracking.registry import MEMBERS

RESTING_SHARE = 0.25
"""Of a tracker's cost, what remains when it makes no detection pass."""
PRICING_S, FORGETTING_S = 6.0, 900.0
"""How quickly a price follows what is measured, and how slowly it is forgotten while that detector is not in use."""
LINGER_S = 10.0
"""A camera counts as busy for about this long after its last visitor, as another may follow."""
EMPTY_WEIGHT, STILL_WEIGHT = 0.02, 0.02
"""What F is worth with nothing in view, and how much a stationary object counts, beside one that moves."""
FORGOTTEN_WEIGHT = 0.1
"""Below this, a camera is empty again."""
HURRIED_LOSS = 0.1
"""The F that is lost at half the rate. It counts in an empty scene too, where an arrival would be seen late."""


class Usage(NamedTuple):
    """Running totals."""

    cpu_s: float
    passes: int


class Demand:
    def __init__(self) -> None:
        self._prices: dict[str, float] = {}
        """Measured cost over nominal, by a tracker's last detector, which is the dearest."""
        self._pace, self._weight = 0.0, 0.0

    @property
    def empty(self) -> bool:
        return self._weight < FORGOTTEN_WEIGHT

    def observe(self, selector: Selector, used: Usage, seconds: float, tracks: list[Track]) -> None:
        """`used` is what the last `seconds` took, and `tracks` are those in view."""
        member, lingering = MEMBERS[selector.active], math.exp(-seconds / LINGER_S)
        pace = min(used.passes * MEASURING_PERIOD_S / seconds, 1)
        price, detector = used.cpu_s / seconds / (max(member.cost, 1e-3) * _duty(pace)), member.source[-1]
        known = self._prices.get(detector, price)
        price = known + (price - known) * -math.expm1(-seconds / PRICING_S)
        kept = math.exp(-seconds / FORGETTING_S)
        self._prices = {name: price + (old - price) * kept for name, old in self._prices.items()} | {detector: price}
        halved = member.cost > selector.allowance and not member.every_frame
        self._pace = max(min(2 * pace, 1) if halved else pace, lingering * self._pace)
        objects = sum(STILL_WEIGHT if track.state == "stationary" else 1 for track in tracks)
        self._weight = max(math.sqrt(objects), lingering * self._weight)

    def ladder(self, selector: Selector) -> dict[float, Rung]:
        """By the allowance that gives each rung. The last is the tracker that it would run with CPU to spare."""
        weight, options = EMPTY_WEIGHT + self._weight, selector.options()
        names = sorted(options, key=lambda name: MEMBERS[name].cost)
        rungs, last = {}, Rung(0, -math.inf)
        if not MEMBERS[names[0]].every_frame:
            last = rungs[0.0] = Rung(
                self._cores(names[0], self._pace / 2), weight * options[names[0]] - max(weight, 1) * HURRIED_LOSS
            )
        for name in names:
            gain = weight * options[name]
            if name in (selector.active, selector.displaced):  # it would not leave that one for a little more F
                gain = max(gain, last.gain + weight * LEVEL)
            if gain > last.gain:
                last = rungs[MEMBERS[name].cost] = Rung(max(self._cores(name, self._pace), last.cores + 1e-5), gain)
        return rungs

    def _cores(self, tracker: str, pace: float) -> float:
        """A detector that has not run yet is given the best price so far, so that it gets its try."""
        member = MEMBERS[tracker]
        return member.cost * _duty(pace) * self._prices.get(member.source[-1], min(self._prices.values(), default=1))


def _duty(pace: float) -> float:
    """The share of a tracker's cost that is spent when it makes this share of its detection passes."""
    return RESTING_SHARE + (1 - RESTING_SHARE) * pace
