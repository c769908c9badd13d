"""The one kind of error that a user is meant to read."""

from trackswitch_models.errors import TrackswitchError

__all__ = ["TrackswitchError"]
