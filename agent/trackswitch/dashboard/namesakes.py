"""Telling apart boxes that have the same host name and a camera of the same name.

A daemon is known by its stream, or by its run if it is too old to name one. When a camera's statuses come from a new
daemon, that is usually a restart. Only if two take turns are they namesakes, and the newer becomes `HOST (2)`.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from trackswitch.messages import Status
from trackswitch.store.reading import Key

TURNS = 3
MAX_REMEMBERED = 10_000


@dataclass(slots=True)
class _Turn:
    daemon: str
    before: str | None = None
    turns: int = 0


class Namesakes:
    def __init__(
        self, aliases: dict[str, str], is_heard: Callable[[str], bool], rename: Callable[[str, str, str], None]
    ) -> None:
        """`aliases` are by DAEMON/HOST. `rename` is told the daemon, its host and its alias."""
        self.aliases, self._is_heard, self._rename = aliases, is_heard, rename
        self._turns: dict[Key, _Turn] = {}
        self._daemons: dict[str, str] = {}
        """By run, in the order in which they were first heard."""

    def shown(self, host: str, stream: str | None = None, run: str = "") -> str:
        daemon = stream or self._daemons.get(run, run)
        return self.aliases.get(f"{daemon}/{host}", host)

    def hear(self, status: Status) -> None:
        daemon = self._daemons[status.run] = status.stream or status.run
        key = self.shown(status.host, daemon), status.camera or ""
        turn = self._turns.setdefault(key, _Turn(daemon))
        if daemon != turn.daemon:
            turn.turns = turn.turns + 1 if daemon == turn.before else 1
            turn.daemon, turn.before = daemon, turn.daemon
            if turn.turns >= TURNS:
                older, newer = sorted((daemon, turn.before), key=self._rank)
                self._turns[key] = _Turn(older)
                self._set_apart(newer, status.host, by_stream=bool(status.stream))
        for table in (self._turns, self._daemons):
            if len(table) > MAX_REMEMBERED:
                table.pop(next(iter(table)))  # type: ignore[call-overload]

    def _rank(self, daemon: str) -> int:
        return next((rank for rank, each in enumerate(self._daemons.values()) if each == daemon), -1)

    def _set_apart(self, daemon: str, host: str, by_stream: bool) -> None:
        """One that is known by its run alone may be a namesake that has restarted, so it takes a silent one's place."""
        names = (f"{host} ({number})" for number in itertools.count(2))
        alias = next(n for n in names if not self._is_heard(n) and not (by_stream and n in self.aliases.values()))
        self.aliases[f"{daemon}/{host}"] = alias
        self._rename(daemon, host, alias)


def own_name(shown: str) -> str:
    """The host name that a box publishes under. It cannot hold a space."""
    name, _, number = shown.rpartition(" (")
    return name if name and number[:-1].isdecimal() and number.endswith(")") else shown
