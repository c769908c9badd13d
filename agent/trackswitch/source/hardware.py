"""Hardware decoding, where FFmpeg and the box both have it."""

import av
from av.codec.hwaccel import HWAccel, hwdevices_available

from trackswitch.errors import TrackswitchError


def accelerator(name: str | None) -> HWAccel | None:
    """From `TYPE` or `TYPE:DEVICE`. It never falls back to software, as that would overload a box unannounced."""
    if name is None:
        return None
    kind, _, device = name.partition(":")
    if kind not in hwdevices_available():
        offered = ", ".join(hwdevices_available()) or "none"
        raise TrackswitchError(f"this build of PyAV has no hardware decoder {kind!r}; it has {offered}")
    try:
        chosen = HWAccel(kind, device or None, allow_software_fallback=False)
        if not any(av.CodecContext.create(decoder_name(c, name), "r", chosen).is_hwaccel for c in ("h264", "hevc")):
            raise RuntimeError("it decodes neither H.264 nor H.265")
    except (av.FFmpegError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise TrackswitchError(f"the hardware decoder {name!r} is not available on this box: {cause}") from None
    return chosen


def decoder_name(codec: str, hardware: str) -> str:
    """Intel's and AMD's have decoders of their own. The others accelerate FFmpeg's."""
    kind = hardware.partition(":")[0]
    return f"{codec}_{kind}" if kind in ("qsv", "amf") else codec
