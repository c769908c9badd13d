"""Detectors that read a still picture, which are slow enough to be run off a live frame's path."""

import copy
import weakref
from concurrent.futures import Future, wait
from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackswitch.config.tracking import Tracking
from trackswitch.detection.attention import Attention, Region, extent, placed, region_around
from trackswitch.detection.detections import MAX_DETECTIONS, Detections
from trackswitch.detection.detector import Detector
from trackswitch.detection.worker import Worker
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch_kernels.net import merge_boxes
from trackswitch_models.net import VOTE_IOU

MIN_SCORE = 0.1
SWEEP_S = 0.5
MIN_ZOOM, MAX_ZOOM, LARGE = 1.25, 2.0, 0.2
"""A closer look makes no moving thing larger than that share of the picture's height."""
SLOW_STREAM_S = 0.09
"""Live, with frames this far apart, a result is waited for, for half a frame."""


class ImageDetector(Detector):
    """A subclass gives `labels` and `detect`."""

    max_iou: float | None = 0.5
    """Of two boxes that overlap by more, the weaker is dropped."""
    any_view = False
    """It may be shown a mirrored picture, so that its mistakes vary, or an enlarged part of one."""

    def __init__(self, settings: Tracking, live: bool) -> None:
        self._live, self._worker = live, Worker()
        self._attention, self._mirrored = Attention(SWEEP_S), True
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

    @property
    def cpu_s(self) -> float:
        return self._worker.cpu_s

    def start(self, scene: Scene, frame: Frame) -> None:
        if self._running:
            self._ready = Detections.none(scene) if self.stalled else None  # or its tracks would coast for ever
            return
        region, self._mirrored = self._region(scene), self.any_view and not self._mirrored
        work = scene.bgr(frame, self.input_size(*frame.display_size), region), self._mirrored, region, copy.copy(scene)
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

    def _region(self, scene: Scene) -> Region:
        """All of the picture, or a closer look at the part in which only small things move."""
        width, height = scene.size
        if self.any_view and (corners := self._attention.activity(scene)) is not None:
            largest = (corners[:, 2:] - corners[:, :2]).max()
            zoom = min(MAX_ZOOM, LARGE * height / largest, *np.divide(scene.size, extent(corners)))
            if zoom >= MIN_ZOOM:
                return region_around(corners, width / zoom, height / zoom, scene.size)
        return 0, 0, width, height

    def _run(self, image: np.ndarray, mirrored: bool, region: Region, scene: Scene) -> Detections:
        found, confidences, labels = self.detect(cv2.flip(image, 1) if mirrored else image)
        corners = placed(np.reshape(found, (len(labels), 4)), (image.shape[1], image.shape[0]), mirrored, region)
        rows = np.column_stack([corners, np.minimum(confidences, 1), range(len(labels))]).astype(np.float32)
        rows = rows[(rows[:, 4] > MIN_SCORE) & (rows[:, 2:4] - rows[:, :2] >= 2).all(1)]
        rows = rows[np.argsort(-rows[:, 4], kind="stable")]
        rows = (rows if self.max_iou is None else merge_boxes(rows, float(self.max_iou), VOTE_IOU))[:MAX_DETECTIONS]
        kept = Detections.in_scene(scene, rows[:, :4], rows[:, 4], [labels[int(row)] for row in rows[:, 5]])
        return self._attention.complete(kept, region, scene)
