"""How long to wait before trying again."""

import random

FIRST_S = 0.25
STABLE_S = 10.0


class Backoff:
    """Doubles up to a cap. The jitter keeps cameras that failed together from all returning at once."""

    def __init__(self, cap_s: float) -> None:
        self._cap_s, self._step_s = cap_s, FIRST_S

    def after(self, worked_s: float) -> float:
        """The pause after an attempt that worked for `worked_s`."""
        if worked_s >= STABLE_S:
            self._step_s = FIRST_S
        pause = min(self._step_s, self._cap_s)
        self._step_s = 2 * pause
        return pause * random.uniform(0.5, 1)
