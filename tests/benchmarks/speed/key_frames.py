"""Could an idle camera have only its key frames decoded, and be woken by the size of its packets?

A person shows at the picture's edge between two key frames. The threshold is the lowest that the same camera's idle
packets allow, chosen with hindsight, so no real rule could notice more without also waking for nothing.
"""

import itertools
from functools import partial
from pathlib import Path

import av
import numpy as np

from benchmarks.speed import clips, timing
from trackswitch.lab.simulator import Scene, Walker
from trackswitch.pipeline import Pipeline
from trackswitch.source.recording import Recording

SIZE, BIT_RATE = (1280, 720), 1_500_000
SETTLED_S, VISIT_S = 6, (12.2, 13.8)


def savings(empty: Path, repeats: int) -> None:
    work: timing.Work = {
        "every frame": partial(timing.decode, empty),
        "key frames only": partial(timing.decode, empty, only_keys=True),
    }
    timing.compare("decoding the empty 1080p clip", work, timing.decode(empty), repeats)


def visits(work: Path) -> None:
    print("a visit between key frames: largest packet over the largest idle one, and whether it was tracked")
    for bit_rate, noise, scale in itertools.product((BIT_RATE, None), (1.5, 5), (0.08, 0.25)):
        path = work / f"visit-{bit_rate}-{noise}-{scale}.mp4"
        clips.encode(_visit(noise, scale).images(), SIZE, path, bit_rate)
        with av.open(path) as container:
            sizes = np.array([0 if packet.is_keyframe else packet.size for packet in container.demux(video=0)])
        settled, start, end = (round(seconds * clips.RATE) for seconds in (SETTLED_S, *VISIT_S))
        ratio, pipeline = sizes[start:end].max() / sizes[settled:start].max(), Pipeline()
        tracked = any([pipeline.process(frame).tracks.tracks for frame in Recording(path)][start:end])
        control = "constant bit rate" if bit_rate else "constant quality"
        verdicts = "wakes" if ratio > 1 else "sleeps", "tracked" if tracked else "not tracked"
        print(f"  {control}, noise {noise}, person {scale:.0%} of the height: {ratio:.2f}x,", ", ".join(verdicts))


def _visit(noise: float, scale: float) -> Scene:
    start, end = VISIT_S
    path = [(start, -0.15 * scale, 0.7), ((start + end) / 2, 0.25 * scale, 0.7), (end, -0.15 * scale, 0.7)]
    return Scene([Walker(path)], size=SIZE, rate=clips.RATE, seconds=end + 0.4, noise=noise, scale=scale)
