"""The moderated t-test, against statsmodels and against the model that it assumes."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from genewire.stats.linear_model import Term, build_trend_basis, compute_moderated_t
from genewire.stats.variance import fit_variance_prior


def test_without_a_prior_it_is_least_squares():
    rng = np.random.default_rng(0)
    predictor = rng.normal(size=12)
    nuisance = rng.normal(size=(12, 3))
    values = rng.normal(size=(12, 20))
    collinear = np.column_stack([nuisance, nuisance.sum(axis=1)])
    result = compute_moderated_t(Term.from_design(predictor, collinear), values, None, 0)
    for column in range(20):
        fit = sm.OLS(values[:, column], sm.add_constant(np.column_stack([predictor, nuisance]))).fit()
        actual = result.coefficients[column], result.t_values[column], result.p_values[column]
        assert actual == pytest.approx((fit.params[1], fit.tvalues[1], fit.pvalues[1]))


def test_null_p_values_are_uniform():
    rng = np.random.default_rng(1)
    variances = 0.3 * 6 / rng.chisquare(6, 20_000)
    term = Term.from_design(np.repeat([0.0, 1], 3), np.empty((6, 0)))
    result = compute_moderated_t(term, rng.normal(size=(6, 20_000)) * np.sqrt(variances))
    assert stats.kstest(result.p_values, "uniform").pvalue > 0.01


def test_the_prior_follows_the_mean():
    rng = np.random.default_rng(2)
    means = np.linspace(0, 3, 20_000)
    variances = np.exp(-means) * rng.chisquare(4, len(means)) / 4
    scales, _ = fit_variance_prior(variances, 4, build_trend_basis(means))
    assert scales == pytest.approx(np.exp(-means), rel=0.15)


def test_a_confounded_term_is_not_estimable():
    predictor = np.repeat([0.0, 1], 3)
    assert not Term.from_design(predictor, np.eye(2)[[0, 0, 0, 1, 1, 1]]).is_estimable
    assert Term.from_design(predictor, np.eye(2)[[0, 0, 1, 1, 1, 1]]).is_estimable
