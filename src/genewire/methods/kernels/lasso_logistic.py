"""A batch of L1-penalized logistic regressions on one set of predictors, solved together.

For each response y, with sample weights w that sum to 1:

    minimize over theta    sum_i w_i ln(1 + exp(-2 y_i <theta, x_i>)) + penalty ||theta||_1

This is an active-set Newton method. Each step is a damped Newton step, with fixed signs, on the nonzero
coefficients and on the few zero ones that most violate the optimality (KKT) conditions. Unlike coordinate or
gradient descent, it is not slowed by correlated predictors. Each regression stops when it has converged,
independently of the others.
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.errors import GenewireError

TOLERANCE = 1e-8  # on the optimality conditions, relative to the penalty
MAX_STEPS = 1000
MAX_ENTERING_COUNT = 8  # zero coefficients that join the working set in one step, apart from ties
MAX_EXPONENT = 700  # exp overflows in double precision not far above this
ARMIJO_CONSTANT = 1e-4  # a step must achieve this fraction of the decrease that its slope predicts
MAX_SAFE_MARGIN_CHANGE = 0.5  # a step that changes no margin by more is taken without a line search
# The fraction by which a Hessian's diagonal is raised. It is proportional to the remaining violation.
MIN_RELATIVE_DAMPING = 1e-8
MAX_RELATIVE_DAMPING = 1e-3
MIN_DIAGONAL = 1e-100  # keeps a Hessian invertible if a predictor's curvature underflows to 0
STEP_TIE_TOLERANCE = 1e-6  # relative; magnitudes that reach 0 at step lengths this close do so together
# Relative to the sum of the absolute terms.
GRADIENT_ROUNDING_ERROR = 1e-15
LOSS_ROUNDING_ERROR = 1e-13


class Regressions(NamedTuple):
    """The data of a batch of regressions."""

    predictors: Floats  # predictors × samples
    responses: Floats  # regressions × samples
    is_allowed: Bools  # regressions × predictors; the other coefficients stay 0

    def select_rows(self, rows: Ints) -> "Regressions":
        """Return the batch of the regressions at the indices `rows`."""
        return Regressions(self.predictors, self.responses[rows], self.is_allowed[rows])

    def compute_loss(self, coefficients: Floats, weights: Floats) -> Floats:
        """Return each regression's logistic loss for `coefficients` (regressions × predictors)."""
        return _compute_softplus(-2 * self.responses * (coefficients @ self.predictors)) @ weights

    def compute_max_penalty(self, weights: Floats) -> Floats:
        """Return each regression's λ_max: the smallest penalty at which all its coefficients are 0."""
        return (np.abs((self.responses * weights) @ self.predictors.T) * self.is_allowed).max(axis=1)


def solve_regressions(
    regressions: Regressions,
    weights: Floats,
    penalties: Floats,
    initial_coefficients: Floats,
    tolerance: float = TOLERANCE,
) -> Floats:
    """Return the optimal coefficients, as regressions × predictors.

    Args:
        regressions: The data.
        weights: One per sample, summing to 1.
        penalties: One positive value per regression.
        initial_coefficients: The warm start, as regressions × predictors.
        tolerance: The largest violation of the optimality conditions, relative to the penalty.

    Raises:
        GenewireError: If a regression has not converged after MAX_STEPS steps.
    """
    predictors = regressions.predictors
    solution = initial_coefficients.copy()
    rows = np.arange(len(solution))  # the unconverged regressions, which the arrays in the loop are for
    scaled_responses = 2 * regressions.responses
    margins = scaled_responses * (initial_coefficients @ predictors)
    # The rounding error of the gradient is a lower bound on the tolerance.
    gradient_bounds = np.abs(scaled_responses * weights) @ np.abs(predictors).T * regressions.is_allowed
    tolerances = tolerance * penalties + GRADIENT_ROUNDING_ERROR * gradient_bounds.max(axis=1)
    for _ in range(MAX_STEPS):
        coefficients = solution[rows]
        error_probabilities = 1 / (1 + np.exp(np.minimum(margins, MAX_EXPONENT)))
        weighted_residuals = scaled_responses * error_probabilities * weights
        gradient = -weighted_residuals @ predictors.T * regressions.is_allowed[rows]
        signs = np.sign(np.where(coefficients != 0, coefficients, -gradient))
        slopes = gradient * signs + penalties[rows, None]  # of the objective, by a coefficient's magnitude
        violations = np.where(coefficients != 0, np.abs(slopes), -slopes).max(axis=1)
        is_unconverged = violations > tolerances[rows]
        if not is_unconverged.any():
            return solution
        rows = rows[is_unconverged]
        coefficients = coefficients[is_unconverged]
        scaled_responses = scaled_responses[is_unconverged]
        margins = margins[is_unconverged]
        error_probabilities = error_probabilities[is_unconverged]
        signs = signs[is_unconverged]
        slopes = slopes[is_unconverged]
        relative_damping = MAX_RELATIVE_DAMPING * violations[is_unconverged, None] / penalties[rows, None]

        # From here on, arrays are restricted to the working set, and the variables are the magnitudes.
        columns, is_free = _select_working_set(coefficients, slopes, tolerances[rows, None])
        entries = (np.arange(len(rows))[:, None], columns)
        magnitudes = np.abs(coefficients[entries])
        signs = signs[entries]
        slopes = slopes[entries]
        working_predictors = predictors[columns]
        sample_scales = scaled_responses * np.sqrt(weights * error_probabilities * (1 - error_probabilities))
        hessians = _compute_damped_hessians(working_predictors, sample_scales, signs, relative_damping)
        steps = _compute_newton_steps(hessians, slopes, magnitudes, is_free)
        margin_changes = scaled_responses * ((steps * signs)[:, None] @ working_predictors)[:, 0]
        penalty_changes = penalties[rows] * steps.sum(axis=1)
        step_lengths = _search_step_lengths(
            margins, margin_changes, weights, penalty_changes, np.vecdot(slopes, steps)
        )
        # Adding 0.0 turns -0.0 into 0.0.
        solution[rows[:, None], columns] = signs * (magnitudes + step_lengths * steps) + 0.0
        margins = margins + step_lengths * margin_changes
    raise GenewireError(
        f"the L1 logistic regression did not converge at penalty {penalties[rows].min():g}; "
        "raise the penalty or normalize the values"
    )


