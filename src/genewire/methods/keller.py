"""KELLER: an L1-penalized logistic regression of each gene on the regulators, kernel-weighted in time.

For target u at time t, with time scaled to [0, 1]:

    minimize over theta    sum_i w_t(i) ln(1 + exp(-2 x_iu <theta, x_i>)) + penalty ||theta||_1
    w_t(i) proportional to exp(-(t_i - t)² / bandwidth), summing to 1

There is no intercept. Steady-state data has equal weights and one network. The published method takes
values of ±1; other values enter the same loss unchanged.

With `penalty=bic`, each target tries up to 20 penalties, each a fifth lower than the last, and takes the one
with the lowest extended BIC, 2 n loss + k (ln n + ln p), for k of p regulators and n = 1 / sum of w². A
target keeps one penalty at all times, so that its edges are stable. Several series are replicates on one
clock.
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.lasso_logistic import Regressions
from genewire.methods.kernels.lasso_path import (
    MAX_BIC_WEIGHTING_COUNT,
    select_penalties_by_bic,
    solve_for_weightings,
)
from genewire.parameters import Parameter

# The size of a batch of regressions that one thread solves together.
BLOCK_VALUE_COUNT = 2**14  # targets × samples
BLOCK_TARGET_COUNT_BOUNDS = (8, 64)


def fit(problem: Problem, penalty: float | str, bandwidth: float | str, pool_times: bool) -> Floats:
    """Return the regression coefficients. METHOD lists the parameters.

    Returns:
        Distinct times × regulators × targets; or regulators × targets for steady states or `pool_times`.
    """
    values = problem.expression.values
    timeline = None if pool_times else problem.expression.timeline
    regulators = problem.regulators
    sample_count = len(values)
    if timeline is None:
        weights = np.full((1, sample_count), 1 / sample_count)
    else:
        weights = compute_kernel_weights(timeline.times, bandwidth)
    predictors = np.ascontiguousarray(values[:, regulators].T, dtype=np.float64)
    is_variable = np.ptp(values, axis=0) > 0  # a constant predictor would act as an intercept
    scores = np.empty((len(weights), len(regulators), len(problem.targets)))

    def fit_block(block: slice) -> None:
        targets = problem.targets[block]
        is_allowed = is_variable[regulators] & is_variable[targets, None] & (regulators != targets[:, None])
        responses = np.ascontiguousarray(values[:, targets].T, dtype=np.float64)
        regressions = Regressions(predictors, responses, is_allowed)
        if penalty == "bic":
            penalties, initial_coefficients = select_penalties_by_bic(regressions, weights)
        else:
            penalties = np.full(len(targets), penalty)
            initial_coefficients = np.zeros(is_allowed.shape)
        scores[:, :, block] = solve_for_weightings(regressions, weights, penalties, initial_coefficients).mT

    block_size = int(np.clip(BLOCK_VALUE_COUNT // sample_count, *BLOCK_TARGET_COUNT_BOUNDS))
    target_blocks = split_into_blocks(len(problem.targets), block_size)
    run_in_threads(fit_block, target_blocks, problem.cores, problem.progress)
    return scores[0] if timeline is None else scores


def compute_kernel_weights(times: Floats, bandwidth: float | str) -> Floats:
    """Return Gaussian kernel weights as distinct times × samples, with rows that sum to 1.

    Args:
        times: Each sample's time. All series are on one time axis, so each time has one network.
        bandwidth: In squared units of the time range, or "median" for the median squared time difference.
    """
    distinct_times, time_indices = np.unique(np.asarray(times, dtype=np.float64), return_inverse=True)
    if len(distinct_times) == 1:
        return np.full((1, len(times)), 1 / len(times))
    squared_distances = (np.subtract.outer(distinct_times, distinct_times) / np.ptp(distinct_times)) ** 2
    if isinstance(bandwidth, str):
        bandwidth = float(np.median(squared_distances[np.triu_indices(len(distinct_times), 1)]))
    weights = np.exp(-squared_distances / bandwidth)[:, time_indices]
    return weights / weights.sum(axis=1, keepdims=True)


def estimate_cost(size: Size, penalty: float | str, bandwidth: float | str, pool_times: bool) -> Cost:
    """Return the cost of all regressions. The constants are fitted to timings on one AVX2 core."""
    sample_count = size.sample_count
    network_count = 1 if pool_times else max(size.time_point_count, 1)
    cold_start_seconds = 1e-4 + 1.1e-6 * sample_count + size.regulator_count * (2e-7 + 1.8e-9 * sample_count)
    # In units of one target's cold start: the warm starts at later times, and the search for the penalty.
    warm_start_work = 0.4 * (network_count - 1)
    search_work = 6 * min(network_count, MAX_BIC_WEIGHTING_COUNT) if penalty == "bic" else 0
    values_per_network = size.regulator_count * size.gene_count + 2 * sample_count
    value_count = network_count * values_per_network + 3 * sample_count * size.gene_count
    return Cost(
        size.gene_count * (1 + warm_start_work + search_work) * cold_start_seconds, value_count * 8 / 1e6
    )


METHOD = Method(
    summary="Sparse logistic regression of each gene on the others; one network per time point",
    citation="Song, Kolar and Xing (2009), Bioinformatics 25(12):i128",
    fit=fit,
    cost=estimate_cost,
    normalization="statistical",
    directed=False,
    signed=True,
    split_axis="targets",
    min_time_steps=lambda pool_times, **_: None if pool_times else 0,
    parameters={
        "penalty": Parameter(
            "bic", "The L1 penalty, or bic to choose one per target from the data", float, ("bic",), above=0
        ),
        "bandwidth": Parameter(
            "median",
            "h in the weights exp(-Δt² / h), with time scaled to [0, 1], or the median Δt²",
            float,
            ("median",),
            above=0,
            only_if=lambda timed, pool_times, **_: timed and not pool_times,
        ),
        "pool_times": Parameter(
            False,
            "Fit one network to all the samples of a time series",
            bool,
            only_if=lambda timed, **_: timed,
        ),
    },
)
