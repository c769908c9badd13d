"""Average precision on real clips, for views that training left out."""

from collections.abc import Iterator

import cv2
import numpy as np

from trackswitch.lab.net.boxes import iou
from trackswitch.lab.net.damage import CONDITIONS, damage
from trackswitch.lab.net.footage import Clip, median
from trackswitch.lab.net.photos import Photo, large_enough
from trackswitch_models.net import CLASSES, SIDE_MULTIPLE, Net

FRAMES_PER_VIEW = 60
MEMORY_S = 6
TRIALS = ("clean", "damaged", "still")
"""`still` shows the same picture three times, as on a stream's first frame."""


def average_precision(frames: list[tuple[np.ndarray, np.ndarray]], least_iou: float = 0.5) -> float:
    """Over pairs of (N, 5+) detections, best first, and (M, 6) labels. A match to an ignored label is dropped."""
    outcomes, wanted = [], sum(truth[:, 5].sum() for _, truth in frames)
    for found, truth in frames:
        free = truth[:, 5] > 0
        for row, overlaps in zip(found, iou(found, truth), strict=True):
            if (overlaps * free).max(initial=0) >= least_iou:
                free[(overlaps * free).argmax()] = False
                outcomes.append((row[4], 1))
            elif overlaps[truth[:, 5] == 0].max(initial=0) < 0.5:
                outcomes.append((row[4], 0))
    hits = np.array([hit for _, hit in sorted(outcomes, key=lambda outcome: -outcome[0])])
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float((np.maximum.accumulate(precision[::-1])[::-1] * hits).sum() / max(wanted, 1))


def _yuv(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).transpose(2, 0, 1)[[0, 2, 1]]


def trials(clips: list[Clip], trial: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """YUV (3, 3, H, W) and labels for frames of one view. The background is a median of the past alone."""
    rng, spots = np.random.default_rng(0), [(clip, index) for clip in clips for index in clip.labels]
    for clip, index in spots[:: max(1, len(spots) // FRAMES_PER_VIEW)]:
        past = np.linspace(max(0, index - MEMORY_S * clip.rate), index, 8).astype(int)[:-1]
        earlier = clip.images[max(0, index - max(1, round(0.16 * clip.rate)))]
        height, width = np.array(earlier.shape[:2]) // SIDE_MULTIPLE * SIDE_MULTIPLE
        images = np.stack([clip.images[index], median([clip.images[i] for i in past]), earlier])[:, :height, :width]
        if trial == "damaged":
            planes = damage(images, rng.choice(list(CONDITIONS)[2:]), rng)
        else:
            planes = np.stack([_yuv(images[0 if trial == "still" else i]) for i in range(3)])
        yield planes, clip.labels[index]


def evaluate_photos(net: Net, photos: list[Photo]) -> dict[str, float]:
    """For each class, AP at IoU 0.5 from 0 to 100 on still pictures, over objects large enough to teach."""
    pairs = []
    for photo in photos:
        bottom, right = -np.array(photo.image.shape[:2]) % SIDE_MULTIPLE
        planes, truth = (
            _yuv(cv2.copyMakeBorder(photo.image, 0, bottom, 0, right, cv2.BORDER_CONSTANT)),
            photo.boxes.copy(),
        )
        truth[:, 5] *= large_enough(truth)
        pairs.append((net.detect(planes, planes, planes), truth))
    return {name: _class_precision(pairs, label) for label, name in enumerate(CLASSES)}


def _class_precision(pairs: list[tuple[np.ndarray, np.ndarray]], label: int) -> float:
    frames = [(found[found[:, 5] == label], truth[truth[:, 4] == label]) for found, truth in pairs]
    return round(100 * average_precision(frames), 1)


def evaluate(net: Net, clips: list[Clip]) -> dict[str, dict[str, float]]:
    """For each view and trial, AP at IoU 0.5 from 0 to 100, of vehicles in traffic and of people elsewhere."""
    results: dict[str, dict[str, float]] = {}
    for view in sorted({clip.view for clip in clips}):
        chosen = [clip for clip in clips if clip.view == view]
        for trial in TRIALS:
            pairs = [(net.detect(*planes), truth) for planes, truth in trials(chosen, trial)]
            results.setdefault(view, {})[trial] = _class_precision(pairs, int(chosen[0].traffic))
    return results
