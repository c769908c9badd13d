"""The daemon's cost on live RTSP, outside the test suite.

    PYTHONPATH=tests python -m benchmarks.live CLIP --cameras 1 4 24

CLIP is served as it is, by mediamtx and ffmpeg on this machine, so they take a little of the same cores. Cameras
that share a publisher get their frames at the same instant, which is harder than real ones.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
import psutil
import zmq

from support.daemons import DaemonProcess
from support.rtsp import MediaServer
from trackswitch.selector.schedule import MEASURING_PERIOD_S

SETTLE_S = 8


class Seen(msgspec.Struct):
    camera: str
    kind: str
    time: float
    frame: int = 0
    hurried: int = 0


def listen(socket, seconds):
    """The frame numbers of each camera, every frame's seconds from being decoded to arriving here, and the count of
    detection passes that were left out."""
    frames, latencies, hurried, until = {}, [], {}, time.monotonic() + seconds
    while time.monotonic() < until:
        body = socket.recv_multipart()[1]
        arrived, seen = time.time(), msgspec.json.decode(body, type=Seen)
        if seen.kind == "status":
            hurried.setdefault(seen.camera, []).append(seen.hurried)
        else:
            frames.setdefault(seen.camera, []).append(seen.frame)
            latencies.append(arrived - seen.time)
    return frames, latencies, sum(totals[-1] - totals[0] for totals in hurried.values())


def measure(folder, urls, cameras, seconds, words):
    sources = [urls[number % len(urls)] for number in range(cameras)]
    with DaemonProcess(folder, *sources, *words) as daemon, zmq.Context() as context, context.socket(zmq.SUB) as socket:
        process = psutil.Process(daemon.wait_until_ready().process.pid)
        socket.linger, socket.rcvtimeo = 0, 30_000
        socket.subscribe("tracks/")
        socket.subscribe("status/")
        socket.connect(daemon.endpoint)
        listen(socket, SETTLE_S)
        before = sum(process.cpu_times()[:2])
        frames, latencies, hurried = listen(socket, seconds)
        cpu_s = sum(process.cpu_times()[:2]) - before
        assert len(frames) == cameras, f"only {len(frames)} cameras gave tracks:\n{daemon.output}"
        sent = sum(numbers[-1] - numbers[0] + 1 for numbers in frames.values())
        return {
            "cameras": cameras,
            "fps_a_camera": round(sent / cameras / seconds, 1),
            "dropped_percent": round(100 * (1 - len(latencies) / sent), 2),
            "hurried_percent": round(100 * hurried / (cameras * (seconds - 1) / MEASURING_PERIOD_S), 1),
            "latency_p50_ms": round(1000 * np.percentile(latencies, 50), 1),
            "latency_p99_ms": round(1000 * np.percentile(latencies, 99), 1),
            "cores": round(cpu_s / seconds, 2),
            "cpu_ms_a_frame": round(1000 * cpu_s / sent, 2),
            "rss_mb": round(process.memory_info().rss / 1e6),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `trackswitch run`.")
    parser.add_argument("clip", type=Path)
    parser.add_argument("--cameras", type=int, nargs="+", default=[1, 4, 24])
    parser.add_argument("--publishers", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=30)
    options, words = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder, MediaServer(Path(folder)) as server:
        urls = [server.publish(f"clip{n}", options.clip) for n in range(min(options.publishers, max(options.cameras)))]
        for cameras in options.cameras:
            print(json.dumps(measure(Path(folder), urls, cameras, options.seconds, words)), flush=True)


if __name__ == "__main__":
    main()
