"""Undoing measured damage. On a clean picture nothing runs but the resize."""

import math

import cv2
import numpy as np

from trackswitch.messages import Quality
from trackswitch.picture.frame import Frame
from trackswitch_kernels.planes import Plane
from trackswitch_kernels.resize import resize

SPECKLED = 0.02
"""The speckle density from which the median filter runs. It stops a little lower."""
NOISY = 5.0
"""The noise, after resizing and gain, from which frames are averaged."""
AVERAGING_S = 0.1
MAX_GAIN = 5.0


class Conditioner:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self.despeckle = False
        self.gain = 1.0
        self.average = False
        """While this holds, show it every frame, not only those that a tracker wants."""
        self._last: tuple[float, np.ndarray] | None = None

    def adapt(self, measures: Quality, source_width: float) -> None:
        """Every choice has hysteresis, as each change disturbs the background.

        `source_width` is that of a picture with as many pixels as the source has, all square.
        """
        self.despeckle = measures.speckle > SPECKLED * (0.7 if self.despeckle else 1)
        headroom = 255 / max(measures.brightness + 2.5 * measures.contrast, 1)
        wanted = min(max(min(115 / max(measures.brightness, 1), headroom), 1), MAX_GAIN)
        if not 0.75 < wanted / self.gain < 1.33:
            self.gain = wanted if wanted > 1.33 else 1.0
        noise = measures.noise * self.gain * min(self._size[0] / source_width, 1) * (0.4 if self.despeckle else 1)
        self.average = noise > NOISY * (0.7 if self.average else 1)

    def clean(self, frame: Frame, size: tuple[int, int]) -> np.ndarray:
        """uint8 (3, H, W) YUV at `size`, despeckled and brightened."""
        picture = np.empty((3, size[1], size[0]), np.uint8)
        for index, (out, zero) in enumerate(zip(picture, (0, 128, 128), strict=True)):
            plane = frame.plane(index)
            resize(Plane.of(cv2.medianBlur(plane.stored, 3), plane.levels) if self.despeckle else plane, out)
            if self.gain != 1:
                cv2.addWeighted(out, self.gain, out, 0, zero * (1 - self.gain), dst=out)
        return picture

    def apply(self, frame: Frame) -> np.ndarray:
        """The same at working size, and averaged over time."""
        picture = self.clean(frame, self._size)
        if self.average and self._last:
            past = min(math.exp((self._last[0] - frame.pts) / AVERAGING_S), 0.7)
            rows = picture.reshape(-1, self._size[0])
            cv2.addWeighted(rows, 1 - past, self._last[1].reshape(rows.shape), past, 0, dst=rows)
        self._last = frame.pts, picture
        return picture
