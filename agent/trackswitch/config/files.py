"""Files that a config names: certificates, and those that hold a secret."""

import os
from pathlib import Path

from trackswitch.errors import TrackswitchError

MAX_SECRET_BYTES = 4096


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


def read_secret(table: object, word: str, folder: Path) -> str | None:
    """No error repeats a variable's or a file's name, as people put the password itself there by mistake."""
    text, variable, path = (getattr(table, word + suffix) for suffix in ("", "_env", "_file"))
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
