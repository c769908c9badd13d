"""Compiling the kernels before the first camera connects."""

import av
import numpy as np
from msgspec.structs import replace

from trackswitch.config.tracking import Tracking
from trackswitch.detection.detections import Detections
from trackswitch.detection.fusion import Fusion
from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Pipeline
from trackswitch.tracking.registry import MEMBERS
from trackswitch_kernels import background, blobs


def warm_up(settings: Tracking) -> None:
    """Load or compile every kernel that `settings` can reach, by tracking a square. Raises for a bad model."""
    pipeline = Pipeline(settings)
    pipeline.close()
    # The net stands in for a user's detector, which needs the same kernels, and might never answer.
    for tracker in dict.fromkeys(MEMBERS[name].model for name in pipeline.trackers):
        pipeline = Pipeline(replace(settings, tracker=tracker, working_width=128, detector=None, classes=()))
        for step in range(8):
            image = np.full((96, 128), 60, np.uint8)
            image[30:60, 10 + 6 * step : 30 + 6 * step] = 200 if step else 60
            pipeline.track(Frame(av.VideoFrame.from_ndarray(image, "gray"), step / 5))
        pipeline.close()
    scene = pipeline.scene
    if settings.detector:
        Fusion().together(Detections.none(scene), Detections.none(scene), ())
    mean = scene.picture.astype(np.float32)
    background.fit_light(scene.picture[0], mean[0])
    blobs.erase_blobs(np.empty((0, 4), np.int32), np.empty(0, bool), scene.picture, mean, scene.mask)
