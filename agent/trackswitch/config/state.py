"""Where a daemon keeps its state, and under which name for each camera."""

import hashlib
import os
import shlex
from pathlib import Path

SERVICE_FOLDER = Path("/var/lib/trackswitch")
"""Where the systemd unit and the container keep their state."""


def default_folder() -> Path:
    if systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(systemd.split(":")[0])
    home = os.environ.get("XDG_STATE_HOME") or _usual_home()
    return Path(home, "trackswitch")


def _usual_home() -> str:
    return os.path.expanduser("~/.local/state")  # noqa: PTH111 (never raises)


def accept_command(camera: str, folder: Path) -> str:
    """As it works in any shell of the daemon's user, which need not have the daemon's environment."""
    state = (
        [] if folder in (SERVICE_FOLDER, Path(_usual_home(), "trackswitch")) else ["--state", str(folder.absolute())]
    )
    words = [*state, "--", camera] if camera.startswith("-") else [camera, *state]
    return shlex.join(["trackswitch", "accept", *words])


def unnamed_key(name: str, source: str) -> str:
    """`cam1` is whatever came first on the command line, so its state belongs to its source."""
    return f"{name}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:12]}"
