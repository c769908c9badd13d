"""Errors that a user is meant to read. The root is here because this package may not import the agent."""


class TrackswitchError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause, and it holds no password."""


class ModelError(TrackswitchError):
    """A model that cannot be used."""
