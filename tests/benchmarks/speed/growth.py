"""How time grows with ten times the pixels, the objects and the running time."""

import itertools
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed import clips, timing
from trackswitch.config.tracking import Tracking
from trackswitch.lab.simulator import Scene, Walker
from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Pipeline
from trackswitch.source.recording import Recording

SIZES = (1214, 684), (3840, 2160)
BITS_A_PIXEL = 0.1
FRAMES = 90
CROWD_SIZE = 1280, 960


def pixels(video: Path, work: Path, repeats: int) -> None:
    runs: timing.Work = {}
    for width, height in SIZES:
        images = itertools.islice(Recording(video).images(), FRAMES)
        bit_rate = round(BITS_A_PIXEL * width * height * clips.RATE)
        clip = clips.encode(images, (width, height), clips.path_for(video, work, height), bit_rate)
        runs[f"{width}x{height}"] = partial(timing.track, clip)
    timing.compare("ten times the pixels", runs, FRAMES, repeats)


def objects(repeats: int) -> None:
    """People on a grid, in a picture that is tracked at its full size so that 200 can be told apart."""
    crowds = {count: _crowd(count) for count in (20, 200)}
    for tracker in ("auto", "cc"):
        run = partial(_follow, Tracking(tracker=tracker, working_width=CROWD_SIZE[0]))
        runs: timing.Work = {f"{run(frames)} of {count}": partial(run, frames) for count, frames in crowds.items()}
        timing.compare(f"ten times the objects, by {tracker}: tracked, of those in view", runs, FRAMES, repeats)


def running_time(clip: Path) -> None:
    pipeline, count, passes = Pipeline(), itertools.count(), []
    for _ in range(10):
        began = time.process_time()
        for frame in Recording(clip):
            frame.pts = next(count) / clips.RATE
            pipeline.process(frame)
        passes.append(time.process_time() - began)
    print(f"ten times the running time\n  {sum(passes) / passes[0]:.2f}x", flush=True)


def _crowd(count: int) -> list[Frame]:
    places = np.random.default_rng(0).permutation(list(itertools.product(range(20), range(10))))[:count]
    seconds = FRAMES / clips.RATE
    starts = places * (0.04, 0.09) + (0.04, 0.12)
    walkers = [Walker([(0, x, y), (seconds, x + 0.16, y)]) for x, y in starts.tolist()]
    scene = Scene(walkers, size=CROWD_SIZE, rate=clips.RATE, seconds=seconds, scale=0.05)
    return [Frame.from_image(image, index / clips.RATE) for index, image in enumerate(scene.images())]


def _follow(settings: Tracking, frames: list[Frame]) -> int:
    """Gives the number of tracks in the last frame."""
    pipeline = Pipeline(settings)
    return [len(pipeline.process(frame).tracks.tracks) for frame in frames][-1]
