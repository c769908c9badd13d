import numpy as np
import pytest

from trackswitch.daemon.allocation import HEADROOM, Rung, allocate, cores_of


def boxes(count=150):
    """Seeded ladders, a budget from too little to too much, and the rungs that are held."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        steps = [rng.uniform(0.01, 1, (rng.integers(1, 7), 2)) for _ in range(rng.integers(1, 9))]
        ladders = [[Rung(*row) for row in each.cumsum(0) * (1, rng.choice([0.02, 1, 3]))] for each in steps]
        cores = rng.uniform(0.1, 1.3) * sum(ladder[-1].cores for ladder in ladders)
        yield ladders, cores, [int(rng.integers(len(ladder))) for ladder in ladders]


def test_it_fits_unless_nothing_can_and_leaves_no_step_that_would():
    for ladders, cores, held in boxes():
        levels = allocate(ladders, cores, held)
        spent = cores_of(ladders, levels)
        assert spent <= cores + 1e-9 or not any(levels)
        for ladder, level in zip(ladders, levels, strict=True):
            assert all(
                spent + rung.cores - ladder[level].cores > cores * (1 - HEADROOM) for rung in ladder[level + 1 :]
            )


def test_with_cores_to_spare_all_reach_the_top():
    for ladders, _, held in boxes():
        tops = [len(ladder) - 1 for ladder in ladders]
        assert allocate(ladders, cores_of(ladders, tops) / (1 - HEADROOM) + 1e-9, held) == tops


def test_it_stands_by_its_answer_and_settles_though_costs_and_gains_wobble():
    rng, late_changes = np.random.default_rng(0), 0
    for ladders, cores, held in boxes(40):
        levels = allocate(ladders, cores, held)
        assert allocate(ladders, cores, levels) == levels
        for step in range(40):
            wobbles = rng.uniform((0.97, 0.85), (1.03, 1.15), (len(ladders), 2))
            shaken = [[Rung(*(rung * by)) for rung in ladder] for ladder, by in zip(ladders, wobbles, strict=True)]
            before, levels = levels, allocate(shaken, cores, levels)
            late_changes += step >= 20 and levels != before
    assert late_changes < 0.02 * 40 * 20


def test_it_gains_more_than_an_equal_split():
    shared = equal = 0
    for ladders, cores, _ in boxes():
        if cores / len(ladders) >= max(ladder[0].cores for ladder in ladders):
            levels = allocate(ladders, cores, [0] * len(ladders))
            shared += sum(ladder[level].gain for ladder, level in zip(ladders, levels, strict=True))
            equal += sum(max(rung.gain for rung in each if rung.cores <= cores / len(ladders)) for each in ladders)
    assert shared > 1.1 * equal > 0


@pytest.mark.parametrize(("weight", "expected"), [(1.5, [1, 0]), (3, [0, 1])])
def test_a_camera_takes_anothers_cores_only_for_a_far_greater_gain(weight, expected):
    assert allocate([[Rung(1, 0), Rung(5, 1)], [Rung(1, 0), Rung(5, weight)]], 6.5, [1, 0]) == expected
