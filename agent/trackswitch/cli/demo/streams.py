"""Serves the simulated cameras as MJPEG over HTTP on loopback, so that the daemon reads them as it would real ones."""

import contextlib
import functools
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from trackswitch.cli.demo.cameras import Simulated


@contextlib.contextmanager
def streaming(cameras: Mapping[str, Simulated], received: Callable[[str], int]) -> Iterator[str]:
    """Gives the address under which each camera has its name.

    The scenes keep to the clock, so a slow machine skips frames. Each one sent is noted under the number that the
    daemon will give it, which follows those that it has already `received`.
    """
    stop, began = threading.Event(), functools.cache(time.monotonic)  # from the first request

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if (name := self.path[1:]) not in cameras:
                self.send_error(404)
                return
            with contextlib.suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                camera, index = cameras[name], -1
                for number in itertools.count(received(name) + 1):
                    index = max(index + 1, int((time.monotonic() - began()) * camera.scene.rate))
                    jpeg = camera.jpeg(index)
                    if stop.wait(began() + (index + 1) / camera.scene.rate - time.monotonic()):
                        return
                    camera.note_sent(number, index)
                    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    self.wfile.write(header + jpeg + b"\r\n")

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="demo cameras", daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            stop.set()
            server.shutdown()
