from pathlib import Path

from trackswitch.config import state_folder
from trackswitch.config.state import SERVICE_FOLDER, default_folder
from trackswitch.store.control import request_accept


def command(camera: str, /, *, config: Path | None = None, state: Path | None = None) -> None:
    """Take a camera's present view as its baseline, and clear its picture alarms. Run it on the camera's box.

    Parameters
    ----------
    camera
        The camera's name.
    config
        The daemon's config, if that sets `state`.
    state
        The daemon's state folder, if it is not the default.
    """
    folders = [state] if state else [state_folder(config) if config else default_folder(), SERVICE_FOLDER]
    request_accept(camera, dict.fromkeys(folders))
    print(f"{camera}: the present view is now its baseline")
