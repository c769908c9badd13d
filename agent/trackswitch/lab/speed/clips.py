"""The clips that are timed, encoded as a camera would send them."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from trackswitch.source.recording import Recording

RATE = 15
BIT_RATES = {(640, 480): 600_000, (1920, 1080): 3_000_000}


def busy(source: Path, size: tuple[int, int], folder: Path) -> Path:
    return _encode(Recording(source).images(), size, folder / f"{source.parent.name}-{source.stem}-{size[1]}.mp4")


def empty(source: Path, size: tuple[int, int], folder: Path) -> Path:
    """The source's median picture, with sensor noise."""

    def pictures() -> Iterable[np.ndarray]:
        still = np.median(list(itertools.islice(Recording(source).images(), 0, 500, 20)), 0)
        rng = np.random.default_rng(0)
        return (rng.normal(still, 1.5).clip(0, 255).astype(np.uint8) for _ in range(30 * RATE))

    path = folder / f"{source.parent.name}-{source.stem}-empty-{size[1]}.mp4"
    return path if path.exists() else _encode(pictures(), size, path)


def _encode(images: Iterable[np.ndarray], size: tuple[int, int], path: Path) -> Path:
    if not path.exists():
        draft = path.with_suffix(".part.mp4")
        with av.open(draft, "w") as container:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "bf": "0", "g": "30"})
            (stream.width, stream.height), stream.bit_rate = size, BIT_RATES[size]
            for image in images:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            container.mux(stream.encode())
        draft.replace(path)
    return path
