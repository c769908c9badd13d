"""What the daemon would publish for a recording, one JSON body a line."""

from collections.abc import Iterable
from typing import BinaryIO

from trackswitch.analytics.monitor import Monitor
from trackswitch.messages import Event, Message, QualitySummary, Status
from trackswitch.messages.wire import Stamper, encode
from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Analysis, Pipeline


class Journal:
    def __init__(self, file: BinaryIO, camera: str, monitor: Monitor, start: float) -> None:
        """`run` is fixed, so that the output repeats."""
        self._file, self._camera, self._now = file, camera, start
        self._stamper, self._monitor = Stamper(run="offline"), monitor
        self._hurried = 0
        self._reported = -1, 0.0
        """The frame and pts of the last status."""

    def add(self, frame: Frame, analysis: Analysis, pipeline: Pipeline) -> None:
        self._now, self._hurried = frame.time, self._hurried + analysis.hurried
        self._write(analysis.messages())
        frames, seconds = frame.number - self._reported[0], frame.pts - self._reported[1]
        if analysis.quality and (seconds > 0.99 or self._reported[0] < 0):
            summary = QualitySummary.of(analysis.quality)
            status = Status(state="live", fps=round(frames / seconds, 2) if seconds else 0.0, quality=summary)
            status.tracker, status.reliable = analysis.tracks.tracker, analysis.tracks.reliable
            status.hurried, status.cpu_limited = self._hurried, pipeline.selector.limited
            status.learning, self._reported = pipeline.learning, (frame.number, frame.pts)
            self._write([self._monitor.complete(status)])

    def end(self, events: list[Event]) -> None:
        self._write([*events, self._monitor.complete(Status(state="ended"))])

    def _write(self, messages: Iterable[Message]) -> None:
        self._file.writelines(encode(self._stamper.stamp(m, self._camera, self._now)) + b"\n" for m in messages)
