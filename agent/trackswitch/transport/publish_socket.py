"""One of the daemon's endpoints, open."""

from collections.abc import Iterator

import zmq

from trackswitch.config.endpoints import Route
from trackswitch.messages.wire import KINDS
from trackswitch.transport.link import Link

QUEUED_MESSAGES = 1000
QUEUED_PREVIEWS = 50
"""What one slow subscriber can cost. Beyond it, that subscriber alone loses messages."""
SEND_BUFFER = 64 * 1024
"""Small, or the kernel would keep minutes of old messages for a slow link."""
MAX_TOPICS, MAX_NOTICES = 10_000, 200
EVERY_KIND = tuple(kind[:-1].encode() for kind in KINDS)
"""What an empty subscription gets, which leaves out the history. Cut short, each is no subscriber's own topic."""


class PublishSocket:
    def __init__(self, route: Route) -> None:
        endpoint = route.endpoint
        self.kinds = frozenset(("preview",) if route.previews else endpoint.kinds)
        self.topics: tuple[bytes, ...] = ()
        """The previews that someone subscribes to. It is replaced whole, so any thread may read it."""
        self._link = Link(zmq.XPUB, route.keyring, endpoint.heartbeat_s)
        self.socket = self._link.socket
        self.socket.xpub_verbose = 1  # report a second subscriber to a topic too
        self.socket.xpub_manual = not route.previews  # see EVERY_KIND
        self.socket.immediate = 1  # nothing queues for a subscriber that is not there
        self.socket.sndhwm = QUEUED_PREVIEWS if route.previews else QUEUED_MESSAGES
        self.socket.sndbuf = SEND_BUFFER
        self.socket.maxmsgsize = 4096  # a subscriber sends only handshakes and topics
        try:
            if endpoint.connect:
                self.address = self._link.connect(endpoint.connect, endpoint.peer)
            else:
                self.address = self._link.bind(str(endpoint.bind))
        except BaseException:
            self._link.close()
            raise

    def read_subscriptions(self) -> Iterator[bytes]:
        """Takes the notices that are waiting, and gives the topic of each that is a new subscription."""
        for _ in range(MAX_NOTICES):
            try:
                notice = self.socket.recv(zmq.NOBLOCK)
            except zmq.Again:
                return
            topic, joined = notice[1:], notice[:1] == b"\1"
            if "preview" in self.kinds:
                others = tuple(known for known in self.topics if known != topic)
                self.topics = (*others[-MAX_TOPICS:], topic) if joined else others
            elif notice[:1] in (b"\0", b"\1"):
                for prefix in (topic,) if topic else EVERY_KIND:
                    self.socket.set(zmq.SUBSCRIBE if joined else zmq.UNSUBSCRIBE, prefix)
            if joined:
                yield topic

    def send(self, *parts: bytes) -> None:
        for part in parts[:-1]:
            self.socket.send(part, zmq.SNDMORE)
        self.socket.send(parts[-1])

    def maintain(self) -> None:
        self._link.maintain()

    def close(self, linger_s: float = 0.0) -> None:
        self._link.close(linger_s)