def _compute_softplus(x: Floats) -> Floats:
    """Return ln(1 + exp(x)), without overflow."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _select_working_set(coefficients: Floats, slopes: Floats, tolerances: Floats) -> tuple[Ints, Bools]:
    """Return each regression's columns to update, padded to one width, and a mask of the non-padding."""
    violations = np.where(coefficients == 0, -slopes, 0)
    entering_count = min(MAX_ENTERING_COUNT, violations.shape[1])
    cutoffs = np.partition(violations, -entering_count, axis=1)[:, -entering_count, None]
    # Duplicates of a predictor enter together, however they were rounded, and so get equal coefficients.
    is_entering = violations > np.maximum(cutoffs - tolerances / 100, tolerances / 2)
    is_working = (coefficients != 0) | is_entering
    columns = np.argsort(~is_working, axis=1, kind="stable")[:, : is_working.sum(axis=1).max()]
    return columns, np.take_along_axis(is_working, columns, axis=1)


def _compute_damped_hessians(
    predictors: Floats, sample_scales: Floats, signs: Floats, relative_damping: Floats
) -> Floats:
    """Return the loss's Hessians by the magnitudes, from `predictors` (regressions × columns × samples).

    Levenberg–Marquardt damping keeps collinear predictors solvable, and decreases towards the solution.
    """
    scaled_predictors = predictors * sample_scales[:, None]
    hessians = scaled_predictors @ scaled_predictors.mT * signs[:, None] * signs[:, :, None]
    diagonals = np.einsum("tkk->tk", hessians)  # a writable view
    diagonals += (
        diagonals * np.clip(relative_damping, MIN_RELATIVE_DAMPING, MAX_RELATIVE_DAMPING) + MIN_DIAGONAL
    )
    return hessians


def _compute_newton_steps(hessians: Floats, slopes: Floats, magnitudes: Floats, is_free: Bools) -> Floats:
    """Return the changes of `magnitudes` that minimize the quadratic model, without making any negative.

    The step stops where a magnitude reaches 0. That one is then fixed, and the rest is solved again.
    """
    steps = np.zeros_like(magnitudes)
    rows = np.arange(len(magnitudes))
    identity = np.eye(magnitudes.shape[1])
    while len(rows):
        systems = np.where(is_free[:, None] & is_free[:, :, None], hessians, identity)
        directions = np.linalg.solve(systems, -(slopes * is_free)[..., None])[..., 0]
        distances_to_zero = np.maximum(magnitudes[rows] + steps[rows], 0)
        # The step length at which each magnitude reaches 0; 2 stands for any length beyond a full step.
        max_lengths = np.divide(
            distances_to_zero,
            -directions,
            out=np.full_like(directions, 2),
            where=distances_to_zero < -directions,
        )
        lengths = np.minimum(max_lengths.min(axis=1, keepdims=True), 1)
        is_at_zero = max_lengths <= lengths * (1 + STEP_TIE_TOLERANCE)
        steps[rows] = np.where(is_at_zero, -magnitudes[rows], steps[rows] + lengths * directions)
        is_unfinished = is_at_zero.any(axis=1)
        rows = rows[is_unfinished]
        hessians = hessians[is_unfinished]
        slopes = (slopes * (1 - lengths))[is_unfinished]
        is_free = (is_free & ~is_at_zero)[is_unfinished]
    return steps


def _search_step_lengths(
    margins: Floats, margin_changes: Floats, weights: Floats, penalty_changes: Floats, slopes: Floats
) -> Floats:
    """Return each regression's step length as a column, by backtracking line search with Armijo's rule."""
    lengths = np.ones(len(margins))
    # The loss's curvature changes by at most exp(|margin change|), so a short Newton step always descends.
    rows = np.flatnonzero(np.abs(margin_changes).max(axis=1) > MAX_SAFE_MARGIN_CHANGE)
    initial_losses = _compute_softplus(-margins[rows]) @ weights
    while len(rows):
        losses = _compute_softplus(-margins[rows] - lengths[rows, None] * margin_changes[rows]) @ weights
        linear_terms = lengths[rows] * (penalty_changes[rows] - ARMIJO_CONSTANT * slopes[rows])
        is_too_long = losses + linear_terms > initial_losses * (1 + LOSS_ROUNDING_ERROR)
        rows = rows[is_too_long]
        initial_losses = initial_losses[is_too_long]
        lengths[rows] /= 2
    return lengths[:, None]
