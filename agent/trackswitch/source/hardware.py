"""Hardware decoding, where FFmpeg and the box both have it."""

import av
from av.codec.hwaccel import HWAccel, hwdevices_available

from trackswitch.errors import TrackswitchError


def accelerator(name: str | None) -> HWAccel | None:
    """From `TYPE` or `TYPE:DEVICE`. It never falls back to software, as that would overload a box unannounced."""
    if name is None:
        return None
    kind, _, device = name.partition(":")
    try:
        if kind in hwdevices_available() and (chosen := _start(kind, device or None)):
            return chosen
    except av.FFmpegError as error:
        raise TrackswitchError(f"the hardware decoder {name!r} is not available here: {error.strerror}") from None
    offered = ", ".join(filter(_is_built, hwdevices_available())) or "none"
    raise TrackswitchError(f"this build of PyAV has no hardware decoder {kind!r}; it has {offered}")


def _start(kind: str, device: str | None) -> HWAccel | None:
    """None where the build names this kind of device but cannot decode with it. Raises where the box lacks it."""
    chosen = HWAccel(kind, device, allow_software_fallback=False)
    decoders = {decoder_name(codec, kind) for codec in ("h264", "hevc")} & av.codecs_available
    return chosen if any(av.CodecContext.create(decoder, "r", chosen).is_hwaccel for decoder in decoders) else None


def _is_built(kind: str) -> bool:
    try:
        return _start(kind, None) is not None
    except av.FFmpegError:
        return True


def decoder_name(codec: str, hardware: str) -> str:
    """Intel's and AMD's have decoders of their own. The others accelerate FFmpeg's."""
    kind = hardware.partition(":")[0]
    return f"{codec}_{kind}" if kind in ("qsv", "amf") else codec
