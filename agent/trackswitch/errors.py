"""The one kind of error that a user is meant to read."""


class TrackswitchError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause, and it holds no password."""
