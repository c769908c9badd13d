"""Tells a frozen picture from a still scene.

Under heavy compression a still scene decodes to identical frames, but each key frame brings a picture that was never
seen before. A frozen one brings none. So the clock runs from the last new picture, and it must outlast the interval
between key frames. It may stop sooner with other evidence: the camera's usual grain vanished, or something stopped
dead in mid-motion.
"""

import math
from collections import deque
from dataclasses import dataclass, field

import cv2

from trackswitch.health.look import Look, Sight
from trackswitch.health.normal import Normal
from trackswitch.messages import Track, Tracks

WITH_EVIDENCE_S, WITHOUT_EVIDENCE_S, NEVER_MOVED_S = 11.0, 18.0, 300.0
KEY_INTERVAL = 250
"""Frames: x264's default, and longer than most cameras'."""
MOTION = 8
"""Grey levels by which a cell must change. Key frames change it by less."""
GRAIN_S = 10.0
FROZEN = "The picture has stopped changing, though frames still arrive. Restart the camera or its encoder."


@dataclass(slots=True)
class _Spell:
    """A stretch in which nothing moves and many looks are identical."""

    first: Look
    grainy: bool
    """The camera showed grain until it began."""
    length_s: float = 0.0
    stale_s: float = 0.0
    """Since the last new picture."""
    stale_from: int = 0
    """That picture's frame number."""
    refresh_s: float = 0.0
    """The time between the last two new pictures."""
    identical: float = 1.0
    """The recent share of looks that equal the one before."""
    halted: int = 0
    """Objects that were on the move when it began, and are still in view."""
    seen: deque[int] = field(default_factory=lambda: deque(maxlen=64))


class FreezeJudge:
    def __init__(self) -> None:
        self._previous: Look | None = None
        self._spell: _Spell | None = None
        self._grain = self._watched_s = 0.0
        self._moved = False
        self._movers: set[int] = set()

    def judge(self, look: Look, sight: Sight, tracks: Tracks, step_s: float, normal: Normal) -> str | None:
        previous, self._previous = self._previous, look
        if previous is None:
            return None
        identical = look.digest == previous.digest
        spell = self._spell
        if not identical and _motion(look, spell.first if spell else previous, sight):
            self._moved, self._movers, spell = True, {t.id for t in tracks.tracks if _on_the_move(t, tracks)}, None
        elif spell:
            spell.identical += (identical - spell.identical) / 8
            spell = spell if spell.identical > 0.3 else None
        elif identical:
            spell = _Spell(look, self._grain > 0.7)
        self._watched_s += step_s
        grain = not identical and _grain(look, previous, sight)
        self._grain += (grain - self._grain) * step_s / max(min(self._watched_s, GRAIN_S), step_s)
        self._spell = spell
        if spell is None:
            return None
        self._extend(spell, look, tracks, step_s, normal)
        return FROZEN if self._frozen(spell, tracks.frame, normal) else None

    def accept(self, normal: Normal) -> None:
        """The scene really is this still."""
        if self._spell:
            normal.refresh_s = max(normal.refresh_s, 2 * self._spell.stale_s)
        self._spell, self._movers = None, set()

    def _extend(self, spell: _Spell, look: Look, tracks: Tracks, step_s: float, normal: Normal) -> None:
        spell.length_s += step_s
        spell.stale_s += step_s
        if spell.length_s < 1.5:
            spell.halted = sum(t.id in self._movers and t.state != "occluded" for t in tracks.tracks)
        if look.digest not in spell.seen:
            spell.seen.append(look.digest)
            if spell.stale_s > 1:  # an encoder refines a key frame over the next few frames
                normal.refresh_s = max(normal.refresh_s, min(spell.stale_s, spell.refresh_s))
                spell.refresh_s = spell.stale_s
            spell.stale_s, spell.stale_from = 0.0, tracks.frame

    def _frozen(self, spell: _Spell, frame: int, normal: Normal) -> bool:
        # An encoder that keeps to a bit rate makes slightly new pictures even from a frozen sensor.
        if (spell.grainy or spell.halted > 1) and spell.length_s > WITHOUT_EVIDENCE_S:
            return True
        if spell.stale_s < 1.2 * normal.refresh_s:
            return False
        if spell.grainy or spell.halted:
            return spell.stale_s > WITH_EVIDENCE_S
        patience_s = WITHOUT_EVIDENCE_S if self._moved else NEVER_MOVED_S
        return spell.stale_s > patience_s and frame - spell.stale_from > KEY_INTERVAL


def _motion(look: Look, earlier: Look, sight: Sight) -> bool:
    return cv2.norm(look.shade, earlier.shade, cv2.NORM_INF, sight.cells) > MOTION


def _grain(look: Look, previous: Look, sight: Sight) -> bool:
    """Whether most of the picture changed a little."""
    return cv2.countNonZero(cv2.absdiff(look.samples, previous.samples)) > 0.4 * sight.sample_count


def _on_the_move(track: Track, tracks: Tracks) -> bool:
    """One that is cut by the picture's border may simply have left."""
    left, top, width, height = track.box
    inside = left > 2 and top > 2 and left + width < tracks.width - 2 and top + height < tracks.height - 2
    return inside and track.state == "moving" and math.hypot(*track.velocity) > 0.4 * min(width, height)
