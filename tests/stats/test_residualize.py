import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.linear_model import LinearRegression

from genewire.stats import residualize
from genewire.stats.standardize import standardize_rows

VALUES, COVARIATES = np.random.default_rng(0).normal(3, 1, (2, 30, 4))
DESIGN = np.column_stack([np.ones(30), COVARIATES, COVARIATES.sum(axis=1)])  # the last term is collinear
RESIDUALS = VALUES - LinearRegression().fit(COVARIATES, VALUES).predict(COVARIATES)


def test_basis_spans_the_same_space_as_scipy():
    basis = residualize.compute_orthonormal_basis(DESIGN, relative_tolerance=1e-8)
    expected = linalg.orth(DESIGN)
    assert_allclose(basis @ basis.T, expected @ expected.T, atol=1e-12)


def test_absolute_tolerance_drops_a_design_of_rounding_error():
    assert residualize.compute_orthonormal_basis(1e-14 * DESIGN, absolute_tolerance=1e-8).shape == (30, 0)


def test_regress_out_in_place_keeps_the_means():
    basis = residualize.compute_orthonormal_basis(DESIGN - DESIGN.mean(axis=0), absolute_tolerance=1e-8)
    values = VALUES.copy()
    coefficients = residualize.regress_out(values, basis, block_value_count=28)
    assert_allclose(values, RESIDUALS + VALUES.mean(axis=0))
    assert_allclose(values + basis @ coefficients, VALUES)


@pytest.mark.parametrize("convert_block", [np.asarray, sparse.csr_array])
def test_fit_from_blocks_matches_scikit_learn(convert_block):
    basis = linalg.orth(DESIGN)
    row_blocks = [(rows, convert_block(VALUES[rows])) for rows in (slice(0, 11), slice(11, 30))]
    fit = residualize.fit_basis(basis, row_blocks)
    assert_allclose(VALUES - basis @ fit.coefficients, RESIDUALS)
    assert_allclose(fit.residual_squares, np.sum(RESIDUALS**2, axis=0))
    assert_allclose(fit.total_squares, np.sum(VALUES**2, axis=0))


def test_least_squares_accepts_a_collinear_design():
    assert_allclose(residualize.fit_least_squares(DESIGN, VALUES)[1], RESIDUALS)


def test_each_row_is_regressed_on_its_own_covariate():
    centered = (VALUES - VALUES.mean(axis=0)).T
    residuals = residualize.residualize_rows(centered, standardize_rows(COVARIATES.T))
    for index, row in enumerate(centered):
        covariate = COVARIATES[:, [index]]
        assert_allclose(residuals[index], row - LinearRegression().fit(covariate, row).predict(covariate))
