import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from trackswitch.lab.scoring.sparse import sparse_assignment
from trackswitch_kernels.assignment import assign, linear_assignment


def matrices(seed):
    """Whole numbers, half of the time, so that there are ties."""
    rng = np.random.default_rng(seed)
    for index in range(200):
        shape = rng.integers(0, 14, 2)
        yield rng.integers(-3, 3, shape).astype(float) if index % 2 else rng.normal(size=shape)


@pytest.mark.parametrize("seed", range(3))
def test_it_pairs_as_scipy_does_even_among_ties(seed):
    for costs in matrices(seed):
        pairs = [(row, column) for row, column in enumerate(linear_assignment(costs)) if column >= 0]
        assert pairs == list(zip(*linear_sum_assignment(costs), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_sparse_solver_gains_as_much(seed):
    for costs in matrices(seed):
        gains = np.maximum(costs, 0)
        rows, columns = gains.nonzero()
        chosen = sparse_assignment(rows, columns, gains[rows, columns])
        assert len(set(rows[chosen])) == len(set(columns[chosen])) == chosen.sum()
        assert gains[rows, columns][chosen].sum() == pytest.approx(gains[linear_sum_assignment(-gains)].sum())


def test_one_good_pair_beats_two_that_are_near_the_limit():
    assert assign(np.array([[0.0, 4.0], [4.0, np.inf]]), 5.0) == [(0, 0)]


def test_costs_that_are_not_numbers_raise():
    with pytest.raises(ValueError, match="no assignment"):
        linear_assignment(np.full((2, 2), np.nan))
