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

from trackswitch.health.clocks import Clocks
from trackswitch.health.halts import Halts
from trackswitch.health.look import Look, Sight
from trackswitch.health.normal import Normal
from trackswitch.messages import Tracks

LEAST_S = 16.0
KEY_INTERVAL = 250
"""Frames: x264's default, and longer than most cameras'."""
SLOW_STREAM_S = 24.5
"""With other evidence, this long will do even where it is fewer frames than that."""
NEVER_MOVED_S = 300.0
LONGEST_REFRESH_S = 120.0
GRAIN, DEAD = 0.4, 0.02
"""Shares of pixels that change, however slightly, from one look to the next."""
MEMORY_S = 5.0
LIVE_KEY_FRAMES = 3
"""So many wholly new pictures outweigh an abrupt start."""
SEVERAL = 2
"""So many objects stopping dead at once outweigh any grain, which a constant bit rate adds to a frozen picture too."""
FROZEN = "The picture has stopped changing, though frames still arrive. Restart the camera or its encoder."


@dataclass(slots=True)
class _Spell:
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
    """The recent shares of looks that were each."""
    seen: deque[int] = field(default_factory=lambda: deque(maxlen=64))
    fresh: int = 0
    """Looks that changed throughout, to a picture not seen before."""
    accepted: bool = False


class FreezeJudge:
    def __init__(self) -> None:
        self._previous: Look | None = None
        self._spell: _Spell | None = None
        self._watched_s = self._grain = 0.0
        self._moved = False
        self._last_spell_s = self._key_interval_s = 0.0
        self._frozen = False
        self._clocks = Clocks()
        self.halts = Halts()

    def judge(self, look: Look, sight: Sight, tracks: Tracks, step_s: float, normal: Normal) -> str | None:
        previous, self._previous = self._previous, look
        if previous is None:
            return None
        self._watched_s += step_s
        now = self._watched_s, tracks.frame
        moved, self._frozen = self._clocks.see(previous, look, sight), False
        rows = self._clocks.other_rows
        samples = look.samples[rows]
        changed = np.count_nonzero(samples != previous.samples[rows]) / max(np.count_nonzero(sight.samples[rows]), 1)
        grain = bool(changed > GRAIN)
        if moved:
            if look.suspect:  # damage is no key frame
                self._last_spell_s = 0.0
            self._move(normal)
        elif self._spell is None and ((halted := self.halts.count(tracks)) >= SEVERAL or not grain):
            self._spell = _Spell(now, now, look.samples, self._grain > 0.6 or halted > 0, halted >= SEVERAL)
        self._grain += (grain - self._grain) * step_s / max(min(self._watched_s, MEMORY_S), step_s)
        if spell := self._spell:
            spell.grain += (grain - spell.grain) * step_s / (2 * MEMORY_S)
            spell.dead += ((changed < DEAD) - spell.dead) * step_s / (2 * MEMORY_S)
            if (digest := zlib.crc32(samples.data)) not in spell.seen:
                spell.seen.append(digest)
                if not self._clocks.explain(spell.picture, look.samples):
                    spell.renewed, spell.picture, spell.fresh = now, look.samples, spell.fresh + grain
            if spell.grain > 0.45 and not spell.certain:
                self._spell = None
            else:
                self._frozen = not spell.accepted and self._too_long(spell, now, normal)
        return FROZEN if self._frozen else None

    def accept(self, normal: Normal) -> None:
        """The scene really is this still. Only stillness that came on gently says what is usual for the camera."""
        if (spell := self._spell) and self._frozen:
            spell.accepted = True
            if not spell.abrupt:
                normal.refresh_s = max(normal.refresh_s, 2 * (self._watched_s - spell.began[0]))

    def _move(self, normal: Normal) -> None:
        """Two still spells in a row, with one change between, show how rare this camera's key frames are."""
        length_s = self._watched_s - self._spell.began[0] if self._spell else 0.0
        self._key_interval_s = max(self._key_interval_s, min(length_s, self._last_spell_s, LONGEST_REFRESH_S))
        normal.refresh_s = max(normal.refresh_s, self._key_interval_s)
        self._spell, self._last_spell_s, self._moved = None, length_s, True

    def _too_long(self, spell: _Spell, now: tuple[float, int], normal: Normal) -> bool:
        lifeless = spell.abrupt and spell.dead > 0.25 and spell.fresh < LIVE_KEY_FRAMES
        since = spell.began if lifeless or spell.certain else spell.renewed
        seconds, frames = now[0] - since[0], now[1] - since[1]
        # What an operator accepted is no excuse for stopping dead.
        refresh_s = self._key_interval_s if spell.abrupt else normal.refresh_s
        least_s = max(LEAST_S if spell.abrupt or self._moved else NEVER_MOVED_S, 1.2 * refresh_s)
        return seconds > least_s and (frames > KEY_INTERVAL or (spell.abrupt and seconds > SLOW_STREAM_S))
