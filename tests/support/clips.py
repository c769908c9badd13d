"""Small video files with two objects that cross a textured floor."""

import struct
import subprocess
from fractions import Fraction

import av
import cv2
import numpy as np

from support.rtsp import need


def picture(index, size=(160, 120), period=40):
    """BGR. The scene repeats every `period` frames, and is empty at the start of each."""
    width, height = size
    floor = np.random.default_rng(0).integers(90, 150, (12, 16, 3), np.uint8)
    image = cv2.resize(floor, size, interpolation=cv2.INTER_CUBIC)
    along = (index % period) / period * 1.4 - 0.25
    for x, y, colour in ((along, 0.1, (20, 20, 200)), (0.9 - along, 0.55, (30, 20, 20))):
        corner, far = (int(x * width), int(y * height)), (int((x + 0.1) * width), int((y + 0.33) * height))
        cv2.rectangle(image, corner, far, colour, -1)
    return image


def write_clip(path, codec="libx264", size=(160, 120), frames=40, rate=10, pixels="yuv420p", **extra):
    """`extra` may hold `stamps` (pts in milliseconds), `muxer` (the container's options) and the encoder's options."""
    stamps, muxer = extra.pop("stamps", None), extra.pop("muxer", {})
    options = {"g": "10", "bf": "0"} | {key: str(value) for key, value in extra.items()}
    if codec == "libx265":
        options["x265-params"] = "log-level=none:pools=none:bframes=0:keyint=10:open-gop=0:repeat-headers=1"
    with av.open(f"file:{path}", "w", container_options=muxer) as container:
        stream = container.add_stream(codec, rate, options=options, width=size[0], height=size[1], pix_fmt=pixels)
        stream.codec_context.thread_count = 1
        if stamps:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index in range(frames):
            frame = av.VideoFrame.from_ndarray(picture(index, size), format="bgr24")
            frame.pts, frame.time_base = (stamps[index], Fraction(1, 1000)) if stamps else (index, Fraction(1, rate))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def with_orientation(jpeg, orientation):
    """The JPEG with an EXIF segment that holds this one tag."""
    directory = struct.pack("<IHHHIII", 8, 1, 0x0112, 3, 1, orientation, 0)
    segment = b"Exif\0\0II*\0" + directory
    return b"".join([jpeg[:2], struct.pack(">HH", 0xFFE1, 2 + len(segment)), segment, jpeg[2:]])


def convert(source, target, *options):
    need("ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-i", source, *options, target], check=True)
    return target
