"""What one camera sees now. It is held only while someone is looking."""

import math
from collections import deque
from typing import Any

from trackswitch.messages import Tracks

TRAIL_S, TRAIL_STEP_S = 4.0, 0.15
MAX_FRAMES = 120
STALE_S = 5.0


class Picture:
    def __init__(self) -> None:
        self._frames: deque[Tracks] = deque(maxlen=MAX_FRAMES)
        self._jpeg, self._jpeg_frame = b"", 0
        self._tracked = self._previewed = -math.inf

    def add_tracks(self, tracks: Tracks, now: float) -> None:
        if self._frames and self._frames[-1].run != tracks.run:
            self._frames.clear()
        self._frames.append(tracks)
        self._tracked = now

    def add_preview(self, frame: int, jpeg: bytes, now: float) -> None:
        self._jpeg, self._jpeg_frame, self._previewed = jpeg, frame, now

    def preview(self, now: float) -> tuple[int, bytes] | None:
        return (self._jpeg_frame, self._jpeg) if now - self._previewed < STALE_S else None

    def overlay(self, now: float) -> dict[str, Any] | None:
        """Boxes and trails. Previews come less often than tracks, so these are of the preview's own frame."""
        if now - self._tracked > STALE_S:
            return None
        frames = list(self._frames)
        if self.preview(now):
            frames = [tracks for tracks in frames if tracks.frame <= self._jpeg_frame] or frames[:1]
        shown = frames[-1]
        trails: dict[int, list[tuple[int, int]]] = {track.id: [] for track in shown.tracks}
        drawn = math.inf
        for tracks in reversed(frames):
            if shown.pts - TRAIL_S <= tracks.pts <= drawn - TRAIL_STEP_S and tracks.width == shown.width:
                drawn = tracks.pts
                for track in tracks.tracks:
                    left, top, width, height = track.box
                    trails.get(track.id, []).append((round(left + width / 2), round(top + height)))
        return {"width": shown.width, "height": shown.height, "tracks": shown.tracks, "trails": trails}
