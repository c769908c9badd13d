"""A network camera or a V4L2 device, read until it fails."""

import contextlib
import errno
import socket
import time
from collections.abc import Generator, Iterator
from typing import cast
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from trackswitch.errors import TrackswitchError
from trackswitch.frame import check_size
from trackswitch.source.address import Address
from trackswitch.source.backlog import Backlog
from trackswitch.source.container import open_input
from trackswitch.source.hardware import accelerator, decoder_name
from trackswitch.source.picture import Picture, SourceError
from trackswitch.source.settings import Reading

KEY_FRAME_WAIT_S = 30.0
"""The longest wait for the first picture, and the longest that damage stays marked with no key frame."""
FULL_PROBE_S = 6.0
UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}
"""FFmpeg invents timestamps for these, at 25 a second."""
FAULTS: tuple[tuple[type[Exception] | tuple[type[Exception], ...], str, str], ...] = (
    ((av.HTTPUnauthorizedError, av.HTTPForbiddenError), "unauthorized", "refused the user name or password"),
    ((av.HTTPNotFoundError, av.HTTPBadRequestError), "not_found", "has no stream at that path"),
    (ConnectionRefusedError, "refused", "refused the connection: nothing is listening on that port"),
    ((ConnectionError, EOFError), "disconnected", "closed the connection"),
    (FileNotFoundError, "not_found", "does not exist"),
    (PermissionError, "unauthorized", "may not be opened by this user"),
    (av.InvalidDataError, "no_video", "answered, but not with a video stream"),
)


