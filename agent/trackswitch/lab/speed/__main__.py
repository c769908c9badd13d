"""`python -m trackswitch.lab.speed VIDEO [--yolo MODEL.onnx]`"""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import cv2
import cyclopts
import numpy as np

from trackswitch.frame import Frame
from trackswitch.lab.speed import clips, composed, peers
from trackswitch.monitor import Monitoring
from trackswitch.offline.track import track_recording
from trackswitch.quality import Meter
from trackswitch.settings import Tracking
from trackswitch.source.recording import Recording
from trackswitch.warmup import warm_up
from trackswitch_kernels import quality

SMALL, LARGE = clips.BIT_RATES
Work = dict[str, Callable[[], object]]


def main(video: Path, *, yolo: Path | None = None, work: Path = Path("build/speed"), repeats: int = 3) -> None:
    """Time the product beside its peers on a busy clip. Run it on idle cores.

    Parameters
    ----------
    yolo
        A detector for the second peer, such as YOLOX-nano.
    work
        Where the encoded clips are kept.
    """
    cv2.setNumThreads(1)
    work.mkdir(parents=True, exist_ok=True)
    warm_up(Tracking())
    large = clips.busy(video, LARGE, work)
    _measures(large, repeats)
    for title, clip in (("busy 640x480", clips.busy(video, SMALL, work)), ("busy 1080p", large)):
        others: Work = {"MOG2 + ByteTrack": lambda clip=clip: peers.track(clip, peers.mog2())}  # type: ignore[misc]
        if yolo:
            others["YOLO + ByteTrack"] = partial(peers.track, clip, peers.yolo(yolo))
        _tracking(title, clip, others, repeats)
    _tracking("empty 1080p", clips.empty(video, LARGE, work), {}, repeats)


def _measures(clip: Path, repeats: int) -> None:
    frames = [Frame(frame.y.copy(), frame.uv, frame.pts) for frame in itertools.islice(Recording(clip), 61)]
    pairs = [(frame.y, previous.y) for previous, frame in itertools.pairwise(frames)]

    def kernels(luma: np.ndarray, previous: np.ndarray) -> tuple[float, float, float]:
        return quality.signal_activity(luma), quality.edge_entropy(luma), quality.mssim(luma, previous)

    np.testing.assert_allclose(composed.measures(*pairs[0]), kernels(*pairs[0]), rtol=1e-4)
    three: Work = {
        "kernels": lambda: list(itertools.starmap(kernels, pairs)),
        "OpenCV calls": lambda: list(itertools.starmap(composed.measures, pairs)),
    }
    _compare("the three measures, 1080p", three, len(pairs), repeats)
    _compare("all measures, 1080p", {"kernels": lambda: list(map(Meter().see, frames))}, len(frames), repeats)


def _tracking(title: str, clip: Path, others: Work, repeats: int) -> None:
    recording = Recording(clip)
    ours = partial(track_recording, recording, Tracking(), Monitoring(), "cam1", clip.with_suffix(".txt"))
    _compare(title, {"track": ours, "decoding alone": partial(_decode, clip), **others}, _decode(clip), repeats)


def _decode(clip: Path) -> int:
    with av.open(clip) as container:
        container.streams.video[0].thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def _compare(title: str, work: Work, frames: int, repeats: int) -> None:
    """Prints the least CPU time of each, taken in turns, and its ratio to the first."""
    best = dict.fromkeys(work, np.inf)
    for _, name in itertools.product(range(repeats), work):
        began = time.process_time()
        work[name]()
        best[name] = min(best[name], 1000 * (time.process_time() - began) / frames)
    print(title)
    for name, ms in best.items():
        print(f"  {name:18}{ms:7.2f} ms a frame {ms / next(iter(best.values())):7.2f}x", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
