"""Where a daemon keeps its state, and under which name for each camera."""

import hashlib
import os
from pathlib import Path

SERVICE_FOLDER = Path("/var/lib/trackswitch")
"""Where the systemd unit and the container keep their state."""


def default_folder() -> Path:
    if systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(systemd.split(":")[0])
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111 (never raises)
    return Path(home, "trackswitch")


def unnamed_key(name: str, source: str) -> str:
    """`cam1` is whatever came first on the command line, so its state belongs to its source."""
    return f"{name}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:12]}"