class LiveSource:
    """One thread opens, reads and closes it: closing a container from another thread crashes FFmpeg."""

    def __init__(self, address: Address, reading: Reading) -> None:
        self._address, self._reading = address, reading
        self._asked_at = 0.0
        self.codec: str | None = None

    def pictures(self) -> Generator[Picture, None, None]:
        """Ends only by raising SourceError."""
        self._asked_at = time.monotonic()
        try:
            with self._open() as container:
                yield from self._decode(container)
            fault = self._fault("disconnected", "closed the connection")
        except av.FFmpegError as error:
            fault = self._explain(error)
        raise fault  # out here, as PyAV's errors hold the password and must not be chained to this one

    def _open(self, media: str = "video") -> InputContainer:
        kind, reading = self._address.kind, self._reading
        options: dict[str, str | int] = {}
        if kind == "rtsp":
            options["allowed_media_types"] = media
            auto = reading.transport == "auto"
            options |= {"rtsp_flags": "prefer_tcp"} if auto else {"rtsp_transport": reading.transport}
        if reading.probe == "fast":
            options |= {"probesize": 32} if kind == "rtsp" else {"analyzeduration": 1, "fpsprobesize": 0}
        return open_input(
            self._address.target,
            format="v4l2" if kind == "device" else None,
            container_options={key: str(value) for key, value in (options | reading.ffmpeg).items()},
            timeout=(reading.timeout_s + (0 if reading.probe == "fast" else FULL_PROBE_S), reading.timeout_s),
        )

    def _decoder(self, stream: av.VideoStream) -> av.VideoCodecContext:
        decoder, hardware = stream.codec_context, self._reading.hardware
        if decoder is None:
            raise self._fault("undecodable", "sends a codec for which there is no decoder")
        if decoder.width:
            self._check_size(decoder.width, decoder.height)
        self.codec = decoder.name
        if hardware:
            name = decoder_name(decoder.name, hardware)
            decoder = cast(av.VideoCodecContext, av.CodecContext.create(name, "r", accelerator(hardware)))
            if not decoder.is_hwaccel:
                raise self._fault("undecodable", f"sends {self.codec}, which {hardware} cannot decode")
            decoder.extradata = stream.codec_context.extradata
        decoder.thread_count = 1  # each further thread would hold back a frame
        return decoder

    def _decode(self, container: InputContainer) -> Iterator[Picture]:
        if not container.streams.video:
            raise self._fault("no_video", "offers no video stream")
        stream = container.streams.video[0]
        decoder, backlog = self._decoder(stream), Backlog()
        tick = None if container.format.name in UNTIMED_FORMATS else float(stream.time_base or 0)
        deadline, suspect_until = time.monotonic() + KEY_FRAME_WAIT_S, 0.0
        for packet in self._packets(container, stream):
            now = time.monotonic()
            if backlog.skips(packet.is_keyframe, _seconds(packet.pts, tick), now, now - self._asked_at):
                if now > deadline:  # a new session is the quickest way to a key frame
                    raise self._fault("overloaded", "sends more than this box can decode")
                continue
            try:
                decoded = decoder.decode(packet)
            except av.FFmpegError:  # damage, or a start between key frames: neither is cured by reconnecting
                decoded, suspect_until = [], now + KEY_FRAME_WAIT_S
            for frame in decoded:
                self._check_size(frame.width, frame.height)
                if frame.is_corrupt or frame.key_frame:
                    suspect_until = now + KEY_FRAME_WAIT_S if frame.is_corrupt else 0.0
                stamp, borrowed = _seconds(frame.pts, tick), self._address.kind == "device"
                yield Picture(frame, stamp, now < suspect_until, skipped=backlog.take_skipped(), borrowed=borrowed)
                deadline = time.monotonic() + self._reading.timeout_s
            if now > deadline:
                raise self._fault("undecodable", f"sends data that does not decode as {self.codec}")

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        """The video's packets. FFmpeg hides its first timeout by handing over what it held, so the wait is timed."""
        timeout_s = self._reading.timeout_s
        if self._reading.probe == "fast" and self._timed_out():
            raise self._fault("no_video", f"answered, but sent no video for {timeout_s:g} s")
        self._asked_at = time.monotonic()
        for packet in container.demux():
            if self._timed_out():
                raise self._fault("stalled", f"has sent no video for {timeout_s:g} s")
            if packet.stream_index == stream.index and packet.size:
                yield packet
                self._asked_at = time.monotonic()

    def _timed_out(self) -> bool:
        return time.monotonic() - self._asked_at >= self._reading.timeout_s

    def _check_size(self, width: int, height: int) -> None:
        try:
            check_size(width, height)
        except TrackswitchError as error:
            raise self._fault("bad_size", f"cannot be used: {error}") from None

    def _explain(self, error: av.FFmpegError) -> SourceError:
        if self._timed_out():  # FFmpeg reports an interrupted wait as any of several errors
            if self.codec:
                return self._fault("stalled", f"has sent no video for {self._reading.timeout_s:g} s")
            return self._fault("timeout", f"did not answer within {self._reading.timeout_s:g} s")
        for kind, reason, what in FAULTS:
            if isinstance(error, kind):
                return self._fault(reason, what)
        if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH):
            return self._fault("unreachable", "cannot be reached: there is no route to it")
        if self.codec is None and self._address.kind != "device":
            if error.errno == errno.EIO and not _resolves(self._address.target):
                return self._fault("unreachable", "cannot be reached: its name is unknown")
            if error.errno == errno.EIO:
                return self._fault("no_video", "did not answer with a video stream")
            if error.errno == errno.EPROTONOSUPPORT:
                return self._fault("failed", "refuses the chosen transport")
            if self._address.kind == "rtsp" and self._offers_only_sound():
                return self._fault("no_video", "offers sound but no video")
        return self._fault("failed", f"could not be read: {error.strerror}")

    def _offers_only_sound(self) -> bool:
        """Asked for video alone, such a camera answers with an error that says nothing."""
        with contextlib.suppress(av.FFmpegError), self._open("video+audio") as container:
            return not container.streams.video
        return False

    def _fault(self, reason: str, what: str) -> SourceError:
        return SourceError(reason, f"{self._address.shown} {what}")


def _seconds(pts: int | None, tick: float | None) -> float | None:
    return pts * tick if pts is not None and tick else None


def _resolves(url: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return bool(socket.getaddrinfo(urlsplit(url).hostname, None))
    return False
