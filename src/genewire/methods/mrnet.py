"""MRNET: forward selection of each target's regulators by maximum relevance and minimum redundancy (mRMR).

    score(j) = MI(j, target) - mean over the selected k of MI(j, k)

Each step selects the regulator with the highest score and records that score, until the highest is negative.
A pair of regulators gets the larger of its two scores, as in minet. Constant genes are never selected.
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.mutual_information import (
    PARAMETERS,
    compute_mutual_information,
    estimate_information_cost,
)

ENTRIES_PER_BLOCK = 2**18  # targets × regulators; with fewer, the threads mostly wait for the GIL


def fit(problem: Problem, estimator: str, discretization: str) -> Floats:
    """Return the mRMR scores in nats as regulators × genes, 0 if unselected. METHOD lists the parameters."""
    information, is_variable = compute_mutual_information(
        problem, estimator, discretization, progress_fraction=0.05
    )
    regulators = problem.regulators
    gene_count = information.shape[1]
    redundancy = information if len(regulators) == gene_count else information.take(regulators, axis=1)
    scores = np.empty_like(information)
    # Targets with similar total MI select about as many regulators, so a block's targets finish together.
    target_order = np.argsort(-information.sum(axis=0))

    def score_block(block: slice) -> None:
        targets = np.sort(target_order[block])
        is_candidate = is_variable[regulators] & (regulators != targets[:, None])
        relevance = np.where(is_candidate, np.ascontiguousarray(information.take(targets, axis=1).T), -np.inf)
        scores[:, targets] = _run_forward_selection(relevance, redundancy).T

    target_blocks = split_into_blocks(gene_count, max(ENTRIES_PER_BLOCK // len(regulators), 8))
    run_in_threads(score_block, target_blocks, problem.cores, problem.progress, progress_fraction=0.95)
    for rows in split_into_blocks(len(regulators), 64):
        scores[rows, regulators] = np.maximum(scores[rows, regulators], scores[:, regulators[rows]].T)
    return scores


def _run_forward_selection(relevance: Floats, redundancy: Floats) -> Floats:
    """Return the mRMR scores as targets × regulators, selecting for all targets in lockstep.

    Args:
        relevance: The MI as targets × regulators, with -inf for excluded regulators. It is overwritten.
        redundancy: The MI as regulators × regulators.
    """
    scores = np.zeros(relevance.shape)
    # The working arrays have a row per unfinished target; `targets` maps those to the rows of `scores`.
    targets = np.arange(len(relevance))
    rows = np.arange(len(relevance))
    scaled_scores = relevance.copy()  # multiplied by the number selected, so that a step needs no division
    redundancy_buffer = np.empty_like(scaled_scores)
    for selected_count in range(len(redundancy)):
        best_regulators = scaled_scores.argmax(axis=1)
        best_scores = scaled_scores[rows, best_regulators]
        if best_scores.min() < 0:
            active_count = np.count_nonzero(best_scores >= 0)
            if not active_count:
                break
            # Compact the arrays by moving the last active rows into the finished ones, which copies little.
            finished_rows = np.flatnonzero(best_scores[:active_count] < 0)
            moved_rows = active_count + np.flatnonzero(best_scores[active_count:] >= 0)
            for array in (targets, best_regulators, best_scores, scaled_scores, relevance):
                array[finished_rows] = array[moved_rows]
            targets = targets[:active_count]
            rows = rows[:active_count]
            best_regulators = best_regulators[:active_count]
            best_scores = best_scores[:active_count]
            scaled_scores = scaled_scores[:active_count]
            relevance = relevance[:active_count]
            redundancy_buffer = redundancy_buffer[:active_count]
        scores[targets, best_regulators] = best_scores / max(selected_count, 1)
        scaled_scores[rows, best_regulators] = -np.inf
        scaled_scores -= redundancy.take(best_regulators, axis=0, out=redundancy_buffer, mode="clip")
        if selected_count:
            scaled_scores += relevance
    return scores


def estimate_cost(size: Size, estimator: str, discretization: str) -> Cost:
    """Return the cost of the MI matrix and the forward selection."""
    seconds, memory_mb = estimate_information_cost(size, estimator)
    entry_count = size.regulator_count * size.gene_count
    selection_seconds = entry_count * (1e-7 + size.regulator_count * 3e-10)
    return Cost(seconds + selection_seconds, memory_mb + entry_count * 8 / 1e6)


METHOD = Method(
    summary="Mutual information, with regulators chosen for most relevance and least redundancy",
    citation="Meyer, Kontos, Lafitte and Bontempi (2007), EURASIP J Bioinform Syst Biol 2007:79879",
    fit=fit,
    cost=estimate_cost,
    directed=False,
    parameters=PARAMETERS,
)
