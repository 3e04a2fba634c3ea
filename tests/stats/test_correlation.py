import numpy as np
import pytest
from scipy import linalg, stats

from genewire.stats import correlation

ROWS = np.random.default_rng(0).normal(size=(3, 25)).cumsum(axis=0)


def test_partial_correlation_matches_the_precision_matrix():
    matrix = np.corrcoef(ROWS)
    precision = linalg.inv(matrix)
    expected = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    actual = correlation.compute_partial_correlations(matrix[0, 1], matrix[0, 2], matrix[1, 2])
    assert actual == pytest.approx(expected)


def test_partial_correlation_given_a_copy_is_zero():
    assert correlation.compute_partial_correlations(0.5, 1.0, 0.5) == 0


def test_p_value_matches_scipy():
    expected = stats.pearsonr(ROWS[0], ROWS[2])
    assert correlation.compute_correlation_p_values(expected.statistic, 23) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("pair_count", [0, 6000])
def test_pair_products_match_the_matrix_product(pair_count):
    left_rows, right_rows = np.random.default_rng(1).integers(3, size=(2, pair_count))
    products = correlation.compute_pair_products(ROWS, -ROWS, left_rows, right_rows)
    assert products == pytest.approx((ROWS @ -ROWS.T)[left_rows, right_rows])
