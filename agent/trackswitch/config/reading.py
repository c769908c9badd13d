"""How one camera is read."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field


class Reading(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    transport: Literal["auto", "tcp", "udp"] = "auto"
    """For RTSP. `auto` is TCP, and UDP where the camera refuses that."""
    timeout_s: Annotated[float, Meta(ge=0.2, le=600)] = 4.0
    """How long the camera may stay silent before it counts as lost."""
    retry_s: Annotated[float, Meta(ge=0.1, le=3600)] = 4.0
    """The longest pause between two attempts to connect."""
    probe: Literal["fast", "full"] = "fast"
    """`full` lets FFmpeg study the stream for some seconds before the first frame."""
    rotate: Annotated[int, Meta(ge=0, le=270, multiple_of=90)] = 0
    """Degrees clockwise that set the picture upright."""
    tls_verify: bool = True
    """Refuse a certificate that is not signed by a trusted authority, or is for another host."""
    ca_file: str | None = None
    """The certificates to trust, in place of the system's."""
    hardware: str | None = None
    """A hardware decoder such as `cuda`, with an optional device after a colon."""
    ffmpeg: dict[str, str | int] = field(default_factory=dict)
    """Further options for FFmpeg's input, such as a V4L2 camera's `video_size`."""
    loop: bool = False
    """Play a file again when it ends."""
    max_fps: Annotated[float, Meta(ge=0.1, le=1000)] | None = None
    """Analyse no more frames a second than this. All are still decoded."""
    preview_fps: Annotated[float, Meta(ge=0, le=60)] = 2.0
    """0 keeps this camera's picture private even where previews are enabled."""
    preview_width: Annotated[int, Meta(ge=64, le=3840)] = 640
    snapshots: bool = False
    """Send a picture with each alert, and keep it in the history."""
