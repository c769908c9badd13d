"""What every message carries."""

from msgspec import Struct

Box = tuple[float, float, float, float]
"""Left, top, width and height, in source pixels from 0."""


class Header(Struct, kw_only=True):
    """Whoever publishes a message fills these in."""

    v: int = 1
    host: str = ""
    camera: str | None = ""
    run: str = ""
    """New at each start of the daemon."""
    seq: int = 0
    """Counts per topic, so that loss shows."""
    time: float = 0.0
    """Unix seconds: when the frame was decoded, else when the message was made."""
