import pytest

from trackswitch.lab.simulator import Scene, Walker
from trackswitch.lab.tampering import stills, trials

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
