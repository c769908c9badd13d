"""The daemon as a process: signals, systemd and the exit status."""

import contextlib
import gc
import logging
import os
import queue
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from trackswitch.config import Config
from trackswitch.daemon import memory, systemd
from trackswitch.daemon.daemon import Daemon
from trackswitch.daemon.logs import log_to_stderr

BEAT_S = 0.5
log = logging.getLogger(__name__)


def serve(load: Callable[[], Config], signals: queue.SimpleQueue[int]) -> None:
    """Runs until a signal other than SIGHUP arrives or every file has ended, then ends the process.

    Starting and reloading may compile kernels, so they run on another thread and this one stays free to stop.
    """
    log_to_stderr()
    memory.share_arenas()
    _schedule_as_batch()
    had_terminal = os.isatty(2)
    daemon, control = Daemon(load()), ThreadPoolExecutor(1, "control")
    started, problem = control.submit(_start, daemon), None
    started.add_done_callback(lambda _: signals.put(0))
    while not daemon.ended:
        try:
            number = signals.get(timeout=BEAT_S)
        except queue.Empty:
            number = 0
        if started.done():
            started.result()
        if number == signal.SIGHUP and os.isatty(2) == had_terminal:  # else it is a true hang-up
            control.submit(_reload, daemon, load)
        elif number:
            break
        known, problem = problem, daemon.problem()
        if not problem:
            systemd.notify("WATCHDOG=1")
        elif problem != known:
            log.error("%s, and the daemon needs a restart", problem)
    failed = daemon.ended and any(camera.status.reason for camera in daemon.cameras.values())
    systemd.notify("STOPPING=1")
    daemon.stop()
    os._exit(2 if failed else 0)  # a reader may be blocked inside FFmpeg, where nothing can interrupt it


def _schedule_as_batch() -> None:
    """On Linux, a thread that wakes then does not preempt the one that holds the GIL, which it would only wait for."""
    with contextlib.suppress(AttributeError, OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _start(daemon: Daemon) -> None:
    daemon.start()
    log.info("publishing on %s", ", ".join(daemon.addresses) or "no endpoint")
    gc.freeze()  # a full collection would otherwise walk every import, and pause all cameras
    systemd.notify("READY=1")


def _reload(daemon: Daemon, load: Callable[[], Config]) -> None:
    accepted = daemon.reload(load)
    systemd.notify("STATUS=" + ("Reloaded the config" if accepted else "Kept the old config: see the log"))
