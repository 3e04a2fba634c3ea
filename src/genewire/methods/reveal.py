"""REVEAL: mutual information between genes that are quantized to on and off.

The pairwise form, which the FuzzyReveal paper compares with, scores each pair by its mutual information in
bits. Liang's original searches each target's regulator sets of size 1, 2, 3 for the first that leaves a
conditional entropy of 0. If there is none, the set with the lowest extended BIC is selected. A member's score
is the increase in conditional entropy when it is removed from the set, divided by the target's entropy.
"""

import math
from collections.abc import Iterator
from itertools import chain, combinations, islice

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.pairs import compute_pairwise_matrix, order_regulators_first
from genewire.parameters import Parameter

ROUNDING_DECIMALS = 12  # equal contingency tables must tie, in whatever order their terms were added
TARGETS_PER_BLOCK = 64
SET_BATCH_VALUE_COUNT = 2**18  # regulator sets × (samples + targets)


def fit(problem: Problem, max_regulators: int | str, lag: int | str) -> Floats:
    """Return regulators × targets: bits if pairwise, else fractions of entropy. See METHOD's parameters."""
    lag = _resolve_lag(max_regulators, lag)
    values, earlier_rows, later_rows = problem.expression.get_lagged_values(lag, "reveal with a lag")
    states = quantize_at_median(values)
    if max_regulators == "pairwise" and not lag and len(problem.targets) == states.shape[1]:
        return _compute_symmetric_matrix(problem, states)
    regulator_states = np.ascontiguousarray(states[earlier_rows][:, problem.regulators].T)
    scores = np.zeros((len(regulator_states), len(problem.targets)))

    def score_block(block: slice) -> None:
        target_states = states[:, problem.targets[block]][later_rows]
        is_self_edge = problem.regulators[:, None] == problem.targets[block]
        if isinstance(max_regulators, str):
            block_scores = compute_state_information(regulator_states, target_states)
        else:
            # A gene may regulate itself over time, but cannot explain its own present state.
            is_excluded = is_self_edge & (lag == 0)
            block_scores = _score_best_sets(regulator_states, target_states, max_regulators, is_excluded)
        scores[:, block] = np.where(is_self_edge, 0, block_scores)

    run_in_threads(
        score_block,
        split_into_blocks(len(problem.targets), TARGETS_PER_BLOCK),
        problem.cores,
        problem.progress,
    )
    return scores


def _compute_symmetric_matrix(problem: Problem, states: Bools) -> Floats:
    """Return the mutual information of every regulator with every gene, computing each pair once."""
    gene_states = np.ascontiguousarray(states.T[order_regulators_first(problem)])

    def compute_tile(rows: slice, columns: slice) -> Floats:
        return compute_state_information(gene_states[rows], gene_states[columns].T)

    return compute_pairwise_matrix(problem, compute_tile, progress_fraction=1)


