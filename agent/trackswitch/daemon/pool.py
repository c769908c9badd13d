"""The threads that analyse, one for each core, shared by all cameras."""

import contextlib
import threading
import time
from collections.abc import Callable

LEASE_S = 0.2
Job = Callable[[], None]


class WorkerPool:
    """Runs `places` jobs at once, and the rest in order of asking.

    A busy worker goes from job to job without sleeping. With a thread for each camera, every change of camera was a
    wake-up, and a core often stood idle while the woken thread queued for the other.
    A job that outlasts its lease gives up its place to a new worker, so that a hung one cannot hold up the others.
    """

    def __init__(self, places: int) -> None:
        self._places, self._idle, self._closed = places, 0, False
        self._asked: dict[Job, None] = {}
        self._running: dict[Job, float] = {}
        self._changed = threading.Condition(threading.Lock())

    def ask(self, job: Job) -> None:
        """`job` will start after this call, once however often it is asked for, and never beside itself."""
        with self._changed:
            self._asked[job] = None
            if ready := len(self._asked) - sum(running in self._asked for running in self._running):
                if ready > self._idle and self._has_room():
                    with contextlib.suppress(RuntimeError):  # out of threads: those at work will get to it
                        threading.Thread(target=self._work, name="analyse", daemon=True).start()
                        self._idle += 1
                self._changed.notify()

    def close(self) -> None:
        """The workers end once they have nothing to do."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _has_room(self) -> bool:
        now = time.monotonic()
        return self._idle + sum(now - began < LEASE_S for began in self._running.values()) < self._places

    def _work(self) -> None:
        with self._changed:
            self._idle -= 1
            while self._has_room():
                if self._run_next():
                    continue
                if self._closed:
                    return
                self._idle += 1
                self._changed.wait()
                self._idle -= 1
            self._changed.notify()  # its last job may have been asked for again

    def _run_next(self) -> bool:
        """Lets go of the lock meanwhile. False if no job is ready."""
        if not (job := next((job for job in self._asked if job not in self._running), None)):
            return False
        del self._asked[job]
        self._running[job] = time.monotonic()
        self._changed.release()
        try:
            job()
        finally:
            self._changed.acquire()
            del self._running[job]
            if job in self._asked:  # behind those that were waiting while it ran
                self._asked[job] = self._asked.pop(job)
        return True
