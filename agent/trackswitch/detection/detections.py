"""What a finder proposes, and pairing that with the book's entries."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trackswitch.config.tracking import Tracking
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.tracking.store import boxes_of
from trackswitch.tracking.tracklet import Tracklet
from trackswitch_kernels import appearance, boxes

GRID_SIDE = 16


@functools.cache
def sample_grid() -> np.ndarray:
    return appearance.sample_grid(GRID_SIDE)


@dataclass(slots=True)
class Detections:
    pts: float
    """The time of the picture, which is in the past for a slow finder."""
    boxes: np.ndarray
    """(N, 4) centre x, centre y, width and height, in working pixels."""
    scores: np.ndarray
    labels: list[str]
    looks: np.ndarray
    filled: np.ndarray
    """The share of each box that is foreground."""
    mask: np.ndarray
    """The foreground of that picture."""
    cropped: bool = False
    """Only a part was searched. With less around it, a bit of scenery can score higher."""

    @classmethod
    def in_scene(cls, scene: Scene, corners: np.ndarray, scores: np.ndarray, labels: list[str]) -> Self:
        """From rows of x1, y1, x2, y2."""
        if not labels:
            return cls.none(scene)
        found = boxes.centred(np.array(corners, float, order="C"))
        looks = appearance.histograms(scene.codes, sample_grid(), found)
        return cls(
            scene.pts, found, scores.astype(float), labels, looks, boxes.fill_share(found, scene.mask), scene.mask
        )

    @classmethod
    def none(cls, scene: Scene) -> Self:
        looks = np.empty((0, appearance.BINS), np.float32)
        return cls(scene.pts, np.empty((0, 4)), np.empty(0), [], looks, np.empty(0), scene.mask)

    @classmethod
    def join(cls, parts: Sequence["Detections"]) -> Self:
        columns = zip(*((part.boxes, part.scores, part.looks, part.filled) for part in parts), strict=True)
        found, scores, looks, filled = map(np.concatenate, columns)
        labels = [label for part in parts for label in part.labels]
        return cls(
            parts[0].pts, found, scores, labels, looks, filled, parts[0].mask, any(part.cropped for part in parts)
        )

    def take(self, rows: np.ndarray) -> "Detections":
        columns = {name: getattr(self, name)[rows] for name in ("boxes", "scores", "looks", "filled")}
        return replace(self, labels=[self.labels[row] for row in rows], **columns)


class Detector:
    """Proposes boxes. A quick one sets `_ready` in `start`. A slow one gives its finds to a later `collect`."""

    labels: frozenset[str]
    """What it can report."""
    on_request: frozenset[str] = frozenset()
    """What else it would report, if `classes` asked for it."""
    models: Mapping[str, str] = {}
    """The SHA-256 of each model that it uses."""
    _ready: Detections | None = None

    def __init__(self, settings: Tracking, live: bool) -> None:
        """With `live`, a slow finder may use a thread of its own."""

    @property
    def busy(self) -> bool:
        return False

    @property
    def stalled(self) -> bool:
        """Its search is overdue, and may never end. Any thread may ask."""
        return False

    def start(self, scene: Scene, frame: Frame) -> None:
        raise NotImplementedError

    def collect(self, pts: float) -> Detections | None:
        """Called for every frame."""
        ready, self._ready = self._ready, None
        return ready

    def close(self) -> None:
        """End its thread, if it has one."""


def match_costs(entries: Sequence[Tracklet], finds: Detections, weights: tuple[float, float, float]) -> np.ndarray:
    """(entries, finds), with each entry taken back to the time of the finds."""
    expected = boxes_of(entries)
    if entries and (late := entries[0].pts - finds.pts):
        expected[:, :2] -= late * np.array([(entry.vx, entry.vy) for entry in entries])
    looks = np.array([entry.look for entry in entries], np.float32).reshape(-1, appearance.BINS)
    doubt = np.array([entry.doubt for entry in entries], float)
    return boxes.match_costs(expected, doubt, looks, finds.boxes, finds.looks, weights)
