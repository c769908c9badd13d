"""`PYTHONPATH=tests python -m benchmarks.speed VIDEO [--yolo MODEL.onnx]`"""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import cv2
import cyclopts
import numpy as np

from benchmarks.speed import clips, composed, growth, key_frames, peers, timing
from benchmarks.speed.timing import Work, compare
from trackswitch.config.tracking import Tracking
from trackswitch.picture.frame import Frame
from trackswitch.picture.quality import Meter
from trackswitch.source.recording import Recording
from trackswitch.warmup import warm_up
from trackswitch_kernels import quality

SMALL, LARGE = clips.BIT_RATES
Part = Literal["measures", "peers", "growth", "key-frames"]


def main(
    video: Path,
    *,
    yolo: Path | None = None,
    only: tuple[Part, ...] = get_args(Part),
    work: Path = Path("build/speed"),
    repeats: int = 3,
) -> None:
    """Time the product beside its peers on a busy clip. Run it on idle cores.

    Parameters
    ----------
    yolo
        A detector for the second peer, such as YOLOX-nano.
    only
        A part to run. May be repeated.
    work
        Where the encoded clips are kept.
    """
    cv2.setNumThreads(1)
    work.mkdir(parents=True, exist_ok=True)

    def encoded() -> tuple[Path, Path, Path]:
        warm_up(Tracking())
        return clips.busy(video, SMALL, work), clips.busy(video, LARGE, work), clips.empty(video, LARGE, work)

    timing.apart(encoded)  # a first run then starts from the same heap as a later one
    small, large, empty = encoded()
    parts: dict[Part, list[Callable[[], object]]] = {
        "measures": [partial(_measures, large, repeats)],
        "peers": [partial(_peers, small, large, empty, yolo, repeats)],
        "growth": [
            partial(growth.pixels, video, work, repeats),
            partial(growth.objects, repeats),
            partial(growth.running_time, small),
        ],
        "key-frames": [partial(key_frames.savings, empty, repeats), partial(key_frames.visits, work)],
    }
    for name in only:
        for part in parts[name]:
            timing.apart(part)


def _peers(small: Path, large: Path, empty: Path, yolo: Path | None, repeats: int) -> None:
    for title, clip in (("busy 640x480", small), ("busy 1080p", large)):
        others: Work = {"MOG2 + ByteTrack": lambda clip=clip: peers.track(clip, peers.mog2())}  # type: ignore[misc]
        if yolo:
            others["YOLO + ByteTrack"] = partial(peers.track, clip, peers.yolo(yolo))
        _tracking(title, clip, others, repeats)
    _tracking("empty 1080p", empty, {}, repeats)


def _measures(clip: Path, repeats: int) -> None:
    """The kernels read the decoder's planes, and OpenCV is given full-range copies that cost it nothing."""
    frames = list(itertools.islice(Recording(clip), 61))
    stored = [(frame.plane(0), previous.plane(0)) for previous, frame in itertools.pairwise(frames)]
    full = [(luma.full_range(), previous.full_range()) for luma, previous in stored]
    np.testing.assert_allclose(composed.measures(*full[0]), quality.paper_measures(*stored[0]), rtol=1e-4)
    three: Work = {
        "kernels": lambda: list(itertools.starmap(quality.paper_measures, stored)),
        "OpenCV calls": lambda: list(itertools.starmap(composed.measures, full)),
    }
    compare("the three measures, 1080p", three, len(stored), 5 * repeats)
    length = timing.decode(clip)
    everything: Work = {
        "decoding alone": partial(timing.decode, clip),
        "kernels": lambda: _measure_all(frames, length),
    }
    compare("all measures, 1080p", everything, length, repeats)
    timing.keep_freed_memory()
    compare("the three measures, 1080p, with freed memory kept", three, len(stored), 5 * repeats)


def _measure_all(frames: list[Frame], count: int) -> None:
    meter = Meter()
    for number, frame in zip(range(count), itertools.cycle(frames)):
        frame.pts = number / clips.RATE
        assert meter.see(frame)


def _tracking(title: str, clip: Path, others: Work, repeats: int) -> None:
    ours: Work = {"track": partial(timing.track, clip), "track --messages": partial(timing.track, clip, messages=True)}
    compare(title, {"decoding alone": partial(timing.decode, clip), **ours, **others}, timing.decode(clip), repeats)


if __name__ == "__main__":
    cyclopts.run(main)
