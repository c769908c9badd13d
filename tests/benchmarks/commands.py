"""Every other interface on a small and a large input, outside the test suite.

    PYTHONPATH=tests python -m benchmarks.commands

The inputs are simulated, and are kept in build/speed. Times are of the whole command, with its start.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from support.browser import Box, chromium, dashboard, live_status
from trackswitch.lab.simulator import random_scene

WORK = Path("build/speed")
SCENES = {"small": {"size": (384, 288), "seconds": 4}, "large": {"size": (1920, 1080), "seconds": 20}}
CROWDS = {"small": (180, 6), "large": (3000, 150)}
"""Frames, and objects in each."""
API = """
import sys, cv2
from trackswitch import Frame, Pipeline
pipeline, video = Pipeline(), cv2.VideoCapture(sys.argv[1])
while (image := video.read()[1]) is not None:
    pipeline.process(Frame.from_image(image, video.get(cv2.CAP_PROP_POS_FRAMES) / 15))
"""
TRACKEVAL = """
import sys, numpy, pathlib
from support.reference_scores import trackeval_scores
trackeval_scores(*(numpy.loadtxt(path, delimiter=",") for path in sys.argv[1:3]), pathlib.Path(sys.argv[3]), "MOT17")
"""


def timed(*words):
    began, before = time.monotonic(), os.times()
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    subprocess.run([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL, check=True, env=env)
    return f"{time.monotonic() - began:6.2f} s, {sum(os.times()[2:4]) - sum(before[2:4]):6.2f} s of CPU"


def sequence(size):
    folder = WORK / f"scene-{size}"
    if not folder.exists():
        shutil.move(random_scene(77, people=9, rate=15, **SCENES[size]).write_sequence(WORK / "draft"), folder)
    return folder


def crowd(folder, frames, count):
    """Labels that drift, and tracks with errors, misses and changes of id."""
    rng = np.random.default_rng(0)
    frame, slot = np.repeat(np.arange(1, frames + 1), count), np.tile(np.arange(count), frames)
    lives, age = np.divmod(frame + 7 * slot, 300)
    ids = lives * count + slot + 1
    starts, speeds = rng.uniform(0, (1900, 1000), (ids.max() + 1, 2)), rng.normal(0, 1, (ids.max() + 1, 2))
    rest = np.tile((50, 120, 1, 1, 1), (len(ids), 1))
    truth = np.column_stack([frame, ids, starts[ids] + speeds[ids] * age[:, None], rest])
    tracks = truth.copy()
    tracks[:, 2:6] += rng.normal(0, 5, (len(ids), 4))
    tracks[:, 1] += 100_000 * ((frame + 3 * slot) // 170 % 2)
    for name, rows in (("truth", truth), ("tracks", tracks[rng.random(len(ids)) < 0.9])):
        np.savetxt(folder / f"{name}.txt", rows, fmt="%.7g", delimiter=",")
    return folder / "truth.txt", folder / "tracks.txt"


def commands(size, out):
    folder, (truth, tracks) = sequence(size), crowd(out, *CROWDS[size])
    video, versions = folder / "video.mp4", ("--versions", "noise=0.05", "--versions", "crf=40")
    ours = {
        "--help": ["--help"],
        "track": ["track", video, "--out", out / "rows.txt"],
        "track --messages": ["track", video, "--out", out / "rows.txt", "--messages", out / "messages.jsonl"],
        "track --render": ["track", video, "--out", out / "rows.txt", "--render", out / "tracks.mp4"],
        "quality": ["quality", video],
        "distort": ["distort", folder, "--out", out / "versions", *versions],
        "bench": ["bench", folder, "--out", out / "bench", "--trackers", "auto,cc", *versions],
        "train": ["train", folder, "--out", out / "selector", "--excerpts", 4, "--scenes", 0],
        "eval": ["eval", "--truth", truth, "--tracks", tracks],
    }
    others = {"TrackEval": ["-c", TRACKEVAL, truth, tracks, out / "trackeval"], "Python API": ["-c", API, video]}
    return {name: ["-m", "trackswitch", *words] for name, words in ours.items()} | others


def first_page(cameras):
    """Seconds from opening the overview until it shows every camera."""
    with contextlib.ExitStack() as stack:
        box = stack.enter_context(Box("box"))
        address, page = stack.enter_context(dashboard(box.endpoint))[1], stack.enter_context(chromium()).new_page()
        box.wait_for("status/")
        for camera in range(cameras):
            box.send(f"cam{camera}", live_status())
        began = time.monotonic()
        page.goto(address)
        page.locator(".tile").nth(cameras - 1).wait_for()
        return time.monotonic() - began


if __name__ == "__main__":
    for size, cameras in (("small", 4), ("large", 200)):
        with tempfile.TemporaryDirectory() as out:
            for name, words in commands(size, Path(out)).items():
                print(f"{size} {name:18}{timed(*words)}", flush=True)
        print(f"{size} {'dashboard':18}{first_page(cameras):6.2f} s, with {cameras} cameras", flush=True)
