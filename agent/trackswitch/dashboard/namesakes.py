"""Telling apart boxes that have the same host name and a camera of the same name.

When a camera's statuses come from a new run, that is usually a restart. Only if two runs take turns are they namesakes,
and the newer becomes `HOST (2)`. It is known by its stream from then on, or by its run if it has no stream of its own.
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
    run: str
    before: str = ""
    turns: int = 0


class Namesakes:
    def __init__(
        self, aliases: dict[str, str], is_heard: Callable[[str], bool], rename: Callable[[str, str, str], None]
    ) -> None:
        """`aliases` are by STREAM/HOST or RUN/HOST. `rename` is told those two parts, and the alias."""
        self._aliases, self._is_heard, self._rename = aliases, is_heard, rename
        self._turns: dict[Key, _Turn] = {}
        self._streams: dict[str, str | None] = {}
        """By run, in the order in which they were first heard."""

    def shown(self, host: str, stream: str | None = None, run: str = "") -> str:
        stream = stream or self._streams.get(run)
        return self._aliases.get(f"{run}/{host}") or self._aliases.get(f"{stream}/{host}", host)

    def hear(self, status: Status) -> None:
        if len(self._turns) + len(self._streams) > MAX_REMEMBERED:
            self._turns, self._streams = {}, {}
        self._streams[run := status.run] = status.stream
        key = self.shown(status.host, run=run), status.camera or ""
        turn = self._turns.setdefault(key, _Turn(run))
        if run != turn.run:
            turn.run, turn.before, turn.turns = run, turn.run, turn.turns + 1 if run == turn.before else 1
            if turn.turns >= TURNS:
                older, newer = (each for each in self._streams if each in (run, turn.before))
                self._turns[key] = _Turn(older)
                own = self._streams[newer] != self._streams[older]
                self._set_apart(status.host, newer, self._streams[newer] if own else None)

    def _set_apart(self, host: str, run: str, stream: str | None) -> None:
        """One that is known by its run alone may be a namesake that has restarted, so it takes a silent one's place."""
        names = (f"{host} ({number})" for number in itertools.count(2))
        alias = next(n for n in names if not self._is_heard(n) and not (stream and n in self._aliases.values()))
        self._aliases[f"{stream or run}/{host}"] = alias
        self._rename(stream or run, host, alias)


def own_name(shown: str) -> str:
    """The host name that a box publishes under. It cannot hold a space."""
    name, _, number = shown.rpartition(" (")
    return name if name and number[:-1].isdecimal() and number.endswith(")") else shown
