"""Tells a frozen picture from a still scene.

Under heavy compression a still scene decodes to identical frames, but each key frame is made from fresh sensor noise
and so differs. A frozen camera's do not, or barely. So stillness must outlast the interval between key frames. Then
it is a freeze if no new picture came at all, or if there is other evidence: the camera's usual grain vanished, or
objects stopped dead in mid-motion. Several that did so at once are evidence enough, however the picture shimmers.
A clock that is printed on the picture ticks either way, so it is left out.
"""

import zlib
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from trackswitch.analytics.alarms.baseline import Baseline
from trackswitch.analytics.alarms.clocks import Clocks
from trackswitch.analytics.alarms.halts import Halts
from trackswitch.analytics.alarms.sample import Sample, WatchedArea
from trackswitch.messages import Tracks

MIN_S = 16.0
KEY_INTERVAL = 250
"""Frames: x264's default, and longer than most cameras'."""
SLOW_STREAM_S = 24.5
"""With other evidence, this long will do even where it is fewer frames than that."""
NEVER_MOVED_S = 300.0
MAX_REFRESH_S = 120.0
GRAIN, DEAD = 0.4, 0.02
"""Shares of pixels that change, however slightly, from one sample to the next."""
MEMORY_S = 5.0
LIVE_KEY_FRAMES = 3
"""So many wholly new pictures outweigh an abrupt start."""
SEVERAL = 2
"""So many objects stopping dead at once outweigh any grain, which a constant bit rate adds to a frozen picture too."""
FROZEN = "The picture has stopped changing, though frames still arrive. Restart the camera or its encoder."


@dataclass(slots=True)
class _Interval:
    """A stretch in which nothing moves and, unless it is certain, there is no grain."""

    began: tuple[float, int]
    """Seconds watched, and the frame number."""
    renewed: tuple[float, int]
    """Likewise, of the last picture that had not been seen before."""
    picture: np.ndarray
    """That picture's samples."""
    abrupt: bool
    """The camera showed grain until it began, or an object had just stopped dead."""
    certain: bool
    """Several had."""
    grain: float = 0.0
    dead: float = 0.0
    """The recent shares of samples that were each."""
    seen: deque[int] = field(default_factory=lambda: deque(maxlen=64))
    fresh: int = 0
    """Samples that changed throughout, to a picture not seen before."""
    accepted: bool = False


class FreezeCheck:
    def __init__(self) -> None:
        self._previous: Sample | None = None
        self._interval: _Interval | None = None
        self._watched_s = self._grain = 0.0
        self._moved = False
        self._last_interval_s = self._key_interval_s = 0.0
        self._frozen = False
        self._clocks = Clocks()
        self.halts = Halts()

    def check(self, sample: Sample, area: WatchedArea, tracks: Tracks, step_s: float, baseline: Baseline) -> str | None:
        previous, self._previous = self._previous, sample
        if previous is None:
            return None
        self._watched_s += step_s
        now = self._watched_s, tracks.frame
        moved, self._frozen = self._clocks.see(previous, sample, area), False
        rows = self._clocks.other_rows
        samples = sample.samples[rows]
        changed = np.count_nonzero(samples != previous.samples[rows]) / (np.count_nonzero(area.samples[rows]) or 1)
        grain = bool(changed > GRAIN)
        if moved:
            if sample.suspect:  # damage is no key frame
                self._last_interval_s = 0.0
            self._move(baseline)
        elif self._interval is None and ((halted := self.halts.count(tracks)) >= SEVERAL or not grain):
            self._interval = _Interval(now, now, sample.samples, self._grain > 0.6 or halted > 0, halted >= SEVERAL)
        self._grain += (grain - self._grain) * step_s / max(min(self._watched_s, MEMORY_S), step_s)
        if interval := self._interval:
            interval.grain += (grain - interval.grain) * step_s / (2 * MEMORY_S)
            interval.dead += ((changed < DEAD) - interval.dead) * step_s / (2 * MEMORY_S)
            if (digest := zlib.crc32(samples.data)) not in interval.seen:
                interval.seen.append(digest)
                if not self._clocks.explain(interval.picture, sample.samples):
                    interval.renewed, interval.picture, interval.fresh = now, sample.samples, interval.fresh + grain
            if interval.grain > 0.45 and not interval.certain:
                self._interval = None
            else:
                self._frozen = not interval.accepted and self._too_long(interval, now, baseline)
        return FROZEN if self._frozen else None

    def accept(self, baseline: Baseline) -> None:
        """The scene really is this still. Only stillness that came on gently says what is usual for the camera."""
        if (interval := self._interval) and self._frozen:
            interval.accepted = True
            if not interval.abrupt:
                baseline.refresh_s = max(baseline.refresh_s, 2 * (self._watched_s - interval.began[0]))

    def _move(self, baseline: Baseline) -> None:
        """Two still intervals in a row, with one change between, show how rare this camera's key frames are."""
        length_s = self._watched_s - self._interval.began[0] if self._interval else 0.0
        self._key_interval_s = max(self._key_interval_s, min(length_s, self._last_interval_s, MAX_REFRESH_S))
        baseline.refresh_s = max(baseline.refresh_s, self._key_interval_s)
        self._interval, self._last_interval_s, self._moved = None, length_s, True

    def _too_long(self, interval: _Interval, now: tuple[float, int], baseline: Baseline) -> bool:
        lifeless = interval.abrupt and interval.dead > 0.25 and interval.fresh < LIVE_KEY_FRAMES
        since = interval.began if lifeless or interval.certain else interval.renewed
        seconds, frames = now[0] - since[0], now[1] - since[1]
        # What an operator accepted is no excuse for stopping dead.
        refresh_s = self._key_interval_s if interval.abrupt else baseline.refresh_s
        min_s = max(MIN_S if interval.abrupt or self._moved else NEVER_MOVED_S, 1.2 * refresh_s)
        return seconds > min_s and (frames > KEY_INTERVAL or (interval.abrupt and seconds > SLOW_STREAM_S))
