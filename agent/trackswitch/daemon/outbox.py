"""Between the cameras and the publisher, so that an event is stored before it is published."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial

from trackswitch.messages import Event, Message, Status, StoredEvent
from trackswitch.store.history import History, Listener
from trackswitch.transport.publisher import Publisher


class Outbox(Listener):
    """A camera's events and statuses keep their order, so they wait behind an event that is being stored.

    Its tracks and its quality wait for nothing.
    """

    def __init__(self, publisher: Publisher, history: History) -> None:
        self.watchers: list[Callable[[Status], None]] = []
        """Each is given every status as it goes out, not yet stamped. It must not block."""
        self._publisher, self._history, self._lock = publisher, history, threading.Lock()
        self._held: defaultdict[str | None, deque[Callable[[], None] | None]] = defaultdict(deque)
        """By camera. None stands for an event that is being stored."""
        history.listen(self)

    def send(self, camera: str, state_key: str, messages: Sequence[Message], when: float | None = None) -> None:
        if not any(isinstance(message, Event | Status) for message in messages):
            self._publisher.send(camera, messages, when)
            return
        with self._lock:
            for message in messages:
                if isinstance(message, StoredEvent):
                    self._held[camera].append(None)
                    self._history.add(self._publisher.stamp(message, camera, when), state_key)
                elif isinstance(message, Event):
                    stamped = self._publisher.stamp(message, camera, when)
                    self._in_turn(camera, partial(self._publisher.send_stamped, stamped))
                elif isinstance(message, Status):
                    self._in_turn(camera, partial(self._send_status, camera, message))
                else:
                    self._publisher.send(camera, [message], when)

    def forget(self, camera: str) -> None:
        with self._lock:
            self._in_turn(camera, partial(self._publisher.forget, camera))

    def stored(self, event: StoredEvent) -> None:
        with self._lock:
            held = self._held[event.camera]
            held.popleft()
            self._publisher.send_stamped(event)
            while held and (send := held[0]):
                held.popleft()
                send()

    def _in_turn(self, camera: str, send: Callable[[], None]) -> None:
        if self._held[camera]:
            self._held[camera].append(send)
        else:
            send()

    def _send_status(self, camera: str, status: Status) -> None:
        status.camera = camera
        self._publisher.send(camera, [status])
        for watcher in self.watchers:
            watcher(status)
