"""A socket's outgoing connections. libzmq retries one that breaks, but never one whose handshake was refused."""

import contextlib
import logging
import socket
import sys
import time

import zmq

from trackswitch.config.endpoints import HostPort
from trackswitch.errors import TrackswitchError

MAINTAIN_S = 0.5
RECONNECT_S = 2.0
GIVEN_UP = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
LOST = "lost the link to %s: trying again"
REFUSED = "%s refused the handshake: does each side have the other's key?"
UNANSWERED = "%s refused the handshake, or the link to it is down: check the link, and each side's keys"
log = logging.getLogger(__name__)


class Connector:
    def __init__(self, caller: zmq.Socket[bytes], silence_s: float) -> None:
        """`silence_s` is how long a link lasts when no heartbeat is answered."""
        self._socket, self._silence_s = caller, silence_s
        self._monitor = caller.get_monitor_socket(
            GIVEN_UP | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
        )
        self._keys: dict[str, bytes | None] = {}
        self._due: dict[str, float] = {}
        self._up_since: dict[str, float] = {}
        self._logged: dict[str, str] = {}
        """What was last said of each link that is down."""

    def connect(self, address: str, server_key: bytes | None) -> None:
        self._keys[address] = server_key
        try:
            if server_key:
                self._socket.curve_serverkey = server_key
            self._socket.ipv6 = "[" in address
            self._socket.connect(address)
        except zmq.ZMQError as error:
            raise TrackswitchError(f"cannot connect to {address}: {zmq.strerror(error.errno or 0)}") from None

    def maintain(self) -> None:
        """Call every MAINTAIN_S, from the socket's thread."""
        now = time.monotonic()
        while self._monitor.poll(0):
            head, name = self._monitor.recv_multipart()
            self._note(int.from_bytes(head[:2], sys.byteorder), name.decode(), now)
        for address in [address for address, due in self._due.items() if due <= now]:
            del self._due[address]
            self.connect(address, self._keys[address])

    def close(self) -> None:
        self._socket.disable_monitor()
        self._monitor.close(0)

    def _note(self, event: int, reported: str, now: float) -> None:
        for address in self._as_given(reported):
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._up_since[address] = now
                self._logged.pop(address, None)
            elif event & GIVEN_UP:
                self._warn(REFUSED, address, unless=(REFUSED, UNANSWERED))
                self._reconnect(address, now + RECONNECT_S)
            elif event == zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL:  # a cut link and a wrong key look alike here
                self._warn(UNANSWERED, address, unless=(REFUSED, UNANSWERED, LOST))
            elif address in self._up_since:
                self._warn(LOST, address, unless=())
                if self._answered_no_heartbeat(now - self._up_since.pop(address)):
                    self._socket.heartbeat_ivl = 0
                    self._reconnect(address, now)  # options are read at `connect`

    def _answered_no_heartbeat(self, lasted_s: float) -> bool:
        """A subscriber that speaks ZMTP 3.0 has none, so its link ends just as the first one runs out."""
        sends_them = self._socket.type == zmq.XPUB and bool(self._socket.heartbeat_ivl)
        return sends_them and abs(lasted_s - self._silence_s) <= 2 * MAINTAIN_S

    def _warn(self, text: str, address: str, unless: tuple[str, ...]) -> None:
        if self._logged.get(address) not in unless:
            self._logged[address] = text
            log.warning(text, address)

    def _reconnect(self, address: str, when: float) -> None:
        if address not in self._due:
            self._socket.disconnect(address)
            self._due[address] = when

    def _as_given(self, reported: str) -> list[str]:
        """After a retry, libzmq reports the IP address in place of the host's name."""
        if reported in self._keys or len(self._keys) == 1:
            return [reported] if reported in self._keys else list(self._keys)
        return [address for address in self._keys if reported in _resolved(address)]


def _resolved(address: str) -> list[str]:
    with contextlib.suppress(OSError, ValueError):
        if tcp := HostPort.parse(address, "tcp"):
            return [f"tcp://{number}:{tcp.port}" for number in socket.gethostbyname_ex(tcp.host)[2]]
    return []
