"""Timing several ways to do one job."""

import ctypes
import gc
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path

import av

from trackswitch.cli.offline.track import track_recording
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.tracking import Tracking
from trackswitch.source.recording import Recording

Work = dict[str, Callable[[], object]]
TURN_S = 0.15
"""Long enough that the cold caches at the start of a turn do not count."""
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def apart(part: Callable[[], object]) -> None:
    """Runs it in a process of its own, as what a process has freed decides whether glibc maps fresh pages later."""
    process = multiprocessing.get_context("fork").Process(target=part)
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError("a part of the benchmark failed")


def keep_freed_memory() -> None:
    """From now on, large temporary arrays cost this process no page faults."""
    for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
        ctypes.CDLL(None).mallopt(option, 1 << 30)


def compare(title: str, work: Work, frames: int, repeats: int) -> None:
    """Prints the mean CPU time of each, and its ratio to the first."""
    seconds = side_by_side(work, repeats)
    print(title)
    for name, spent in seconds.items():
        print(
            f"  {name:18}{1000 * spent / frames:7.2f} ms a frame {spent / next(iter(seconds.values())):7.2f}x",
            flush=True,
        )


def side_by_side(work: Work, repeats: int) -> dict[str, float]:
    """Each job's CPU seconds for one run, over all its threads.

    A shared machine's speed can change by half within seconds. So each job gets a process, and they take brief turns,
    one at a time, whose lengths a first run sets so that all span the same minutes.
    """
    estimates = [_cpu_seconds(job, 1) for job in work.values()]
    context = multiprocessing.get_context("fork")
    results = context.Array("d", len(work), lock=False)

    def run(index: int, job: Callable[[], object]) -> None:
        gc.freeze()  # or the first collection copies every page that the parent made
        os.kill(os.getpid(), signal.SIGSTOP)
        results[index] = _cpu_seconds(job, repeats)

    runners = [context.Process(target=run, args=pair) for pair in enumerate(work.values())]
    try:
        for runner in runners:
            runner.start()
            os.waitpid(runner.pid or 0, os.WUNTRACED)
        while left := [pair for pair in zip(runners, estimates, strict=True) if pair[0].is_alive()]:
            for runner, estimate in left:
                _take_turn(runner, TURN_S * estimate / min(estimates))
    finally:
        for runner in filter(BaseProcess.is_alive, runners):
            runner.kill()
    if any(runner.exitcode for runner in runners):
        raise RuntimeError("a job failed while it was being timed")
    return dict(zip(work, results, strict=True))


def _take_turn(runner: BaseProcess, seconds: float) -> None:
    assert runner.pid
    os.kill(runner.pid, signal.SIGCONT)
    runner.join(seconds)
    if runner.is_alive():
        os.kill(runner.pid, signal.SIGSTOP)


def _cpu_seconds(job: Callable[[], object], repeats: int) -> float:
    began = time.process_time()
    for _ in range(repeats):
        job()
    return (time.process_time() - began) / repeats


def decode(clip: Path, only_keys: bool = False) -> int:
    """Gives the number of frames decoded."""
    with av.open(clip) as container:
        container.streams.video[0].thread_count = 1
        packets = (packet for packet in container.demux(video=0) if packet.is_keyframe or not only_keys)
        return sum(len(packet.decode()) for packet in packets)


def track(clip: Path, messages: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows, journal = Path(folder, "rows.txt"), Path(folder, "messages.jsonl") if messages else None
        track_recording(Recording(clip), Tracking(), Monitoring(), "cam1", rows, journal)