def quantize_at_median(values: Floats) -> Bools:
    """Return whether each of `values` (samples × genes) is above its gene's median.

    If the median is the gene's maximum, values equal to it are on too. So data of 0 and 1 is unchanged.
    """
    sorted_values = np.sort(values, axis=0)  # several times faster than np.median
    medians = sorted_values[(len(values) - 1) // 2 : len(values) // 2 + 1].mean(axis=0)
    return np.where(medians < sorted_values[-1], values > medians, values >= medians)


def compute_state_information(regulator_states: Bools, target_states: Bools) -> Floats:
    """Return regulators × targets in bits, from states of regulators × samples and samples × targets."""
    singleton_sets = np.arange(len(regulator_states))[:, None]
    conditional_entropies = compute_conditional_entropy(regulator_states, singleton_sets, target_states)
    return (compute_entropy(target_states) - conditional_entropies).round(ROUNDING_DECIMALS).clip(0)


def compute_entropy(target_states: Bools) -> Floats:
    """Return the entropy in bits of each column of `target_states` (samples × targets)."""
    no_regulators = np.empty((0, len(target_states)), dtype=bool)
    empty_set = np.empty((1, 0), dtype=int)
    return compute_conditional_entropy(no_regulators, empty_set, target_states)[0]


def compute_conditional_entropy(
    regulator_states: Bools, regulator_sets: Ints, target_states: Bools
) -> Floats:
    """Return H(target | regulator set) in bits, as sets × targets.

    Args:
        regulator_states: Regulators × samples.
        regulator_sets: Sets × members, as row indices of `regulator_states`.
        target_states: Samples × targets.
    """
    sample_count = len(target_states)
    set_count, set_size = regulator_sets.shape
    joint_states = np.zeros((set_count, 1, sample_count), dtype=np.uint8)  # one bit per member
    for members in regulator_sets.T:
        joint_states = 2 * joint_states + regulator_states[members][:, None]
    # One row per set and joint state, so that a matrix product gives all contingency tables.
    one_hot = joint_states == np.arange(2**set_size, dtype=np.uint8)[:, None]
    one_hot = one_hot.reshape(-1, sample_count).astype(np.float32)
    state_counts = one_hot.sum(axis=1, keepdims=True).astype(np.intp)
    on_counts = (one_hot @ target_states.astype(np.float32)).astype(np.intp)
    counts = np.arange(sample_count + 1)
    n_log_n = counts * np.log2(np.maximum(counts, 1)) / sample_count
    terms = n_log_n[state_counts] - n_log_n.take(on_counts) - n_log_n.take(state_counts - on_counts)
    return terms.reshape(set_count, 2**set_size, -1).sum(axis=1)


def _score_best_sets(
    regulator_states: Bools, target_states: Bools, max_regulators: int, is_excluded: Bools
) -> Floats:
    """Return the scores (regulators × targets) of the members of each target's best regulator set."""
    entropies = compute_entropy(target_states)
    best_sets, residual_entropies = _find_best_sets(
        regulator_states, target_states, entropies, max_regulators, is_excluded
    )
    scores = np.zeros(is_excluded.shape)
    for target, members in enumerate(best_sets):
        if len(members):
            reduced_sets = np.array([np.delete(members, index) for index in range(len(members))])
            reduced_entropies = compute_conditional_entropy(
                regulator_states, reduced_sets, target_states[:, [target]]
            )
            entropy_increases = reduced_entropies[:, 0] - residual_entropies[target]
            scores[members, target] = entropy_increases / entropies[target]
    return scores.round(ROUNDING_DECIMALS).clip(0)


def _find_best_sets(
    regulator_states: Bools, target_states: Bools, entropies: Floats, max_regulators: int, is_excluded: Bools
) -> tuple[list[Ints], Floats]:
    """Return each target's best regulator set by exhaustive search, and its conditional entropy."""
    regulator_count = len(regulator_states)
    sample_count, target_count = target_states.shape
    # The criterion is in bits per sample. Each row of a set's truth table is one parameter.
    penalty_per_parameter = math.log2(sample_count) / (2 * sample_count)
    best_criteria = entropies + penalty_per_parameter
    residual_entropies = entropies.round(ROUNDING_DECIMALS)
    best_sets: list[Ints] = [np.empty(0, dtype=int)] * target_count
    batch_size = max(SET_BATCH_VALUE_COUNT // (sample_count + target_count), 1)
    for set_size in range(1, max_regulators + 1):
        unexplained_targets = np.flatnonzero(residual_entropies > 0)
        if not len(unexplained_targets):
            break
        # The extended BIC also charges for identifying the set among all of its size.
        selection_penalty = math.log2(math.comb(regulator_count, set_size) or 1) / sample_count
        penalty = 2**set_size * penalty_per_parameter + selection_penalty
        for sets in _iterate_set_batches(regulator_count, set_size, batch_size):
            conditional_entropies = compute_conditional_entropy(
                regulator_states, sets, target_states[:, unexplained_targets]
            ).round(ROUNDING_DECIMALS)
            conditional_entropies[is_excluded[:, unexplained_targets][sets].any(axis=1)] = np.inf
            best_set_indices = conditional_entropies.argmin(axis=0)
            min_entropies = conditional_entropies.min(axis=0)
            criteria = np.where(min_entropies <= 0, -1, min_entropies + penalty)  # an exact fit always wins
            for column in np.flatnonzero(criteria < best_criteria[unexplained_targets]):
                target = unexplained_targets[column]
                best_criteria[target] = criteria[column]
                residual_entropies[target] = min_entropies[column]
                best_sets[target] = sets[best_set_indices[column]]
    return best_sets, residual_entropies


def _iterate_set_batches(regulator_count: int, set_size: int, batch_size: int) -> Iterator[Ints]:
    """Yield all sets of `set_size` regulators in lexicographic order, as arrays of sets × members."""
    sets = combinations(range(regulator_count), set_size)
    while len(members := np.fromiter(chain.from_iterable(islice(sets, batch_size)), dtype=int)):
        yield members.reshape(-1, set_size)


def _resolve_lag(max_regulators: int | str, lag: int | str) -> int:
    """Return `lag` in time points. "auto" is 0 for the pairwise form and 1 for the set search."""
    if isinstance(lag, int):
        return lag
    return 0 if max_regulators == "pairwise" else 1


def estimate_cost(size: Size, max_regulators: int | str, lag: int | str) -> Cost:
    """Return the cost of a search in which no target is explained early."""
    max_set_size = max_regulators if isinstance(max_regulators, int) else 1
    joint_state_count = sum(
        math.comb(size.regulator_count, set_size) * 2**set_size for set_size in range(1, max_set_size + 1)
    )
    if max_regulators == "pairwise" and not _resolve_lag(max_regulators, lag):
        joint_state_count -= size.regulator_count**2 // size.gene_count  # regulator pairs are computed once
    memory_bytes = 8 * size.regulator_count * size.gene_count + 20 * size.sample_count * size.gene_count
    seconds_per_target = 2.5e-8 * size.sample_count + joint_state_count * (1e-8 + 6e-11 * size.sample_count)
    return Cost(size.gene_count * seconds_per_target, 50 + memory_bytes / 1e6)


METHOD = Method(
    summary="Mutual information of on/off states: of pairs, or of Liang's sets of regulators",
    citation="Liang, Fuhrman and Somogyi (1998), Pacific Symposium on Biocomputing 3:18",
    fit=fit,
    cost=estimate_cost,
    directed=lambda max_regulators, lag: (
        max_regulators != "pairwise" or _resolve_lag(max_regulators, lag) > 0
    ),
    needs_time=lambda max_regulators, lag: _resolve_lag(max_regulators, lag) > 0,
    lag=_resolve_lag,
    min_genes=2,
    split_axis="targets",
    parameters={
        "max_regulators": Parameter(
            "pairwise",
            "The largest set in Liang's search, or pairwise",
            int,
            ("pairwise",),
            at_least=1,
            at_most=3,
        ),
        "lag": Parameter(
            "auto",
            "Time points to a regulator's effect; auto is 0 if pairwise, else 1",
            int,
            ("auto",),
            at_least=0,
        ),
    },
)
