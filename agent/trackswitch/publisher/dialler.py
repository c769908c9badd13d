"""A socket's outgoing connections. libzmq retries one that breaks, but never one whose handshake was refused."""

import contextlib
import logging
import socket
import sys
import time

import zmq

from trackswitch.errors import TrackswitchError

TEND_S = 0.5
REDIAL_S = 2.0
GIVEN_UP = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
log = logging.getLogger(__name__)


class Dialler:
    def __init__(self, caller: "zmq.Socket[bytes]") -> None:
        self._socket = caller
        self._monitor = caller.get_monitor_socket(
            GIVEN_UP | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_SUCCEEDED
        )
        self._keys: dict[str, bytes | None] = {}
        self._due: dict[str, float] = {}
        self._logged: set[str] = set()

    def connect(self, address: str, server_key: bytes | None) -> None:
        self._keys[address] = server_key
        try:
            if server_key:
                self._socket.curve_serverkey = server_key
            self._socket.ipv6 = "[" in address
            self._socket.connect(address)
        except zmq.ZMQError as error:
            raise TrackswitchError(f"cannot connect to {address}: {zmq.strerror(error.errno or 0)}") from None

    def tend(self) -> None:
        """Call every TEND_S, from the socket's thread."""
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
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._logged -= set(self._as_dialled(reported) if self._logged else ())
            return
        for address in self._as_dialled(reported):
            if address not in self._logged:
                self._logged.add(address)
                log.warning("%s refused the handshake or broke it off: does each side have the other's key?", address)
            if event & GIVEN_UP and address not in self._due:
                self._socket.disconnect(address)
                self._due[address] = now + REDIAL_S

    def _as_dialled(self, reported: str) -> list[str]:
        """After a retry, libzmq reports the IP address in place of the host's name."""
        if reported in self._keys or len(self._keys) == 1:
            return [reported] if reported in self._keys else list(self._keys)
        return [address for address in self._keys if reported in _resolved(address)]


def _resolved(address: str) -> list[str]:
    host, _, port = address.removeprefix("tcp://").rpartition(":")
    with contextlib.suppress(OSError, ValueError):
        return [f"tcp://{number}:{port}" for number in socket.gethostbyname_ex(host)[2]]
    return []
