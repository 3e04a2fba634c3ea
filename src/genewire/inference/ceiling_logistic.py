"""Logistic regression with an upper asymptote below 1, because a reference omits even some true edges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from genewire._util.arrays import Bools, Floats

RIDGE_PENALTY = 3.0  # on the coefficients of standardized features
MIN_SLOPE = 0.01  # positive, so that a feature still orders the edges that all other features leave tied
MIN_FEATURE_SD = 1e-6  # a feature that varies less counts as constant, and is not scaled
# A beta prior on the ceiling, as pseudo-counts of certain edges that are in the reference and that are not.
# It determines the ceiling when the data has no certain edges.
POSITIVE_PSEUDO_COUNT = 9
NEGATIVE_PSEUDO_COUNT = 1
MIN_SIGMOID = 1e-300  # keeps its logarithm finite
INITIAL_CEILING = 0.9
CEILING_BOUNDS = (0.5, 0.999)


class CeilingLogisticModel(NamedTuple):
    """The model probability = ceiling × expit(intercept + slopes · features)."""

    intercept: float
    slopes: Floats
    ceiling: float

    @classmethod
    def fit(
        cls, features: Floats, labels: Bools, weights: Floats, is_increasing: Sequence[bool]
    ) -> "CeilingLogisticModel":
        """Return the maximum a posteriori estimate, found by L-BFGS-B.

        Args:
            features: Features × examples.
            labels: Per example, whether it is an edge of the reference.
            weights: Per example, its weight in the likelihood.
            is_increasing: Per feature, whether its slope is constrained to be positive.
        """
        from scipy.optimize import minimize  # slow to import

        means = features.mean(axis=1)
        standard_deviations = features.std(axis=1)
        standard_deviations[standard_deviations < MIN_FEATURE_SD] = 1
        z_scores = (features - means[:, None]) / standard_deviations[:, None]
        positive_weights = weights * labels
        negative_weights = weights * ~labels
        total_positive_weight = weights @ labels

        def compute_loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
            intercept = parameters[0]
            slopes = parameters[1:-1]
            ceiling = parameters[-1]
            sigmoids = expit(intercept + slopes @ z_scores).clip(MIN_SIGMOID)
            probabilities = ceiling * sigmoids
            complements = 1 - probabilities
            log_likelihood = positive_weights @ np.log(probabilities)
            log_likelihood += negative_weights @ np.log1p(-probabilities)
            log_prior = POSITIVE_PSEUDO_COUNT * np.log(ceiling) + NEGATIVE_PSEUDO_COUNT * np.log1p(-ceiling)
            log_prior -= RIDGE_PENALTY * slopes @ slopes / 2
            # The chain rule, through each example's log-probability and then its logit.
            log_probability_gradient = positive_weights - negative_weights * probabilities / complements
            logit_gradient = log_probability_gradient * (1 - sigmoids)
            slope_gradient = z_scores @ logit_gradient - RIDGE_PENALTY * slopes
            ceiling_gradient = (log_probability_gradient.sum() + POSITIVE_PSEUDO_COUNT) / ceiling
            ceiling_gradient -= NEGATIVE_PSEUDO_COUNT / (1 - ceiling)
            gradient = np.r_[logit_gradient.sum(), slope_gradient, ceiling_gradient]
            return -(log_likelihood + log_prior) / total_positive_weight, -gradient / total_positive_weight

        initial_intercept = np.log(total_positive_weight / weights.sum())
        slope_bounds = [(MIN_SLOPE if is_constrained else None, None) for is_constrained in is_increasing]
        solution = minimize(
            compute_loss_and_gradient,
            np.r_[initial_intercept, np.zeros(len(features)), INITIAL_CEILING],
            jac=True,
            bounds=[(None, None), *slope_bounds, CEILING_BOUNDS],
            options={"maxcor": 30, "ftol": 1e-7},
        ).x
        slopes = solution[1:-1] / standard_deviations
        return cls(intercept=solution[0] - slopes @ means, slopes=slopes, ceiling=solution[-1])

    def __call__(self, features: Sequence[Floats]) -> Floats:
        """Return the probabilities, for one array per feature. The arrays are broadcast together."""
        # The smallest terms are added first, so that few additions have the full size.
        terms = sorted(map(np.multiply, self.slopes.astype(np.float32), features), key=np.size)
        return np.float32(self.ceiling) * expit(sum(terms, np.float32(self.intercept)))
