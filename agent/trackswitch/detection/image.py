"""Detectors that read a still picture, which are slow enough to be run off a live frame's path."""

import copy
import weakref
from concurrent.futures import Future, wait
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from trackswitch.config.tracking import Tracking
from trackswitch.detection.detections import MAX_DETECTIONS, Detections
from trackswitch.detection.detector import Detector
from trackswitch.detection.worker import Worker
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch_kernels.boxes import centred, suppress

MIN_SCORE = 0.1
SLOW_STREAM_S = 0.09
"""Live, with frames this far apart, a result is waited for, for half a frame."""


class ImageDetector(Detector):
    """A subclass gives `labels` and `detect`."""

    max_iou: float | None = 0.5
    """Of two boxes that overlap by more, the weaker is dropped."""

    def __init__(self, settings: Tracking, live: bool) -> None:
        self._live, self._worker = live, Worker()
        self._running: Future[Detections | None] | None = None
        self._started = self._last_pts = -np.inf
        self._stop = weakref.finalize(self, self._worker.stop)  # also at exit, for a pipeline that was left open

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        """The size at which `detect` wants a frame of this size."""
        return width, height

    def detect(self, image: np.ndarray) -> tuple[ArrayLike, ArrayLike, list[str]]:
        """From uint8 BGR to rows of x1, y1, x2, y2 in its pixels, their scores from 0 to 1, and their labels."""
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def stalled(self) -> bool:
        return self._worker.stalled

    def start(self, scene: Scene, frame: Frame) -> None:
        if self._running:
            self._ready = Detections.none(scene) if self.stalled else None  # or its tracks would coast for ever
            return
        work = scene.bgr(frame, self.input_size(frame.width, frame.height)), copy.copy(scene)
        if self._live:
            self._started, self._running = frame.pts, self._worker.submit(partial(self._run, *work))
        else:
            self._ready = self._run(*work)

    def collect(self, pts: float) -> Detections | None:
        gap, self._last_pts = pts - self._last_pts, pts
        if not self._running or self._ready:
            return super().collect(pts)
        if not wait([self._running], min(gap / 2, 0.2) if pts == self._started and gap >= SLOW_STREAM_S else 0).done:
            return None
        done, self._running = self._running, None
        return done.result()

    def close(self) -> None:
        self._stop()

    def _run(self, image: np.ndarray, scene: Scene) -> Detections:
        rows, confidences, labels = self.detect(image)
        scale, scores = np.divide(scene.size, image.shape[1::-1]).tolist() * 2, np.minimum(confidences, 1)
        corners = np.clip(np.reshape(rows, (len(labels), 4)) * scale, 0, scene.size * 2)
        kept = np.flatnonzero((scores > MIN_SCORE) & (corners[:, 2:] - corners[:, :2] >= 2).all(1))
        kept = kept[np.argsort(-scores[kept], kind="stable")]
        if self.max_iou is not None:
            kept = kept[np.unique(suppress(centred(corners[kept]), float(self.max_iou))[0])]
        kept = kept[:MAX_DETECTIONS]
        return Detections.in_scene(scene, corners[kept], scores[kept], [labels[row] for row in kept])
