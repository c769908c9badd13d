"""The cost of pairing each track with each detection."""

from collections.abc import Sequence

import numpy as np

from trackswitch.detection.detections import Detections
from trackswitch.tracking.store import boxes_of
from trackswitch.tracking.tracklet import Tracklet
from trackswitch_kernels import appearance, boxes


def match_costs(tracks: Sequence[Tracklet], detections: Detections, weights: tuple[float, float, float]) -> np.ndarray:
    """(tracks, detections), with each track taken back to the time of the detections."""
    expected = boxes_of(tracks)
    if tracks and (late := tracks[0].life.pts - detections.pts):
        expected[:, :2] -= late * np.array([(track.kalman.vx, track.kalman.vy) for track in tracks])
    histograms = np.array([track.appearance.histogram for track in tracks], np.float32).reshape(-1, appearance.BINS)
    variance = np.array([track.kalman.variance for track in tracks], float)
    return boxes.match_costs(expected, variance, histograms, detections.boxes, detections.histograms, weights)
