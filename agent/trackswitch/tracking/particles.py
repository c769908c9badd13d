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

    def locate(self, entry: Tracklet, codes: np.ndarray) -> tuple[float, float, float, float]:
        """A cloud is kept relative to its track, so it moves with the prediction. An adopted track gets a new one."""
        then, cloud = self._clouds.get(entry) or (entry.pts - 0.2, np.zeros((PARTICLES, 3)))
        spread = np.array([DIFFUSION * entry.size, DIFFUSION * entry.size, SCALE_DIFFUSION])
        cloud += self._random.standard_normal(cloud.shape) * (spread * min(entry.pts - then, 0.5) ** 0.5)
        cloud += (entry.x, entry.y, 1)
        x, y, scale, likeness = appearance.filter_particles(
            codes, self._grid, cloud, entry.w, entry.h, entry.look, self._random.random()
        )
        self._clouds[entry] = entry.pts, cloud - (x, y, scale)
        return x, y, scale, likeness
