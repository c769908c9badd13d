"""Why a camera tracks poorly, and what to do about it, from what has lately been measured."""

import itertools
import math
from collections import deque
from statistics import median
from typing import NamedTuple

from trackswitch.messages import Advice, Quality, Tracks
from trackswitch.picture.scene import working_size

WINDOW, MIN_SAMPLES = 30, 6
"""In samples, which are a second apart."""
SIZES_LAST_S = 600.0
MIN_SIZE_PX, GOOD_SIZE_PX = 22, 32
"""An object's longer side, at the working size."""
MIN_BRIGHTNESS, MIN_FPS = 35, 2.5
MAX_DROPPED, MAX_HURRIED_A_SECOND = 0.1, 1.0
SLACK = 1.15
"""Advice that stands is withdrawn only once its measure is better by this factor."""


class Sample(NamedTuple):
    time: float
    analysed: int
    dropped: int
    hurried: int
    """These three are running totals."""
    tracks: Tracks
    quality: Quality


class Adviser:
    def __init__(self, working_width: int | None, max_fps: float | None) -> None:
        self.advice: list[Advice] = []
        self._working_width, self._max_fps = working_width, max_fps
        self._samples: deque[Sample] = deque(maxlen=WINDOW)
        self._sizes: deque[tuple[float, float]] = deque(maxlen=WINDOW)
        """When objects were in view, and their median size in source pixels."""

    def note(self, sample: Sample) -> None:
        """Call once a second."""
        self._samples.append(sample)
        if sizes := [max(track.box[2:]) for track in sample.tracks.tracks if track.state == "moving"]:
            self._sizes.append((sample.time, median(sizes)))
        if len(self._samples) >= MIN_SAMPLES:
            found = {"busy": self._busy(), "few_frames": self._few_frames()}
            found |= {"dark": self._dark(), "small_objects": self._small_objects()}
            self.advice = [Advice(name, detail) for name, detail in found.items() if detail]

    def forget(self) -> None:
        """The camera is down, or does not show its own view."""
        self.advice = []
        self._samples.clear()
        self._sizes.clear()

    def _slack(self, name: str) -> float:
        return SLACK if any(advice.name == name for advice in self.advice) else 1.0

    def _rates(self) -> tuple[float, ...]:
        """Frames analysed, frames dropped and passes left out, a second."""
        first, last = self._samples[0], self._samples[-1]
        return tuple((b - a) / (last.time - first.time) for a, b in zip(first[1:4], last[1:4], strict=True))

    def _busy(self) -> str | None:
        """One burst, as at a start, is not enough."""
        if not median(b.dropped - a.dropped + b.hurried - a.hurried for a, b in itertools.pairwise(self._samples)):
            return None
        analysed, dropped, hurried = self._rates()
        share, slack = dropped / (analysed + dropped or 1), self._slack("busy")
        if share * slack > MAX_DROPPED:
            cost = f"{share:.0%} of this camera's frames are dropped"
        elif hurried * slack > MAX_HURRIED_A_SECOND:
            cost = "it looks for objects less often than it should"
        else:
            return None
        return f"The box is too busy: {cost}. Use the cameras' sub streams, or move some cameras to another box."

    def _few_frames(self) -> str | None:
        if (fps := sum(self._rates()[:2])) >= MIN_FPS * self._slack("few_frames"):
            return None
        limited = self._max_fps and self._max_fps < 1.3 * fps
        cure = "Raise or remove `max_fps` in the config" if limited else "Set the camera to 10 frames a second or more"
        return f"It gives only {fps:.1f} frames a second, so objects are lost between them. {cure}."

    def _dark(self) -> str | None:
        brightness = median(sample.quality.brightness for sample in self._samples)
        if brightness >= MIN_BRIGHTNESS * self._slack("dark"):
            return None
        return (
            f"The picture is too dark, at {brightness / 255:.0%} of full brightness. "
            "Add light, or switch on the camera's infrared or night mode."
        )

    def _small_objects(self) -> str | None:
        now, tracks = self._samples[-1].time, self._samples[-1].tracks
        sizes = [size for time, size in self._sizes if now - time < SIZES_LAST_S]
        if len(sizes) < MIN_SAMPLES:
            return None
        size = median(sizes)
        seen = size * min(working_size(tracks.width, tracks.height, self._working_width)[0] / tracks.width, 1)
        if seen >= MIN_SIZE_PX * self._slack("small_objects"):
            return None
        needed = 32 * math.ceil(min(GOOD_SIZE_PX / size, 1) * tracks.width / 32)
        enlarge = size >= MIN_SIZE_PX * SLACK and needed <= 1920
        other = f"set `working_width = {needed}`, which costs more CPU" if enlarge else "use a stream with more pixels"
        return (
            f"Objects are too small, at about {seen:.0f} pixels in the picture that is analysed, so many are missed. "
            f"Zoom in, move the camera closer, or {other}."
        )
