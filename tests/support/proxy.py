"""A TCP proxy on loopback that misbehaves on request, for RTSP or ZeroMQ."""

import contextlib
import socket
import threading


class Proxy:
    def __init__(self, upstream, rtsp=True):
        self.upstream = upstream
        """The port on loopback that new connections are passed to."""
        self.mute = False
        """New connections are accepted and never answered."""
        self.edit = lambda channel, packet: packet
        """Sees each interleaved RTP or RTCP packet from the server, and gives back one to send or None."""
        self.connections = 0
        self._rtsp, self._open, self._cut = rtsp, set(), set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, path):
        return f"rtsp://127.0.0.1:{self.port}/{path}"

    def cut(self):
        """Present connections carry nothing more, not even their end, as when a NAT forgets them."""
        self._cut |= self._open

    def reset(self):
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        self.connections += 1
        with client, socket.socket() as server, contextlib.suppress(OSError):
            self._open |= {client, server}
            try:
                if self.mute:
                    while client.recv(4096):
                        pass
                    return
                server.connect(("127.0.0.1", self.upstream))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                back = threading.Thread(target=self._pump, args=(server, client, self._rtsp), daemon=True)
                back.start()
                self._pump(client, server, False)
                back.join()
            finally:
                self._open -= {client, server}
                self._cut -= {client, server}

    def _pump(self, source, target, rtsp):
        with contextlib.suppress(OSError, IndexError), source.makefile("rb") as stream:
            while data := self._read_rtsp(stream) if rtsp else stream.read1(65536):
                if source not in self._cut:
                    target.sendall(data)
        if source not in self._cut:
            with contextlib.suppress(OSError):
                target.shutdown(socket.SHUT_RDWR)

    def _read_rtsp(self, stream):
        while (first := stream.read(1)) == b"$":
            channel, size = stream.read(1)[0], int.from_bytes(stream.read(2))
            if packet := self.edit(channel, stream.read(size)):
                return b"$" + bytes([channel]) + len(packet).to_bytes(2) + packet
        return first + stream.readline()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.reset()
