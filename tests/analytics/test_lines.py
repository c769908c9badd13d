import msgspec
import numpy as np
import pytest

from support.monitoring import EPOCH, Stage, monitoring
from support.tracking import SMALL, events, frames
from trackswitch import Pipeline, Tracking
from trackswitch.lab.simulator import Scene, Walker
from trackswitch.messages import LineEvent, Switch
from trackswitch.selector.predictors import Forecast, Predictor

GATE = {"gate": {"points": [[0.5, 0.8], [0.5, 0.4]]}}


def totals(stage):
    return stage.monitor.lines["gate"].totals


@pytest.mark.parametrize(("size", "rate"), [((640, 480), 10), ((1920, 1080), 30), ((320, 240), 2)])
def test_each_direction_is_counted_at_any_size_and_rate(size, rate):
    stage = Stage(size, rate, lines=GATE)
    stage.walk((0.2, 0.6), (0.8, 0.6))
    stage.walk((0.8, 0.6), (0.2, 0.6))
    stage.walk((0.2, 0.6), (0.8, 0.6))
    assert [(event.direction, event.total) for event in stage.events] == [("in", 1), ("out", 1), ("in", 2)]
    assert totals(stage) == {"in": 2, "out": 1}
    assert stage.monitor.lines["gate"].since == EPOCH + 1 / rate


def test_going_round_the_end_is_no_crossing_but_coming_back_through_is():
    stage = Stage(lines=GATE)
    stage.walk((0.2, 0.9), (0.8, 0.9))
    stage.walk((0.8, 0.9), (0.8, 0.6))
    stage.walk((0.8, 0.6), (0.2, 0.6))
    assert totals(stage) == {"in": 0, "out": 1}


@pytest.mark.parametrize("seed", range(10))
def test_jitter_on_the_line_counts_once_even_when_the_id_changes(seed):
    rng = np.random.default_rng(seed)
    stage = Stage(lines=GATE)
    stage.walk((0.2, 0.6), (0.5, 0.6))
    for step in range(300):
        stage.step({1 + step // 100: (0.5 + rng.uniform(-0.05, 0.05), 0.6)})
    stage.walk((0.5, 0.6), (0.8, 0.6), id=3)
    assert totals(stage) == {"in": 1, "out": 0}


def test_a_track_that_breaks_at_the_line_is_counted():
    stage = Stage(lines=GATE)
    stage.walk((0.2, 0.6), (0.47, 0.6))
    stage.step({}, ended=[1])
    stage.walk((0.53, 0.6), (0.8, 0.6), id=2)
    assert totals(stage) == {"in": 1, "out": 0}


def test_a_guessed_box_and_another_class_are_not_counted():
    stage = Stage(lines={"gate": GATE["gate"] | {"classes": ["person"]}})
    stage.walk((0.2, 0.6), (0.45, 0.6))
    stage.walk((0.45, 0.6), (0.8, 0.6), state="occluded")
    stage.walk((0.2, 0.7), (0.8, 0.7), id=2, label="vehicle")
    assert totals(stage) == {"in": 0, "out": 0}


def test_totals_outlast_a_reload_that_drops_the_line():
    stage = Stage(lines=GATE)
    stage.walk((0.2, 0.6), (0.8, 0.6))
    stage.monitor.reconfigure(monitoring())
    assert stage.monitor.lines == {}
    stage.monitor.reconfigure(monitoring(lines=GATE))
    assert totals(stage) == {"in": 1, "out": 0}


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"lines": {"a": {"points": [[0.5, 0.5], [0.5, 0.5]]}}}, "must differ"),
        ({"lines": {"a": {"points": [[320, 0], [320, 480]]}}}, "<= 1"),
        ({"lines": {"a": {"points": [[0, 0], [1, 1]], "directions": ["up", "up"]}}}, "different names"),
        ({"zones": {"a": {"points": [[0, 0], [1, 1]]}}}, "length >= 3"),
        ({"ignore": [[[0, 0], [0.5, 0.5], [1, 1]]]}, "on one line"),
        ({"alarms": {"TooDark": {}}}, "TooDark"),
    ],
)
def test_a_bad_shape_is_refused(tables, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        monitoring(**tables)


@pytest.mark.parametrize("first", ["net", "cc"])
def test_a_walker_is_counted_once_though_the_tracker_keeps_switching_on_the_line(first):
    class Fickle(Predictor):
        def predict(self, count, measures, scene):
            favourite = first if scene.pts < 4 else ("cc", "net", "ms", "net", "pf")[int(scene.pts / 0.8) % 5]
            predicted = {name: float(name == favourite) for name in ("cc", "ms", "pf", "net")}
            return Forecast(predicted, predicted)

    walker = Walker([(1, 0.0, 0.7), (4.5, 0.5, 0.7), (9, 0.5, 0.7), (12, 0.9, 0.7)], colour=(40, 40, 200))
    pipeline = Pipeline(Tracking(dwell_s=0), monitoring(lines=GATE), predictor=Fickle())
    analyses = [pipeline.process(frame) for frame in frames(Scene([walker], seconds=12, **SMALL))]
    crossings = events(analyses, LineEvent)
    assert sum(4 < switch.pts < 9 for switch in events(analyses, Switch)) >= 5
    assert [(crossing.id, crossing.direction) for crossing in crossings] == [(1, "in")]


@pytest.mark.parametrize("returns", [True, False])
def test_one_who_appears_across_the_line_from_one_who_vanished_has_not_crossed_it(returns):
    stage = Stage(lines=GATE)
    stage.walk((0.1, 0.5), (0.44, 0.5))
    stage.walk((0.44, 0.5), (0.44, 0.6))
    for step in range(40):
        stage.step({2: (0.56 + step / 100, 0.6)} | ({1: (0.44, 0.6)} if returns and step > 5 else {}))
    assert totals(stage) == {"in": 0, "out": 0}


def test_a_walker_who_is_hidden_at_the_line_as_another_appears_is_counted_once():
    stage = Stage(lines=GATE)
    stage.walk((0.2, 0.6), (0.47, 0.6))
    for step in range(40):
        stage.step({2: (0.53 + step / 100, 0.62)} | ({1: (0.47 + step / 100, 0.6)} if step > 7 else {}))
    assert [(event.id, event.direction) for event in stage.events] == [(1, "in")]
