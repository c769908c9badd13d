import cv2
import numpy as np
import pytest

from benchmarks.tampering import stills, trials
from trackswitch.analytics.monitor import Monitor
from trackswitch.lab.distortions import codec, images
from trackswitch.lab.simulator import Scene, Vehicle, Walker

RATE = 10


@pytest.fixture(scope="module")
def walk():
    walker = Walker([(0, -0.1, 0.7), (11, 1.1, 0.7)])
    return list(Scene([walker], size=(192, 144), rate=RATE, seconds=12, scale=0.3).images())


@pytest.mark.parametrize("crf", [None, 23])
def test_a_freeze_is_raised_within_30_s_and_clears(walk, crf):
    outcome = stills.run_freeze(walk, RATE, crf)
    assert outcome.passed, outcome
    assert outcome.raised_s > 10
    assert not outcome.others


@pytest.mark.parametrize("lead_s", [5.5, 5.8, 6.1])
def test_a_walker_who_stops_dead_shows_a_freeze_wherever_it_falls_between_two_looks(lead_s, monkeypatch):
    """At 5 frames a second, only an abrupt start raises it in time."""
    monkeypatch.setattr(stills, "LEAD_S", lead_s)
    walker = Walker([(0, -0.6, 0.7), (11, 1.6, 0.7)])
    clip = list(Scene([walker], size=(192, 144), rate=5, seconds=12, scale=0.3, noise=0).images())
    assert stills.run_freeze(clip, 5, None).passed


def test_a_frozen_camera_is_not_reliable_while_its_alarm_lasts(walk):
    analysed = list(stills.track(stills.freeze(walk, RATE, None), RATE))
    raised, cleared = (alarm.frame for alarm in trials.alarms(analysed) if alarm.name == "ImageFrozen")
    analyses = [analysis for _, analysis in analysed]
    assert analyses[raised - 2].tracks.reliable
    assert not any(analysis.tracks.reliable for analysis in analyses[raised - 1 : cleared - 1])
    assert set(analyses[raised - 1].quality.predicted.values()) == {0}
    assert analyses[-1].tracks.reliable


def test_an_empty_room_that_decodes_to_identical_frames_is_not_frozen(walk):
    analysed = list(stills.track(stills.empty_room(walk, RATE), RATE))
    assert max(analysis.quality.frozen_s for _, analysis in analysed if analysis.quality) > 10
    assert trials.Outcome.of(trials.alarms(analysed)).passed


@pytest.mark.parametrize("lead_s", [5.5, 6.6])
def test_a_crowd_that_stops_dead_between_key_frames_shows_a_freeze_at_a_constant_bit_rate(lead_s, monkeypatch):
    monkeypatch.setattr(stills, "LEAD_S", lead_s)
    crowd = [Walker([(0, -0.3 * i, 0.5 + 0.2 * i), (11, 1.2, 0.5 + 0.2 * i)]) for i in range(3)]
    clip = list(Scene(crowd, size=(384, 288), rate=RATE, seconds=7, scale=0.25).images())
    assert stills.run_streamed_freeze(clip, RATE).passed


@pytest.mark.parametrize(("braking", "stop_s"), [(4, 8.7), (8, 8), (8, 8.35)])
def test_a_car_that_brakes_and_parks_in_a_stream_without_grain_is_not_a_freeze(braking, stop_s):
    """From 8 m/s, with `braking` in m/s^2."""
    scene = Scene(size=(384, 288), rate=RATE, noise=0)
    x, y = scene.camera.ground(np.array([[192.0, 200]]))[0]
    left_s = np.linspace(stop_s, 0, 100)
    braking_s = np.minimum(left_s, 8 / braking)
    to_go = braking * braking_s**2 / 2 + 8 * (left_s - braking_s)
    scene.add(Vehicle([*zip(stop_s - left_s, x - to_go, np.full(100, y), strict=True), (10, x, y)], metres=True))
    arrival, rng = list(scene.images()), np.random.default_rng(0)
    pictures = (images.gaussian_noise(image, 0.006, rng) for image in arrival + arrival[-1:] * 28 * RATE)
    analysed = list(stills.track(codec.compress(pictures, RATE, 26), RATE))
    assert analysed[-1][1].tracks.tracks
    assert trials.Outcome.of(trials.alarms(analysed)).passed


def frozen_at(pictures, monitor=None):
    """Without tracks, so from the picture alone."""
    events = trials.alarms(trials.measure(pictures, RATE), monitor)
    return [alarm.pts for alarm in events if alarm.name == "ImageFrozen" and alarm.active]


CLOCKS = [((0.02, 0.06), 0.04), ((0.3, 0.4), 0.09), ((0.6, 0.85), 0.04)]


@pytest.mark.parametrize(("place", "size"), CLOCKS)
def test_a_ticking_clock_hides_no_freeze(walk, place, size):
    pictures = stills.clocked(stills.freeze(walk, RATE, None), RATE, place, size)
    assert frozen_at(codec.compress(pictures, RATE, 20)) == [pytest.approx(stills.LEAD_S + 27, abs=3)]


@pytest.mark.parametrize(("place", "size"), CLOCKS[:2])
@pytest.mark.parametrize("crf", [23, 42])
def test_an_empty_scene_with_a_clock_is_not_frozen(walk, place, size, crf):
    rng = np.random.default_rng(0)
    pictures = walk + [images.gaussian_noise(walk[-1], 0.008, rng) for _ in range(40 * RATE)]
    assert frozen_at(codec.compress(stills.clocked(pictures, RATE, place, size), RATE, crf)) == []


def test_a_small_distant_walker_is_no_clock(walk):
    def far_off(index):
        return cv2.rectangle(walk[-1].copy(), (index // 2 % 180, 40, 4, 10), (255, 255, 255), -1)

    assert frozen_at(walk + [far_off(index) for index in range(60 * RATE)]) == []


def test_accepting_one_freeze_does_not_delay_the_alarm_for_the_next(walk):
    monitor, pictures = Monitor(), walk[:60] + walk[59:60] * 60 * RATE
    first = frozen_at(pictures, monitor)
    assert [event.name for event in monitor.accept()] == ["ImageFrozen"]
    assert frozen_at(walk[59:60] * 40 * RATE, monitor) == []
    assert frozen_at(walk + pictures, monitor) == [pytest.approx(12 + first[0], abs=1)]
