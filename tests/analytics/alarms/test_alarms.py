import itertools

import numpy as np
import pytest

from benchmarks.tampering import trials
from support.monitoring import EPOCH, monitoring
from trackswitch.analytics.monitor import Monitor
from trackswitch.errors import TrackswitchError
from trackswitch.lab.distortions import effects, images
from trackswitch.store import formats
from trackswitch.store.folder import StateFolder

CHANGE = "GlobalSceneChange"


def covered(image):
    return np.full_like(image, (60, 80, 120))


def turned(image):
    return np.roll(image, 70, 1)


def play(clip, monitor, *spells):
    """Each spell is its seconds and what is done to the pictures. Gives (name, active, pts) for each alarm."""
    live = trials.to_and_fro(clip)
    pictures = (
        change(image) if change else image
        for seconds, change in spells
        for image in itertools.islice(live, round(seconds * trials.RATE))
    )
    return [(alarm.name, alarm.active, alarm.pts) for alarm in trials.alarms(trials.measure(pictures), monitor)]


def about(seconds):
    return pytest.approx(seconds, abs=0.9)


def test_a_cover_never_becomes_normal_even_across_a_restart(clip, tmp_path):
    first, second = Monitor(), Monitor()
    assert play(clip, first, (3, None), (120, covered)) == [(CHANGE, True, about(6))]
    StateFolder(tmp_path).save("door", first)
    StateFolder(tmp_path).restore("door", second)
    assert play(clip, second, (20, turned), (10, None)) == [(CHANGE, True, about(3)), (CHANGE, False, about(26))]


def test_a_camera_that_starts_covered_says_so_and_learns_only_the_real_view(clip):
    events = play(clip, Monitor(), (5, covered), (20, None))
    assert events == [(CHANGE, True, about(3)), (CHANGE, False, about(11))]


def test_accept_takes_the_new_view_and_forgets_the_old(clip):
    monitor = Monitor()
    with pytest.raises(TrackswitchError, match="no picture"):
        monitor.accept()
    play(clip, monitor, (3, None), (5, turned))
    assert "trackswitch accept" in monitor.alarms[0].detail
    assert [(event.name, event.active) for event in monitor.accept()] == [(CHANGE, False)]
    assert play(clip, monitor, (10, turned), (5, None)) == [(CHANGE, True, about(13))]


def test_hold_and_clear_times_are_the_cameras_own(clip):
    monitor = Monitor(monitoring(alarms={CHANGE: {"hold_s": 8, "clear_s": 1}}))
    events = play(clip, monitor, (3, None), (6, covered), (6, None), (10, covered), (5, None))
    assert events == [(CHANGE, True, about(23)), (CHANGE, False, about(26))]


def test_an_alarm_can_be_switched_off(clip):
    monitor = Monitor()
    play(clip, monitor, (3, None), (5, covered))
    assert [event.active for event in monitor.reconfigure(monitoring(alarms={CHANGE: {"enabled": False}}))] == [False]
    assert play(clip, monitor, (10, covered)) == []


@pytest.mark.parametrize(("gap_s", "most"), [(2, 1), (8, 2)])
def test_a_fault_that_comes_and_goes_does_not_flap(clip, gap_s, most):
    events = play(clip, Monitor(), (3, None), *[(4, covered), (gap_s, None)] * 6, (26, None))
    assert [active for _, active, _ in events] == [True, False] * most


@pytest.mark.parametrize(
    "spoil",
    [lambda part: 255, lambda part: 90, lambda part: images.salt_and_pepper(part, 0.3, np.random.default_rng(0))],
)
def test_a_masked_area_raises_nothing(clip, spoil):
    def change(image):
        image = image.copy()
        image[:, :190] = spoil(image[:, :190])
        return image

    masked = Monitor(monitoring(ignore=[[[0, 0], [0.75, 0], [0.75, 1], [0, 1]]]))
    assert play(clip, masked, (3, None), (6, change)) == []
    assert play(clip, Monitor(), (3, None), (6, change)) != []


def test_a_change_of_resolution_is_the_same_view(clip):
    assert play(clip, Monitor(), (3, None), (8, lambda image: images.resize(image, 1.5))) == []


def test_day_and_night_are_both_normal_and_a_cover_is_seen_in_either(clip):
    infrared = effects.infrared(np.random.default_rng(3))

    def night(image):
        return infrared(image, 10, 1)

    def grey_cover(image):
        return np.full_like(image, 110)

    events = play(clip, Monitor(), (4, None), (8, night), (8, None), (8, night), (5, grey_cover))
    assert events == [(CHANGE, True, about(31))]


def test_signal_loss_is_held_and_clears_once_pictures_return(clip):
    monitor = Monitor()
    events = [(second, event) for second in range(6) for event in monitor.lost(EPOCH + second, "it refused")]
    assert [(second, event.name) for second, event in events] == [(3, "SignalLoss")]
    assert (monitor.alarms[0].since, "it refused" in monitor.alarms[0].detail) == (EPOCH + 3, True)
    assert play(clip, monitor, (5, None)) == [("SignalLoss", False, about(3))]


def test_tracking_that_stays_unreliable_is_an_alarm(clip):
    analysed = list(trials.measure(itertools.islice(trials.to_and_fro(clip), 30 * trials.RATE)))
    for frame, analysis in analysed:
        analysis.trust = 0.0 if 3 <= frame.pts < 16 else 1.0
    events = [(alarm.name, alarm.active, alarm.pts) for alarm in trials.alarms(analysed)]
    assert events == [("TrackingUnreliable", True, about(13)), ("TrackingUnreliable", False, about(26))]


@pytest.mark.parametrize(
    ("name", "reason"), [("blackout", "black"), ("hand", "covered"), ("cloth", "covered"), ("card", "covered")]
)
def test_accept_refuses_a_picture_that_shows_nothing(clip, name, reason):
    monitor, effect = Monitor(), trials.TRIALS[name].effect(np.random.default_rng(3))
    play(clip, monitor, (3, None), (5, lambda image: effect(image, 5, 1)))
    alarms = monitor.alarms
    with pytest.raises(TrackswitchError, match=reason):
        monitor.accept()
    assert monitor.alarms == alarms != []
    assert [active for _, active, _ in play(clip, monitor, (10, None))] == [False] * len(alarms)


def test_an_active_alarm_gives_its_present_cause(clip):
    monitor = Monitor()
    play(clip, monitor, (3, None), (5, covered))
    (first,) = monitor.alarms
    assert play(clip, monitor, (3, turned)) == []
    (present,) = monitor.alarms
    assert ("covered" in first.detail, "moved" in present.detail, present.since) == (True, True, first.since)


@pytest.mark.parametrize("sound_s", [0, 3])
def test_suspect_frames_teach_the_normal_nothing(clip, sound_s):
    monitor = Monitor()
    play(clip, monitor, (sound_s, None))
    before = formats.encode(monitor.copy_baseline())
    analysed = list(trials.measure(clip * 3))
    for frame, _ in analysed:
        frame.suspect = True
    assert trials.alarms(analysed, monitor) == []
    with pytest.raises(TrackswitchError, match="damaged"):
        monitor.accept()
    assert formats.encode(monitor.copy_baseline()) == before
