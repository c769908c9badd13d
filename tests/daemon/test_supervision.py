import itertools
import logging

from trackswitch.daemon.backoff import Backoff
from trackswitch.daemon.logs import ConditionLog
from trackswitch.daemon.reader import LIVE, Condition


def test_backoff_is_capped_jittered_and_reset_only_by_real_work():
    backoff = Backoff(4.0)
    pauses = [backoff.after(worked_s=1) for _ in range(2000)]
    assert pauses[0] <= 0.25
    assert 2 <= min(pauses[5:]) < 2.5 < 3.5 < max(pauses) <= 4
    assert backoff.after(worked_s=60) <= 0.25


def test_a_day_of_flapping_logs_little_and_ends_on_the_truth(caplog):
    caplog.set_level(logging.INFO)
    log, flaps = ConditionLog("door"), itertools.cycle([LIVE, Condition("lost", "refused", "it refused")])
    for second in range(86_400):
        log.note(next(flaps), second)
    assert len(caplog.records) < 300
    for second in range(86_400, 90_000):
        log.note(LIVE, second)
    assert caplog.messages[:2] == ["door: live", "door: lost: it refused"]
    assert caplog.messages[-1].startswith("door: live (after ")
