"""`trackswitch distort`"""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

Count = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0))]


def command(
    sequence: Path,
    /,
    *,
    out: Path,
    versions: list[str] | None = None,
    frames: Count = None,
    seed: Seed = 0,
    jobs: Count = None,
) -> None:
    """Write degraded versions of a labelled sequence, one sequence folder each, with labels that follow.

    Parameters
    ----------
    sequence
        A folder with a video or images and their labels, or either of the two.
    out
        Where the folders go. Versions that are already there are kept.
    versions
        paper (the default: 48 versions of crf, gain, size, noise and rate), all, one of those families, or
        speckle, defocus, motion, night, fog, rain or loss. Give levels as in noise=0.05,0.1. May be repeated.
    frames
        Use only this many frames from the start.
    seed
        The same seed gives the same noise.
    jobs
        Versions made at once. The default is one for each core.
    """
    import cv2

    from trackswitch.lab.distortions.folders import write_versions
    from trackswitch.lab.distortions.versions import parse_versions
    from trackswitch.lab.sequence import open_sequence

    cv2.setNumThreads(1)
    wanted, source = parse_versions(versions or ["paper"]), open_sequence(sequence).head(frames)
    print(*write_versions(source, wanted, out, seed, jobs or os.cpu_count() or 1), sep="\n")
