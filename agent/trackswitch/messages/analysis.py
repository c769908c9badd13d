"""Messages about one frame."""

from typing import Literal

from msgspec import Struct

from trackswitch.messages.header import Box, Header


class Track(Struct):
    id: int
    box: Box
    score: float
    velocity: tuple[float, float]
    """Source pixels a second."""
    label: str
    """`person`, `vehicle`, a detector's class, or `object`."""
    state: str
    """`moving`, `stationary` or `occluded`."""


class Tracks(Header, kw_only=True):
    kind: Literal["tracks"] = "tracks"
    frame: int
    pts: float
    tracker: str
    reliable: bool
    width: int
    height: int
    tracks: list[Track]
    suspect: bool = False
    """The stream was damaged at this frame."""


class Quality(Header, kw_only=True):
    kind: Literal["quality"] = "quality"
    frame: int
    pts: float
    signal_activity: float
    edge_entropy: float
    mssim: float | None
    noise: float
    """Standard deviation of the noise, in grey levels."""
    speckle: float
    """Fraction of pixels that stand far from their local median."""
    blur: float
    """From 0 (sharp) to 1 (no fine detail on any edge)."""
    blockiness: float
    """Excess of steps on the codec's 8-pixel grid over steps elsewhere: 0 is none."""
    brightness: float
    """Mean luma, from 0 to 255."""
    contrast: float
    """Standard deviation of luma, in grey levels."""
    clipped_dark: float
    """Fraction of pixels at black."""
    clipped_bright: float
    """Fraction of pixels at white."""
    frozen_s: float
    """Seconds for which measured frames have been identical."""
    gap_s: float | None
    """Seconds since the previous analysed frame."""
    predicted: dict[str, float]
    """Each tracker's F-measure over the window, from 0 to 1, were objects in view."""
