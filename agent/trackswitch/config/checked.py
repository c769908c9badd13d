"""Checking settings that were made in Python, since a constructor checks neither types nor limits."""

import msgspec

from trackswitch.errors import TrackswitchError


def checked[Settings: msgspec.Struct](settings: Settings) -> Settings:
    """A copy, with every value as its field declares it."""
    try:
        return msgspec.convert(msgspec.to_builtins(settings), type(settings))
    except (msgspec.ValidationError, TypeError) as error:
        raise TrackswitchError(f"bad {type(settings).__name__.lower()} setting: {error}") from None
