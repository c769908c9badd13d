"""An HTTP camera on loopback: /mjpeg and /flv at 10 frames a second and /still.jpg, for those who know the password."""

import contextlib
import itertools
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import av
import cv2

from support.clips import picture


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if parse_qs(url.query).get("password", [None]) != [self.server.password]:
            self.send_error(401)
        elif self.server.refusals:
            self.send_error(self.server.refusals.pop())
        elif url.path.endswith(".jpg"):
            self._begin("image/jpeg")
            self.wfile.write(self.server.still)
        elif url.path not in ("/mjpeg", "/flv", "/page"):
            self.send_error(404)
        else:
            with contextlib.suppress(OSError, av.FFmpegError):
                getattr(self, url.path[1:])()

    def page(self):
        self._begin("text/html")
        self.wfile.write(b"<html>Welcome to your camera</html>")

    def mjpeg(self):
        self._begin("multipart/x-mixed-replace; boundary=frame")
        for _, image in self._pictures():
            jpeg = cv2.imencode(".jpg", image)[1].tobytes()
            self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
            self.wfile.write(jpeg + b"\r\n")

    def flv(self):
        self._begin("video/x-flv")
        with av.open(SimpleNamespace(write=self.wfile.write), "w", "flv", {"flush_packets": "1"}) as container:
            options = {"tune": "zerolatency", "preset": "ultrafast", "g": "10", "threads": "1"}
            stream = container.add_stream("libx264", 10, options=options, width=160, height=120)
            for index, image in self._pictures():
                frame = av.VideoFrame.from_ndarray(image, format="bgr24")
                frame.pts = index
                container.mux(stream.encode(frame))

    def _begin(self, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def _pictures(self):
        began = time.monotonic()
        for index in itertools.count():
            if self.server.closed.wait(began + index / 10 - time.monotonic()):
                return
            yield index, picture(index, self.server.size)

    def log_message(self, *_):
        pass


class WebCamera(ThreadingHTTPServer):
    def __init__(self, password=None, size=(160, 120), tls=None):
        """`tls` is a server's SSLContext. The next requests get the statuses in `refusals`."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.password, self.size, self.closed = password, size, threading.Event()
        self.still, self.refusals = cv2.imencode(".jpg", picture(9))[1].tobytes(), []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()
