"""Timing several ways to do one job."""

import itertools
import math
import time
from collections.abc import Callable
from pathlib import Path

import av

from trackswitch.monitor import Monitoring
from trackswitch.offline.track import track_recording
from trackswitch.settings import Tracking
from trackswitch.source.recording import Recording

Work = dict[str, Callable[[], object]]


def compare(title: str, work: Work, frames: int, repeats: int) -> None:
    """Prints the least CPU time of each, taken in turns, and its ratio to the first."""
    best = dict.fromkeys(work, math.inf)
    for _, name in itertools.product(range(repeats), work):
        began = time.process_time()
        work[name]()
        best[name] = min(best[name], 1000 * (time.process_time() - began) / frames)
    print(title)
    for name, ms in best.items():
        print(f"  {name:18}{ms:7.2f} ms a frame {ms / next(iter(best.values())):7.2f}x", flush=True)


def decode(clip: Path, only_keys: bool = False) -> int:
    """Gives the number of frames decoded."""
    with av.open(clip) as container:
        container.streams.video[0].thread_count = 1
        packets = (packet for packet in container.demux(video=0) if packet.is_keyframe or not only_keys)
        return sum(len(packet.decode()) for packet in packets)


def track(clip: Path) -> None:
    track_recording(Recording(clip), Tracking(), Monitoring(), "cam1", clip.with_suffix(".txt"))
