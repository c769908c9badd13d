import numpy as np
import pytest

from support.painted import SIZE, RedDetector, corners_of, found, painted, patches, scene_at
from trackswitch import Tracking
from trackswitch.detection.attention import Attention, extent, region_around
from trackswitch.detection.net import NetDetector
from trackswitch.picture.scene import Scene
from trackswitch_models.net import Net

PARKED, WHOLE, LEFT = (300, 200, 360, 240), (0, 0, *SIZE), (0, 0, 192, 288)


def watch(detector, shown):
    """Checks every pass over a parked box and a moving one. `shown` fills with the boxes that the model saw."""
    scene = Scene(SIZE)
    for step in range(25):
        walker = [(20 + 4 * step, 40, 40 + 4 * step, 80)] if step > 12 else []
        frame = painted(step / 5, *walker, PARKED)
        scene.update(frame, None)
        detector.start(scene, frame)
        detections = detector.collect(frame.pts)
        scene.learn(np.empty((0, 4)))
        np.testing.assert_allclose(corners_of(detections), [*walker, PARKED], atol=2.5)
    assert shown[0][0, 0] > 10 * shown[1][0, 0], "every other picture is mirrored"
    return [corners[0] for corners in shown[13:] if len(corners) == 1]


def test_a_general_detectors_mirrored_and_closer_looks_land_in_place_and_keep_what_is_parked():
    class Roving(RedDetector):
        any_view = True

        def input_size(self, width, height):
            return 416, 320

        def detect(self, image):
            shown.append((answer := super().detect(image))[0])
            return answer

    shown = []
    closer = watch(Roving(Tracking(), live=False), shown)
    assert 6 < len(closer) < 12
    assert all(bottom - top > 60 for _, top, _, bottom in closer)


@pytest.mark.parametrize("zoom", [2 / 3, 1, 1.5])
def test_so_do_the_nets_at_each_scale(zoom, monkeypatch):
    def detect(net, picture, background, earlier):
        shown.append(corners := patches(picture[2] > 175))
        return np.hstack([corners, np.tile([0.9, 0], (len(corners), 1))])

    shown = []
    monkeypatch.setattr(Net, "detect", detect)
    parts = watch(NetDetector(Tracking(), live=False, zoom=zoom), shown)
    assert 6 < len(parts) < 12
    assert all(bottom - top == pytest.approx(40 * zoom, rel=0.15) for _, top, _, bottom in parts)


def test_a_still_object_that_the_region_cuts_is_kept_whole():
    attention, scene, across = Attention(1), scene_at(0.2), (160, 100, 240, 140)
    attention.complete(found(scene_at(0), across), WHOLE, scene_at(0))
    completed = attention.complete(found(scene, (160, 100, 192, 140)), LEFT, scene)
    assert (corners_of(completed).tolist(), completed.pts, completed.partial) == ([list(across)], 0.2, True)


@pytest.mark.parametrize(("region", "moving"), [(LEFT, [PARKED]), ((192, 0, 384, 288), []), (WHOLE, [])])
def test_it_is_not_kept_where_the_picture_has_changed_or_the_detector_has_looked(region, moving):
    attention, scene = Attention(1), scene_at(0.2, *moving)
    attention.complete(found(scene_at(0), PARKED), WHOLE, scene_at(0))
    assert not attention.complete(found(scene), region, scene).labels


def test_a_region_lies_in_the_picture_and_holds_all_that_goes_on():
    rng = np.random.default_rng(0)
    for _ in range(200):
        corners = np.sort(rng.uniform(0, SIZE, (rng.integers(1, 4), 2, 2)), 1).reshape(-1, 4)
        region = np.array(region_around(corners, *extent(corners), SIZE))
        assert (np.clip(region, 0, SIZE * 2) == region).all()
        assert (corners[:, :2] >= region[:2]).all()
        assert (corners[:, 2:] <= region[2:] + 1).all()
