"""The decision to switch."""

from collections.abc import Collection, Mapping, Sequence

from trackswitch.analytics.reliability import RELIABLE_AGAIN_F
from trackswitch.config.tracking import Tracking
from trackswitch.messages import Switch
from trackswitch.selector.predictors import Forecast
from trackswitch.tracking.registry import MEMBERS

FIRST_DECISION_S = 0.6
LEVEL = 0.012
"""Predictions this close are level."""
CLASSLESS_HANDICAP = 0.15


class Selector:
    def __init__(self, settings: Tracking, trackers: Sequence[str], paper: bool) -> None:
        """It starts with the first of `trackers`. With `paper`, it goes by the predictions alone."""
        self.active = trackers[0]
        self.predicted: Mapping[str, float] = {}
        self.trust = 0.0
        """The F by which the active tracker is judged reliable."""
        self._settings = settings
        self._costs = {name: 0 if paper else MEMBERS[name].cost for name in trackers}
        self._classless = set() if paper else {name for name in trackers if not MEMBERS[name].classifies}
        self._free_at: float | None = None

    def observe(self, pts: float, forecast: Forecast, stalled: Collection[str] = ()) -> Switch | None:
        """A `stalled` tracker is left at once, if another can run, and is not chosen."""
        self.predicted = {**forecast.predicted, **dict.fromkeys(stalled, 0.0)}
        if self._free_at is None:
            self._free_at = pts + FIRST_DECISION_S
        free = self.active in stalled or (forecast.informed and pts >= self._free_at and len(self._costs) > 1)
        if switch := self._decide(stalled) if free else None:
            self.active, self._free_at = switch.to, pts + self._settings.dwell_s
        self.trust = 0 if self.active in stalled else forecast.trust.get(self.active, 0)
        return switch

    def _decide(self, stalled: Collection[str]) -> Switch | None:
        worth = {name: self._worth(name) for name in self._costs if name not in stalled}
        if not worth:
            return None
        level = [name for name in worth if worth[name] >= max(worth.values()) - LEVEL]
        choice = min(level, key=self._costs.__getitem__)
        now, then = self.predicted[self.active], self.predicted[choice]
        if self.active in stalled:
            reason, detail = "stalled", f"{choice} takes over from {self.active}, whose detector has stopped answering"
        elif worth[choice] > worth[self.active] + self._settings.margin:
            reason, detail = "better", f"{choice} is predicted to track better than {self.active}"
        elif self._costs[choice] < self._costs[self.active]:
            reason, detail = "cheaper", f"{choice} is predicted to track about as well as {self.active}, for less CPU"
        else:
            return None
        return Switch(from_=self.active, to=choice, reason=reason, detail=f"{detail}: F {then:.2f} against {now:.2f}.")

    def _worth(self, name: str) -> float:
        """Blobs cannot tell a person from rain, and have no class, so they must earn their place by more."""
        f = self.predicted[name]
        if name not in self._classless:
            return f
        return f - CLASSLESS_HANDICAP if f >= RELIABLE_AGAIN_F else f - 1
