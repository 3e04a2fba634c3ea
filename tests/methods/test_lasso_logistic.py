"""The batched L1 logistic regression solver."""

import numpy as np
import pytest
from helpers import REFERENCE_DIRECTORY

from genewire._util.errors import GenewireError
from genewire.methods.kernels import lasso_logistic
from genewire.methods.kernels.lasso_logistic import Regressions, solve_regressions


def regress_each_gene(values, penalty, weights=None, initial_coefficients=None):
    """Return the coefficients of each gene on all the others, as targets × regulators."""
    sample_count, gene_count = values.shape
    weights = np.ones(sample_count) if weights is None else weights
    regressions = Regressions(values.T, values.T, ~np.eye(gene_count, dtype=bool))
    initial_coefficients = (
        np.zeros((gene_count, gene_count)) if initial_coefficients is None else initial_coefficients
    )
    return solve_regressions(
        regressions, weights / weights.sum(), np.full(gene_count, penalty), initial_coefficients
    )


def assert_optimal(values, solution, penalty):
    """Check the KKT conditions, which prove a minimum because the problem is convex."""
    for target, coefficients in enumerate(solution):
        signed_predictors = 2 * values * values[:, [target]]
        gradient = (
            -np.exp(-np.logaddexp(0, signed_predictors @ coefficients)) @ signed_predictors / len(values)
        )
        gradient[target] = 0
        is_nonzero = coefficients != 0
        np.testing.assert_allclose(
            gradient[is_nonzero], -penalty * np.sign(coefficients[is_nonzero]), rtol=1e-5
        )
        assert np.abs(gradient).max() <= penalty * (1 + 1e-5)
        assert not is_nonzero[target]


@pytest.mark.parametrize("weighting", ["uniform", "kernel"])
@pytest.mark.parametrize("penalty", [0.2, 0.1, 0.05, 0.01])
def test_coefficients_match_glmnet(weighting, penalty):
    directory = REFERENCE_DIRECTORY / "glmnet"
    values = np.loadtxt(directory / "input.tsv", skiprows=1)
    weights = np.genfromtxt(directory / "weights.tsv", names=True)[weighting]
    rows = np.genfromtxt(directory / "coefficients.tsv", names=True, dtype=None, encoding="utf-8")
    rows = rows[(rows["weights"] == weighting) & (rows["fit_intercept"] == 0) & (rows["lambda"] == penalty)]
    expected = np.column_stack([rows[gene] for gene in rows["target"]])
    # glmnet's loss has no 2 in the exponent.
    np.testing.assert_allclose(
        2 * regress_each_gene(values, 2 * penalty, weights), expected, rtol=0, atol=1e-6
    )


def make_ill_conditioned_values(kind, rng):
    noise = rng.normal(size=(30, 12))
    return {
        "separable": np.sign(np.column_stack([noise, np.sign(noise[:, :3]).sum(axis=1)])),
        "duplicates": np.column_stack([noise, noise[:, :3], -noise[:, :2], noise[:, 0] + noise[:, 1]]),
        "nearly collinear": rng.normal(size=(30, 1)) + 1e-4 * noise,
        "wide": rng.normal(size=(8, 60)),
        "wide binary": rng.choice([-1.0, 1.0], size=(6, 60)),
        "heavy tails": rng.standard_cauchy(size=(30, 12)),
        "raw counts": rng.poisson(rng.lognormal(3, 2, 12), size=(30, 12)).astype(float),
    }[kind]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("penalty", [0.3, 0.06, 1e-4])
@pytest.mark.parametrize(
    "kind",
    ["separable", "duplicates", "nearly collinear", "wide", "wide binary", "heavy tails", "raw counts"],
)
def test_solution_is_optimal_on_ill_conditioned_data(kind, penalty, seed):
    values = make_ill_conditioned_values(kind, np.random.default_rng(seed))
    assert_optimal(values, regress_each_gene(values, penalty), penalty)


def test_solution_is_independent_of_initial_coefficients():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 10))
    initial_coefficients = 20 * rng.normal(size=(10, 10)) * (1 - np.eye(10))
    np.testing.assert_allclose(
        regress_each_gene(values, 0.05, initial_coefficients=initial_coefficients),
        regress_each_gene(values, 0.05),
        atol=1e-7,
    )


def test_duplicate_predictors_get_equal_coefficients():
    values = np.random.default_rng(0).normal(size=(40, 15))
    solution = regress_each_gene(np.column_stack([values, values[:, 0]]), 0.02)[1:-1]
    assert solution[:, 0].any()
    np.testing.assert_allclose(solution[:, 0], solution[:, -1], atol=1e-6)


def test_non_convergence_raises(monkeypatch):
    monkeypatch.setattr(lasso_logistic, "MAX_STEPS", 1)
    with pytest.raises(GenewireError, match=r"did not converge at penalty 0\.01"):
        regress_each_gene(np.random.default_rng(0).normal(size=(20, 5)), 0.01)
