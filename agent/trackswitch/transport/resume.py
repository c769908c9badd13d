"""A subscriber's side of store and forward: each stored event once and in order, however long it was away.

Stored events are taken from batches alone. One that starts beyond what was taken shows a gap, and so is a cue to ask.
"""

import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Annotated

import msgspec

from trackswitch.errors import TrackswitchError
from trackswitch.messages.history import BATCHES, REPLAY, Batch

ASK_AGAIN_S = 8.0
MAX_UNSTORED = 50_000


class _Event(msgspec.Struct, frozen=True):
    run: str
    camera: str
    seq: int
    serial: int | msgspec.UnsetType | None = msgspec.UNSET


def checked_position(position: Mapping[str, int]) -> dict[str, int]:
    try:
        return dict(msgspec.convert(position, dict[str, Annotated[int, msgspec.Meta(ge=0, lt=10**18)]]))
    except msgspec.ValidationError:
        raise TrackswitchError("`resume` takes {}, or the `position` of an earlier subscriber") from None


class Resumer:
    """Its caller keeps two threads from using it at once."""

    def __init__(self, position: Mapping[str, int], backlog: int, subscribe: Callable[[bytes, bool], None]) -> None:
        self.position = dict(position)
        """By stream, the serial of the last item that was handed over."""
        self.queue: deque[tuple[str, int, list[bytes]]] = deque()
        self._taken, self._ends = dict(position), dict[str, int]()
        self._asked: dict[str, tuple[bytes, float]] = {}
        self._unstored: dict[_Event, None] = {}
        """Events that came with no serial, as their box could not store them. It may yet, and send them again."""
        self._backlog, self._subscribe = backlog, subscribe
        subscribe(BATCHES, True)

    def takes(self, parts: list[bytes], wanted: Callable[[bytes], bool]) -> bool:
        """False for a message that goes to the reader as it is."""
        with contextlib.suppress(ValueError, RecursionError):
            if parts[0].startswith((BATCHES, REPLAY)):
                self._take(msgspec.json.decode(parts[1], type=Batch), wanted)
            elif parts[0].startswith(b"event/"):
                if (event := msgspec.json.decode(parts[1], type=_Event)).serial is None:
                    self._unstored[event] = None
                    if len(self._unstored) > MAX_UNSTORED:
                        del self._unstored[next(iter(self._unstored))]
                return isinstance(event.serial, int)
        return parts[0].startswith((BATCHES, REPLAY))

    def pop(self) -> tuple[list[bytes], str]:
        stream, serial, parts = self.queue.popleft()
        self.position[stream] = serial
        if not self.queue:
            self.ask()
        return parts, stream

    def ask(self) -> None:
        """Call now and then. While the reader is behind, the rest waits in the boxes' histories."""
        for stream, end in list(self._ends.items()):
            taken, now = self._taken.get(stream, 0), time.monotonic()
            topic, (old, when) = (
                b"%s%s/%d/" % (REPLAY, stream.encode(), taken),
                self._asked.get(stream, (b"", math.inf)),
            )
            if old and (old != topic or now - when > ASK_AGAIN_S):
                self._subscribe(self._asked.pop(stream)[0], False)
            if taken >= end:
                del self._ends[stream]
            elif stream not in self._asked and len(self.queue) < self._backlog:
                self._asked[stream] = topic, now
                self._subscribe(topic, True)

    def _take(self, batch: Batch, wanted: Callable[[bytes], bool]) -> None:
        stream, taken = batch.stream, self._taken.get(batch.stream, 0)
        if not (stream.isascii() and stream.isalnum() and len(stream) <= 64 and 0 <= batch.upto < 10**18):
            return
        self._ends[stream] = max(self._ends.get(stream, 0), batch.upto)
        if batch.after <= taken < batch.upto and len(self.queue) < self._backlog:
            self._taken[stream] = batch.upto
            for serial, topic, body in batch.items:
                if taken < serial <= batch.upto and wanted(topic.encode()) and not self._came_unstored(topic, body):
                    self.queue.append((stream, serial, [topic.encode(), bytes(body)]))
        self.ask()

    def _came_unstored(self, topic: str, body: msgspec.Raw) -> bool:
        if not (self._unstored and topic.startswith("event/")):
            return False
        return msgspec.structs.replace(msgspec.json.decode(body, type=_Event), serial=None) in self._unstored
