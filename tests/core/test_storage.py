"""Each storage operation gives the same result for both formats."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore

from genewire.core import storage
from genewire.core.sparse_matrix import SparseExpression

COUNTS = np.random.default_rng(0).poisson(0.8, (40, 9)).astype(float)
COUNTS[5] = COUNTS[2]
COUNTS[7] = 0
ROWS = np.array([30, 2, 2, 11])
COLUMNS = np.array([1, 4, 8])


@pytest.fixture(params=[np.array, SparseExpression.from_values], ids=["dense", "sparse"])
def values(request):
    return request.param(COUNTS)


def test_selection_keeps_the_format(values):
    submatrix = storage.select_columns(storage.select_rows(values, ROWS), COLUMNS)
    assert storage.is_sparse(submatrix) == storage.is_sparse(values)
    assert_array_equal(storage.to_dense(submatrix), COUNTS[np.ix_(ROWS, COLUMNS)])


def test_column_access_returns_matching_indices(values):
    array, rows, columns = storage.load_for_column_access(values, ROWS, COLUMNS)
    assert_array_equal(array[np.ix_(rows, columns)], COUNTS[np.ix_(ROWS, COLUMNS)])


def test_summaries_match_numpy(values):
    assert_allclose(storage.compute_column_variances(values), COUNTS.var(axis=0))
    assert_allclose(storage.compute_squared_distances(values), np.sum(zscore(COUNTS) ** 2, axis=1))
    assert_array_equal(storage.count_detected_genes(values), np.count_nonzero(COUNTS, axis=1))


def test_block_operations_match_numpy(values):
    [(_, block)] = storage.iterate_stored_blocks(values)
    assert_array_equal(storage.densify_block(block), COUNTS)
    assert_allclose(storage.multiply_block(block, np.arange(9.0)), COUNTS @ np.arange(9.0))
    assert_array_equal(
        storage.find_lowest_positive_values(block), np.where(COUNTS, COUNTS, np.inf).min(axis=1)
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lowest_positive_value_ignores_other_values(dtype):
    block = np.array([[0, -0.0, -1, 3, 1e-30], [0, -0.0, -1, -2, 0], [np.nan, 2, 0, 5, 2]], dtype, order="F")
    assert_array_equal(storage.find_lowest_positive_values(block), np.array([1e-30, np.inf, 2], dtype))


def test_only_equal_rows_have_equal_hashes(values):
    hashes = list(storage.hash_rows(values))
    assert hashes[2] == hashes[5]
    assert len(set(hashes)) == len(np.unique(COUNTS, axis=0))


def test_regress_out_matches_the_projection(values):
    basis = np.tile([[1.0], [-1.0]], (20, 1)) / np.sqrt(40)
    expected = COUNTS - basis @ basis.T @ COUNTS
    residuals, coefficients = storage.regress_out(values, basis)
    assert_allclose(storage.to_dense(residuals), expected, atol=1e-6)
    assert_allclose(storage.compute_column_variances(residuals), expected.var(axis=0))
    assert (coefficients is None) == (storage.get_deferred_covariates(residuals) is not None)
