"""One daemon at a time keeps a camera's state, as two would overwrite each other's."""

import contextlib
import fcntl
import os
from collections.abc import Collection
from pathlib import Path

from trackswitch.errors import TrackswitchError


class Claims:
    """Locks in the state folder. The kernel frees them when a daemon is killed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, int] = {}

    def take(self, key: str, camera: str) -> None:
        if key in self._held:
            return
        with contextlib.suppress(OSError):  # a folder that cannot be written to is reported at the first save
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._held[key] = os.open(self._folder / f"{key}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(self._held[key], fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(self._held.pop(key))
                raise TrackswitchError(
                    f"the name {camera} is already in use by another daemon with its state in {self._folder}: "
                    "rename the camera, or give this daemon a `state` folder of its own"
                ) from None

    def keep_only(self, keys: Collection[str]) -> None:
        for key in self._held.keys() - keys:
            os.close(self._held.pop(key))
