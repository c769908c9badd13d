"""Where alerts go: MQTT brokers, and Apprise's services. No error repeats any part of a URL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from msgspec import Meta, Struct

from trackswitch.config.endpoints import HostPort
from trackswitch.config.files import beside, check_ca_file, read_secret
from trackswitch.errors import TrackswitchError
from trackswitch.messages.wire import check_name

MAX_DESTINATIONS = 32
MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}
Prefix = Annotated[str, Meta(max_length=200)]


class _Addressed(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str | None = None
    """For rules, logs and metrics. Unset, it is the URL's scheme."""
    url: str | None = None
    url_env: str | None = None
    url_file: str | None = None


class Notify(_Addressed, frozen=True, kw_only=True):
    alarms: bool = True
    """Send every alarm here, if no rule about alarms covers this destination."""


class Mqtt(_Addressed, frozen=True, kw_only=True):
    username: str | None = None
    username_env: str | None = None
    username_file: str | None = None
    password: str | None = None
    password_env: str | None = None
    password_file: str | None = None
    tls_verify: bool = True
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    prefix: Prefix = "trackswitch"
    discovery: bool = True
    discovery_prefix: Prefix = "homeassistant"


@dataclass(frozen=True)
class Destination:
    name: str
    url: str = field(repr=False)
    alarms: bool = True


@dataclass(frozen=True)
class Tls:
    verify: bool
    ca_file: Path | None
    cert_file: Path | None
    key_file: Path | None


@dataclass(frozen=True)
class Broker:
    name: str
    address: HostPort = field(repr=False)
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)
    tls: Tls | None
    prefix: str
    discovery_prefix: str | None
    """None where Home Assistant is not to be told."""


def read_destinations(
    mqtt: Sequence[Mqtt], notify: Sequence[Notify], folder: Path
) -> tuple[tuple[Broker, ...], tuple[Destination, ...]]:
    tables = {f"mqtt[{place}]": table for place, table in enumerate(mqtt)} | {
        f"notify[{place}]": table for place, table in enumerate(notify)
    }
    if len(tables) > MAX_DESTINATIONS:
        raise TrackswitchError(f"there are more [[mqtt]] and [[notify]] tables than the limit of {MAX_DESTINATIONS}")
    brokers, destinations = [], []
    taken = [table.name for table in tables.values() if table.name is not None]
    for where, table in tables.items():
        try:
            scheme, rest = _url(table, folder)
            name = _name(table, scheme, taken)
            if isinstance(table, Mqtt):
                brokers.append(_broker(name, table, scheme, rest, folder))
            else:
                destinations.append(Destination(name, f"{scheme}://{rest}", table.alarms))
        except TrackswitchError as error:
            raise TrackswitchError(f"{where}: {error}") from None
    return tuple(brokers), tuple(destinations)


def _url(table: _Addressed, folder: Path) -> tuple[str, str]:
    example = "mqtt://HOST" if isinstance(table, Mqtt) else "ntfys://HOST/TOPIC"
    if (url := read_secret(table, "url", folder)) is None:
        raise TrackswitchError(f'it has no url: add url = "{example}"')
    if not (parts := re.fullmatch(r"([A-Za-z0-9]{1,32})://(.*)", url.strip())):
        raise TrackswitchError(f"its url must be one line that begins with a scheme, as in {example}")
    return parts[1].lower(), parts[2]


def _name(table: _Addressed, scheme: str, taken: list[str]) -> str:
    if table.name is None:
        numbered = (f"{scheme}-{number}" for number in range(2, MAX_DESTINATIONS + 2))
        taken.append(next(name for name in (scheme, *numbered) if name not in taken))
        return taken[-1]
    if re.search(r"[:/@]", table.name):
        raise TrackswitchError("its name looks like a URL, which belongs in `url`")
    if taken.count(check_name(table.name, "a destination")) > 1:
        raise TrackswitchError(f"two destinations are named {table.name!r}")
    return table.name


def _broker(name: str, table: Mqtt, scheme: str, rest: str, folder: Path) -> Broker:
    if scheme not in MQTT_PORTS:
        raise TrackswitchError("its url must begin with mqtt://, or mqtts:// for TLS")
    login, _, place = rest.removesuffix("/").rpartition("@")
    address = HostPort.parse(place, "") or HostPort.parse(f"{place}:{MQTT_PORTS[scheme]}", "")
    if not address or address.host == "*" or not address.port or ".." in address.host:
        raise TrackswitchError(f"its url must be {scheme}://HOST or {scheme}://HOST:PORT. Topics are set by `prefix`")
    typed_user, _, typed_password = login.partition(":")
    username = unquote(typed_user) or read_secret(table, "username", folder)
    password = unquote(typed_password) or read_secret(table, "password", folder)
    if password and not username:
        raise TrackswitchError("it has a password, so it needs a username too")
    discovery_prefix = _prefix(table.discovery_prefix, "discovery_prefix") if table.discovery else None
    tls = _tls(table, scheme, folder)
    return Broker(name, address, username, password, tls, _prefix(table.prefix, "prefix"), discovery_prefix)


def _tls(table: Mqtt, scheme: str, folder: Path) -> Tls | None:
    ca, cert, key = (
        beside(folder, path) if path else None for path in (table.ca_file, table.cert_file, table.key_file)
    )
    if scheme == "mqtt":
        if ca or cert or key:
            raise TrackswitchError("certificates are for TLS, so its url must begin with mqtts://")
        return None
    if key and not cert:
        raise TrackswitchError("key_file needs cert_file")
    if ca:
        check_ca_file(str(ca), "ca_file")
    return Tls(table.tls_verify, ca, cert, key)


def _prefix(text: str, key: str) -> str:
    prefix = text.strip().strip("/")
    if not re.fullmatch(r"[^$+#][^+#]*", prefix) or not prefix.isprintable():
        raise TrackswitchError(f"{key} must be a topic with no '+' or '#', and no '$' at its start")
    return prefix
