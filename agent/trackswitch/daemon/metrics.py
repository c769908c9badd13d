"""Prometheus metrics at /metrics, and the daemon's own health at /healthz."""

import errno
import socket
import socketserver
import threading
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from trackswitch.config.endpoints import HostPort
from trackswitch.daemon.camera import Camera
from trackswitch.errors import TrackswitchError
from trackswitch.store.history import History

MEANINGS = {
    "camera_up": "1 while the camera is live.",
    "camera_state": "1 for the camera's state and reason.",
    "camera_reliable": "1 while its tracks can be trusted.",
    "camera_fps": "Frames analysed a second.",
    "camera_latency_seconds": "From decoding to publishing.",
    "camera_failures_total": "Connections that failed or broke.",
    "frames_received_total": "Frames received.",
    "frames_analysed_total": "Frames analysed.",
    "frames_dropped_total": "Frames left out for want of time.",
    "searches_hurried_total": "Detection passes left out for want of time.",
    "predicted_f": "Each tracker's predicted F-measure.",
    "alarm_active": "1 for each active alarm.",
    "zone_occupancy": "Objects in a zone.",
    "line_crossings_total": "Crossings of a line.",
}


def _samples(camera: Camera) -> Iterator[tuple[str, dict[str, str], float]]:
    status, continuity = camera.status, camera.continuity
    yield "camera_up", {}, status.state == "live"
    yield "camera_state", {"state": status.state, "reason": status.reason or ""}, 1
    yield "camera_reliable", {}, status.reliable
    yield "camera_fps", {}, status.fps
    if status.latency_ms is not None:
        yield "camera_latency_seconds", {}, status.latency_ms / 1000
    yield "camera_failures_total", {}, continuity.failures
    yield "frames_received_total", {}, continuity.received
    yield "frames_analysed_total", {}, continuity.analysed
    yield "frames_dropped_total", {}, status.dropped
    yield "searches_hurried_total", {}, status.hurried
    if status.quality:
        yield from (("predicted_f", {"tracker": name}, f) for name, f in status.quality.predicted.items())
    yield from (("alarm_active", {"alarm": alarm.name}, 1) for alarm in status.alarms)
    yield from (("zone_occupancy", {"zone": zone}, count) for zone, count in status.zones.items())
    for line, counted in status.lines.items():
        yield from (("line_crossings_total", {"line": line, "direction": way}, n) for way, n in counted.totals.items())


class _Cameras(Collector):
    def __init__(self, cameras: Callable[[], Iterable[Camera]]) -> None:
        self._cameras = cameras

    def collect(self) -> Iterable[Metric]:
        families = {
            name: Metric(f"trackswitch_{name.removesuffix('_total')}", text, "counter" if "_total" in name else "gauge")
            for name, text in MEANINGS.items()
        }
        for camera in self._cameras():
            for name, labels, value in _samples(camera):
                families[name].add_sample(f"trackswitch_{name}", {"camera": camera.name} | labels, float(value))
        return families.values()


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
        problem: Callable[[], str | None],
    ) -> None:
        self.problem, self.registry = problem, CollectorRegistry()
        self.registry.register(_Cameras(cameras))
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
