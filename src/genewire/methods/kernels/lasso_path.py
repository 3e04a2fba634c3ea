"""L1 logistic regressions over a sequence of sample weightings, and the selection of their penalty.

The criterion is the extended BIC, averaged over the weightings:

    2 n loss + k (ln n + 2 EBIC_GAMMA ln p)

with k nonzero coefficients out of p, and n = 1 / sum(w²) the effective number of samples. For values of ±1
the loss is a log-likelihood. For standardized values it is not, but an unrelated predictor lowers it by just
as much, so the criterion keeps its meaning. The loss is that of the selected predictors refitted with almost
no penalty: shrunken coefficients would miss strong edges in small data and admit weak ones in large data.
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire.methods.kernels.lasso_logistic import TOLERANCE, Regressions, solve_regressions

RELATIVE_PENALTY_PATH = 0.8 ** np.arange(1, 21)  # as fractions of λ_max, which selects no predictor
RELATIVE_REFIT_PENALTY = 0.01  # not 0, at which separable data has no solution
MAX_NON_IMPROVING_COUNT = 3  # a search stops after this many consecutive penalties are worse than the best
EBIC_GAMMA = 0.5
SEARCH_TOLERANCE = 1e-3  # sufficient to compare penalties; the selected one is then solved to TOLERANCE
MAX_BIC_WEIGHTING_COUNT = 7  # adjacent weightings are nearly equal, so an evenly spaced subset is used
MIN_EFFECTIVE_SAMPLE_COUNT = 3  # under a very narrow kernel ln n would be 0, and coefficients unpenalized
# Per effective sample. Penalties that select the same predictors tie except for rounding, and the smaller
# one is preferred because it shrinks them less.
BIC_TIE_TOLERANCE = 1e-7


def solve_for_weightings(
    regressions: Regressions,
    weightings: Floats,
    penalties: Floats,
    initial_coefficients: Floats,
    tolerance: float = TOLERANCE,
) -> Floats:
    """Return the coefficients as weightings × regressions × predictors.

    Each row of `weightings` (weightings × samples) is warm-started from the solution of the previous one.
    The other parameters are those of `solve_regressions`.
    """
    solutions = np.empty((len(weightings), *initial_coefficients.shape))
    coefficients = initial_coefficients
    for index, weights in enumerate(weightings):
        coefficients = solve_regressions(regressions, weights, penalties, coefficients, tolerance)
        solutions[index] = coefficients
    return solutions


def select_penalties_by_bic(regressions: Regressions, weightings: Floats) -> tuple[Floats, Floats]:
    """Select each regression's penalty with the lowest extended BIC along a decreasing path.

    Args:
        regressions: The data.
        weightings: Weightings × samples, with rows that sum to 1.

    Returns:
        The penalties, and the coefficients (regressions × predictors) at them under the first weighting.
    """
    max_penalties = np.max([regressions.compute_max_penalty(weights) for weights in weightings], axis=0)
    weighting_count = min(len(weightings), MAX_BIC_WEIGHTING_COUNT)
    weightings = weightings[np.linspace(0, len(weightings) - 1, weighting_count).round().astype(int)]
    effective_sample_counts = 1 / np.vecdot(weightings, weightings)[:, None]
    candidate_counts = np.maximum(regressions.is_allowed.sum(axis=1), 1)
    log_sample_counts = np.log(np.maximum(effective_sample_counts, MIN_EFFECTIVE_SAMPLE_COUNT))
    bic_per_coefficient = log_sample_counts + 2 * EBIC_GAMMA * np.log(candidate_counts)

    # The search starts from the empty model, whose loss is ln 2.
    best_penalties = max_penalties.copy()
    best_coefficients = np.zeros(regressions.is_allowed.shape)
    best_bics = np.full(len(max_penalties), 2 * np.log(2) * effective_sample_counts.mean())
    non_improving_counts = np.zeros(len(max_penalties), dtype=int)
    rows = np.flatnonzero(max_penalties > 0)  # the regressions whose search continues
    warm_start: Floats = best_coefficients[rows]
    refits: Floats = np.zeros((weighting_count, *warm_start.shape))
    for relative_penalty in RELATIVE_PENALTY_PATH:
        if not len(rows):
            break
        batch = regressions.select_rows(rows)
        penalties = relative_penalty * max_penalties[rows]
        solutions = solve_for_weightings(batch, weightings, penalties, warm_start, SEARCH_TOLERANCE)
        # The previous refit is a better warm start for this one than the shrunken solution is.
        refits = np.where((solutions != 0) & (refits != 0), refits, solutions)
        losses = _refit_selected(batch, weightings, RELATIVE_REFIT_PENALTY * max_penalties[rows], refits)
        nonzero_counts = np.count_nonzero(solutions, axis=2)
        bics = 2 * effective_sample_counts * losses + nonzero_counts * bic_per_coefficient[:, rows]
        mean_bics = np.mean(bics, axis=0)
        is_better = mean_bics < best_bics[rows] + BIC_TIE_TOLERANCE * effective_sample_counts.mean()
        improved_rows = rows[is_better]
        best_penalties[improved_rows] = penalties[is_better]
        best_bics[improved_rows] = mean_bics[is_better]
        best_coefficients[improved_rows] = solutions[0, is_better]
        non_improving_counts[rows] = np.where(is_better, 0, non_improving_counts[rows] + 1)
        should_continue = non_improving_counts[rows] < MAX_NON_IMPROVING_COUNT
        rows = rows[should_continue]
        warm_start = solutions[0, should_continue]
        refits = refits[:, should_continue]
    return best_penalties, best_coefficients


def _refit_selected(
    regressions: Regressions, weightings: Floats, penalties: Floats, solutions: Floats
) -> Floats:
    """Refit the nonzero `solutions` in place, and return the losses as weightings × regressions."""
    losses = np.empty(solutions.shape[:2])
    for index, (weights, solution) in enumerate(zip(weightings, solutions, strict=True)):
        # Only predictors that some regression selected are passed, which are few of a genome's.
        is_used = solution.any(axis=0)
        is_used[0] = True  # the solver needs at least one
        restricted = Regressions(
            regressions.predictors[is_used], regressions.responses, solution[:, is_used] != 0
        )
        coefficients = solve_regressions(
            restricted, weights, penalties, solution[:, is_used], SEARCH_TOLERANCE
        )
        solution[:, is_used] = coefficients
        losses[index] = restricted.compute_loss(coefficients, weights)
    return losses
