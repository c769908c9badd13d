"""Real H.264, in memory: what a picture looks like after an encoder, and after a network that loses packets."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np
from numpy.random import Generator

PACKET_BYTES = 1200
"""A slice fits one network packet, as with a camera that sends RTP."""
_X264 = {"preset": "veryfast", "threads": "1"}
"""One thread, because x264's output depends on how many it has."""


def x264_options(crf: float) -> dict[str, str]:
    return _X264 | {"crf": f"{crf:g}"}


def pixel_format(width: int, height: int) -> str:
    """4:2:0 as cameras send, except at odd sizes, which H.264 can hold only with full chroma."""
    return "yuv444p" if width % 2 or height % 2 else "yuv420p"


def compress(images: Iterable[np.ndarray], rate: float, crf: float) -> Iterator[np.ndarray]:
    """Each BGR picture after libx264 at this constant rate factor."""
    return _round_trip(images, rate, x264_options(crf))


def stream(images: Iterable[np.ndarray], rate: float, bit_rate: int, key_s: float) -> Iterator[np.ndarray]:
    """Each BGR picture as most cameras send it: at a constant bit rate, with a key frame every `key_s`."""
    layout = _X264 | {"bf": "0", "g": str(round(key_s * rate))}
    return _round_trip(images, rate, layout | dict.fromkeys(("b", "maxrate", "bufsize"), str(bit_rate)))


def _round_trip(images: Iterable[np.ndarray], rate: float, options: dict[str, str]) -> Iterator[np.ndarray]:
    decoder = _decoder()
    for packet in itertools.chain(_encode(images, rate, options), [None]):
        for frame in decoder.decode(packet):
            yield frame.to_ndarray(format="bgr24", threads=1)


def lose_packets(images: Iterable[np.ndarray], rate: float, loss: float, rng: Generator) -> Iterator[np.ndarray]:
    """Each BGR picture after a link that drops the fraction `loss` of its slices.

    The decoder conceals what it can, and the damage spreads until the next key frame, at most two seconds on. A
    picture that is lost whole repeats the one before. The first arrives intact, so that there is one to show.
    """
    layout = f"slice-max-size={PACKET_BYTES}:keyint={max(1, round(2 * rate))}:scenecut=0"
    options = x264_options(23) | {"tune": "zerolatency", "x264-params": layout}
    decoder = _decoder()
    shown: np.ndarray = np.empty(0)
    for index, packet in enumerate(_encode(images, rate, options)):
        units = bytes(packet).split(b"\0\0\1")[1:]
        arrived = [unit for unit in units if not (index and _is_slice(unit) and rng.random() < loss)]
        if any(map(_is_slice, arrived)):
            with contextlib.suppress(av.InvalidDataError):
                for frame in decoder.decode(av.Packet(b"\0\0\1".join([b"", *arrived]))):
                    shown = frame.to_ndarray(format="bgr24", threads=1)
        yield shown.copy()


def _is_slice(unit: bytes) -> bool:
    return unit[0] & 0x1F in (1, 5)


def _decoder() -> av.VideoCodecContext:
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    decoder.options = {"flags": "+output_corrupt", "flags2": "+showall"}
    return decoder


def _encode(images: Iterable[np.ndarray], rate: float, options: dict[str, str]) -> Iterator[av.Packet]:
    encoder = av.VideoCodecContext.create("libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.framerate = Fraction(rate).limit_denominator(1001)
    encoder.time_base, encoder.options = 1 / encoder.framerate, {**options}
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        if index == 0:
            encoder.width, encoder.height = frame.width, frame.height
            encoder.pix_fmt = pixel_format(frame.width, frame.height)
        frame.pts = index
        yield from encoder.encode(frame)
    if encoder.is_open:
        yield from encoder.encode(None)
