import pickle
from dataclasses import replace

import numpy as np
import pytest

from genewire.core import sparse_matrix
from genewire.core.sparse_matrix import SparseExpression, iterate_dense_blocks


@pytest.mark.parametrize("has_covariates", [False, True])
def test_indexing_matches_numpy(monkeypatch, has_covariates):
    monkeypatch.setattr(sparse_matrix, "BLOCK_VALUE_COUNT", 100)
    rng = np.random.default_rng(0)
    array = rng.poisson(0.3, (200, 12)).astype(np.float32)
    matrix = SparseExpression.from_values(array)
    if has_covariates:
        covariates = rng.integers(3, size=(200, 2)).astype(np.float32)
        effects = rng.integers(3, size=(2, 12)).astype(np.float32)
        array = array - covariates @ effects
        matrix = replace(matrix, covariates=covariates, covariate_effects=effects)
    rows = rng.integers(200, size=30)
    columns = [7, 2, 2]
    row_keys = [3, slice(5, 90, 7), rows, rows[:0], array[:, 0] > 0]
    pair_keys = [(slice(None), 4), (slice(None), columns), (rows, slice(2, 6)), np.ix_(rows, columns), (5, 6)]
    for key in row_keys + pair_keys:
        np.testing.assert_array_equal(matrix[key], array[key], strict=True)

    view = matrix.select_rows(rows).select_rows(slice(3, None))
    for variant in (view, pickle.loads(pickle.dumps(view))):
        actual = np.vstack([block for _, block in iterate_dense_blocks(variant, 50)])
        np.testing.assert_array_equal(actual, array[rows[3:]])
