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
from trackswitch.daemon.demand import Demand, Usage
from trackswitch.messages import Track
from trackswitch.selector.switching import Selector

LOOK_S, SHARE_S = 0.1, 1.0
"""How often it looks for late frames, and how often it shares the budget when there are none."""
OVERHEAD_SAMPLES = 5
CALM_S = 120.0
"""An empty camera gets a dearer tracker only once there has been enough for all for this long.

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
        demands = [self._accounts[selector].demand for selector in selectors]
        offers = [demand.ladder(selector) for demand, selector in zip(demands, selectors, strict=True)]
        ladders, allowances = [list(each.values()) for each in offers], [list(each) for each in offers]
        held = [max(bisect.bisect(each, s.allowance) - 1, 0) for s, each in zip(selectors, allowances, strict=True)]
        cores = min(self.cores - statistics.median_low(self._overheads or [0]), self._ceiling.cores)
        if self.cores != self._last_cores:
            self._calm_at, self._last_cores = -math.inf, self.cores
        if sum(ladder[-1].cores for ladder in ladders) > cores * (1 - HEADROOM):
            self._calm_at = now + CALM_S
        in_reach = [
            ladder[: max(level, 1) + 1] if demand.empty and now < self._calm_at else ladder
            for ladder, level, demand in zip(ladders, held, demands, strict=True)
        ]
        levels = allocate(in_reach, cores, held)
        self._spent = cores_of(ladders, levels)
        short = any(level < len(ladder) - 1 for ladder, level in zip(ladders, levels, strict=True))
        for selector, each, level in zip(selectors, allowances, levels, strict=True):
            selector.allowance = each[level] if short else math.inf
