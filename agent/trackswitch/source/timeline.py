"""A clock that only goes forward, made from timestamps that may not."""

import math

RESYNC_S = 1.0
RESYNC_FRAMES = 3
"""Stamps that slip are followed again once they are far off or rise steadily. Sooner, the clock would run fast."""
MIN_STEP_S = 0.001


class Timeline:
    """Follows a stream's timestamps from 0, and bridges those that are missing, repeat, stall or jump."""

    def __init__(self, greatest_lead_s: float = math.inf) -> None:
        """A timestamp that advances by `greatest_lead_s` more than was expected is taken for a jump."""
        self._greatest_lead_s = greatest_lead_s
        self._offset: float | None = None
        self._last: float | None = None
        self._stamp, self._rising = math.inf, 0

    def restart(self) -> None:
        """The next timestamp is on another clock, as after a reconnect."""
        self._offset = None

    def place(self, stamp: float | None, expected_step: float) -> float:
        """The pts of a frame that is stamped `stamp` and was expected `expected_step` seconds after the last."""
        pts = 0.0 if self._last is None else self._last + max(expected_step, MIN_STEP_S)
        if stamp is not None:
            self._stamp, self._rising = stamp, self._rising + 1 if stamp > self._stamp else 0
            if self._offset is None or self._last is None:
                self._offset = pts - stamp
            elif self._last + MIN_STEP_S / 2 < (stamped := stamp + self._offset) < pts + self._greatest_lead_s:
                pts = stamped
            elif abs(stamped - pts) > RESYNC_S or self._rising >= RESYNC_FRAMES:
                self._offset = pts - stamp
        self._last = pts
        return round(pts, 6)
