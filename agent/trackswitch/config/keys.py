"""CURVE keys in a folder: `daemons/` and `clients/` hold NAME.key (public) and NAME.key_secret.

Each side uses one secret key of its own role, and trusts the public keys of the other role.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from trackswitch.errors import TrackswitchError
from trackswitch.messages.wire import check_name

Role = Literal["daemons", "clients"]
_KEY = re.compile(rb"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")


@dataclass(frozen=True)
class Keyring:
    public: bytes
    secret: bytes = field(repr=False)
    peers: tuple[tuple[str, bytes], ...]
    """The names and public keys of the other side."""

    def peer(self, name: str | None) -> bytes:
        """The key of whoever is connected to. The name may be left out where there is only one."""
        peers = dict(self.peers)
        if name is None and len(peers) == 1:
            return self.peers[0][1]
        if name not in peers:
            raise TrackswitchError(f"name the key of the side that is connected to, one of: {', '.join(peers)}")
        return peers[name]


def load_keyring(folder: Path, role: Role, name: str | None) -> Keyring:
    others = folder / ("clients" if role == "daemons" else "daemons")
    try:
        own = [path for path in sorted((folder / role).glob("*.key_secret")) if name in (None, path.stem)]
    except OSError as error:
        raise TrackswitchError(f"the folder of keys cannot be read: {error.strerror}") from None
    if not own:
        wanted = f"{name or 'NAME'}.key_secret"
        raise TrackswitchError(f"{folder / role} holds no readable {wanted}: `trackswitch keys` makes one")
    if len(own) > 1:
        names = ", ".join(path.stem for path in own)
        raise TrackswitchError(f"{folder / role} holds several secret keys: set the key name to one of {names}")
    peers = tuple((path.stem, _read(path)[0]) for path in sorted(others.glob("*.key")))
    if not peers:
        raise TrackswitchError(f"{others} holds no .key file, so no one would be allowed")
    return Keyring(*_read(own[0]), peers)


def _read(path: Path) -> tuple[bytes, bytes]:
    from zmq.auth.certs import load_certificate

    try:
        public, secret = load_certificate(path)
    except OSError as error:
        raise TrackswitchError(f"{path}: {error.strerror or 'No such file'}") from None
    except ValueError, IndexError:
        public, secret = b"", None
    if not _KEY.fullmatch(public) or (path.suffix == ".key_secret" and not _KEY.fullmatch(secret or b"")):
        raise TrackswitchError(f"{path} is not a CURVE key file")
    return public, secret or b""


def make_key(folder: Path, role: Role, name: str) -> bool:
    """Writes a pair in ZeroMQ's certificate format. False if that name has a key, which is never replaced."""
    import zmq

    public_path = folder / role / f"{check_name(name, 'a key')}.key"
    secret_path = public_path.with_suffix(".key_secret")
    if public_path.exists() or secret_path.exists():
        return False
    public, secret = (key.decode() for key in zmq.curve_keypair())
    text = f'curve\n    public-key = "{public}"\n'
    public_path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(secret_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(f'{text}    secret-key = "{secret}"\n')
    public_path.write_text(text)
    return True
