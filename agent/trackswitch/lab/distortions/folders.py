"""Versions of a sequence, written as sequence folders that hold exactly the pictures that `distort` yields."""

import configparser
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from trackswitch.errors import TrackswitchError
from trackswitch.lab.distortions.codec import pixel_format, x264_options
from trackswitch.lab.distortions.versions import Version, distort
from trackswitch.lab.labels.rows import BOX, FRAME
from trackswitch.lab.progress import progress
from trackswitch.lab.sequence import Sequence

LOSSLESS = {"qp": "0", "preset": "ultrafast", "threads": "1"}
BYTES_A_PIXEL = {"crf": 0.05, "noise": 3, "speckle": 3, "night": 2.5}
SPARE_BYTES = 256 << 20
"""Left free on the disk."""


def write_versions(source: Sequence, versions: list[Version], out: Path, seed: int, jobs: int) -> list[Path]:
    """One folder for each version. One that is already there is kept, and no folder is ever seen half written."""
    origin = f"{source.fingerprint()} seed {seed}"
    folders = {version: out / f"{source.name}.{version.name}" for version in versions}
    missing = [version for version, folder in folders.items() if not _already_written(folder, origin)]
    out.mkdir(parents=True, exist_ok=True)
    stop = threading.Event()
    frames = sum(distort(source, version).length for version in missing)
    if (expected := sum(_rough_bytes(source, version) for version in missing)) > 1e9:
        print(f"These versions will take roughly {expected / 1e9:.0f} GB.", file=sys.stderr)
    with progress("Frames", frames) as advance, ThreadPoolExecutor(jobs) as pool:

        def watched(images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            for image in images:
                if stop.is_set():
                    raise InterruptedError
                if shutil.disk_usage(out).free < SPARE_BYTES:
                    raise TrackswitchError(f"{out}: the disk is nearly full: ask for fewer --versions or --frames")
                yield image
                advance(1)

        try:
            list(pool.map(lambda version: _write(source, version, seed, origin, folders[version], watched), missing))
        finally:
            stop.set()
    return list(folders.values())


def _rough_bytes(source: Sequence, version: Version) -> float:
    result = distort(source, version)
    return BYTES_A_PIXEL.get(version.family, 1.4) * result.length * result.size[0] * result.size[1]


def _already_written(folder: Path, origin: str) -> bool:
    if not folder.exists():
        return False
    info = folder / "seqinfo.ini"
    if info.is_file() and (folder / "video.mp4").is_file() and f"origin={origin}\n".encode() in info.read_bytes():
        return True
    raise TrackswitchError(f"{folder} was made from other input or another seed: remove it, or choose another --out")


def _write(
    source: Sequence,
    version: Version,
    seed: int,
    origin: str,
    folder: Path,
    watched: Callable[[Iterable[np.ndarray]], Iterator[np.ndarray]],
) -> None:
    result = distort(source, version, seed)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        if version.family == "crf":  # the file is the compressed stream itself
            write_video(draft / "video.mp4", result, watched(source.images()), version.level)
        else:
            write_video(draft / "video.mp4", result, watched(result.images()))
        _write_labels(draft, result)
        _write_info(draft, result, {"family": version.family, "level": repr(version.level), "origin": origin})
        draft.rename(folder)


def write_video(path: Path, shape: Sequence, images: Iterable[np.ndarray], crf: float | None = None) -> None:
    """H.264 at the size and rate of `shape`. With no `crf` it is lossless RGB, so that it adds no damage."""
    rate = Fraction(shape.rate).limit_denominator(1001)
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264" if crf else "libx264rgb", rate, x264_options(crf) if crf else LOSSLESS)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = shape.size
        encoder.pix_fmt = pixel_format(*shape.size) if crf else "bgr24"
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))


def _write_labels(folder: Path, sequence: Sequence) -> None:
    if sequence.single:
        path, rows = folder / "groundtruth_rect.txt", np.zeros((sequence.length, 4))
        rows[sequence.labels[:, FRAME].astype(int) - 1] = sequence.labels[:, BOX]
    else:
        path, rows = folder / "gt" / "gt.txt", sequence.labels
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, rows.round(4), fmt="%.15g", delimiter=",")


def _write_info(folder: Path, sequence: Sequence, distortion: dict[str, str]) -> None:
    width, height = sequence.size
    info = configparser.ConfigParser(interpolation=None)
    info.optionxform = str  # type: ignore[assignment, method-assign]  # MOTChallenge's keys keep their capitals
    facts = {"frameRate": f"{sequence.rate:g}", "seqLength": sequence.length, "imWidth": width, "imHeight": height}
    info.read_dict({"Sequence": {"name": folder.name, **facts}, "Distortion": distortion})
    with (folder / "seqinfo.ini").open("w", encoding="utf-8", errors="replace") as file:
        info.write(file, space_around_delimiters=False)
