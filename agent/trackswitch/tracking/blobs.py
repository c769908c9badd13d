"""The paper's trackers: foreground blobs start, size and end tracks, and a follower carries them in between.

With no follower this is connected-component tracking, which coasts through a merge on its Kalman prediction.
"""

from typing import Protocol

import numpy as np

from trackswitch.detection.detections import UNCLASSIFIED, Detections
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene
from trackswitch.tracking.association import match_costs
from trackswitch.tracking.store import TrackStore, boxes_of
from trackswitch.tracking.tracklet import Tracklet
from trackswitch_kernels.assignment import assign
from trackswitch_kernels.boxes import shared_area

CONFIRMING_S = 0.25
MIN_DISPLACEMENT = 0.2
"""A blob must move by this much of its size to be confirmed. Flicker does not."""
MATCH_WEIGHTS, MATCH_LIMIT = (0.2, 0.3, 3.0), 7.0
POSITION_ERROR, SIZE_ERROR = 0.08, 0.12
FOLLOWER_ERROR = 0.2
MIN_SIMILARITY = 0.5
INSIDE = 0.5
"""A box is inside another when this much of it is."""


class Follower(Protocol):
    def locate(self, track: Tracklet, codes: np.ndarray) -> tuple[float, float, float, float]:
        """Follow the track's appearance from its predicted place. Gives x, y, a change of scale and the similarity."""


class BlobTracker:
    def __init__(self, follower: Follower | None = None) -> None:
        self._follower = follower

    def step(self, store: TrackStore, scene: Scene, frame: Frame, detections: Detections) -> None:
        tracks = list(store.tracks)
        recent = [t for t in tracks if t.life.confirmed and (not t.life.missed or t.life.pts - t.life.seen < 0.5)]
        if self._follower:
            for track in recent:
                x, y, scale, similarity = self._follower.locate(track, scene.codes)
                if similarity > MIN_SIMILARITY:
                    track.kalman.update_position(x, y, FOLLOWER_ERROR)
                    track.kalman.update_size(track.kalman.w * scale, track.kalman.h * scale, 3 * SIZE_ERROR)
        for track in tracks:
            track.life.occluded = track.life.doubtful = False
        detections = _join_parts(recent, detections, scene)
        owners = dict(assign(match_costs(tracks, detections, MATCH_WEIGHTS).T + _tentative_costs(tracks), MATCH_LIMIT))
        groups = _groups(recent, tracks, detections, owners)
        found: set[Tracklet] = set()
        for index, box in enumerate(detections.boxes.tolist()):
            group = groups.get(index, [])
            if len(group) > 1:
                _share(group, box)
            elif group:
                _measure(group[0], box, detections, index)
            elif detections.scores[index] >= 0.5 and not frame.suspect:
                store.start(detections, index)
            found.update(group)
        for track in tracks:
            track.life.missed = track not in found


def _tentative_costs(tracks: list[Tracklet]) -> np.ndarray:
    return np.array([0.0 if track.life.confirmed else 1.5 for track in tracks])


def _join_parts(tracks: list[Tracklet], detections: Detections, scene: Scene) -> Detections:
    """Blobs that lie inside one track's box are parts of one object."""
    if not tracks or len(detections.boxes) < 2:
        return detections
    inside = (
        shared_area(detections.boxes, boxes_of(tracks) * (1, 1, 1.1, 1.1)) / detections.boxes[:, 2:].prod(1)[:, None]
    )
    whole = np.where(inside.max(1) > 0.7, inside.argmax(1), len(tracks) + np.arange(len(inside)))
    kinds, index = np.unique(whole, return_inverse=True)
    if len(kinds) == len(whole):
        return detections
    low, high, scores = np.full((len(kinds), 2), np.inf), np.zeros((len(kinds), 2)), np.zeros(len(kinds))
    np.minimum.at(low, index, detections.boxes[:, :2] - detections.boxes[:, 2:] / 2)
    np.maximum.at(high, index, detections.boxes[:, :2] + detections.boxes[:, 2:] / 2)
    np.maximum.at(scores, index, detections.scores)
    return Detections.in_scene(scene, np.hstack([low, high]), scores, [UNCLASSIFIED] * len(kinds))


def _groups(
    recent: list[Tracklet], tracks: list[Tracklet], detections: Detections, owners: dict[int, int]
) -> dict[int, list[Tracklet]]:
    """The tracks in each blob: its best match, and any established track that has no blob of its own."""
    groups = {blob: [tracks[owner]] for blob, owner in owners.items()}
    placed = {group[0] for group in groups.values()}
    left = [track for track in recent if track not in placed and track.life.travelled]
    if left and len(detections.boxes):
        for track, shared in zip(left, shared_area(boxes_of(left), detections.boxes), strict=True):
            blob = int(shared.argmax())
            if shared[blob] > INSIDE * track.kalman.w * track.kalman.h:
                groups[blob] = [other for other in groups.get(blob, []) if other.life.confirmed] + [track]
    return groups


def _measure(track: Tracklet, box: list[float], detections: Detections, index: int) -> None:
    if not track.life.missed and not track.life.confirmed:
        track.life.confirmation += (track.life.pts - track.life.seen) / CONFIRMING_S * float(detections.scores[index])
        if track.life.displacement < MIN_DISPLACEMENT:
            track.life.confirmation = min(track.life.confirmation, 0.99)
    track.kalman.update_position(box[0], box[1], POSITION_ERROR)
    track.kalman.update_size(box[2], box[3], SIZE_ERROR)
    track.score += 0.2 * (float(detections.scores[index]) - track.score)
    track.hit(detections.histograms[index])


def _share(group: list[Tracklet], box: list[float]) -> None:
    """Objects in one blob keep their sizes. Each stays inside it, and the outermost touch its edges."""
    x, y, w, h = box
    across = _fit([(track.kalman.x, track.kalman.w) for track in group], x, w)
    down = _fit([(track.kalman.y, track.kalman.h) for track in group], y, h)
    for track, centre_x, centre_y in zip(group, across, down, strict=True):
        track.kalman.update_position(centre_x, centre_y, 2 * POSITION_ERROR)
        track.kalman.update_size(min(track.kalman.w, w), min(track.kalman.h, h), SIZE_ERROR)
        track.life.occluded = True
        track.hit()


def _fit(spans: list[tuple[float, float]], centre: float, length: float) -> list[float]:
    slack = [max(length - size, 0) / 2 for _, size in spans]
    placed = [min(max(at, centre - room), centre + room) for (at, _), room in zip(spans, slack, strict=True)]
    first = min(range(len(spans)), key=lambda i: placed[i] - spans[i][1] / 2)
    last = max(range(len(spans)), key=lambda i: placed[i] + spans[i][1] / 2)
    if first != last:
        placed[first], placed[last] = centre - slack[first], centre + slack[last]
    return placed
