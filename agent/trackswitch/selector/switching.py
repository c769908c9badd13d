"""The sliding window, and the decision to switch."""

from collections import deque
from collections.abc import Mapping

from trackswitch.messages import Switch
from trackswitch.settings import Tracking

FIRST_DECISION_S = 0.6
RELIABLE_F, RELIABLE_AGAIN_F = 0.45, 0.5
"""`reliable` falls below the first and returns at the second."""
SUDDEN_S, SUDDEN_DROP = 1.0, 0.15
"""It also falls, without waiting for the window, when the last second is this much lower still."""
LEVEL = 0.005
"""Predictions this close are level."""


class Selector:
    def __init__(self, settings: Tracking, first: str, costs: Mapping[str, int], least_f: float) -> None:
        """It chooses among the trackers in `costs`, and never moves to one predicted below `least_f`."""
        self.active = first
        self.predicted: dict[str, float] = {}
        self.reliable = False
        self._settings, self._costs, self._least_f = settings, costs, least_f
        self._window: deque[tuple[int, float, Mapping[str, float]]] = deque()
        self._free_at: float | None = None

    def observe(self, count: int, pts: float, predictions: Mapping[str, float]) -> Switch | None:
        """Take the predictions for the `count`th analysed frame."""
        self._window.append((count, pts, predictions))
        while self._window[0][0] <= count - self._settings.window:
            self._window.popleft()
        rows = [row for _, _, row in self._window]
        self.predicted = {name: sum(row[name] for row in rows) / len(rows) for name in predictions}
        if self._free_at is None:
            self._free_at = pts + FIRST_DECISION_S
        switch = self._decide() if pts >= self._free_at else None
        if switch:
            self.active, self._free_at = switch.to, pts + self._settings.dwell_s
        if self.active in predictions:
            lately = [row[self.active] for _, then, row in self._window if then > pts - SUDDEN_S]
            judged = min(self.predicted[self.active], sum(lately) / len(lately) + SUDDEN_DROP)
            self.reliable = judged >= (RELIABLE_F if self.reliable else RELIABLE_AGAIN_F)
        return switch

    def _decide(self) -> Switch | None:
        able = {name: self.predicted[name] for name in self._costs if self.predicted[name] >= self._least_f}
        if not able:
            return None
        best = max(able.values())
        choice = min((name for name in able if able[name] >= best - LEVEL), key=self._costs.__getitem__)
        now, then = self.predicted[self.active], able[choice]
        if then > now + self._settings.margin:
            reason, detail = "better", f"{choice} is predicted to track better than {self.active}"
        elif self._costs[choice] < self._costs[self.active]:
            reason, detail = "cheaper", f"{choice} is predicted to track as well as {self.active}, for less CPU"
        else:
            return None
        return Switch(from_=self.active, to=choice, reason=reason, detail=f"{detail}: F {then:.2f} against {now:.2f}.")
