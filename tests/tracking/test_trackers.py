import itertools

import cv2
import msgspec
import numpy as np
import pytest

from support.tracking import SMALL, events, frames, ids, scored, track, two_walkers
from trackswitch import Frame, Pipeline, Tracking, TrackswitchError
from trackswitch.detection.net import NetDetector
from trackswitch.lab.simulator import Scene, Vehicle, Walker
from trackswitch.messages import TrackEnd, TrackStart
from trackswitch.selector.predictors import Predictor
from trackswitch_models.net import Net

TRACKERS = ["cc", "ms", "pf", "net", "auto"]


@pytest.mark.parametrize("tracker", TRACKERS)
def test_two_walkers_are_two_tracks(tracker):
    scene = two_walkers()
    analyses = track(scene, tracker=tracker)
    assert ids(analyses) == {1, 2}
    assert scored(scene, analyses).hota > 55
    speeds = sorted(t.velocity[0] for t in analyses[-5].tracks.tracks)
    assert speeds == pytest.approx([-0.8 * 384 / 7, 0.85 * 384 / 7], rel=0.3)


@pytest.mark.parametrize("tracker", TRACKERS)
def test_ids_survive_a_crossing(tracker):
    red = Walker([(1, 0.0, 0.7), (9, 0.9, 0.7)], colour=(40, 40, 200))
    blue = Walker([(1, 1.0, 0.74), (9, 0.1, 0.74)], colour=(200, 70, 30))
    analyses = track(Scene([red, blue], seconds=9, **SMALL), tracker=tracker)
    before, after = ([t.id for t in sorted(analyses[i].tracks.tracks, key=lambda t: t.box[0])] for i in (35, 80))
    assert len(before) == 2
    assert after == before[::-1]
    assert "occluded" in {t.state for analysis in analyses for t in analysis.tracks.tracks}


def test_an_id_comes_back_from_behind_a_wall():
    def wall(image, _):
        image[:, 160:230] = (90, 110, 120)
        return image

    scene = Scene([Walker([(1, 0.0, 0.7), (10, 0.95, 0.7)], colour=(40, 40, 200))], seconds=10, **SMALL)
    analyses = track(scene, wall, tracker="net")
    assert any(not analysis.tracks.tracks for analysis in analyses[50:65])
    assert [t.id for t in analyses[30].tracks.tracks] == [t.id for t in analyses[90].tracks.tracks] == [1]


def test_a_parked_car_is_announced_once_though_it_is_hidden_for_a_while():
    car = Vehicle([(1, -0.2, 0.75), (4, 0.5, 0.75), (30, 0.5, 0.75)], colour=(40, 40, 190))
    scene = Scene([car], seconds=30, setting="street", **SMALL | {"rate": 5, "scale": 0.08})
    empty = scene.image(0)
    analyses = track(scene, lambda image, t: empty if 15 < t < 23 else image, tracker="net")
    assert not analyses[105].tracks.tracks
    assert [(t.id, t.label, t.state) for t in analyses[-1].tracks.tracks] == [(1, "vehicle", "stationary")]
    assert len(events(analyses, TrackStart)) == 1


def test_the_net_rests_beside_a_car_that_never_moved_and_wakes_for_a_walker(monkeypatch):
    car = Vehicle([(0, 0.5, 0.6), (20, 0.5, 0.6)], colour=(40, 40, 190))
    walker = Walker([(14, -0.05, 0.95), (20, 0.4, 0.95)])
    scene, passes, start = (
        Scene([car, walker], seconds=20, setting="street", **SMALL | {"scale": 0.1}),
        [],
        NetDetector.start,
    )
    monkeypatch.setattr(NetDetector, "start", lambda *given: passes.append(given[2].pts) or start(*given))
    analyses = track(scene)
    assert sum(4 < pts < 14 for pts in set(passes)) <= 10
    parked = [t for analysis in analyses[40:140] for t in analysis.tracks.tracks]
    assert [(t.id, t.state) for t in parked] == [(1, "stationary")] * 100
    assert np.ptp([t.box for t in parked], axis=0).max() < 3
    assert ids(analyses[160:161]) == {1, 2}


def test_an_empty_scene_with_nuisances_has_no_tracks():
    scene = Scene(seconds=30, noise=5, light=0.6, nuisances=["rain", "insects", "headlights"], **SMALL)
    assert not ids(track(scene))


