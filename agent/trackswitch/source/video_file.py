"""Decoding a video file, and telling a whole one from one that is cut short or damaged."""

import contextlib
import errno
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from trackswitch.errors import TrackswitchError
from trackswitch.picture.frame import check_size
from trackswitch.source.container import open_input
from trackswitch.source.geometry import StreamGeometry
from trackswitch.source.picture import Picture

TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}
"""FFmpeg would draw these as a terminal's screen."""
log = logging.getLogger(__name__)


class DamagedError(TrackswitchError):
    """Raised after the last frame that could be decoded, so a caller may keep what it has."""


@contextlib.contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """A file and its video stream, set to decode on the calling thread."""
    try:
        container = open_input(f"file:{path}", options={"pattern_type": "none"})
    except OSError as error:
        cause = "not a video, or cut short" if error.errno == errno.EIO else error.strerror  # the header ended early
        raise TrackswitchError(f"{path}: {cause}") from None
    except av.FFmpegError:
        cause = "not a video, or cut short before its index was written" if path.stat().st_size else "the file is empty"
        raise TrackswitchError(f"{path}: {cause}") from None
    with container:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams or container.format.name in TEXT_FORMATS:
            raise TrackswitchError(f"{path}: not a video: it holds no video stream")
        decoder = streams[0].codec_context
        if decoder is None:
            raise TrackswitchError(f"{path}: there is no decoder for its video codec")
        if decoder.width:
            check_size_of(path, decoder.width, decoder.height)
        decoder.thread_count = 1
        yield container, streams[0]


def check_size_of(path: Path, width: int, height: int) -> None:
    try:
        check_size(width, height)
    except TrackswitchError as error:
        raise TrackswitchError(f"{path}: {error}") from None


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path, self.files = path, [path]
        with open_video(path) as (container, stream):
            rates = (stream.average_rate, stream.guessed_rate)[:: -1 if container.format.name == "avi" else 1]
            self.rate = next((float(rate) for rate in rates if rate and rate <= 1000), None)
            if not container.duration and stream.codec_context.framerate:  # a bare stream, with no container's clock
                self.rate = float(stream.codec_context.framerate)
            self.codec, self.length = stream.codec_context.name, _length(container, stream, self.rate)

    def pictures(self, rotate: int = 0) -> Iterator[Picture]:
        count, undecodable, damaged_at, suspect = 0, 0, 0, False
        with open_video(self.path) as (container, stream):
            in_coded_order = container.format.name == "avi"  # it stores no pts, and B-frames scramble the guess
            tick = float(stream.time_base or 0)
            packets, geometry = _Packets(container, stream), StreamGeometry(stream, rotate)
            for packet in packets:
                try:
                    pictures = stream.decode(packet)
                except av.FFmpegError:
                    if count:  # a recording may well start between key frames
                        undecodable, damaged_at, suspect = undecodable + 1, damaged_at or count + 1, True
                    continue
                for picture in pictures:
                    count += 1
                    suspect = picture.is_corrupt or (suspect and not picture.key_frame)
                    damaged_at = damaged_at or (count if suspect else 0)
                    stamp = picture.dts if in_coded_order else picture.pts
                    seconds = None if stamp is None else stamp * tick
                    yield Picture(picture, seconds, suspect, geometry.of(picture, stream.codec_context))
            cut_short = packets.ended_early(self.path.stat().st_size, self.rate or 1)
        if not count:
            raise TrackswitchError(f"{self.path}: not a video, or damaged: no frame could be decoded")
        if cut_short:
            raise DamagedError(f"{self.path}: the file is truncated: it ends after frame {count}")
        if undecodable:
            lost = f"{undecodable} of its frames could not be decoded"
            raise DamagedError(f"{self.path}: the file is damaged near frame {damaged_at}: {lost}")
        if damaged_at:
            log.warning("%s: the file is damaged near frame %d, and the decoder patched it", self.path, damaged_at)


class _Packets:
    """One pass over a stream's packets, as far as they can be read."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream
        self._reached: dict[int, int] = {}
        self._broke_off = False

    def __iter__(self) -> Iterator[av.Packet | None]:
        """The last is None, which empties the decoder."""
        try:
            for packet in self._container.demux():
                if packet.size:
                    index, end = packet.stream_index, (packet.pts or packet.dts or 0) + (packet.duration or 0)
                    self._reached[index] = max(self._reached.get(index, 0), end)
                    if index == self._stream.index:
                        yield packet
        except av.FFmpegError:
            self._broke_off = True
        yield None

    def ended_early(self, file_size: int, rate: float) -> bool:
        """Whether they stopped short of what the header promised. MPEG streams promise nothing."""
        container, stream, kind = self._container, self._stream, self._container.format.name
        if kind.startswith("mov"):
            index = stream.index_entries
            return len(index) > 0 and index[-1].pos + index[-1].size > file_size
        if kind == "avi":
            return (stream.frames - self._reached.get(stream.index, 0)) * (stream.time_base or 0) > 2 / rate
        if kind.startswith(("matroska", "flv")) and container.duration:  # that of the longest stream
            ends = (end * (container.streams[index].time_base or 0) for index, end in self._reached.items())
            return max(ends, default=0) + 0.25 + 2 / rate < container.duration / av.time_base
        return self._broke_off


def _length(container: InputContainer, stream: av.VideoStream, rate: float | None) -> int | None:
    if container.format.name == "avi":  # it counts ticks of its clock, which may be faster than the frames
        return round(stream.frames * (stream.time_base or 0) * (rate or 0)) or None
    lead_in = itertools.islice(stream.index_entries, 1000)  # a cut without re-encoding hides its first frames
    return stream.frames - sum(entry.is_discard for entry in lead_in) if stream.frames else None
