"""A quick part of the sweep: PYTHONPATH=tests python -m benchmarks.tampering runs every trial on every clip."""

import itertools

import pytest

from benchmarks.tampering import trials
from trackswitch.lab.distortions import images
from trackswitch.lab.distortions.codec import compress
from trackswitch.source.recording import Recording

QUICK = [name for name in trials.TRIALS if name != "fade"]


@pytest.mark.parametrize("name", QUICK)
def test_a_simulated_scene_gives_the_right_alarm_or_none(clip, name):
    outcome = trials.run(clip, trials.TRIALS[name], seed=0)
    assert outcome.passed, outcome
    assert not outcome.others


@pytest.mark.parametrize("name", ["hand", "turn", "defocus", "torch", "blackout", "infrared"])
def test_so_does_a_real_clip(footage, name):
    recording = Recording(footage / "unlabelled/TfL-3.mp4")
    outcome = trials.run(list(itertools.islice(recording.images(), 0, 100, 5)), trials.TRIALS[name], seed=1)
    assert outcome.passed, outcome


@pytest.mark.parametrize("name", ["unlabelled/TfL-7.mp4", "train/TfL-03601a/video.mp4"])
def test_a_wet_night_and_large_vehicles_raise_nothing(footage, name):
    recording = Recording(footage / name)
    assert trials.alarms(trials.measure(recording.images(), recording.rate)) == []


def test_a_car_on_bare_asphalt_under_heavy_compression_raises_nothing(footage):
    recording = Recording(footage / "unlabelled/Intel-car-detection.mp4")
    pictures = (images.resize(image, 0.5) for image in itertools.islice(recording.images(), 125))
    assert trials.alarms(trials.measure(compress(pictures, recording.rate, 42), recording.rate)) == []
