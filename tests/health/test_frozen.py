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
