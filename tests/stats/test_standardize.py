import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore
from sklearn.preprocessing import normalize

from genewire.stats.standardize import (
    compute_column_scaling,
    compute_z_scores,
    normalize_rows,
    standardize_rows,
)

VALUES = np.random.default_rng(0).normal(5, 2, (40, 6))


def test_normalized_rows_match_scikit_learn():
    matrix = np.vstack([VALUES, np.zeros(6)])
    expected = normalize(matrix)
    assert normalize_rows(matrix, out=matrix) is matrix
    assert_allclose(matrix, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e200, 0), (1e-200, 0), (1, 1e8)])
def test_products_of_standardized_rows_are_correlations(dtype, scale, offset):
    rows = standardize_rows((VALUES * scale + offset).T, dtype)
    assert rows.dtype == dtype
    assert rows.flags.c_contiguous
    assert_allclose(rows @ rows.T, np.corrcoef(VALUES.T), atol=1e-6)


@pytest.mark.parametrize("ddof", [0, 1])
def test_z_scores_match_scipy(ddof):
    assert_allclose(compute_z_scores(VALUES, ddof), zscore(VALUES, ddof=ddof))


def test_column_scaling_from_blocks_matches_scipy():
    means, scales = compute_column_scaling(np.array_split(VALUES, 3))
    assert_allclose((VALUES - means) * scales, zscore(VALUES) / np.sqrt(len(VALUES)))


def test_constant_variables_become_zero():
    constant = np.full((7, 2), 0.1)
    assert not standardize_rows(constant.T).any()
    assert not compute_z_scores(constant).any()
    assert not compute_column_scaling([constant])[1].any()
