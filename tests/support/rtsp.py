"""A real RTSP server on loopback, with ffmpeg as its cameras.

with MediaServer(tmp_path) as server:
    url = server.publish("door", clip)
"""

import contextlib
import json
import random
import shutil
import signal
import socket
import subprocess
import time

import pytest


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def free_port():
    """An even port that is free with its neighbour, below those that the kernel hands out by itself."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000, 2)
        with contextlib.ExitStack() as held, contextlib.suppress(OSError):
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                for number in (port, port + 1):
                    held.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", number))
            return port


def wait_until(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.05)
    return result


class MediaServer:
    def __init__(self, folder, transports=("tcp",), login=None, relays=None, **more):
        """`login` is the (user, password) that readers need. `relays` maps paths to URLs that it serves again.

        `more` are mediamtx's own settings.
        """
        need("mediamtx", "ffmpeg")
        self.port, udp = free_port(), free_port()
        self._config, self._log = folder / f"mediamtx-{self.port}.yml", folder / f"mediamtx-{self.port}.log"
        self._server, self._publishers = None, {}
        user, password = login or ("any", "")
        paths = {path: {"source": url, "rtspTransport": "tcp"} for path, url in (relays or {}).items()}
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtpAddress": f"127.0.0.1:{udp}",
            "rtcpAddress": f"127.0.0.1:{udp + 1}",
            "rtspTransports": list(transports),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": paths | {"all_others": {}},
        }
        self._config.write_text(json.dumps(settings | more))

    def url(self, path, login=""):
        return f"rtsp://{login and login + '@'}127.0.0.1:{self.port}/{path}"

    def start(self):
        with self._log.open("w") as log:
            self._server = subprocess.Popen(["mediamtx", self._config], stdout=log, stderr=log, cwd=self._config.parent)
        wait_until(lambda: "listener opened" in self._log.read_text() or self._server.poll() is not None, "mediamtx")
        assert self._server.poll() is None, self._log.read_text()
        return self

    def publish(self, path, clip, loop=True):
        """Plays `clip` at its own pace with no encoding, in place of whatever was on `path`."""
        self.unpublish(path)
        before = self._log.read_text().count(sign := f"is publishing to path '{path}'")
        command = ["ffmpeg", "-nostdin", "-v", "fatal", "-re", "-stream_loop", "-1" if loop else "0", "-i", clip]
        output = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", self.url(path)]
        self._publishers[path] = subprocess.Popen(command + output)
        wait_until(lambda: self._log.read_text().count(sign) > before, f"ffmpeg to publish {path}")
        return self.url(path)

    def unpublish(self, path):
        if publisher := self._publishers.pop(path, None):
            publisher.kill()
            publisher.wait()

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def kill(self):
        for path in list(self._publishers):
            self.unpublish(path)
        if self._server:
            self._server.kill()
            self._server.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
