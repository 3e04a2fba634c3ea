import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from genewire.stats import pca

RANK = 4
SHAPES = [(12, 50), (50, 12)]


def simulate_matrix(variable_count, sample_count):
    """Return centred variables × samples with RANK strong components."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(variable_count, RANK)) @ rng.normal(size=(RANK, sample_count))
    matrix += rng.normal(0, 0.01, matrix.shape)
    return matrix - matrix.mean(axis=1, keepdims=True)


def assert_matches_reference(matrix, variances, loadings):
    reference = PCA(RANK, svd_solver="full").fit(matrix.T)
    assert_allclose(variances[:RANK], reference.singular_values_**2, rtol=1e-5)
    assert_allclose(np.abs(reference.components_ @ loadings[:, :RANK]), np.eye(RANK), atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_principal_axes_match_scikit_learn(shape):
    matrix = simulate_matrix(*shape)
    variances, axes = pca.compute_principal_axes(matrix)
    assert len(variances) == np.linalg.matrix_rank(matrix)
    assert_matches_reference(matrix, variances, matrix @ axes.T / np.sqrt(variances))


def test_tolerance_drops_weak_components():
    variances, _ = pca.compute_principal_axes(simulate_matrix(12, 50), relative_tolerance=1e-3)
    assert len(variances) == RANK


@pytest.mark.parametrize("shape", SHAPES)
def test_coordinates_of_fitted_and_projected_rows(shape):
    matrix = simulate_matrix(*shape)
    fitted_rows = np.arange(2, len(matrix))
    variances, coordinates = pca.compute_coordinates(matrix, fitted_rows)
    assert_matches_reference(matrix[fitted_rows], variances, coordinates[fitted_rows] / np.sqrt(variances))
    assert_allclose(coordinates @ coordinates[fitted_rows].T, matrix @ matrix[fitted_rows].T, atol=1e-7)


@pytest.mark.parametrize("shape", [*SHAPES, (60, 70)])
def test_leading_loadings_match_scikit_learn(shape):
    matrix = simulate_matrix(*shape)
    variances, loadings = pca.compute_leading_loadings(matrix, 20)
    assert len(variances) == min(20, *shape)
    assert_matches_reference(matrix, variances, loadings)


def test_nystrom_coordinates_match_scikit_learn():
    matrix = simulate_matrix(60, 70)
    basis = np.linalg.qr(matrix[:, :10]).Q
    variances, coordinates = pca.compute_nystrom_coordinates(basis, matrix @ (matrix.T @ basis))
    assert_matches_reference(matrix, variances, coordinates / np.sqrt(variances))
