"""Catching up when a box cannot even decode as fast as a camera sends."""

MAX_LAG_S = 1.0
MEMORY_S = 2.0


class Backlog:
    """Skips to the next key frame when packets are late and the reader is too busy to wait for any.

    Lateness alone would also blame a camera whose clock runs slow.
    """

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._lag_s = self._busy = 0.0
        self._skipping, self._skipped = False, 0

    def skips(self, is_key: bool, stamp: float | None, now: float, waited_s: float) -> bool:
        """Whether to leave out a packet that arrived at `now` after a wait of `waited_s`."""
        stamp = stamp or 0.0  # with no timestamps, being busy all the time is the only sign
        if self._last:
            elapsed, played = now - self._last[0], stamp - self._last[1]
            if elapsed > 0:
                self._busy += (1 - waited_s / elapsed - self._busy) * min(elapsed / MEMORY_S, 1)
            behind = self._busy > (0.6 if stamp else 0.9)
            self._lag_s = max(self._lag_s + elapsed - played, 0) if behind or self._skipping else 0
        self._last = now, stamp
        if self._lag_s > MAX_LAG_S and not self._skipping:
            self._skipping = True
        elif is_key and self._skipping and (self._lag_s <= MAX_LAG_S / 2 or self._busy < 0.5):
            self._skipping, self._lag_s = False, 0.0
        self._skipped += self._skipping
        return self._skipping

    def take_skipped(self) -> int:
        """How many packets were left out since the last call."""
        skipped, self._skipped = self._skipped, 0
        return skipped
