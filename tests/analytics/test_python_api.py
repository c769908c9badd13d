"""Zones, lines and alarms through the Python API."""

import pytest

from support.tracking import SMALL, events, frames
from trackswitch import AlarmSettings, Line, Monitoring, Pipeline, Tracking, TrackswitchError, Zone
from trackswitch.lab.simulator import Scene, Walker
from trackswitch.messages import Alarm, LineEvent, TrackEnd, ZoneEvent
from trackswitch.selector.predictors import Forecast, Predictor

GATE = ((0.5, 1.0), (0.5, 0.0))
YARD = ((0.6, 0.0), (1.0, 0.0), (1.0, 1.0), (0.6, 1.0))


def test_a_walker_is_counted_at_a_line_and_in_a_zone():
    monitoring = Monitoring(lines={"gate": Line(points=GATE, classes=("Person",))}, zones={"yard": Zone(points=YARD)})
    pipeline = Pipeline(monitoring=monitoring)
    scene = Scene([Walker([(1, 0.0, 0.7), (8, 0.9, 0.7)])], seconds=8, **SMALL)
    analyses = [pipeline.process(frame) for frame in frames(scene)]
    assert [(event.name, event.direction) for event in events(analyses, LineEvent)] == [("gate", "in")]
    assert len(events(analyses, ZoneEvent)) == 1
    assert (pipeline.monitor.lines["gate"].totals, pipeline.monitor.zones) == ({"in": 1, "out": 0}, {"yard": 1})
    assert [type(event) for event in pipeline.interrupt()] == [TrackEnd, ZoneEvent]
    assert pipeline.monitor.zones == {"yard": 0}


def test_a_camera_that_is_turned_away_raises_an_alarm_and_is_not_reliable():
    class Confident(Predictor):
        def predict(self, *_):
            return Forecast({"net": 1.0}, {"net": 1.0})

    monitoring = Monitoring(alarms={"GlobalSceneChange": AlarmSettings(hold_s=1)})
    pipeline = Pipeline(Tracking(tracker="net"), monitoring, predictor=Confident())
    scene = Scene(seconds=8, **SMALL)
    analyses = [
        pipeline.process(frame) for frame in frames(scene, lambda image, t: image if t < 4 else image[::-1].copy())
    ]
    alarm = events(analyses, Alarm)[0]
    assert (alarm.name, alarm.active, pipeline.monitor.alarms[0].name) == ("GlobalSceneChange", True, alarm.name)
    assert analyses[alarm.frame - 2].tracks.reliable
    assert not any(analysis.tracks.reliable for analysis in analyses[alarm.frame :])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Monitoring(lines={"gate": Line(points=((0, 0), (640, 480)))}), "<= 1"),
        (lambda: Monitoring(lines={"gate": Line(points=((0, 0), (0, 0)))}), "must differ"),
        (lambda: Monitoring(zones={"yard": Zone(points=YARD, classes=("people",))}), "did you mean 'person'"),
        (lambda: Monitoring(alarms={"TooDark": AlarmSettings()}), "TooDark"),
    ],
)
def test_a_bad_shape_or_alarm_is_refused_with_its_cause(make, cause):
    with pytest.raises(TrackswitchError, match=cause):
        Pipeline(monitoring=make())
