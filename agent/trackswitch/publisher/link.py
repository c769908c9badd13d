"""One ZeroMQ socket with its heartbeats and its security, for either end."""

from typing import TYPE_CHECKING

import zmq

from trackswitch.errors import TrackswitchError
from trackswitch.publisher.keys import Keyring

if TYPE_CHECKING:
    from zmq.auth.thread import ThreadAuthenticator

DOMAIN = "trackswitch"


class Link:
    """With keys, the side that binds is the CURVE server and admits only its keyring's peers.

    It has a context of its own, so that each link has its own list of peers and `close` frees the port at once.
    """

    def __init__(self, kind: zmq.SocketType, keyring: Keyring | None, heartbeat_s: float) -> None:
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._keyring = keyring
        self._authenticator: ThreadAuthenticator | None = None
        self.socket = self._context.socket(kind)
        self.socket.heartbeat_ivl = round(heartbeat_s * 1000)
        self.socket.heartbeat_timeout = round(heartbeat_s * 3000)
        self.socket.handshake_ivl = self.socket.connect_timeout = max(round(heartbeat_s * 4000), 4000)
        self.socket.reconnect_ivl_max = 1000
        if keyring:
            self.socket.curve_publickey, self.socket.curve_secretkey = keyring.public, keyring.secret

    def bind(self, address: str) -> str:
        """Gives back the address with its real port."""
        if self._keyring and not self._authenticator:
            from zmq.auth.thread import ThreadAuthenticator  # it brings in asyncio

            self._authenticator = ThreadAuthenticator(self._context)
            self._authenticator.start()  # with none running, libzmq would admit every key
            self._authenticator.configure_curve_callback(DOMAIN, self)
            self.socket.zap_domain, self.socket.curve_server = DOMAIN.encode(), True
        try:
            self.socket.ipv6 = "[" in address
            self.socket.bind(address)
        except zmq.ZMQError as error:
            cause = "the port is already in use" if error.errno == zmq.EADDRINUSE else zmq.strerror(error.errno or 0)
            raise TrackswitchError(f"cannot listen on {address}: {cause}") from None
        return self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def connect(self, address: str, peer: str | None) -> str:
        if self._keyring:
            self.socket.curve_serverkey = self._keyring.peer(peer)
        try:
            self.socket.ipv6 = "[" in address
            self.socket.connect(address)
        except zmq.ZMQError as error:
            raise TrackswitchError(f"cannot connect to {address}: {zmq.strerror(error.errno or 0)}") from None
        return address

    def callback(self, domain: str, key: bytes) -> bool:
        """The authenticator asks here whether to admit a key."""
        return self._keyring is not None and any(key == allowed for _, allowed in self._keyring.peers)

    def close(self, linger_s: float = 0.0) -> None:
        self.socket.close(round(linger_s * 1000))
        if self._authenticator:
            self._authenticator.stop()
        self._context.term()
