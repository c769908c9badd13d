import math

import numpy as np
import pytest

from support.monitoring import EPOCH, Stage
from trackswitch.messages.wire import Stamper

SHAPES = {
    "lines": {"gate": {"points": [[0.5, 1], [0.5, 0]]}},
    "zones": {"yard": {"points": [[0.3, 0.3], [0.7, 0.3], [0.7, 0.9], [0.3, 0.9]]}},
}


def happened(stage):
    return [getattr(event, "action", None) or event.direction for event in stage.events]


@pytest.mark.parametrize("phase", [0, 1.5])
@pytest.mark.parametrize(("life_s", "gap_s"), [(100, 0), (3, 0), (0.7, 0.3), (3.5, 2)])
@pytest.mark.parametrize(("reach", "period_s"), [(0.03, 1.3), (0.08, 2.1), (0.12, 5)])
def test_what_sways_in_one_place_counts_for_nothing_under_any_ids(reach, period_s, life_s, gap_s, phase):
    stage = Stage(**SHAPES)
    for seconds in np.arange(0, 60, 0.1):
        id, age_s = divmod(seconds, life_s + gap_s)
        x = 0.5 + reach * math.sin(phase + 2 * math.pi * seconds / period_s)
        stage.step({int(id): (x, 0.6)} if age_s < life_s else {})
    assert stage.events + stage.monitor.end() == []


@pytest.mark.parametrize("phase", np.arange(0, 6, 0.5))
def test_a_slow_tree_counts_for_nothing(phase):
    stage = Stage(**SHAPES)
    for seconds in np.arange(0, 30, 0.1):
        stage.step({1: (0.5 + 0.08 * math.sin(phase + seconds * 0.9), 0.6)})
    assert stage.events + stage.monitor.end() == []


def test_a_flag_that_rests_between_gusts_crosses_no_line():
    stage = Stage(lines=SHAPES["lines"])
    for seconds in np.arange(0, 120, 0.1):
        stage.step({1: (0.46 + 0.1 * math.sin(math.pi * seconds / 2) ** 2 * (seconds % 40 > 30), 0.6)})
    assert stage.events == []


def test_one_who_stood_still_and_steps_over_the_line_and_out_of_sight_is_counted():
    stage = Stage(lines=SHAPES["lines"])
    stage.walk((0.46, 0.6), (0.46, 0.6))
    stage.walk((0.46, 0.6), (0.55, 0.6), seconds=1)
    for _ in range(40):
        stage.step({})
    assert happened(stage) == ["in"]


def test_a_walker_who_passes_a_flag_is_counted_and_the_flag_is_not():
    stage = Stage(**SHAPES)
    for step in range(300):
        walker = {2: ((step - 100) / 50, 0.6)} if 100 < step < 150 else {}
        stage.step({1: (0.5 + 0.08 * math.sin(step / 3), 0.6)} | walker)
    assert (happened(stage), {event.id for event in stage.events}) == (["enter", "in", "leave"], {2})


@pytest.mark.parametrize("end", [0.56, 0.9], ids=["stops", "walks on"])
def test_one_who_starts_beside_the_line_is_counted(end):
    stage = Stage(lines=SHAPES["lines"])
    stage.walk((0.48, 0.6), (end, 0.6))
    stage.walk((end, 0.6), (end, 0.6), seconds=5)
    assert happened(stage) == ["in"]


def test_one_who_is_in_view_only_for_a_few_steps_is_counted_once_gone_or_at_the_end():
    stage = Stage(**SHAPES)
    stage.walk((0.42, 0.6), (0.6, 0.6), seconds=1)
    for step in range(50):
        stage.step({}, ended=[1] * (step == 30))
    assert sorted(happened(stage)) == ["enter", "in", "leave"]
    stage.walk((0.6, 0.6), (0.42, 0.6), seconds=1, id=2)
    stage.events = stage.monitor.end()
    assert sorted(happened(stage)) == ["enter", "leave", "out"]


@pytest.mark.parametrize("jitter", [0, 0.002, 0.006])
def test_one_who_is_in_a_zone_from_the_start_and_keeps_still_is_counted(jitter):
    stage = Stage(**SHAPES)
    for feet in np.random.default_rng(0).normal((0.4, 0.6), jitter, (50, 2)):
        stage.step({1: tuple(feet)})
    assert (happened(stage), stage.monitor.zones) == (["enter"], {"yard": 1})


@pytest.mark.parametrize("gap_s", [0.5, 2, 5])
def test_each_of_a_queue_that_is_in_view_only_for_a_few_steps_is_counted(gap_s):
    stage = Stage(**SHAPES)
    for id in range(8):
        stage.walk((0.4, 0.6), (0.6, 0.6), seconds=1.2, id=id)
        for step in range(round(gap_s * stage.rate)):
            stage.step({}, ended=[id] * (step == 3))
    stage.events += stage.monitor.end()
    assert sorted(happened(stage)) == ["enter"] * 8 + ["in"] * 8 + ["leave"] * 8


def test_one_who_has_just_crossed_when_the_stream_ends_is_counted():
    stage = Stage(lines=SHAPES["lines"])
    stage.walk((0.46, 0.6), (0.55, 0.6), seconds=0.6)
    assert [event.direction for event in stage.monitor.end()] == ["in"]


def test_a_crossing_is_kept_when_the_walker_proves_real_under_a_later_id():
    stage = Stage(lines=SHAPES["lines"])
    stage.walk((0.45, 0.6), (0.56, 0.6), seconds=1)
    for _ in range(20):
        stage.step({})
    stage.walk((0.7, 0.6), (0.95, 0.6), id=2)
    assert happened(stage) == ["in"]


def test_one_who_paces_to_both_sides_of_where_they_began_is_counted():
    stage = Stage(zones=SHAPES["zones"])
    for seconds in np.arange(0, 10, 0.1):
        stage.step({1: (0.5 + 0.17 * math.sin(seconds * 1.5), 0.6)})
    assert happened(stage) == ["enter"]


def test_an_event_that_waited_for_proof_is_sent_with_the_time_at_which_it_happened():
    stage = Stage(**SHAPES)
    stage.walk((0.46, 0.6), (0.76, 0.6), seconds=7.5)
    sent = {
        name: Stamper().stamp(event, "a", EPOCH + 9) for name, event in zip(happened(stage), stage.events, strict=True)
    }
    assert sent["enter"].pts == sent["in"].pts > 3
    assert sent["enter"].time - EPOCH == pytest.approx(0.4, abs=0.01)
    assert 1.1 < sent["in"].time - EPOCH < 2.2
