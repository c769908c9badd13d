"""A user's ONNX model as a detector."""

import math

import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.detection.classes import folded
from trackswitch.detection.detections import CONFIDENT
from trackswitch.detection.image import MIN_SCORE, ImageDetector
from trackswitch.errors import TrackswitchError
from trackswitch_models import coco
from trackswitch_models.detector import DetectorModel


class OnnxDetector(ImageDetector):
    def __init__(self, settings: Tracking, live: bool) -> None:
        if not settings.detector:
            raise TrackswitchError("the tracker `detector` needs a model: give --detector MODEL.onnx")
        self._model = model = DetectorModel(settings.detector, settings.detector_names, settings.provider, True)
        self.models = {"detector": model.digest}
        everyday = model.names in (coco.NAMES_80, coco.NAMES_91)
        wanted = folded(settings.classes or (("person", "vehicle") if everyday else ()))
        labels = ["vehicle" if name in coco.VEHICLES and name not in wanted else name for name in model.names]
        self._columns = [index for index, label in enumerate(labels) if not wanted or label.casefold() in wanted]
        self._labels = [labels[index] for index in self._columns]
        self.labels = frozenset(self._labels)
        self.on_request = frozenset(filter(None, (*model.names, *labels)))
        self.max_iou = self.max_iou if model.layout.suppress else None
        self.any_view = everyday and model.stride is not None
        self._power = math.log(CONFIDENT) / math.log(model.layout.threshold)
        super().__init__(settings, live)
        self._worker.cancel = model.cancel

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        return self._model.fit(width, height)

    def detect(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        corners, every_score = self._model.detect(image)
        by_class = every_score[:, self._columns]
        scores = by_class.max(1, initial=0) ** self._power
        kept = np.flatnonzero(scores > MIN_SCORE)
        return corners[kept], scores[kept], [self._labels[by_class[row].argmax()] for row in kept]
