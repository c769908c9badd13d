"""A network camera or a V4L2 device, read until it fails."""

import contextlib
import errno
import socket
import threading
import time
from collections.abc import Generator, Iterator
from typing import cast
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from trackswitch.config.address import Address
from trackswitch.config.reading import Reading
from trackswitch.errors import TrackswitchError
from trackswitch.picture.frame import check_size
from trackswitch.source.backlog import Backlog
from trackswitch.source.container import open_input
from trackswitch.source.geometry import StreamGeometry
from trackswitch.source.hardware import accelerator, decoder_name
from trackswitch.source.image_folder import SUFFIXES
from trackswitch.source.picture import Picture, SourceError
from trackswitch.source.tls import certificate_fault, tls_options

KEY_FRAME_WAIT_S = 300.0
"""The longest wait for the first key frame. Smart codecs send one only every minute or so."""
DAMAGE_S = 30.0
"""How long damage stays marked with no key frame, and how long a first key frame may go without a picture."""
SNAPSHOT_FPS = 5.0
"""How often a camera that gives one picture for each request is asked, unless `max_fps` says."""
FULL_PROBE_S = 6.0
TLS_ADVICE = "set `ca_file` to its own certificate, which must name this host, or `tls_verify = false`"
UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "h264", "hevc"}
"""FFmpeg invents timestamps for these and for stills, at 25 a second."""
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

    def __init__(self, address: Address, reading: Reading, stop: threading.Event | None = None) -> None:
        self._address, self._reading, self._stop = address, reading, stop or threading.Event()
        self._asked_at = 0.0
        self.codec: str | None = None
        self.awaits_key_frame = False
        """The camera is sending, but what it has sent builds on pictures from before we joined."""

    def pictures(self) -> Generator[Picture]:
        """Ends once `stop` is set, or by raising SourceError.

        A camera that answers with one still is asked again and again, and may fail to answer for `timeout_s`.
        """
        reading, patient_until = self._reading, 0.0
        interval = min(1 / (reading.max_fps or SNAPSHOT_FPS), reading.timeout_s / 2)
        while True:
            began = time.monotonic()
            if not (fault := (yield from self._session())):
                patient_until = time.monotonic() + reading.timeout_s
            elif time.monotonic() > patient_until or fault.reason == "unauthorized":
                raise fault  # out here, as PyAV's errors hold the password and must not be chained to this one
            if self._stop.wait(began + interval - time.monotonic()):
                return

    def _session(self) -> Generator[Picture, None, SourceError | None]:
        """One connection. Gives what ended it, or None if it was stopped or brought a still."""
        self._asked_at, self.codec, stills = time.monotonic(), None, 0
        try:
            with self._open() as container:
                for picture in self._decode(container):
                    stills += _holds_stills(container)
                    yield picture
            fault = self._fault("disconnected", "closed the connection")
        except av.FFmpegError as error:  # as at the end of any answer that does not state its length
            fault = self._explain(error)
        finally:
            self.awaits_key_frame = False
        return None if stills == 1 or self._stop.is_set() else fault

    def _open(self, media: str = "video") -> InputContainer:
        kind, reading = self._address.kind, self._reading
        options = {} if kind == "device" else tls_options(reading)  # for plain URLs too, which may redirect
        url = self._address.target
        if kind == "network" and url.lower().endswith(tuple(SUFFIXES)):
            url += "#"  # or FFmpeg may take it for a pattern of file names, and fetch it without these options
        if kind == "rtsp":
            options["allowed_media_types"] = media
            auto = reading.transport == "auto"
            options |= {"rtsp_flags": "prefer_tcp"} if auto else {"rtsp_transport": reading.transport}
        if reading.probe == "fast":
            options |= {"probesize": 32} if kind == "rtsp" else {"analyzeduration": 1, "fpsprobesize": 0}
        return open_input(
            url,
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
        decoder, backlog, geometry = self._decoder(stream), Backlog(), StreamGeometry(stream, self._reading.rotate)
        untimed = container.format.name in UNTIMED_FORMATS or _holds_stills(container)
        tick, borrowed = None if untimed else float(stream.time_base or 0), self._address.kind == "device"
        deadline, suspect_until = time.monotonic() + KEY_FRAME_WAIT_S, 0.0
        started = key_failed = False
        for packet in self._packets(container, stream):
            now = time.monotonic()
            if backlog.skips(packet.is_keyframe, _seconds(packet.pts, tick), now, now - self._asked_at):
                if now > deadline:  # a new session is the quickest way to a key frame
                    raise self._fault("overloaded", "sends more than this box can decode")
                continue
            try:
                decoded = decoder.decode(packet)
            except av.FFmpegError:  # damage, or a start between key frames: neither is cured by reconnecting
                decoded, suspect_until = [], now + DAMAGE_S
            if packet.is_keyframe:
                deadline, key_failed = min(deadline, now + DAMAGE_S), True
            started |= bool(decoded)
            self.awaits_key_frame = not (started or key_failed)
            for frame in decoded:
                self._check_size(frame.width, frame.height)
                if frame.is_corrupt or frame.key_frame:
                    suspect_until = now + DAMAGE_S if frame.is_corrupt else 0.0
                stamp, suspect = _seconds(frame.pts, tick), now < suspect_until
                yield Picture(frame, stamp, suspect, geometry.of(frame, decoder), backlog.take_skipped(), borrowed)
                deadline, key_failed = time.monotonic() + self._reading.timeout_s, False
            if now > deadline and key_failed:
                raise self._fault("undecodable", f"sends data that does not decode as {self.codec}")
            if now > deadline:
                raise self._fault("stalled", "sends data, but no key frame to start a picture from")

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        """The video's packets. FFmpeg hides its first timeout by handing over what it held, so the wait is timed."""
        timeout_s = self._reading.timeout_s
        if self._reading.probe == "fast" and self._timed_out():
            raise self._fault("no_video", f"answered, but sent no video for {timeout_s:g} s")
        self._asked_at = time.monotonic()
        for packet in container.demux():
            if self._stop.is_set():
                return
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
            if cause := certificate_fault(self._address.target, self._reading):
                return self._fault("certificate", f"has a TLS certificate that is not trusted ({cause}): {TLS_ADVICE}")
            if error.errno == errno.EIO:
                return self._fault("no_video", "did not answer with a video stream")
            if error.errno == errno.EPROTONOSUPPORT:
                return self._fault("failed", "refuses the chosen transport")
            if self._address.kind == "rtsp" and self._offers_only_sound():
                return self._fault("no_video", "offers sound but no video")
        if isinstance(error, av.HTTPOtherClientError | av.HTTPTooManyRequestsError | av.HTTPServerError):
            status = "5xx, such as 503" if isinstance(error, av.HTTPServerError) else "4xx, such as 429 or 453"
            return self._fault("busy", f"turned the request down ({status}): it may be busy with too many viewers")
        return self._fault("failed", f"could not be read: {error.strerror}")

    def _offers_only_sound(self) -> bool:
        """Asked for video alone, such a camera answers with an error that says nothing."""
        with contextlib.suppress(av.FFmpegError), self._open("video+audio") as container:
            return not container.streams.video
        return False

    def _fault(self, reason: str, what: str) -> SourceError:
        return SourceError(reason, f"{self._address.shown} {what}")


def _holds_stills(container: InputContainer) -> bool:
    return container.format.name.endswith("_pipe") or container.format.name in ("mjpeg", "image2")


def _seconds(pts: int | None, tick: float | None) -> float | None:
    return pts * tick if pts is not None and tick else None


def _resolves(url: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return bool(socket.getaddrinfo(urlsplit(url).hostname, None))
    return False
