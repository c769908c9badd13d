"""The follower of `pf`."""

from weakref import WeakKeyDictionary

import numpy as np

from trackswitch.tracking.tracklet import Tracklet
from trackswitch_kernels import appearance

PARTICLES = 200
DIFFUSION = 0.35
"""How far particles spread in one second, in object sizes."""
SCALE_DIFFUSION = 0.1


class Particles:
    """A cloud over position and scale for each track, weighed by the Bhattacharyya coefficient."""

    def __init__(self) -> None:
        self._grid = appearance.sample_grid(10)
        self._random = np.random.default_rng(0)
        self._clouds: WeakKeyDictionary[Tracklet, tuple[float, np.ndarray]] = WeakKeyDictionary()

    def locate(self, track: Tracklet, codes: np.ndarray) -> tuple[float, float, float, float]:
        """A cloud is kept relative to its track, so it moves with the prediction. An adopted track gets a new one."""
        kalman, pts = track.kalman, track.life.pts
        then, cloud = self._clouds.get(track) or (pts - 0.2, np.zeros((PARTICLES, 3)))
        spread = np.array([DIFFUSION * kalman.size, DIFFUSION * kalman.size, SCALE_DIFFUSION])
        cloud += self._random.standard_normal(cloud.shape) * (spread * min(pts - then, 0.5) ** 0.5)
        cloud += (kalman.x, kalman.y, 1)
        x, y, scale, similarity = appearance.filter_particles(
            codes, self._grid, cloud, kalman.w, kalman.h, track.appearance.histogram, self._random.random()
        )
        self._clouds[track] = pts, cloud - (x, y, scale)
        return x, y, scale, similarity
