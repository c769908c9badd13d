"""`python -m trackswitch.lab.speed VIDEO [--yolo MODEL.onnx]`"""

import itertools
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import cv2
import cyclopts
import numpy as np

from trackswitch.lab.speed import clips, composed, growth, key_frames, peers, timing
from trackswitch.lab.speed.timing import Work, compare
from trackswitch.quality import Meter
from trackswitch.settings import Tracking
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
    warm_up(Tracking())
    small, large, empty = (
        clips.busy(video, SMALL, work),
        clips.busy(video, LARGE, work),
        clips.empty(video, LARGE, work),
    )
    if "measures" in only:
        _measures(large, repeats)
    if "peers" in only:
        for title, clip in (("busy 640x480", small), ("busy 1080p", large)):
            others: Work = {"MOG2 + ByteTrack": lambda clip=clip: peers.track(clip, peers.mog2())}  # type: ignore[misc]
            if yolo:
                others["YOLO + ByteTrack"] = partial(peers.track, clip, peers.yolo(yolo))
            _tracking(title, clip, others, repeats)
        _tracking("empty 1080p", empty, {}, repeats)
    if "growth" in only:
        growth.pixels(video, work, repeats)
        growth.objects(repeats)
        growth.running_time(small)
    if "key-frames" in only:
        key_frames.savings(empty, repeats)
        key_frames.visits(work)


def _measures(clip: Path, repeats: int) -> None:
    frames = list(itertools.islice(Recording(clip), 61))
    pairs = [(frame.y, previous.y) for previous, frame in itertools.pairwise(frames)]

    def kernels(luma: np.ndarray, previous: np.ndarray) -> tuple[float, float, float]:
        return quality.signal_activity(luma), quality.edge_entropy(luma), quality.mssim(luma, previous)

    np.testing.assert_allclose(composed.measures(*pairs[0]), kernels(*pairs[0]), rtol=1e-4)
    three: Work = {
        "kernels": lambda: list(itertools.starmap(kernels, pairs)),
        "OpenCV calls": lambda: list(itertools.starmap(composed.measures, pairs)),
    }
    compare("the three measures, 1080p", three, len(pairs), repeats)
    compare("all measures, 1080p", {"kernels": lambda: list(map(Meter().see, frames))}, len(frames), repeats)


def _tracking(title: str, clip: Path, others: Work, repeats: int) -> None:
    work: Work = {"track": partial(timing.track, clip), "decoding alone": partial(timing.decode, clip), **others}
    compare(title, work, timing.decode(clip), repeats)


if __name__ == "__main__":
    cyclopts.run(main)
