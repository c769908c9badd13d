"""An object that stands in the background outlives its detector's lapses, but not its own departure."""

import pytest

from support.painted import RedDetector, painted
from support.tracking import events, ids
from trackswitch import Pipeline, Tracking, register_detector
from trackswitch.messages import TrackEnd
from trackswitch.selector.predictors import Predictor


@pytest.fixture
def watch(registries):
    def run(seconds, left_at, missed=lambda t: False):
        """`left_at` gives the car's place. Another keeps moving, so that the detector never rests."""

        class Lapsing(RedDetector):
            def detect(self, image):
                corners, scores, labels = super().detect(image)
                kept = corners[corners[:, 1] < 100] if missed(len(analyses) / 5) else corners
                return kept, scores[: len(kept)], labels[: len(kept)]

        register_detector("lapsing", Lapsing, cost=0.1)
        pipeline, analyses = Pipeline(Tracking(tracker="lapsing"), predictor=Predictor()), []
        for step in range(5 * seconds):
            x, left = 10 + 3 * step, left_at(step / 5)
            cars = [(x, 20, x + 24, 44)] * (step > 2) + ([] if left is None else [(left, 200, left + 60, 240)])
            analyses.append(pipeline.process(painted(step / 5, *cars)))
        return analyses

    return run


def test_it_stays_shown_under_its_id_while_it_is_missed_and_goes_when_it_drives_off(watch):
    analyses = watch(18, lambda t: 200 + 50 * max(t - 9, 0), missed=lambda t: 5 < t < 7)
    parked = [(t.id, t.state, round(t.box[0])) for a in analyses[20:45] for t in a.tracks.tracks if t.box[1] > 100]
    assert parked == [(1, "stationary", 200)] * 25
    assert next(t.box[0] for t in analyses[55].tracks.tracks if t.id == 1) == pytest.approx(300, abs=10)
    assert (ids(analyses), ids(analyses[70:])) == ({1, 2}, {2})
    assert [event.id for event in events(analyses, TrackEnd)] == [1]


def test_one_that_vanishes_does_not_come_back_when_the_background_forgets_it(watch):
    analyses = watch(14, lambda t: 200 if t < 5 else None)
    assert (ids(analyses[24:25]), ids(analyses[30:])) == ({1, 2}, {2})


def test_one_that_is_never_detected_again_fades(watch):
    analyses = watch(14, lambda t: 200, missed=lambda t: t > 5)
    assert (ids(analyses[30:31]), ids(analyses[60:])) == ({1, 2}, {2})
