"""How `trackswitch accept` reaches a daemon: a Unix socket in the state folder, open only to the daemon's user.

Each daemon has its own socket, so that several can share a folder. A request and its reply are one JSON line each.
"""

import contextlib
import errno
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

import msgspec

from trackswitch.errors import TrackswitchError

log = logging.getLogger(__name__)
TIMEOUT_S = 10.0
MAX_LINE = 4096
MAX_ADDRESS = 100


class _Request(msgspec.Struct):
    accept: str


class _Reply(msgspec.Struct):
    found: bool
    error: str | None = None


@contextlib.contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's address holds about 100 bytes, so a deeper folder is reached through a descriptor."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield str(path) if len(bytes(path)) < MAX_ADDRESS else f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


class ControlServer:
    """`accept` takes a camera's name, and says whether this daemon has that camera."""

    def __init__(self, folder: Path, accept: Callable[[str], bool]) -> None:
        self._path = Path(folder, "control", f"{secrets.token_hex(4)}.sock")
        self._accept = accept
        self._socket = socket.socket(socket.AF_UNIX)

    def __enter__(self) -> Self:
        try:
            self._path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            self._sweep()
            draft = self._path.with_suffix(".new")  # another daemon would sweep a socket that is not yet listening
            with _address(draft) as address:
                self._socket.bind(address)
            self._socket.listen()
            draft.rename(self._path)
        except OSError as error:
            log.warning("`trackswitch accept` cannot reach this daemon: %s: %s", self._path.parent, error.strerror)
        else:
            threading.Thread(target=self._serve, name="control", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self._socket.close()

    def _sweep(self) -> None:
        """Remove the sockets of daemons that were killed."""
        for path in self._path.parent.glob("*.sock"):
            with socket.socket(socket.AF_UNIX) as probe, _address(path) as address:
                probe.setblocking(False)
                if probe.connect_ex(address) == errno.ECONNREFUSED:
                    path.unlink(missing_ok=True)

    def _serve(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._socket.accept()
                client.settimeout(TIMEOUT_S / 5)
                with (
                    contextlib.suppress(OSError, ValueError, msgspec.DecodeError),
                    client,
                    client.makefile("rb") as file,
                ):
                    request = msgspec.json.decode(file.readline(MAX_LINE), type=_Request)
                    client.sendall(msgspec.json.encode(self._answer(request)) + b"\n")

    def _answer(self, request: _Request) -> _Reply:
        try:
            return _Reply(self._accept(request.accept))
        except TrackswitchError as error:
            return _Reply(True, str(error))


def request_accept(camera: str, folders: Iterable[Path]) -> None:
    """Asks each daemon that keeps its state in one of `folders`, until one has the camera."""
    folders = list(folders)
    replies = []
    for folder in folders:
        try:
            paths = sorted(path for path in (folder / "control").iterdir() if path.suffix == ".sock")
        except FileNotFoundError, NotADirectoryError:
            continue
        except PermissionError:
            raise TrackswitchError(f"{folder} belongs to another user: run this as the daemon's user") from None
        for reply in filter(None, (_ask(path, _Request(camera)) for path in paths)):
            if reply.error:
                raise TrackswitchError(f"{camera}: {reply.error}")
            if reply.found:
                return
            replies.append(reply)
    if replies:
        raise TrackswitchError(f"the daemon has no camera named {camera}")
    places = " or ".join(map(str, folders))
    raise TrackswitchError(f"no daemon is running with its state in {places}: give its --config or --state")


def _ask(path: Path, request: _Request) -> _Reply | None:
    """None when the socket's daemon is gone."""
    with socket.socket(socket.AF_UNIX) as server, _address(path) as address:
        server.settimeout(TIMEOUT_S)
        try:
            server.connect(address)
            server.sendall(msgspec.json.encode(request) + b"\n")
            with server.makefile("rb") as file:
                return msgspec.json.decode(file.readline(MAX_LINE), type=_Reply)
        except ConnectionRefusedError, FileNotFoundError:
            return None
        except TimeoutError, ConnectionError, msgspec.DecodeError:
            raise TrackswitchError(f"the daemon at {path} did not answer") from None
