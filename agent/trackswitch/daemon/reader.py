"""The thread that reads one camera into its ring, and that retries whatever kind of source it is."""

import contextlib
import threading
import time
from collections.abc import Callable, Generator
from typing import NamedTuple

from trackswitch import bugs
from trackswitch.config import CameraConfig
from trackswitch.daemon.backoff import Backoff
from trackswitch.daemon.continuity import Continuity
from trackswitch.errors import TrackswitchError
from trackswitch.source.clock import CameraClock
from trackswitch.source.live import LiveSource
from trackswitch.source.picture import Picture, SourceError
from trackswitch.source.playback import play
from trackswitch.source.ring import Ring

LOGIN_RETRY_FACTOR = 8
"""A refused login waits this many times `retry_s`, as cameras lock an account that fails often."""


class Condition(NamedTuple):
    state: str
    reason: str | None = None
    detail: str | None = None


LIVE = Condition("live")


class Reader:
    def __init__(
        self,
        name: str,
        config: CameraConfig,
        continuity: Continuity,
        ring: Ring,
        clock: Callable[[], float],
        wake: Callable[[], None],
    ) -> None:
        """It calls `wake` after each frame and each failure."""
        self._config, self._continuity, self._ring, self._clock = config, continuity, ring, clock
        self._condition, self._wake = Condition("connecting"), wake
        self._heard_at, self._due = time.monotonic(), 0.0
        self._name, self._stop, self._logged_bugs = name, threading.Event(), set[type]()
        self._live = None if config.address.kind == "file" else LiveSource(config.address, config.reading, self._stop)
        self._camera_clock = CameraClock()
        self.thread = threading.Thread(target=self._run, name=f"read {name}", daemon=True)

    @property
    def condition(self) -> Condition:
        """Judged by progress, so it is right even while the thread is stuck inside FFmpeg."""
        condition, silent_s = self._condition, time.monotonic() - self._heard_at
        shown, timeout_s = self._config.address.shown, self._config.reading.timeout_s
        if condition is LIVE and silent_s > timeout_s:
            return Condition("lost", "stalled", f"{shown} has sent no video for {timeout_s:g} s")
        answers = self._live and self._live.awaits_key_frame
        if (condition.state == "connecting" or answers) and silent_s > 2 * timeout_s:
            return Condition("connecting", "no_picture", f"{shown} has sent no key frame yet")
        return condition

    def stop(self) -> None:
        """The thread ends at its next packet or timeout, and delivers nothing more."""
        self._stop.set()

    def _run(self) -> None:
        with self._continuity.turn_to_read(self._config.address.identity, self._stop) as admitted:
            if admitted:
                self._keep_reading()

    def _keep_reading(self) -> None:
        reading, is_file = self._config.reading, self._config.address.kind == "file"
        backoff = Backoff(reading.retry_s)
        while not self._stop.is_set():
            began = time.monotonic()
            fault = self._attempt()
            if self._stop.is_set():
                return
            if fault is None or (is_file and not reading.loop):
                self._become(Condition("ended", *fault or ()))
                return
            self._continuity.failures += 1
            self._become(Condition("lost", *fault))
            pause = backoff.after(self._heard_at - began)
            self._stop.wait(LOGIN_RETRY_FACTOR * reading.retry_s if fault[0] == "unauthorized" else pause)

    def _attempt(self) -> tuple[str, str] | None:
        """Reads until the source fails, and gives the reason and the detail. None where a file has ended."""
        try:
            self._continuity.timeline.restart()
            with contextlib.closing(self._pictures()) as pictures:
                for picture in pictures:
                    if self._stop.is_set():
                        break
                    self._deliver(picture)
        except SourceError as error:
            return error.reason, str(error)
        except TrackswitchError as error:
            return "failed", str(error)
        except Exception as error:
            if type(error) not in self._logged_bugs:
                self._logged_bugs.add(type(error))
                bugs.log_bug(error, f"reading {self._name}", self._config.address)
            return bugs.REASON, bugs.describe_bug(error)
        return None

    def _pictures(self) -> Generator[Picture]:
        if self._live:
            return self._live.pictures()
        return play(self._config.address.target, self._config.reading, self._stop)

    def _deliver(self, picture: Picture) -> None:
        self._heard_at = time.monotonic()
        self._condition = LIVE
        if picture.skipped:
            self._ring.count_dropped(picture.skipped)
            self._camera_clock.restart()
        if self._live and picture.stamp is not None:
            picture = picture._replace(stamp=self._camera_clock.correct(picture.stamp, self._heard_at))
        number, pts = self._continuity.place(picture, self._heard_at)
        if max_fps := self._config.reading.max_fps:
            if pts < self._due - 0.001:
                return
            self._due = max(self._due, pts - 0.5 / max_fps) + 1 / max_fps
        frame = picture.to_frame(number, pts)
        frame.time = self._clock()
        self._ring.put(frame)
        self._wake()

    def _become(self, condition: Condition) -> None:
        self._condition = condition
        self._wake()
