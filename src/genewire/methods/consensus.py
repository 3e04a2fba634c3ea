"""The consensus of several methods: each edge's mean rank, as in DREAM5's community network."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genewire._util.arrays import Floats
from genewire.core.dataset import Size
from genewire.core.scores import Scores
from genewire.methods import configure_method
from genewire.methods.base import Cost, Method, Problem, evaluate_flag
from genewire.methods.fitting import fit_problems
from genewire.parameters import Parameter
from genewire.stats.ranks import compute_centered_ranks

# Each member has the keys `method` (a name) and `parameters`, as `configure_method` returns them.
Members = Sequence[dict[str, Any]]


def fit(problem: Problem, methods: Members) -> Floats:
    """Return each edge's mean rank (regulators × genes) under `methods`, each with its own normalization."""
    member_problem = replace(problem, progress=lambda fraction: problem.progress(fraction / len(methods)))
    return compute_mean_rank(
        fit_problems(method, [member_problem], parameters, method.normalization)[0]
        for method, parameters in _load_members(methods)
    )


def compute_mean_rank(member_scores: Iterable[Scores]) -> Floats:
    """Return each edge's normalized rank by strength, averaged over `member_scores` (a Borda count).

    Returns:
        Regulators × genes, in (0, 1] with 0 for self-edges. An edge that is first in every ranking has 1.
        Tied edges get their mean rank.
    """
    rank_sum: Any = 0
    member_count = 0
    for scores in member_scores:
        rank_sum += _compute_normalized_ranks(scores)
        member_count += 1
    return rank_sum / member_count


def _compute_normalized_ranks(scores: Scores) -> Floats:
    """Return each edge's ascending rank by strength, divided by the number of edges."""
    matrix = scores.get_strength_block(slice(0, len(scores.matrix)))
    regulators = scores.regulators[:, None]
    genes = np.arange(len(scores.genes))
    # In a symmetric matrix every value occurs twice, so only the upper triangle is ranked.
    is_symmetric = not scores.directed and len(regulators) == len(genes)
    multiplicity = 2 if is_symmetric else 1
    is_ranked = regulators < genes if is_symmetric else regulators != genes
    ranks = multiplicity * compute_centered_ranks(matrix[is_ranked][None])[0]
    edge_count = multiplicity * len(ranks)
    ranks = (ranks + (edge_count + 1) / 2) / edge_count
    matrix[is_ranked] = ranks
    if is_symmetric:
        matrix.T[is_ranked] = ranks
    return matrix


def estimate_cost(size: Size, methods: Members) -> Cost:
    """Return the cost of fitting the members one after another, and of ranking their scores."""
    costs = [method.cost(size, **parameters) for method, parameters in _load_members(methods)]
    entry_count = size.regulator_count * size.gene_count
    return Cost(
        cpu_seconds=sum(cost.cpu_seconds for cost in costs) + 8e-8 * entry_count * len(methods),
        memory_mb=max(cost.memory_mb for cost in costs) + 80e-6 * entry_count,
    )


def _is_directed(methods: Members) -> bool:
    return any(evaluate_flag(method.directed, parameters) for method, parameters in _load_members(methods))


def _needs_time(methods: Members) -> bool:
    return any(evaluate_flag(method.needs_time, parameters) for method, parameters in _load_members(methods))


def _get_min_time_steps(methods: Members) -> int | None:
    step_counts = [method.min_time_steps(**parameters) for method, parameters in _load_members(methods)]
    return min((count for count in step_counts if count is not None), default=None)


def _load_members(methods: Members) -> list[tuple[Method, dict[str, Any]]]:
    return [configure_method(member["method"], member["parameters"]) for member in methods]


METHOD = Method(
    summary="The mean rank of each edge under several methods",
    citation="Marbach et al. (2012), Nature Methods 9:796",
    fit=fit,
    cost=estimate_cost,
    is_ensemble=True,
    directed=_is_directed,
    needs_time=_needs_time,
    min_time_steps=_get_min_time_steps,
    parameters={"methods": Parameter("weave,clr,partial_correlation", "The methods to average", list)},
)
