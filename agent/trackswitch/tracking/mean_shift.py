"""The follower of `ms`."""

import numpy as np

from trackswitch.detection.detections import sample_grid
from trackswitch.tracking.tracklet import Tracklet
from trackswitch_kernels import appearance


class MeanShift:
    """Climbs the colour histogram, weighted by a kernel and the foreground."""

    def __init__(self) -> None:
        self._grid = sample_grid()

    def locate(self, track: Tracklet, codes: np.ndarray) -> tuple[float, float, float, float]:
        x, y, similarity = appearance.mean_shift(
            codes, self._grid, np.array(track.kalman.box), track.appearance.histogram
        )
        return x, y, 1.0, similarity
