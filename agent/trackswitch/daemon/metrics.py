"""Prometheus metrics at /metrics, and the daemon's own health at /healthz."""

import errno
import socket
import socketserver
import threading
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler
from itertools import chain

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from trackswitch.alerts.box import BoxAlerts
from trackswitch.alerts.metrics import Sample, Samples, outlet_samples, status_samples
from trackswitch.config.endpoints import HostPort
from trackswitch.daemon.camera import Camera
from trackswitch.errors import TrackswitchError
from trackswitch.store.history import History

MEANINGS = {
    "camera_failures_total": "Connections that failed or broke.",
    "frames_received_total": "Frames received.",
    "frames_analysed_total": "Frames analysed.",
}


def _samples(cameras: Iterable[Camera]) -> Iterator[Sample]:
    for camera in cameras:
        labels, continuity = {"camera": camera.name}, camera.continuity
        yield from status_samples(camera.status, labels)
        yield "camera_failures_total", labels, continuity.failures
        yield "frames_received_total", labels, continuity.received
        yield "frames_analysed_total", labels, continuity.analysed


class _History(Collector):
    def __init__(self, history: History) -> None:
        self._history = history

    def collect(self) -> Iterable[Metric]:
        history, prefix = self._history, "trackswitch_history"
        yield GaugeMetricFamily(f"{prefix}_up", "1 while events can be stored.", not history.failing)
        yield GaugeMetricFamily(f"{prefix}_damaged", "1 if a damaged file was set aside.", history.was_damaged)
        yield GaugeMetricFamily(f"{prefix}_waiting", "Events and counts that are not yet stored.", history.waiting)
        yield CounterMetricFamily(f"{prefix}_lost", "Events and counts that could not be stored.", history.lost)


class _Handler(BaseHTTPRequestHandler):
    server: MetricsServer
    timeout = 5

    def do_GET(self) -> None:
        path, kind = self.path.partition("?")[0], "text/plain; charset=utf-8"
        if path == "/metrics":
            code, kind, body = 200, CONTENT_TYPE_LATEST, generate_latest(self.server.registry)
        elif path == "/healthz":
            problem = self.server.problem()
            code, body = 503 if problem else 200, f"{problem or 'ok'}\n".encode()
        else:
            code, body = 404, b"Try /metrics or /healthz.\n"
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Scrapes are not news."""


class MetricsServer(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(
        self,
        listen: HostPort,
        cameras: Callable[[], Iterable[Camera]],
        history: History,
        alerts: BoxAlerts,
        problem: Callable[[], str | None],
    ) -> None:
        self.problem, self.registry = problem, CollectorRegistry()
        self.registry.register(Samples(lambda: chain(_samples(cameras()), outlet_samples(alerts.outlets)), MEANINGS))
        self.registry.register(_History(history))
        ProcessCollector(registry=self.registry)
        self.address_family = socket.AF_INET6 if ":" in listen.host else socket.AF_INET
        try:
            super().__init__((listen.host.replace("*", ""), listen.port), _Handler)
        except OSError as error:
            cause = "the port is already in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise TrackswitchError(f"cannot serve metrics on {listen}: {cause}") from None
        threading.Thread(target=self.serve_forever, args=(0.25,), name="metrics", daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """A scraper that hangs up is not news either."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()
