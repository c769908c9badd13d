import numpy as np
import pytest

from support.monitoring import EPOCH, Stage, monitoring

DOOR = {"door": {"points": [[0.5, 0.4], [1, 0.4], [1, 1], [0.5, 1]], "dwell_s": 5}}


def actions(stage):
    return [event.action for event in stage.events]


@pytest.fixture
def occupied():
    stage = Stage(zones=DOOR)
    stage.walk((0.2, 0.6), (0.8, 0.6))
    assert (actions(stage), stage.monitor.zones) == (["enter"], {"door": 1})
    return stage


def test_enter_dwell_and_leave(occupied):
    occupied.walk((0.8, 0.6), (0.8, 0.6), seconds=10)
    occupied.walk((0.8, 0.6), (0.2, 0.6))
    assert actions(occupied) == ["enter", "dwell", "leave"]
    assert [event.dwell_s for event in occupied.events] == pytest.approx([0, 5, 12.3], abs=0.2)
    assert occupied.monitor.zones == {"door": 0}


@pytest.mark.parametrize("seed", range(5))
def test_jitter_on_the_edge_is_one_stay(occupied, seed):
    for x in np.random.default_rng(seed).normal(0.5, 0.025, 300):
        occupied.step({1: (x, 0.6)})
    assert actions(occupied) == ["enter", "dwell"]


def test_feet_below_the_picture_are_in_a_zone_that_reaches_its_border():
    stage = Stage(zones=DOOR)
    stage.walk((0.8, 1.1), (0.8, 1.1))
    assert actions(stage) == ["enter"]


def test_an_ended_track_leaves(occupied):
    occupied.step({}, ended=[1])
    assert actions(occupied) == ["enter", "leave"]


def test_a_track_that_is_briefly_unlisted_stays_and_one_that_is_gone_leaves(occupied):
    for _ in range(8):
        occupied.step({})
    assert occupied.monitor.zones == {"door": 1}
    for _ in range(80):
        occupied.step({})
    assert actions(occupied) == ["enter"]
    for _ in range(20):
        occupied.step({})
    assert actions(occupied) == ["enter", "leave"]


def test_losing_the_camera_closes_its_zones(occupied):
    assert [(event.action, event.id) for event in occupied.monitor.lost(EPOCH)] == [("leave", 1)]
    assert occupied.monitor.zones == {"door": 0}


def test_a_reload_closes_only_a_zone_that_changed(occupied):
    assert occupied.monitor.reconfigure(monitoring(zones=DOOR)) == []
    assert occupied.monitor.zones == {"door": 1}
    assert [event.action for event in occupied.monitor.reconfigure(monitoring())] == ["leave"]


def test_a_parked_object_that_is_long_hidden_makes_one_stay(occupied):
    occupied.walk((0.8, 0.6), (0.8, 0.6), seconds=10, state="stationary")
    occupied.step({1: (0.8, 0.6)}, state="occluded")
    for _ in range(250):
        occupied.step({})
    occupied.walk((0.8, 0.6), (0.8, 0.6), state="stationary")
    assert (actions(occupied), occupied.monitor.zones) == (["enter", "dwell"], {"door": 1})


def test_a_crowd_whose_ids_keep_changing_is_never_more_than_those_in_view():
    stage, occupancy = Stage(zones=DOOR), []
    for step in range(200):
        stage.step({100 * place + (step + 5 * place) // 25: (0.55 + 0.1 * place, 0.6) for place in range(5)})
        occupancy.append(stage.monitor.zones["door"])
    assert max(occupancy) == occupancy[-1] == 5
