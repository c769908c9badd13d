"""Where messages go, and the rule that anything beyond this box needs keys."""

import ipaddress
import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from trackswitch.errors import TrackswitchError
from trackswitch.source.address import redact

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
DEFAULT_PREVIEW = "tcp://127.0.0.1:5557"
HEARTBEAT_S = 1.0
Kind = Literal["tracks", "quality", "status", "event", "host"]


class Endpoint(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    bind: str | None = None
    """Listen here."""
    connect: str | None = None
    """Or call a subscriber that listens there."""
    kinds: Annotated[tuple[Kind, ...], Meta(min_length=1)] = ("tracks", "quality", "status", "event", "host")
    keys: str | None = None
    """A folder that `trackswitch keys` made."""
    key_name: str | None = None
    """This daemon's key, where the folder holds several secret ones."""
    peer: str | None = None
    """The key of the subscriber that is connected to, where the folder lists several."""
    insecure: bool = False
    """Allow an address beyond this box with no keys."""
    heartbeat_s: Annotated[float, Meta(ge=0.1, le=600)] = HEARTBEAT_S
    """A link that is silent for four of these is dropped, with its backlog."""


def tidy_address(text: str) -> str:
    """`text` as ZeroMQ takes it. `tcp://` may be left out."""
    if re.fullmatch(r"ipc://.+", text):
        return text
    found = re.fullmatch(r"(?:tcp://)?(\*|[\w.-]+|\[[\w:.%]+\]):(\d{1,5})/?", text.strip())
    if not found or int(found[2]) > 65535:
        raise TrackswitchError(f"{redact(text)!r} is not an endpoint: write tcp://HOST:PORT or ipc://PATH")
    return f"tcp://{'127.0.0.1' if found[1] == 'localhost' else found[1]}:{found[2]}"


def is_local(address: str) -> bool:
    """Whether a tidy address can be reached from this box alone."""
    try:
        host = address.removeprefix("tcp://").rpartition(":")[0].strip("[]")
        return address.startswith("ipc://") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
