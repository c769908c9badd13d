"""Adding a tracker and a detector from outside the package, with the code that docs/api.md shows."""

import re
from pathlib import Path

import pytest

from support.tracking import events, frames, ids, scored, track, two_walkers
from trackswitch import ImageDetector, TrackswitchError, register_detector, register_tracker
from trackswitch.messages import Switch
from trackswitch.tracking.boxes import BoxTracker

MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text()
pytestmark = pytest.mark.usefixtures("registries")


def run_example(function):
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if function in block)
    exec(code, names := {})
    return names


def test_the_manuals_tracker_follows_two_walkers():
    pipeline, scene = run_example("register_tracker")["pipeline"], two_walkers()
    analyses = [pipeline.process(frame) for frame in frames(scene)]
    assert scored(scene, analyses).hota > 55
    assert (analyses[-1].tracks.tracker, analyses[-1].tracks.reliable) == ("nearest", True)
    assert [found.label for found in analyses[-1].tracks.tracks] == ["person", "person"]


def test_the_manuals_detector_finds_the_red_walker_alone():
    pipeline = run_example("register_detector")["pipeline"]
    analyses = [pipeline.process(frame) for frame in frames(two_walkers(size=(500, 375)))]
    (red,) = (found for found in analyses[-1].tracks.tracks if found.state == "moving")
    assert (red.id, red.label, red.box[0] + red.box[2] / 2) == (1, "red", pytest.approx(0.85 * 500, abs=10))
    assert "red" in next(analysis.quality for analysis in analyses if analysis.quality).predicted


def test_auto_is_as_it_was():
    before = track(two_walkers(4))
    run_example("register_detector")
    run_example("register_tracker")
    assert track(two_walkers(4)) == before


def test_auto_shuns_a_blind_detector_and_takes_a_cheaper_tracker_that_are_offered_to_it(registries):
    class Blind(ImageDetector):
        labels = frozenset({"person", "vehicle"})

        def detect(self, image):
            return [], [], []

    del registries[0]["net-fine"], registries[0]["net-coarse"]  # either might be the better
    register_detector("blind", Blind, cost=1, auto=True)
    register_tracker("thrifty", BoxTracker, detector="net", cost=0.001, auto=True)
    analyses = track(two_walkers())
    assert [switch.to for switch in events(analyses, Switch)] == ["thrifty"]
    assert [a.quality for a in analyses if a.quality][-1].predicted["blind"] < 0.4
    assert len(ids(analyses[-1:])) == 2


@pytest.mark.parametrize(
    ("name", "detector", "cost", "cause"),
    [
        ("net", "net", 1, "taken"),
        ("auto", "net", 1, "taken"),
        ("my tracker", "net", 1, "cannot name"),
        ("mine", "yolo", 1, "no detector 'yolo'"),
        ("mine", "net", float("nan"), "share of a core"),
    ],
)
def test_a_bad_registration_is_refused(name, detector, cost, cause):
    with pytest.raises(TrackswitchError, match=cause):
        register_tracker(name, BoxTracker, detector=detector, cost=cost)
