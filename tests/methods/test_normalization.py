import numpy as np
import pytest
from scipy.stats import zscore

from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.core.sparse_matrix import SparseExpression
from genewire.methods.normalization import (
    NORMALIZATIONS,
    compute_gene_z_scores,
    discretize_at_median,
    normalize_dataset,
    rescale_to_unit_range,
)

VALUES = np.array([[1.0, 10], [2, 30], [4, 20], [9, 20]])


def test_normalizations_match_worked_example():
    assert discretize_at_median(VALUES).T.tolist() == [[-1, -1, 1, 1], [-1, 1, -1, -1]]
    assert rescale_to_unit_range(VALUES).T.tolist() == [[-1, -0.75, -0.25, 1], [-1, 1, 0, 0]]
    np.testing.assert_allclose(
        compute_gene_z_scores(VALUES)[:, 1], np.array([-10, 10, 0, 0]) / np.sqrt(200 / 3)
    )


@pytest.mark.parametrize("function", [discretize_at_median, rescale_to_unit_range, compute_gene_z_scores])
@pytest.mark.parametrize("seed", range(5))
def test_normalization_is_invariant_to_units(function, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(21, 6))
    converted = values * rng.uniform(0.01, 100, 6) + rng.normal(size=6)
    np.testing.assert_allclose(function(converted), function(values), atol=1e-9)


@pytest.mark.parametrize("name", NORMALIZATIONS)
def test_constant_gene_stays_constant(name):
    result = NORMALIZATIONS[name](np.column_stack([np.full(7, 0.1), np.arange(7.0)]))
    assert np.isfinite(result).all()
    assert np.ptp(result[:, 0]) == 0


@pytest.mark.parametrize("has_covariate", [False, True])
def test_centered_sparse_values_stay_sparse_and_match_dense(has_covariate):
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.poisson(0.5, (40, 4)), np.zeros(40), np.full(40, 0.1)])
    matrix = SparseExpression.from_values(values)
    if has_covariate:
        matrix, _ = storage.regress_out(matrix, np.resize([1.0, -1.0], (40, 1)) / np.sqrt(40))
    dataset = Dataset(matrix.select_rows(rng.permutation(40)[:30]), tuple("abcdef"))
    centered = normalize_dataset(dataset, "centered").values
    assert storage.is_sparse(centered)
    np.testing.assert_allclose(centered[:, :4], 0.2 * zscore(dataset.values[:, :4], ddof=1), atol=1e-6)
    assert not centered[:, 4:].any()
