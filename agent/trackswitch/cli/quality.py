import sys
from pathlib import Path


def command(video: Path, /) -> None:
    """Print the picture quality of each frame of a recording, as a JSON line.

    Parameters
    ----------
    video
        A video file or a folder of images.
    """
    import msgspec

    from trackswitch.picture.quality import Meter
    from trackswitch.source.recording import Recording

    meter = Meter()
    for frame in Recording(video):
        if measures := meter.see(frame):
            line = {"frame": frame.number, "pts": frame.pts} | measures._asdict()
            sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
