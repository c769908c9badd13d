"""A track's life: tentative, confirmed, coasting, lost and ended. Distances are in object sizes."""

import math

STILL_RADIUS, STILL_S = 0.25, 2.0
"""An object that stays this near to one place for this long is stationary."""
COAST_S, OCCLUDED_COAST_S = 0.3, 0.9
"""How long a track is still shown after it was last detected, and the same while it is behind another."""
LOST_S = 3.0
"""How long an unseen object may come back under its id."""
PARKED_S = 30.0
"""The same for one that was stationary, though never for more than three times its stay."""
TENTATIVE_S = 0.5


class LifeCycle:
    def __init__(self, pts: float, position: tuple[float, float]) -> None:
        self.born = self.seen = self.pts = pts
        self.confirmation = 0.0
        """Evidence that it is real. At 1 it is confirmed."""
        self.missed = False
        """The last detection pass did not find it."""
        self.occluded = False
        """It lies behind or merges with another object."""
        self.moved = False
        """It has travelled, or arrived as foreground."""
        self.in_background = False
        """When it was last detected, it was no part of the foreground, and nothing has changed there since."""
        self.doubtful = False
        """It is followed but not shown, as it scores too low."""
        self.displacement = 0.0
        """The farthest that it has been from where it began."""
        self._origin = self._resting_place = position
        self._resting_since = pts

    @property
    def confirmed(self) -> bool:
        return self.confirmation >= 1

    @property
    def visible(self) -> bool:
        """It is real and in sight, or has only just gone."""
        lost = self.missed and self.pts - self.seen > (OCCLUDED_COAST_S if self.occluded else COAST_S)
        return self.confirmed and not self.doubtful and not lost

    @property
    def travelled(self) -> bool:
        """Then it is no ghost."""
        return self.displacement > 0.5

    @property
    def resting_s(self) -> float:
        return self.seen - self._resting_since

    @property
    def stationary(self) -> bool:
        return self.resting_s >= STILL_S

    @property
    def expired(self) -> bool:
        limit_s = max(LOST_S, min(PARKED_S, 3 * self.resting_s)) if self.stationary else LOST_S
        return self.pts - self.seen > (limit_s if self.confirmed else TENTATIVE_S)

    def hit(self, position: tuple[float, float], size: float) -> None:
        self.seen, self.missed = self.pts, False
        self.displacement = max(self.displacement, math.dist(position, self._origin) / size)
        if math.dist(position, self._resting_place) > STILL_RADIUS * size:
            self._resting_place, self._resting_since = position, self.pts
