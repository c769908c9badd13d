"""A camera's table: its settings over the defaults, and its credentials."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from trackswitch.config.address import Address, parse_address
from trackswitch.config.ffmpeg import check_options
from trackswitch.config.model import CameraSettings, Login
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.reading import Reading
from trackswitch.config.tables import check_table, convert, fields_of, merged
from trackswitch.config.tracking import Tracking
from trackswitch.errors import TrackswitchError
from trackswitch_models.catalogue import published

PARTS = {part: fields_of(part) for part in (Login, Reading, Tracking, Monitoring)}
KEYS = {key: type_ for fields in PARTS.values() for key, type_ in fields.items()}
MODEL_KEYS = {"selector", "detector", "net"}
MAX_SECRET_BYTES = 4096


def read_camera(
    defaults: dict[str, Any], own: dict[str, Any], folder: Path, where: str
) -> tuple[Login, CameraSettings]:
    overridden = tuple(word for word in ("username", "password") if any(key.startswith(word) for key in own))
    table = merged({key: value for key, value in defaults.items() if not key.startswith(overridden)}, own)
    check_table(table, KEYS, where)
    login, reading, tracking, monitoring = (
        convert({key: value for key, value in table.items() if key in fields}, part, where)
        for part, fields in PARTS.items()
    )
    check_options(reading.ffmpeg, f"{where}.ffmpeg")
    ca_file = str(beside(folder, reading.ca_file)) if reading.ca_file else None
    if ca_file:
        check_ca_file(ca_file, f"{where}.ca_file")
    models = {key: str(beside(folder, table[key])) if table[key] else None for key in table.keys() & MODEL_KEYS}
    if published(tracking.detector):
        del models["detector"]
    return login, CameraSettings(replace(reading, ca_file=ca_file), replace(tracking, **models), monitoring)


def check_ca_file(path: str, where: str) -> None:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError, ValueError:
        raise TrackswitchError(f'{where} holds no certificate in PEM form, which has "BEGIN CERTIFICATE"') from None
    except OSError as error:
        raise TrackswitchError(f"{where} cannot be read: {error.strerror}") from None


def beside(folder: Path, path: str) -> Path:
    return folder / os.path.expanduser(path)  # noqa: PTH111 (never raises)


def address_of(login: Login, folder: Path, start: Path) -> Address:
    """Files of credentials are found from `folder`, and a file that is the source from `start`."""
    if login.source is None:
        raise TrackswitchError('it has no source: add source = "rtsp://..."')
    address = parse_address(login.source, start)
    if address.kind in ("file", "device"):
        return address
    return parse_address(login.source, start, _secret(login, "username", folder), _secret(login, "password", folder))


def _secret(login: Login, word: str, folder: Path) -> str | None:
    """No error repeats a variable's or a file's name, as people put the password itself there by mistake."""
    text, variable, path = (getattr(login, word + suffix) for suffix in ("", "_env", "_file"))
    if [text, variable, path].count(None) < 2:
        raise TrackswitchError(f"give only one of {word}, {word}_env and {word}_file")
    if variable is not None:
        if not os.environ.get(variable):
            raise TrackswitchError(f"the environment variable that {word}_env names is not set")
        return os.environ[variable]
    if path is not None:
        try:
            with beside(folder, path).open(encoding="utf-8-sig") as file:
                return file.readline(MAX_SECRET_BYTES).removesuffix("\n")
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "not UTF-8 text")
            raise TrackswitchError(f"the file that {word}_file names cannot be read: {cause}") from None
    return text
