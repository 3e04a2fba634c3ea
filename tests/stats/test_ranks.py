import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from genewire.stats.ranks import compute_centered_ranks, compute_standardized_ranks

COUNTS = np.random.default_rng(0).poisson(2, (30, 5)).astype(float)


def test_centered_ranks_match_scipy_with_ties():
    matrix = np.vstack([COUNTS.T, np.ones((2, 30)), np.arange(30)])
    assert_array_equal(compute_centered_ranks(matrix), stats.rankdata(matrix, axis=1) - 15.5)


def test_products_of_standardized_ranks_are_spearman_correlations():
    rows = np.arange(0, 30, 2)
    ranks = compute_standardized_ranks(COUNTS, rows)
    assert_allclose(ranks @ ranks.T, stats.spearmanr(COUNTS[rows]).statistic, atol=1e-6)


def test_centered_ranks_distinguish_adjacent_floats():
    rng = np.random.default_rng(0)
    centers = np.array([[1.0], [-3.0], [0.0], [1e300]])
    adjacent_values = centers + np.spacing(centers) * rng.integers(-40, 40, (4, 200))
    rows = np.vstack(
        [adjacent_values, rng.choice([-np.inf, -1, -0.0, 0.0, np.finfo(float).max, np.inf], 200)]
    )
    assert_array_equal(compute_centered_ranks(rows), stats.rankdata(rows, axis=1) - 100.5)
