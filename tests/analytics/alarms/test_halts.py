import pytest

from trackswitch.analytics.alarms.halts import Halts
from trackswitch.messages import Track, Tracks

STEADY, FULL = [0.04] * 5, [90] * 5


def halted(changes, speeds, step_s=0.2, left=100):
    """One object, 30 pixels wide, which is at rest once `speeds` run out."""
    halts = Halts()
    for index, (change, speed) in enumerate(zip(changes, [*speeds, *[0] * len(changes)], strict=False)):
        track = Track(1, (left, 100, 30, 60), 1, (speed, 0), "person", "moving" if speed else "stationary")
        tracks = Tracks(
            frame=index, pts=index * step_s, tracker="", reliable=True, width=640, height=480, tracks=[track]
        )
        halts.see(None if change is None else 1 - change, tracks)
    return halts.count(tracks)


@pytest.mark.parametrize("after", [[0], [0, 0.02, 0], [1e-4] * 6 + [0]], ids=["still", "key frame", "encoder settles"])
def test_a_stop_from_full_speed_counts_and_lasts(after):
    assert halted(STEADY + after, FULL) == 1


def test_real_stops_do_not_count():
    assert not halted([0.04, 0.04, 0.04, 0.03, 0.01, 0], FULL)
    assert not halted([*STEADY, 0], [90, 80, 65, 50, 30])


def test_a_repeated_frame_is_forgotten_when_motion_goes_on():
    assert not halted([*STEADY, 0, 0.04, 0.04], FULL)


def test_it_cannot_be_told_at_a_low_rate_at_the_border_or_across_a_change_of_size():
    assert not halted([*STEADY, 0], FULL, step_s=1)
    assert not halted([*STEADY, 0], FULL, left=0)
    assert not halted([*STEADY, None, 0], [90] * 6)


def test_a_clock_that_ticks_once_a_second_does_not_undo_a_stop():
    assert halted(STEADY + [0, 0, 0.01, 0, 0] * 3, FULL) == 1
