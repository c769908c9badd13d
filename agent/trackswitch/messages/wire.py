"""Messages as they travel: a topic and a body of strict JSON."""

import re
import secrets
import socket
import time
from collections import Counter

import msgspec

from trackswitch.errors import TrackswitchError
from trackswitch.messages import Event, Host, Message, Quality, Status, Tracks
from trackswitch.messages.status import Preview

KINDS = ("tracks", "quality", "status", "event", "host")


class _Kind(msgspec.Struct):
    kind: str


_encoder = msgspec.json.Encoder(enc_hook=lambda scalar: scalar.item())  # NumPy's scalars
_kind = msgspec.json.Decoder(_Kind)
_decoders: dict[str, msgspec.json.Decoder] = {
    kind: msgspec.json.Decoder(type_) for kind, type_ in zip(KINDS, (Tracks, Quality, Status, Event, Host), strict=True)
}


def check_name(name: str, what: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) or not name.strip("."):
        raise TrackswitchError(f"{name!r} cannot name {what}: use up to 64 letters, digits, '-', '_' and '.'")
    return name


def default_host() -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "-", socket.gethostname())[:64] or "localhost"


class Stamper:
    """Fills in the headers of one run's messages. Use it from one thread."""

    def __init__(self, host: str | None = None, run: str | None = None) -> None:
        self.host = host or default_host()
        self.run = run or secrets.token_hex(8)
        self._sent: Counter[tuple[str, str | None]] = Counter()

    def stamp[M: Message | Preview](self, message: M, camera: str | None, when: float | None = None) -> M:
        """Fills `message` in place and returns it. `when` is its time: left out, the time that it has, or now.

        An event that has a time keeps it, as a count may be sent some seconds after it happened.
        """
        self._sent[message.kind, camera] += 1
        message.host, message.camera, message.run = self.host, camera, self.run
        message.seq = self._sent[message.kind, camera]
        if not (isinstance(message, Event) and message.time):
            message.time = (message.time or time.time()) if when is None else when
        return message


def topic(message: Message | Preview) -> bytes:
    """`KIND/HOST/CAMERA/`. The last slash keeps a subscriber to cam1 from receiving cam10."""
    camera = "" if message.camera is None else f"{message.camera}/"
    return f"{message.kind}/{message.host}/{camera}".encode()


def encode(message: Message | Preview) -> bytes:
    """A float that is not finite becomes null."""
    return _encoder.encode(message)


def decode(body: bytes | str) -> Message:
    """Raises ValueError for anything but a message that this version knows. Unknown fields are ignored."""
    kind = _kind.decode(body).kind
    if kind not in _decoders:
        raise ValueError(f"unknown kind of message: {kind!r}")
    return _decoders[kind].decode(body)
