"""The finder of `detector`: a user's model, run off the frame's path."""

import copy
import weakref
from concurrent.futures import Future, wait
from functools import partial

import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.detection.classes import folded
from trackswitch.detection.detections import Detections, Detector
from trackswitch.detection.worker import Worker
from trackswitch.errors import TrackswitchError
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch_kernels.boxes import centred, suppress
from trackswitch_models import coco
from trackswitch_models.detector import DetectorModel

MIN_SCORE = 0.1
SUPPRESS_IOU = 0.5
MAX_FINDS = 300
SLOW_STREAM_S = 0.09
"""Live, with frames this far apart, a result is waited for, for half a frame."""


class OnnxDetector(Detector):
    def __init__(self, settings: Tracking, live: bool) -> None:
        if not settings.detector:
            raise TrackswitchError("the tracker `detector` needs a model: give --detector MODEL.onnx")
        self._model = model = DetectorModel(settings.detector, settings.detector_names, settings.provider)
        self.models = {"detector": model.digest}
        everyday = model.names in (coco.NAMES_80, coco.NAMES_91)
        wanted = folded(settings.classes or (("person", "vehicle") if everyday else ()))
        labels = ["vehicle" if name in coco.VEHICLES and name not in wanted else name for name in model.names]
        self._columns = [index for index, label in enumerate(labels) if not wanted or label.casefold() in wanted]
        self._labels = [labels[index] for index in self._columns]
        self.labels = frozenset(self._labels)
        self.on_request = frozenset(filter(None, (*model.names, *labels)))
        self._live, self._worker = live, Worker(model.cancel)
        self._stop = weakref.finalize(self, self._worker.stop)  # also at exit, for a pipeline that was left open
        self._running: Future[Detections | None] | None = None
        self._started = self._last_pts = -np.inf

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
        work = scene.bgr(frame, self._model.fit(frame.width, frame.height)), copy.copy(scene)
        if self._live:
            self._started, self._running = frame.pts, self._worker.submit(partial(self._find, *work))
        else:
            self._ready = self._find(*work)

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

    def _find(self, image: np.ndarray, scene: Scene) -> Detections:
        corners, every_score = self._model.detect(image)
        by_class = every_score[:, self._columns]
        scores = np.minimum(by_class.max(1, initial=0), 1)
        corners = np.clip(corners * (np.divide(scene.size, image.shape[1::-1]).tolist() * 2), 0, scene.size * 2)
        sizes = corners[:, 2:] - corners[:, :2]
        kept = np.flatnonzero((scores > MIN_SCORE) & (sizes >= 2).all(1))
        kept = kept[np.argsort(-scores[kept], kind="stable")]
        if self._model.layout.suppress:
            kept = kept[np.unique(suppress(centred(corners[kept]), SUPPRESS_IOU)[0])]
        kept = kept[:MAX_FINDS]
        labels = [self._labels[by_class[row].argmax()] for row in kept]
        return Detections.in_scene(scene, corners[kept], scores[kept], labels)