@pytest.mark.parametrize("tracker", ["pf", "auto"])
def test_output_repeats(tracker):
    first, second = ([a.messages() for a in track(two_walkers(4), tracker=tracker)] for _ in range(2))
    assert msgspec.json.encode(first) == msgspec.json.encode(second)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"classes": ("vehicle",)}, 0),
        ({"classes": ("person",)}, 2),
        ({"min_size": 0.6}, 0),
        ({"max_size": 0.05}, 0),
        ({"min_score": 1.0}, 0),
        ({"min_age_s": 20}, 0),
        ({"working_width": 512}, 2),
        ({"ignore": [[(0, 0), (1, 0), (1, 0.6), (0, 0.6)]]}, 1),
    ],
)
def test_settings_for_a_hard_view(settings, expected):
    assert len(ids(track(two_walkers(5), **settings))) == expected


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tracker": "kcf"}, "no tracker 'kcf'"),
        ({"tracker": "detector"}, "--detector"),
        ({"tracker": "net", "profile": "paper"}, "only the trackers cc, ms and pf"),
        ({"classes": ("dog",)}, "'dog', which this camera's trackers cannot report"),
        ({"tracker": "cc", "classes": ("person",)}, "use one of object"),
        ({"window": 0}, "window"),
        ({"provider": "Abacus"}, "no provider 'Abacus'"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(TrackswitchError, match=cause):
        Pipeline(Tracking(**settings))


def test_damaged_frames_start_nothing_and_teach_nothing():
    pipeline, scene = Pipeline(), two_walkers(5)
    for index, frame in enumerate(frames(scene)):
        frame.suspect = index >= 8
        if index == 8:
            learnt = pipeline.scene.background
        message = pipeline.process(frame).tracks
        assert not message.tracks
    assert (message.suspect, message.reliable) == (True, False)
    np.testing.assert_array_equal(pipeline.scene.background, learnt)


def test_a_new_shape_ends_tracks_and_ids_go_on():
    pipeline, scene = Pipeline(ids=itertools.count(50)), two_walkers()
    widen = lambda image, t: cv2.resize(image, (641, 361)) if t >= 4 else image  # noqa: E731
    analyses = [pipeline.process(frame) for frame in frames(scene, widen)]
    assert {event.id for event in events(analyses[40:41], TrackEnd)} == ids(analyses[:40]) == {50, 51}
    assert {event.id for event in pipeline.interrupt()} == ids(analyses[70:]) == {52, 53}


@pytest.mark.parametrize("shape", [(16, 16), (17, 1001), (999, 33)])
def test_odd_pictures_are_tracked(shape):
    rng, pipeline = np.random.default_rng(0), Pipeline()
    for step in range(4):
        analysis = pipeline.process(Frame.from_image(rng.integers(0, 256, shape, np.uint8), step / 5))
        assert (analysis.tracks.height, analysis.tracks.width) == shape
        assert all(0 <= f <= 1 for f in analysis.quality.predicted.values())
    with pytest.raises(TrackswitchError, match="increase"):
        pipeline.process(Frame.blank(32, 32, 0.1))


@pytest.mark.parametrize("rate", [2, 7, 12, 15, 25, 29.97, 60])
def test_quality_comes_five_times_a_second(rate):
    pipeline, count = Pipeline(Tracking(tracker="net", working_width=128)), round(4 * rate)
    measured = [pipeline.process(Frame.blank(64, 48, i / rate)).quality for i in range(count)]
    assert min(20, count) <= sum(map(bool, measured)) <= 30


@pytest.mark.parametrize("rate", [4, 7, 15, 29.97])
def test_live_cameras_keep_that_rate_on_beats_of_their_own(rate):
    cameras = [Pipeline(Tracking(tracker="net", working_width=128), live=True) for _ in range(6)]
    measured = np.array(
        [[bool(p.process(Frame.blank(64, 48, i / rate)).quality) for p in cameras] for i in range(round(4 * rate))]
    )
    assert set(measured.sum(0)) <= ({16} if rate == 4 else {20, 21, 22})
    assert rate < 15 or measured[1:].sum(1).max() <= 3


def test_a_hurried_camera_leaves_out_every_other_pass_and_keeps_its_tracks():
    scene, pipeline = two_walkers(), Pipeline(cpu=0)
    analyses = [pipeline.process(frame) for frame in frames(scene)]
    assert [analysis.hurried for analysis in analyses[30:46] if analysis.quality].count(True) == 4
    assert all(ids([analysis]) == {1, 2} for analysis in analyses[30:])
    assert scored(scene, analyses).hota > 50


def test_the_net_sees_only_a_part_of_a_quiet_picture_between_sweeps(monkeypatch):
    shapes, detect = [], Net.detect
    monkeypatch.setattr(Net, "detect", lambda *given: shapes.append(given[1].shape[1:]) or detect(*given))
    scene = Scene([Walker([(1, 0.0, 0.7), (8, 0.8, 0.7)], colour=(40, 40, 200))], seconds=8, **SMALL)
    pipeline = Pipeline(Tracking(tracker="net"), predictor=Predictor())  # which asks for no audits
    assert scored(scene, [pipeline.process(frame) for frame in frames(scene)]).hota > 60
    assert shapes[-20:].count((288, 384)) == 4
    assert np.median(np.prod(shapes[-20:], 1)) < 288 * 384 / 3
