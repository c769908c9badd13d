"""The paper's trackers: foreground blobs start, size and end tracks, and a follower carries them in between.

With no follower this is connected-component tracking, which coasts through a merge on its Kalman prediction.
"""

from typing import Protocol

import numpy as np

from trackswitch.detection.detections import Detections, Detector, match_costs
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.tracking.store import TrackStore, boxes_of
from trackswitch.tracking.tracklet import UNCLASSIFIED, Tracklet
from trackswitch_kernels.assignment import assign
from trackswitch_kernels.boxes import shared_area

MIN_AREA = 1 / 2000
"""Of the picture, for a blob to start a track. A quarter of that may be a part of one."""
MAX_AREA = 1 / 3
PROVING_S = 0.25
MIN_REACH = 0.2
"""A blob must move by this much of its size to be confirmed. Flicker does not."""
MATCH_WEIGHTS, MATCH_LIMIT = (0.2, 0.3, 3.0), 7.0
POSITION_ERROR, SIZE_ERROR = 0.08, 0.12
FOLLOWER_ERROR = 0.2
MIN_LIKENESS = 0.5
INSIDE = 0.5
"""A box is inside another when this much of it is."""


class Follower(Protocol):
    def locate(self, entry: Tracklet, codes: np.ndarray) -> tuple[float, float, float, float]:
        """Search from the entry's predicted place for its look. Gives x, y, a change of scale and the likeness."""


class BlobDetector(Detector):
    labels = frozenset([UNCLASSIFIED])

    def start(self, scene: Scene, frame: Frame) -> None:
        areas = scene.blobs[:, 4] / scene.mask.size
        blobs = scene.blobs[(areas >= MIN_AREA / 4) & (areas < MAX_AREA)]
        blobs = blobs[np.argsort(-blobs[:, 4])[:300]]
        scores = 1 - 0.5 ** (blobs[:, 4] / (MIN_AREA * scene.mask.size))
        self._ready = Detections.in_scene(scene, blobs, scores, [UNCLASSIFIED] * len(blobs))


class BlobTracker:
    def __init__(self, follower: Follower | None = None) -> None:
        self._follower = follower

    def step(self, book: TrackStore, scene: Scene, frame: Frame, finds: Detections) -> None:
        entries = list(book.entries)
        recent = [e for e in entries if e.confirmed and (not e.missed or e.pts - e.seen < 0.5)]
        if self._follower:
            for entry in recent:
                x, y, scale, likeness = self._follower.locate(entry, scene.codes)
                if likeness > MIN_LIKENESS:
                    entry.place(x, y, FOLLOWER_ERROR)
                    entry.resize(entry.w * scale, entry.h * scale, 3 * SIZE_ERROR)
        for entry in entries:
            entry.hidden = entry.doubted = False
        finds = _join_parts(recent, finds, scene)
        owners = dict(assign(match_costs(entries, finds, MATCH_WEIGHTS).T + _unproven(entries), MATCH_LIMIT))
        groups = _groups(recent, entries, finds, owners)
        found: set[Tracklet] = set()
        for index, box in enumerate(finds.boxes.tolist()):
            group = groups.get(index, [])
            if len(group) > 1:
                _share(group, box)
            elif group:
                _measure(group[0], box, finds, index)
            elif finds.scores[index] >= 0.5 and not frame.suspect:
                book.add(Tracklet(box, finds.looks[index], finds.pts, float(finds.scores[index])))
            found.update(group)
        for entry in entries:
            entry.missed = entry not in found


def _unproven(entries: list[Tracklet]) -> np.ndarray:
    return np.array([0.0 if entry.confirmed else 1.5 for entry in entries])


def _join_parts(entries: list[Tracklet], finds: Detections, scene: Scene) -> Detections:
    """Blobs that lie inside one track's box are parts of one object."""
    if not entries or len(finds.boxes) < 2:
        return finds
    inside = shared_area(finds.boxes, boxes_of(entries) * (1, 1, 1.1, 1.1)) / finds.boxes[:, 2:].prod(1)[:, None]
    whole = np.where(inside.max(1) > 0.7, inside.argmax(1), len(entries) + np.arange(len(inside)))
    kinds, index = np.unique(whole, return_inverse=True)
    if len(kinds) == len(whole):
        return finds
    low, high, scores = np.full((len(kinds), 2), np.inf), np.zeros((len(kinds), 2)), np.zeros(len(kinds))
    np.minimum.at(low, index, finds.boxes[:, :2] - finds.boxes[:, 2:] / 2)
    np.maximum.at(high, index, finds.boxes[:, :2] + finds.boxes[:, 2:] / 2)
    np.maximum.at(scores, index, finds.scores)
    return Detections.in_scene(scene, np.hstack([low, high]), scores, [UNCLASSIFIED] * len(kinds))


def _groups(
    recent: list[Tracklet], entries: list[Tracklet], finds: Detections, owners: dict[int, int]
) -> dict[int, list[Tracklet]]:
    """The entries in each blob: its best match, and any established track that has no blob of its own."""
    groups = {blob: [entries[owner]] for blob, owner in owners.items()}
    placed = {group[0] for group in groups.values()}
    left = [entry for entry in recent if entry not in placed and entry.travelled]
    if left and len(finds.boxes):
        for entry, shared in zip(left, shared_area(boxes_of(left), finds.boxes), strict=True):
            blob = int(shared.argmax())
            if shared[blob] > INSIDE * entry.w * entry.h:
                groups[blob] = [other for other in groups.get(blob, []) if other.confirmed] + [entry]
    return groups


def _measure(entry: Tracklet, box: list[float], finds: Detections, index: int) -> None:
    if not entry.missed and not entry.confirmed:
        entry.proof += (entry.pts - entry.seen) / PROVING_S * float(finds.scores[index])
        if entry.reach < MIN_REACH:
            entry.proof = min(entry.proof, 0.99)
    entry.place(box[0], box[1], POSITION_ERROR)
    entry.resize(box[2], box[3], SIZE_ERROR)
    entry.score += 0.2 * (float(finds.scores[index]) - entry.score)
    entry.sight(finds.looks[index])


def _share(group: list[Tracklet], box: list[float]) -> None:
    """Objects in one blob keep their sizes. Each stays inside it, and the outermost touch its edges."""
    x, y, w, h = box
    across = _fit([(entry.x, entry.w) for entry in group], x, w)
    down = _fit([(entry.y, entry.h) for entry in group], y, h)
    for entry, centre_x, centre_y in zip(group, across, down, strict=True):
        entry.place(centre_x, centre_y, 2 * POSITION_ERROR)
        entry.resize(min(entry.w, w), min(entry.h, h), SIZE_ERROR)
        entry.hidden = True
        entry.sight(None)


def _fit(spans: list[tuple[float, float]], centre: float, length: float) -> list[float]:
    slack = [max(length - size, 0) / 2 for _, size in spans]
    placed = [min(max(at, centre - room), centre + room) for (at, _), room in zip(spans, slack, strict=True)]
    first = min(range(len(spans)), key=lambda i: placed[i] - spans[i][1] / 2)
    last = max(range(len(spans)), key=lambda i: placed[i] + spans[i][1] / 2)
    if first != last:
        placed[first], placed[last] = centre - slack[first], centre + slack[last]
    return placed
