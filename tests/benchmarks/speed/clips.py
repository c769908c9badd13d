"""The clips that are timed, encoded as a camera would send them."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from trackswitch.source.recording import Recording

RATE = 15
EMPTY_S = 60
BIT_RATES = {(640, 480): 600_000, (1920, 1080): 3_000_000}


def busy(source: Path, size: tuple[int, int], folder: Path) -> Path:
    return encode(Recording(source).images(), size, path_for(source, folder, size[1]), BIT_RATES[size])


def empty(source: Path, size: tuple[int, int], folder: Path) -> Path:
    """The source's median picture, with sensor noise."""

    def pictures() -> Iterable[np.ndarray]:
        still = np.median(list(itertools.islice(Recording(source).images(), 0, 500, 20)), 0)
        rng = np.random.default_rng(0)
        return (rng.normal(still, 1.5).clip(0, 255).astype(np.uint8) for _ in range(EMPTY_S * RATE))

    path = path_for(source, folder, f"empty-{size[1]}")
    return path if path.exists() else encode(pictures(), size, path, BIT_RATES[size])


def path_for(source: Path, folder: Path, kind: object) -> Path:
    return folder / f"{source.parent.name}-{source.stem}-{kind}.mp4"


def encode(images: Iterable[np.ndarray], size: tuple[int, int], path: Path, bit_rate: int | None) -> Path:
    """With no `bit_rate`, at x264's usual constant quality. A file that is already there is kept."""
    if not path.exists():
        draft = path.with_suffix(".part.mp4")
        with av.open(draft, "w") as container:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "bf": "0", "g": "30"})
            encoder = stream.codec_context
            (encoder.width, encoder.height), encoder.bit_rate = size, bit_rate or 0
            for image in images:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            container.mux(stream.encode())
        draft.replace(path)
    return path
