"""How much CPU the daemon can have: what the system allows it, and what it is really getting."""

import contextlib
import math
import os
from collections import deque
from pathlib import Path

DEFAULT_SHARE = 0.85
"""Of the cores that it may use. Nearer to all of them, frames begin to queue."""
SAMPLES, BEHIND = 10, 0.35
"""The box is overloaded when its cameras were behind for more than this share of so many looks."""
CUT, GROWTH = 0.7, 1.2
"""What each overload leaves of the trackers' cores, and how they grow back in a second."""
FIRST_PAUSE_S, MAX_PAUSE_S = 5.0, 120.0
"""Before they begin to. The pause doubles whenever growing back has soon brought overload again."""


def default_cpu(root: Path = Path("/")) -> float:
    return DEFAULT_SHARE * min([os.process_cpu_count() or 1, *_quotas(root)])


def _quotas(root: Path) -> list[float]:
    """In cores, of this process's control group and those above it, in either version of their layout."""
    mount, quotas = root / "sys/fs/cgroup", []
    try:
        groups = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return []
    for _, controllers, path in groups:
        if controllers and "cpu" not in controllers.split(","):
            continue
        files, group = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",), Path(path[1:])
        for folder in group, *group.parents:
            with contextlib.suppress(OSError, ValueError):  # no limit is written as `max`, or as -1
                quota, period = " ".join((mount / controllers / folder / name).read_text() for name in files).split()
                quotas.append(int(quota) / int(period))
    return [quota for quota in quotas if quota > 0]


class Ceiling:
    """The cores that the trackers can have without frames being late, whatever it is that takes the rest."""

    def __init__(self) -> None:
        self.cores = math.inf
        self._looks: deque[float] = deque(maxlen=SAMPLES)
        self._pause_s, self._cut_at, self._now = FIRST_PAUSE_S, -math.inf, 0.0

    def observe(self, now: float, behind: float, spent: float) -> bool:
        """`behind` is the share of cameras with a late frame, and `spent` the trackers' cores. True if it was cut."""
        self._looks.append(behind)
        seconds, self._now, growing_s = now - self._now, now, now - self._cut_at - self._pause_s
        if sum(self._looks) > BEHIND * SAMPLES and spent:
            if growing_s > 0:
                self._pause_s = min(2 * self._pause_s, MAX_PAUSE_S) if growing_s < MAX_PAUSE_S else FIRST_PAUSE_S
            self.cores, self._cut_at = CUT * spent, now
            self._looks.clear()
            return True
        if growing_s > 0:
            self.cores = self.cores * GROWTH ** min(seconds, 1) if growing_s < MAX_PAUSE_S else math.inf
        return False
