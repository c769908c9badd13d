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

    from trackswitch.messages import Quality
    from trackswitch.messages.header import Header
    from trackswitch.picture.quality import Meter
    from trackswitch.source.recording import Recording

    meter = Meter()
    left_out = {*Header.__struct_fields__, "kind", "predicted"}
    for frame in Recording(video):
        if measures := meter.see(frame):
            line = {name: getattr(measures, name) for name in Quality.__struct_fields__ if name not in left_out}
            sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
