"""Robust and moderated estimates of variance."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import split_into_blocks

# Properties of a standard normal variable z.
NORMAL_MEDIAN_ABSOLUTE_VALUE = 0.6745
NORMAL_MEDIAN_SQUARE = 0.455
MAD_TO_STANDARD_DEVIATION = 1.4826
MAX_SQUARED_Z_SCORE = 2.5**2  # squares are trimmed at 2.5 standard deviations
NORMAL_TRIMMED_MEAN_SQUARE = 0.911  # the mean of z² where z² <= MAX_SQUARED_Z_SCORE

BLOCK_VALUE_COUNT = 2**20
MAX_PRIOR_DEGREES_OF_FREEDOM = 1000.0  # stands for infinity
MIN_VARIANCE = 1e-12
RELATIVE_VARIANCE_FLOOR = 1e-5  # limma's fraction of the median variance, against logarithms of 0


def estimate_robust_sd(values: Floats) -> float:
    """Return the median absolute deviation of a vector, scaled to the standard deviation of a normal.

    This is `scipy.stats.median_abs_deviation(values, scale="normal")`, without that module's import time.
    """
    return float(MAD_TO_STANDARD_DEVIATION * np.median(np.abs(values - np.median(values))))


def estimate_trimmed_variance(
    squares: Floats,
    axis: int | None = None,
    *,
    initial_variance: Floats | None = None,
    iteration_count: int = 4,
    min_variance: float = 0.0,
) -> Floats:
    """Return the variance of zero-mean normal values among outliers, by iterative sigma clipping.

    Each iteration averages the squares within 2.5 standard deviations, and corrects for the truncation.

    Args:
        squares: The squared values.
        axis: The axis to reduce; None for all.
        initial_variance: The starting estimate, with `axis` kept at length 1. By default, the median's.
        iteration_count: The number of iterations.
        min_variance: A lower bound on the start and on each iteration's estimate.
    """
    if initial_variance is None:
        initial_variance = np.median(squares, axis=axis, keepdims=True) / NORMAL_MEDIAN_SQUARE
    variance = np.maximum(initial_variance, min_variance)
    for _ in range(iteration_count):
        trimmed_mean = np.mean(
            squares, axis=axis, keepdims=True, where=squares <= MAX_SQUARED_Z_SCORE * variance
        )
        variance = np.maximum(trimmed_mean / NORMAL_TRIMMED_MEAN_SQUARE, min_variance)
    return variance.squeeze(axis)


def estimate_inflation(z_scores: Floats, columns: Ints | slice = slice(None)) -> Floats:
    """Return the robust scale of each row of `z_scores` over `columns`, at least 1.

    It is the median absolute value over that of a standard normal, as in genomic control.
    """
    row_slices = split_into_blocks(len(z_scores), BLOCK_VALUE_COUNT // z_scores.shape[1])
    medians = [np.median(np.abs(z_scores[rows][:, columns]), axis=1) for rows in row_slices]
    return np.maximum(np.concatenate(medians) / NORMAL_MEDIAN_ABSOLUTE_VALUE, 1)


class VariancePrior(NamedTuple):
    """A scaled inverse χ² prior of variances, for empirical Bayes moderation (Smyth 2004)."""

    scales: Floats  # per variable, or one for all
    degrees_of_freedom: float

    def moderate_variances(self, variances: Floats, degrees_of_freedom: float) -> tuple[Floats, float]:
        """Return the posterior of sample `variances` (… × variables), and its degrees of freedom."""
        total_degrees_of_freedom = self.degrees_of_freedom + degrees_of_freedom
        posterior = variances * (degrees_of_freedom / total_degrees_of_freedom)
        posterior += self.scales * (self.degrees_of_freedom / total_degrees_of_freedom)
        return np.maximum(posterior, MIN_VARIANCE, out=posterior), total_degrees_of_freedom


def fit_variance_prior(
    variances: Floats,
    degrees_of_freedom: float,
    trend_basis: Floats | None = None,
    max_prior_degrees_of_freedom: float = MAX_PRIOR_DEGREES_OF_FREEDOM,
) -> VariancePrior:
    """Return the prior that matches the mean and variance of the log sample variances, as limma's fitFDist.

    Args:
        variances: The sample variance of each variable.
        degrees_of_freedom: Those of each sample variance.
        trend_basis: Variables × terms, orthonormal. The log scale is a combination of its columns. By
            default, the scale is one number for all variables.
        max_prior_degrees_of_freedom: A limit on the prior's weight, which leaves its scale unchanged.
    """
    from scipy.special import digamma, polygamma

    half = degrees_of_freedom / 2
    floor = max(RELATIVE_VARIANCE_FLOOR * float(np.median(variances)), MIN_VARIANCE)
    logarithms = np.log(np.maximum(variances, floor)) - digamma(half) + np.log(half)
    if trend_basis is None:
        means = logarithms.mean(keepdims=True)
        term_count = 1
    else:
        means = trend_basis @ (trend_basis.T @ logarithms)
        term_count = trend_basis.shape[1]
    residual_count = max(len(variances) - term_count, 1)
    excess_variance = np.sum((logarithms - means) ** 2) / residual_count - polygamma(1, half)
    # The trigamma function is inverted by interpolation, on a grid on which it increases.
    grid = np.geomspace(MAX_PRIOR_DEGREES_OF_FREEDOM / 2, 0.01, 2000)
    prior_half = float(np.interp(excess_variance, polygamma(1, grid), grid))
    scales = np.exp(means + digamma(prior_half) - np.log(prior_half))
    return VariancePrior(scales, min(2 * prior_half, max_prior_degrees_of_freedom))
