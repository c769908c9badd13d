import itertools
import math

import numpy as np
import pytest

from support.painted import RedDetector, found, painted, scene_at
from trackswitch import Pipeline, Tracking
from trackswitch.detection.registry import DetectorSpec
from trackswitch.selector.audits import MAX_INTERVAL_S, SEEKING_INTERVAL_S, Audits, condition_of
from trackswitch.selector.schedule import AUDIT_SHARE, MEASURING_PERIOD_S

BOXES = [(20 + 60 * i, 100, 50 + 60 * i, 180) for i in range(6)]
PEOPLE = frozenset({"person", "vehicle"})


@pytest.fixture
def audits():
    audits = Audits(["net", "detector"])
    audits.labels, audits.condition = {"net": PEOPLE, "detector": PEOPLE}, "day"
    return audits


def audit(audits, pts, net, detector, label="person"):
    audits.begin(pts, audits.detectors)
    audits.notice("net", found(scene_at(pts), *net))
    audits.notice("detector", found(scene_at(pts), *detector, label=label))


def test_a_detector_that_finds_half_is_seconded_but_not_thorough(audits):
    for pts in range(20):
        audit(audits, pts, BOXES, BOXES[:3])
    assert audits.agreement("detector") == pytest.approx([1, 0.5], abs=0.03)
    assert audits.agreement("net") == pytest.approx([0.5, 1], abs=0.03)


def test_only_answers_for_the_same_picture_are_compared(audits):
    audits.begin(1, audits.detectors)
    audits.notice("net", found(scene_at(1), *BOXES))
    audits.notice("detector", found(scene_at(0.8)))
    audits.notice("net", found(scene_at(1.2)))
    assert not audits.findings
    audits.notice("detector", found(scene_at(1), *BOXES))
    assert min(audits.agreement("net")) > 0.9


@pytest.mark.parametrize(("boxes", "longest_s"), [(BOXES, MAX_INTERVAL_S), ([], SEEKING_INTERVAL_S)])
def test_they_come_ever_more_seldom_and_start_afresh_in_new_conditions(audits, boxes, longest_s):
    times = []
    for pts in np.arange(0, 90, 0.25):
        if audits.due(pts):
            audit(audits, pts, boxes, boxes)
            times.append(pts)
    gaps = np.diff(times).tolist()
    assert gaps == sorted(gaps)
    assert gaps[0] <= 1 < gaps[-1] == pytest.approx(longest_s, abs=0.25)
    assert not audits.due(times[-1] + 1)
    audits.condition = "night"
    assert audits.due(times[-1] + 1)


def test_the_night_leaves_the_days_findings_alone(audits):
    audit(audits, 0, BOXES, BOXES)
    by_day, audits.condition = audits.agreement("net"), "night"
    assert (audits.weight, audits.tally("net")) == (0, None)
    audit(audits, 1, BOXES, [])
    assert audits.agreement("net")[0] < 0.2
    audits.condition = "day"
    assert audits.agreement("net") == by_day


def test_a_bright_grey_picture_is_infrared_night():
    healthy = {"soft": 0, "noisy": 0}
    assert [condition_of(*view, healthy, "") for view in ((120, 6), (120, 0), (20, 6))] == ["day", "night", "night"]


@pytest.mark.parametrize("last", ["day", "night"])
def test_dusk_keeps_the_condition_that_it_had(last):
    assert condition_of(52, 6, {"soft": 0, "noisy": 0}, last) == last


def test_a_detector_of_forklifts_and_the_net_hold_nothing_against_each_other(audits):
    audits.labels["detector"], unknown = frozenset({"forklift"}), audits.agreement("net")
    audit(audits, 0, BOXES[:3], BOXES[3:], "forklift")
    assert audits.weight == 1
    assert audits.agreement("net") == audits.agreement("detector") == unknown


@pytest.fixture
def camera(registries, monkeypatch):
    """Makes a pipeline whose nets all go by colour, with this class as its general detector. It keeps its tracker."""
    monkeypatch.setattr("trackswitch.selector.switching.FIRST_DECISION_S", math.inf)
    monkeypatch.setattr("trackswitch.selector.features.condition_of", lambda *_: "day")
    _, detectors = registries
    detectors.update(dict.fromkeys(("net", "net-coarse", "net-fine"), DetectorSpec(lambda s, _: RedDetector(s, False))))

    def make(general=RedDetector, **options):
        detectors["detector"] = DetectorSpec(general, needs="detector")
        return Pipeline(Tracking(detector="unused.onnx"), **options)

    return make


def traffic(seconds, rate=5):
    return (painted(i / rate, (x := 3 * i % 300, 100, x + 30, 140)) for i in range(rate * seconds))


def test_a_stalled_detector_is_left_out_and_the_others_are_still_audited(camera):
    class Stalled(RedDetector):
        busy = stalled = True

        def detect(self, image):
            return [], [], []

    pipeline = camera(Stalled)
    for frame in traffic(5):
        pipeline.track(frame)
    assert pipeline.audits.weight > 2
    assert pipeline.audits.tally("detector") is None
    assert min(pipeline.audits.agreement("net")) > 0.85


@pytest.mark.parametrize("tracker", ["net+detector", "cc"])
def test_a_detector_that_answers_some_frames_later_is_waited_for(camera, tracker):
    class Late(RedDetector):
        due = None
        busy = property(lambda self: self.due is not None)

        def start(self, scene, frame):
            if not self.busy:
                super().start(scene, frame)
                self.due = frame.pts + 0.65

        def collect(self, pts):
            if self.busy and pts >= self.due:
                self.due = None
                return super().collect(pts)
            return None

    pipeline = camera(Late)
    pipeline.selector.active = tracker
    for frame in traffic(5, rate=10):
        pipeline.track(frame)
    assert pipeline.audits.weight > 2


def test_under_an_allowance_they_take_only_their_share_of_it(camera, registries):
    class Counted(RedDetector):
        def start(self, scene, frame):
            passes.append(frame.pts)
            super().start(scene, frame)

    members, passes = registries[0], []
    pipeline = camera(Counted, cpu=members["net"].cost)
    for frame in traffic(25):
        pipeline.track(frame)
    least_s = members["detector"].cost * MEASURING_PERIOD_S / (AUDIT_SHARE * members["net"].cost)
    assert min(later - earlier for earlier, later in itertools.pairwise(passes)) > least_s


def test_auto_does_not_count_on_an_occasional_look_for_forklifts(camera):
    class Forklifts(RedDetector):
        labels, label = frozenset({"forklift"}), "forklift"

    pipeline = camera(Forklifts, cpu=0)
    assert "net+detector-slow" not in pipeline.trackers
    shown = [pipeline.track(frame).tracks.tracks for frame in traffic(5)]
    assert [[track.label for track in tracks] for tracks in shown[10:]] == [["forklift"]] * 15
