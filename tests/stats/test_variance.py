import numpy as np
import pytest
from scipy import optimize, special, stats

from genewire.stats import variance

NORMAL_VALUES = np.random.default_rng(0).normal(size=(2, 40_000))


def test_normal_constants_match_scipy():
    assert stats.norm.ppf(0.75) == pytest.approx(variance.NORMAL_MEDIAN_ABSOLUTE_VALUE, abs=1e-4)
    assert stats.chi2(1).median() == pytest.approx(variance.NORMAL_MEDIAN_SQUARE, abs=1e-3)
    assert stats.truncnorm(-2.5, 2.5).var() == pytest.approx(variance.NORMAL_TRIMMED_MEAN_SQUARE, abs=1e-3)


def test_robust_sd_matches_scipy():
    expected = stats.median_abs_deviation(NORMAL_VALUES[0], scale="normal")
    assert variance.estimate_robust_sd(NORMAL_VALUES[0]) == pytest.approx(expected, rel=1e-5)


def test_trimmed_variance_ignores_outliers():
    squares = (NORMAL_VALUES * [[0.5], [3]]) ** 2
    squares[:, :2000] = 1000
    assert variance.estimate_trimmed_variance(squares, axis=1) == pytest.approx([0.25, 9], rel=0.03)
    assert variance.estimate_trimmed_variance(squares[1]) == pytest.approx(9, rel=0.03)
    bounded = variance.estimate_trimmed_variance(
        squares, axis=1, initial_variance=np.ones((2, 1)), iteration_count=10, min_variance=1
    )
    assert bounded == pytest.approx([1, 9], rel=0.03)


def test_inflation_is_the_scale_and_at_least_one():
    assert variance.estimate_inflation(NORMAL_VALUES * [[0.5], [3]]) == pytest.approx([1, 3], rel=0.02)


def test_moderation_recovers_the_prior_and_reduces_the_error():
    rng = np.random.default_rng(0)
    true_variances = 2 * 10 / rng.chisquare(10, 50_000)
    variances = true_variances * rng.chisquare(8, 50_000) / 8
    prior = variance.fit_variance_prior(variances, 8)
    assert (*prior.scales, prior.degrees_of_freedom) == pytest.approx((2, 10), rel=0.03)
    moderated, degrees_of_freedom = prior.moderate_variances(variances, 8)
    # Under the model, this ratio is χ² over its degrees of freedom.
    ratios = moderated / true_variances
    assert stats.kstest(ratios * degrees_of_freedom, stats.chi2(degrees_of_freedom).cdf).statistic < 0.01


@pytest.mark.parametrize("degrees_of_freedom", [2, 4, 100])
def test_prior_solves_the_moment_equations_of_smyth(degrees_of_freedom):
    variances = np.random.default_rng(0).f(degrees_of_freedom, 3, 200)
    half = degrees_of_freedom / 2
    logarithms = np.log(variances) - special.digamma(half) + np.log(half)
    excess_variance = logarithms.var(ddof=1) - special.polygamma(1, half)
    prior_half = optimize.brentq(lambda x: special.polygamma(1, x) - excess_variance, 0.01, 500)
    scale = np.exp(logarithms.mean() + special.digamma(prior_half) - np.log(prior_half))
    prior = variance.fit_variance_prior(variances, degrees_of_freedom)
    assert (*prior.scales, prior.degrees_of_freedom) == pytest.approx((scale, 2 * prior_half), rel=1e-4)
