"""The alarms, and what can be set for each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

AlarmName = Literal[
    "SignalLoss",
    "GlobalSceneChange",
    "ImageTooDark",
    "ImageTooBright",
    "ImageTooBlurry",
    "ImageFrozen",
    "ImageTooNoisy",
    "TrackingUnreliable",
]
Seconds = Annotated[float, Meta(ge=0, le=86_400)]

DEFAULT_TIMES: dict[AlarmName, tuple[float, float]] = {
    "SignalLoss": (3, 3),
    "GlobalSceneChange": (2.5, 6),
    "ImageTooDark": (2.5, 6),
    "ImageTooBright": (2.5, 6),
    "ImageTooBlurry": (2.5, 6),
    "ImageFrozen": (1, 3),
    "ImageTooNoisy": (2.5, 6),
    "TrackingUnreliable": (10, 10),
}
"""Hold and clear, in seconds."""


class AlarmSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True
    hold_s: Seconds | None = None
    """How long the fault must last before the alarm is raised."""
    clear_s: Seconds | None = None
    """How long the fault must be gone before the alarm is cleared."""
