"""What one destination has been told about one alarm, zone or line, and what it is told next.

Nothing here has a clock or a thread. The damping is done as messages leave, so that a backlog is damped too.
"""

from msgspec import Struct
from msgspec.structs import replace

from trackswitch.alerts.notice import Notice

BURST = 3
FLAP_S = 1800.0
"""Each raising of an alarm counts against it for this long. With BURST of them, it is flapping."""
FLAPPING = "It keeps coming and going, so the next message about it comes once it has settled."
MAX_WAITING = 12
SAME_S, ROUNDING_S = 1.0, 0.001


class Told(Struct):
    """It is stored as JSON, so a new field needs a default."""

    busy_until: float = 0.0
    """Each message moves this on by its cost. At most BURST costs may lie ahead of the present."""
    left_out: int = 0
    active: bool = False
    """The last message said that the alarm was raised."""
    raised: float | None = None
    """When the alarm was raised, unless it has cleared since. That may still be waiting to be told."""
    cleared: float = 0.0


def has_room(busy_until: float, cost_s: float, now: float) -> bool:
    """A time further ahead than any burst could make it shows that the clock was set back."""
    return not (BURST - 1) * cost_s < busy_until - now - ROUNDING_S <= BURST * cost_s


def spend(busy_until: float, cost_s: float, now: float) -> float:
    return min(max(busy_until, now) + cost_s, now + BURST * cost_s)


class Subject:
    def __init__(self, told: Told | None = None) -> None:
        self.told = told or Told()
        self.waiting: list[Notice] = []
        self.settled: list[Notice] = []
        """Those that were sent or left out, until the caller has taken them."""
        self._covered: list[Notice] = []
        """Those that the message from `next` stands for."""
        self._counted = 0
        """How many of those left out it mentions. More may be left out while it is on its way."""

    def add(self, notice: Notice) -> None:
        """Passes over the end of an alarm that was never queued, and a raising that is known from a status."""
        raised = self.told.raised
        if raised is None if notice.kind == "cleared" else raised is not None and abs(notice.time - raised) < SAME_S:
            self.settled.append(notice)
        else:
            self.restore(notice)

    def restore(self, notice: Notice) -> None:
        """As `add`, for one that `told` may already know of."""
        if notice.kind == "raised":
            self.told.raised = notice.time
        elif notice.kind == "cleared":
            self.told.raised, self.told.cleared = None, notice.time
        self.waiting.append(notice)
        self._trim()

    def next(self, now: float) -> Notice | None:
        """The message that is due. Call `sent` once it has arrived."""
        if self.waiting and self.waiting[0].kind == "seen":
            return self._next_sighting(now)
        while self.waiting:
            notice, flapping = self.waiting[0], not has_room(self.told.busy_until, FLAP_S, now)
            self._covered, self._counted = [notice], 0
            if notice.kind == "raised":
                busy_until = spend(self.told.busy_until, FLAP_S, now)
                if not (flapping and self.told.active):
                    return _with(notice, "" if has_room(busy_until, FLAP_S, now) else FLAPPING)
                self.told.busy_until = busy_until
            elif self.told.active and not flapping:
                self._counted = self.told.left_out if len(self.waiting) == 1 else 0
                return _with(notice, self._counted and f"It was raised {_times(self._counted)} meanwhile.")
            elif self.told.active and len(self.waiting) == 1:
                return None
            self._leave_out(notice)
        return None

    def sent(self, message: Notice, now: float) -> None:
        told = self.told
        if message.kind != "cleared":
            told.busy_until = spend(told.busy_until, message.cooldown_s if message.kind == "seen" else FLAP_S, now)
        told.active, told.left_out = message.kind == "raised", told.left_out - self._counted
        self.settled += self._covered
        self.waiting = [notice for notice in self.waiting if notice not in self._covered]

    def unsent(self) -> None:
        """The message from `next` did not arrive."""
        self._covered = []
        self._trim()

    def _trim(self) -> None:
        """The first few and the last are kept, with any that are on their way, and pictures for as long as can be."""
        while len(self.waiting) > MAX_WAITING and (
            spare := [old for old in self.waiting[BURST * 2 : -1] if old not in self._covered]
        ):
            self._leave_out(next((old for old in spare if not old.picture), spare[0]))

    def _next_sighting(self, now: float) -> Notice | None:
        """The last of a burst stands for all that wait, and so does each after it."""
        first, busy_until = self.waiting[0], self.told.busy_until
        if not has_room(busy_until, first.cooldown_s, now):
            return None
        is_last = not has_room(spend(busy_until, first.cooldown_s, now), first.cooldown_s, now)
        self._covered = self.waiting[:] if is_last else [first]
        self._counted = self.told.left_out
        shown = next((notice for notice in reversed(self._covered) if notice.picture), self._covered[-1])
        others = len(self._covered) - 1 + self.told.left_out
        return _with(shown, others and f"This happened {_times(others)} since the last message.")

    def _leave_out(self, notice: Notice) -> None:
        self.waiting.remove(notice)
        self.settled.append(notice)
        self.told.left_out += notice.kind != "cleared"


def _with(notice: Notice, more: str | int) -> Notice:
    return replace(notice, body=f"{notice.body} {more}") if more else notice


def _times(count: int) -> str:
    return "once more" if count == 1 else f"{count} more times"
