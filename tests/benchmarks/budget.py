"""Whether sharing the budget beats an equal split, on a mix of busy and quiet live cameras.

    PYTHONPATH=tests python -m benchmarks.budget BUSY_SEQUENCE ... --detector MODEL.onnx

Each labelled sequence is a busy camera, which plays it over and over at its own pace. The quiet cameras show the same
views with no one in them. A first run has no limit. The other two get `--share` of the CPU that it spent on tracking,
beside what it spent on all else. It needs an otherwise idle machine, and takes about two and a half minutes.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import av
import cv2
import numpy as np

from support.daemons import Recorder
from trackswitch.config import parse
from trackswitch.daemon import Daemon, allocation
from trackswitch.lab.labels.rows import FRAME
from trackswitch.lab.scoring import score
from trackswitch.lab.sequence import open_sequence
from trackswitch.messages import Switch
from trackswitch.store.rows import mot_rows

GRAIN, QUIET_S = 1.5, 4


def write_empty_view(sequence, path):
    """The sequence's median, with a sensor's grain."""
    view = np.median(list(itertools.islice(sequence.images(), 0, None, max(sequence.length // 15, 1))), 0)
    rng, (width, height) = np.random.default_rng(0), sequence.size
    with av.open(path, "w") as container:
        options = {"preset": "veryfast"}
        stream = container.add_stream("libx264", round(sequence.rate), options=options, width=width, height=height)
        for _ in range(round(QUIET_S * sequence.rate)):
            image = cv2.convertScaleAbs(view + rng.normal(0, GRAIN, (height, width, 1)))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    return path


def split_equally(ladders, cores, held):
    places = zip(ladders, held, strict=True)
    return [allocation.allocate([ladder], cores / len(ladders), [level])[0] for ladder, level in places]


def scored(sequence, messages):
    """F and HOTA of one playing at a time, weighted by its frames. A dropped frame's objects count as missed."""
    figures, frames = [], []
    for lap, group in itertools.groupby(messages, lambda message: (message.frame - 1) // sequence.length):
        played, before = list(group), lap * sequence.length
        first, last = played[0].frame - before, played[-1].frame - before
        rows = np.array([row for message in played for row in mot_rows(message)], float).reshape(-1, 9)
        rows[:, FRAME] -= before
        truth = sequence.labels[(sequence.labels[:, FRAME] >= first) & (sequence.labels[:, FRAME] <= last)]
        if len(truth):
            scores = score(truth, rows)
            figures.append((scores.f, scores.hota))
            frames.append(last - first + 1)
    return np.average(figures, 0, frames)


def measure(cameras, busy, cpu, options, seconds):
    with tempfile.TemporaryDirectory() as state:
        defaults = {"loop": True, "detector": options.detector}
        tables = {"state": state, "cpu": cpu, "publish": [{"bind": "tcp://127.0.0.1:0"}], "defaults": defaults}
        with Daemon(parse(tables | {"cameras": cameras})) as daemon, Recorder(daemon.addresses) as heard:

            def clocks():
                tracking_s = sum(camera.usage.cpu_s for camera in daemon.cameras.values())
                return np.array([time.monotonic(), time.process_time(), tracking_s])

            time.sleep(options.settle)
            began = clocks()
            time.sleep(seconds)
            lasted, *cpu_s = clocks() - began
            dropped = sum(camera.status.dropped for camera in daemon.cameras.values())
            tracks = {name: heard.of("tracks", name, began[0]) for name in cameras}
            switches = sum(isinstance(event, Switch) for event in heard.of("event", after=began[0]))
    f, hota = np.mean([scored(sequence, tracks[name]) for name, sequence in busy.items()], 0)
    return {
        "f": round(f, 1),
        "hota": round(hota, 1),
        "cores": round(cpu_s[0] / lasted, 3),
        "tracking_cores": round(cpu_s[1] / lasted, 3),
        "dropped": dropped,
        "switches": switches,
        "usual": {name: Counter(m.tracker for m in each).most_common(1)[0][0] for name, each in tracks.items()},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("busy", type=Path, nargs="+", help="folders with video.mp4 and labels")
    parser.add_argument("--detector", required=True)
    parser.add_argument("--quiet", type=int, default=6, help="cameras")
    parser.add_argument("--share", type=float, default=0.75)
    parser.add_argument("--settle", type=float, default=20, help="seconds")
    parser.add_argument("--seconds", type=float, default=35)
    options = parser.parse_args()
    busy = {f"busy{number}": open_sequence(path) for number, path in enumerate(options.busy)}
    with tempfile.TemporaryDirectory() as folder:
        views = [write_empty_view(sequence, Path(folder, f"{name}.mp4")) for name, sequence in busy.items()]
        sources = {name: path / "video.mp4" for name, path in zip(busy, options.busy, strict=True)}
        sources |= {f"quiet{number}": views[number % len(views)] for number in range(options.quiet)}
        cameras = {name: {"source": str(path)} for name, path in sources.items()}
        free = measure(cameras, busy, 1000, options, options.seconds / 2)
        print(json.dumps({"budget": "unlimited"} | free), flush=True)
        cpu = round(float(free["cores"] - (1 - options.share) * free["tracking_cores"]), 3)
        for name, allocate in ("shared", allocation.allocate), ("equal", split_equally):
            with mock.patch("trackswitch.daemon.budget.allocate", allocate):
                result = measure(cameras, busy, cpu, options, options.seconds)
            print(json.dumps({"budget": name, "cpu": cpu} | result), flush=True)


if __name__ == "__main__":
    main()
