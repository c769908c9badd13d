"""Bringing the timestamps of a camera whose clock runs slow or fast to real seconds."""

import statistics
from collections import deque

STEP_S = 1.0
MIN_STEPS, MAX_STEPS = 5, 15
TOLERANCE = 0.05


class CameraClock:
    """Compares the stamps with the frames' arrival, a second at a time.

    Stamps are scaled only while three quarters of the recent steps agree that they are off. So a sound clock is left
    exactly as it is by jitter, bursts, stalls and jumps.
    """

    def __init__(self) -> None:
        self._ratios: deque[float] = deque(maxlen=MAX_STEPS)
        self._step_began: tuple[float, float] | None = None
        self._scale, self._offset = 1.0, 0.0

    def restart(self) -> None:
        """Arrival times have said nothing of the camera, as when this box was behind. The scale stays."""
        self._ratios.clear()
        self._step_began = None

    def correct(self, stamp: float, now: float) -> float:
        """For a frame that arrived at `now` on the monotonic clock."""
        then, stamped = self._step_began = self._step_began or (now, stamp)
        if now - then >= STEP_S:
            self._step_began = now, stamp
            if stamp > stamped:
                self._ratios.append((now - then) / (stamp - stamped))
            if len(self._ratios) >= MIN_STEPS:
                low, middle, high = statistics.quantiles(self._ratios, method="inclusive")
                scale = middle if low > 1 + TOLERANCE or high < 1 - TOLERANCE else 1.0
                self._scale, self._offset = scale, self._offset + stamp * (self._scale - scale)
        return self._offset + stamp * self._scale
