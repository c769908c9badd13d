"""One budget of CPU for the box, which is shared out by setting each camera's allowance."""

import bisect
import math
import statistics
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakKeyDictionary

from trackswitch.daemon.allocation import HEADROOM, allocate, cores_of
from trackswitch.daemon.capacity import Ceiling
from trackswitch.daemon.demand import QUIET_WEIGHT, Demand, Usage
from trackswitch.messages import Track
from trackswitch.selector.switching import Selector

LOOK_S, SHARE_S = 0.1, 1.0
"""How often it looks for late frames, and how often it shares the budget when there are none."""
OVERHEAD_SAMPLES, FIRST_SAMPLES = 9, 5
"""The first seconds are dear, with their many audits, so only lateness steps a camera down until there are so many."""
REST_S = 30.0
"""A camera that was stepped down gets no dearer tracker for this long, unless it has become twice as busy."""
CALM_S = 120.0
"""A quiet camera gets a dearer tracker only once there has been enough for all for this long.

Otherwise it would switch up and down with every visitor to another camera.
"""


class Spender(Protocol):
    """A live camera."""

    @property
    def selector(self) -> Selector: ...

    @property
    def usage(self) -> Usage: ...

    @property
    def in_view(self) -> list[Track]: ...

    @property
    def behind(self) -> bool: ...


@dataclass(slots=True)
class _Account:
    usage: Usage
    demand: Demand = field(default_factory=Demand)
    rests_until: float = -math.inf
    weight: float = 0.0
    """How busy it was when it was last stepped down."""

    def reach(self, level: int, now: float, calm: bool) -> int | None:
        """How many rungs are open to it, if not all. Its full rate always is, as that takes no switch."""
        resting = now < self.rests_until and self.demand.weight < max(2 * self.weight, QUIET_WEIGHT)
        return max(level, 1) + 1 if resting or (self.demand.weight < QUIET_WEIGHT and not calm) else None


class Budget:
    def __init__(self, cores: float) -> None:
        self.cores = cores
        """For the whole process. Any thread may set it."""
        self._accounts: WeakKeyDictionary[Selector, _Account] = WeakKeyDictionary()
        self._overheads: deque[float] = deque(maxlen=OVERHEAD_SAMPLES)
        """Cores that went on all but tracking, such as decoding."""
        self._ceiling, self._spent = Ceiling(), 0.0
        self._calm_at, self._last_cores = -math.inf, cores
        self._measured_at, self._cpu_s = time.monotonic(), time.process_time()

    def step(self, cameras: Collection[Spender]) -> None:
        """Call every `LOOK_S`."""
        now, behind = time.monotonic(), sum(camera.behind for camera in cameras) / max(len(cameras), 1)
        overloaded, due = self._ceiling.observe(now, behind, self._spent), now - self._measured_at >= SHARE_S
        if due:
            self._measure(cameras, now)
        if due or overloaded:
            self._share([selector for camera in cameras if (selector := camera.selector) in self._accounts], now)

    def _measure(self, cameras: Collection[Spender], now: float) -> None:
        seconds, cpu_s = now - self._measured_at, time.process_time()
        untracked_s, whole = cpu_s - self._cpu_s, bool(cameras)
        self._measured_at, self._cpu_s = now, cpu_s
        accounts, self._accounts = self._accounts, WeakKeyDictionary()
        for camera in cameras:
            selector, usage = camera.selector, camera.usage
            if (account := accounts.get(selector)) and usage >= account.usage:
                used = Usage(usage.cpu_s - account.usage.cpu_s, usage.passes - account.usage.passes)
                account.demand.observe(selector, used, seconds, camera.in_view)
                account.usage, untracked_s = usage, untracked_s - used.cpu_s
            else:
                account, whole = _Account(usage), False
            self._accounts[selector] = account
        if whole:  # or a newcomer's tracking would count as overhead
            self._overheads.append(max(untracked_s / seconds, 0))

    def _share(self, selectors: list[Selector], now: float) -> None:
        accounts = [self._accounts[selector] for selector in selectors]
        offers = [account.demand.ladder(selector) for account, selector in zip(accounts, selectors, strict=True)]
        ladders, allowances = [list(each.values()) for each in offers], [list(each) for each in offers]
        held = [max(bisect.bisect(each, s.allowance) - 1, 0) for s, each in zip(selectors, allowances, strict=True)]
        left = self.cores - statistics.median(self._overheads) if len(self._overheads) >= FIRST_SAMPLES else math.inf
        cores = min(left, self._ceiling.cores)
        if self.cores != self._last_cores:
            self._calm_at, self._last_cores = -math.inf, self.cores
            for account in accounts:
                account.rests_until = -math.inf
        if sum(ladder[-1].cores for ladder in ladders) > cores * (1 - HEADROOM):
            self._calm_at = now + CALM_S
        reach = [account.reach(level, now, now >= self._calm_at) for account, level in zip(accounts, held, strict=True)]
        levels = allocate([ladder[:rungs] for ladder, rungs in zip(ladders, reach, strict=True)], cores, held)
        self._spent = cores_of(ladders, levels)
        short = any(level < len(ladder) - 1 for ladder, level in zip(ladders, levels, strict=True))
        for selector, account, each, was, level in zip(selectors, accounts, allowances, held, levels, strict=True):
            selector.allowance = each[level] if short else math.inf
            if level < was:
                account.rests_until, account.weight = now + REST_S, account.demand.weight
