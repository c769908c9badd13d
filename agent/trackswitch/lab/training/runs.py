"""Running several trackers side by side on one labelled sequence."""

from collections.abc import Iterable, Mapping

import numpy as np

from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Pipeline
from trackswitch.store.rows import mot_rows


def run_side_by_side(frames: Iterable[Frame], pipelines: Mapping[str, Pipeline]) -> dict[str, np.ndarray]:
    """Each pipeline's MOT rows. The pictures are made once."""
    rows: dict[str, list[tuple[float, ...]]] = {name: [] for name in pipelines}
    for frame in frames:
        for name, pipeline in pipelines.items():
            rows[name] += mot_rows(pipeline.track(frame).tracks)
    return {name: np.array(found, float).reshape(-1, 9) for name, found in rows.items()}
