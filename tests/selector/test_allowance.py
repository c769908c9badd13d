import math

import pytest

from support.tracking import frames, ids, two_walkers
from trackswitch import Pipeline, Tracking
from trackswitch.selector.predictors import Forecast
from trackswitch.selector.switching import Selector
from trackswitch.tracking.registry import MEMBERS

COSTS = {"net+detector": 10, "net": 4, "net-fine": 6, "net-coarse": 3, "cc": 1}
RISING = {"net+detector": 0.73, "net-fine": 0.77, "net": 0.71, "net-coarse": 0.75, "cc": 0.5}
"""After their handicaps each is 0.01 above the next, so no step is worth the margin."""


@pytest.fixture
def selector(registries):
    MEMBERS.update({name: MEMBERS[name]._replace(cost=cost) for name, cost in COSTS.items()})
    return lambda allowance=math.inf: Selector(Tracking(), list(COSTS), False, allowance)


def switches(selector, allowances, row=RISING, informed=True):
    """Each allowance holds for ten seconds."""
    made = []
    for second in range(10 * len(allowances)):
        selector.allowance = allowances[second // 10]
        if switch := selector.observe(second, Forecast(row, row, informed)):
            made.append((second, switch.to, switch.reason))
    return made


def test_it_opens_with_the_first_that_it_can_afford_but_never_with_blobs(selector):
    assert [selector(cpu).active for cpu in (10, 9, 3, 1)] == ["net+detector", "net", "net-coarse", "net-coarse"]


@pytest.mark.parametrize("informed", [True, False])
def test_it_steps_down_at_once_and_back_up_without_evidence_or_margin(selector, informed):
    made = switches(selector(), [10, 7, 0, 4, 5, math.inf], informed=informed)
    steps = [(10, "net-fine"), (20, "net-coarse"), (30, "net"), (50, "net+detector")]
    assert made == [(*step, "cpu") for step in steps]


def test_it_does_not_go_back_to_what_is_no_longer_better(selector):
    assert switches(selector(), [4, math.inf], dict.fromkeys(COSTS, 0.6) | {"net": 0.7}) == [(0, "net", "cpu")]


def test_with_nothing_to_tell_them_apart_it_steps_down_to_the_usual_net(selector):
    assert switches(selector(), [7], dict.fromkeys(COSTS, 0.7), informed=False) == [(0, "net", "cpu")]


def test_want_of_cpu_never_leads_to_blobs_though_merit_may(selector):
    poor_nets = dict.fromkeys(COSTS, 0.3) | {"cc": 0.85}
    assert "cc" not in {to for _, to, _ in switches(selector(), [10, 4, 2, 0], poor_nets | {"net+detector": 0.9})}
    assert switches(selector(), [10], poor_nets) == [(1, "cc", "better")]


def test_a_pipeline_keeps_its_ids_down_the_ladder_and_back_and_hurries_only_at_the_foot():
    pipeline, analyses = Pipeline(Tracking(margin=1, dwell_s=1)), []
    for frame in frames(two_walkers()):
        pipeline.selector.allowance = 0 if 4 <= frame.pts < 6 else math.inf
        analyses.append(pipeline.process(frame))
    assert analyses[50].tracks.tracker == "net-coarse"
    assert {4 <= analysis.tracks.pts < 6 for analysis in analyses if analysis.hurried} == {True}
    assert all(ids([analysis]) == {1, 2} for analysis in analyses[30:])
