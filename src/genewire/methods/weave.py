"""Weave: whitened correlations, normalized over each target's regulators and pooled over similar targets.

Whitening scales down the leading principal components, which are the expression programmes that many genes
have in common. The evidence e is the squared whitened correlation, in time series blended with a lagged one:

    claim(i, j)  = e(i, j)² / (sum over regulators of e(·, j)² + (2 ln genes / samples)²) ^ ((1 + s) / 2)
    pooled(i, j) = claim(i, j) + 2 (1 - s) · sum over j's neighbours k of weight(j, k) claim(i, k)
    score(i, j)  = pooled(i, j) · (i's total of pooled / the mean total) ^ ((3 s - 1) / 2)

The sparsity s is estimated from the data. Near 1, genes are nearly independent, and a regulator with a high
total is a hub. Near 0, they form large co-expressed modules: a target's neighbours are informative, and a
high total more likely means that the regulator merely correlates with a module.

In single cells most genes are dominated by count noise, which resembles sparsity. There s is 0 in the claims,
the totals are not used, and negative correlations are down-weighted.

For G genes and n samples, the redundancy m is the number of copies of an average gene. With q the mean sum of
a gene's squared correlations with the others, and Z the standardized genes:

    m = 1 + max(0, (q - (G - 1) c) / (1 - c))        c = 1 / (n - 1)        s = min(1, 8 / m)
    whitened genes = (I + a Z Zᵀ)^(-1/2) Z           a = (m - 1) / damping · min(G, n - 1) / G

The lagged evidence l is the squared partial correlation of i now and j next, given j now. It turns e into
e^(1 - w) l^w, where w is the fraction of the sum of l² that chance does not explain, and at least 0.02. In
single cells m is fixed at 7, the lag is not used, the pooling weight is 1, and a cell's part in a gene's
variance is capped, since one burst of two rare genes would otherwise make an edge.

Whitening builds on spectral deconfounding (Ćevid, Bühlmann and Meinshausen 2020; Parsana et al. 2019). The
lag is Granger's idea, the competition GENIE3's, and the weighting of regulators ENNET's (Sławek and Arodź
2013).
"""

import math
from collections.abc import Callable

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core import storage
from genewire.core.dataset import Dataset, Size
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.spectrum import ROWS_PER_BLOCK, estimate_spectrum_cost
from genewire.methods.kernels.weave_evidence import (
    LEADING_COMPONENT_COUNT,
    MAX_FULL_PCA_RANK,
    MIN_TIME_STEPS,
    WhitenedExpression,
    compute_lagged_evidence,
    whiten,
)
from genewire.parameters import Parameter
from genewire.stats.dropout import MAX_SAMPLE_COUNT, compute_single_cell_weight, measure_dropout
from genewire.stats.top_k import find_top_k

MAX_SPARSE_REDUNDANCY = 8  # data with at most this redundancy (effective copies of a gene) has sparsity 1
# The weight of the neighbours' claims: in bulk data of sparsity 0, and in single cells.
BULK_POOLING_WEIGHT = 2
CELL_POOLING_WEIGHT = 1
# In single cells, sequencing depth and mutually exclusive cell types cause many negative correlations.
CELL_NEGATIVE_CORRELATION_WEIGHT = 0.8
POOLED_ROWS_PER_BLOCK = 32


def fit(
    problem: Problem,
    damping: float,
    sparsity: float | str,
    neighbors: int,
    lagged: bool,
    cells: float | str,
) -> Floats:
    """Return the non-negative scores as regulators × genes, by the formulas in the module's docstring.

    Args:
        problem: The data, which may be sparse.
        damping: The inverse strength of the whitening.
        sparsity: s in [0, 1], or "auto" to estimate it from the data's redundancy.
        neighbors: The number of most correlated genes whose claims a target pools.
        lagged: Whether to blend in lagged evidence, if the data is a time series.
        cells: From 0 for bulk samples to 1 for single cells, or "auto" to estimate it from the dropout rate.
    """
    dataset = problem.expression
    regulators = problem.regulators
    sample_count, gene_count = dataset.values.shape
    cell_weight = _measure_cell_weight(dataset, cells)
    bulk_weight = 1 - cell_weight

    whitening_fraction = 0.9 if sample_count > MAX_FULL_PCA_RANK else 0.2  # of the progress
    whitened = whiten(problem, damping, whitening_fraction, cell_weight)
    embedding, redundancy, residual_correlations = whitened
    if isinstance(sparsity, str):
        sparsity = min(1, MAX_SPARSE_REDUNDANCY / redundancy)
    has_min_steps = dataset.timeline is not None and dataset.timeline.step_count >= MIN_TIME_STEPS
    uses_lag = lagged and cell_weight < 1 and has_min_steps
    pooling_weight = bulk_weight * BULK_POOLING_WEIGHT * (1 - sparsity) + cell_weight * CELL_POOLING_WEIGHT
    uses_pooling = pooling_weight > 0 and neighbors > 0
    stage_fraction = (1 - whitening_fraction) / (1 + uses_lag + uses_pooling)

    # To save memory, `scores` first holds an input of the claims, and is overwritten block by block.
    if residual_correlations is None or uses_lag:
        scores = np.empty((len(regulators), gene_count), embedding.dtype)
    else:
        scores = residual_correlations
    lag_weight = bulk_weight * compute_lagged_evidence(problem, scores, stage_fraction) if uses_lag else 0
    neighbor_count = min(neighbors, gene_count - 1) if uses_pooling else 0
    neighbor_indices = np.empty((gene_count, neighbor_count), dtype=np.intp)
    neighbor_weights = np.empty((gene_count, neighbor_count), embedding.dtype)
    # Neighbours are searched among all genes, and the same products provide the regulators' evidence.
    compared_genes = np.arange(gene_count) if uses_pooling else regulators
    compute_evidence = _build_evidence_function(whitened, compared_genes, regulators, cell_weight)

    # The expected maximum of e² under the null is part of the denominator, so weak evidence stays weak.
    null_maximum = (2 * math.log(gene_count) / sample_count) ** 2
    normalization_exponent = (1 + bulk_weight * sparsity) / 2

    def compute_claims(targets: slice) -> None:
        evidence = compute_evidence(targets)
        if uses_pooling:
            neighbor_indices[targets], neighbor_weights[targets] = find_weighted_neighbors(
                evidence, neighbor_count
            )
        if len(compared_genes) > len(regulators):
            evidence = evidence.take(regulators, axis=1)
        if lag_weight:  # a weighted geometric mean with the lagged evidence in `scores`
            blended_evidence = evidence ** (1 - lag_weight) * scores[:, targets].T ** lag_weight
            is_self_edge = np.arange(targets.start, targets.stop)[:, None] == regulators
            evidence = np.where(is_self_edge, 0, blended_evidence)
        evidence *= evidence
        evidence /= (evidence.sum(axis=1, keepdims=True) + null_maximum) ** normalization_exponent
        scores[:, targets] = evidence.T

    target_blocks = split_into_blocks(gene_count, ROWS_PER_BLOCK)
    run_in_threads(compute_claims, target_blocks, problem.cores, problem.progress, stage_fraction)
    if uses_pooling:
        pool_neighbor_scores(
            scores, neighbor_indices, pooling_weight * neighbor_weights, problem, stage_fraction
        )
    _scale_by_regulator_totals(scores, exponent=bulk_weight * (3 * sparsity - 1) / 2)
    return scores


def _build_evidence_function(
    whitened: WhitenedExpression, compared_genes: Ints, regulators: Ints, cell_weight: float
) -> Callable[[slice], Floats]:
    """Return a function from a slice of targets to their evidence e, as targets × `compared_genes`.

    `compared_genes` are either the `regulators` or all genes. A gene's evidence with itself is 0.
    """
    embedding, _, residual_correlations = whitened
    has_all_genes = len(compared_genes) == len(embedding)
    compared_embedding = embedding if has_all_genes else embedding[compared_genes]
    regulator_columns = regulators if len(compared_genes) > len(regulators) else slice(None)

    def compute_evidence(targets: slice) -> Floats:
        evidence = embedding[targets] @ compared_embedding.T
        if residual_correlations is not None:
            evidence[:, regulator_columns] += residual_correlations[:, targets].T
        if cell_weight:
            np.maximum(evidence, -(CELL_NEGATIVE_CORRELATION_WEIGHT**cell_weight) * evidence, out=evidence)
        evidence *= evidence
        self_columns = np.flatnonzero((targets.start <= compared_genes) & (compared_genes < targets.stop))
        evidence[compared_genes[self_columns] - targets.start, self_columns] = 0
        return evidence

    return compute_evidence


def _measure_cell_weight(dataset: Dataset, cells: float | str) -> float:
    """Return `_resolve_cell_weight`, measuring the dropout rate if it is needed and `dataset` has none."""
    dropout = dataset.dropout
    if dropout is None and cells == "auto":
        dropout = measure_dropout(storage.read_representative_rows(dataset.values, MAX_SAMPLE_COUNT))
    return _resolve_cell_weight(cells, dropout)


def _resolve_cell_weight(cells: float | str, dropout: float | None) -> float:
    """Return the parameter `cells` as a number, deriving "auto" from the `dropout` rate."""
    return compute_single_cell_weight(dropout or 0) if isinstance(cells, str) else cells


def find_weighted_neighbors(similarities: Floats, neighbor_count: int) -> tuple[Ints, Floats]:
    """Return the columns of each row's largest `similarities`, and their weights, as rows × neighbours.

    A weight is the similarity minus that of the first column that is not a neighbour. So it approaches 0 as
    its gene drops out of the list, and ties at the end of the list have no effect.
    """
    columns = find_top_k(similarities, neighbor_count + 1)
    top_similarities = np.take_along_axis(similarities, columns, axis=1)
    return columns[:, :-1], top_similarities[:, :-1] - top_similarities[:, -1:]


def pool_neighbor_scores(
    scores: Floats, neighbor_indices: Ints, weights: Floats, problem: Problem, progress_fraction: float
) -> None:
    """Add to each target's scores the weighted scores of its neighbours, in place. Self-edges stay 0.

    Args:
        scores: Regulators × genes.
        neighbor_indices: Genes × neighbours.
        weights: Genes × neighbours.
        problem: Provides the regulators, the cores and the progress callback.
        progress_fraction: This step's fraction of the fit.
    """

    def pool_rows(rows: slice) -> None:
        scores_by_target = np.ascontiguousarray(scores[rows].T)
        for targets in split_into_blocks(len(scores_by_target), ROWS_PER_BLOCK):
            neighbor_sums = weights[targets, None] @ scores_by_target.take(neighbor_indices[targets], axis=0)
            scores[rows, targets] += neighbor_sums[:, 0].T

    row_blocks = split_into_blocks(len(scores), POOLED_ROWS_PER_BLOCK)
    run_in_threads(pool_rows, row_blocks, problem.cores, problem.progress, progress_fraction)
    scores[np.arange(len(scores)), problem.regulators] = 0


def _scale_by_regulator_totals(scores: Floats, exponent: float) -> None:
    """Multiply each row of `scores` by (its sum / the mean row sum) ** `exponent`, in place."""
    totals = scores.sum(axis=1)
    relative_totals = np.divide(totals, totals.mean(), out=np.ones_like(totals), where=totals > 0)
    scores *= relative_totals[:, None] ** exponent


def amend_notes(dataset: Dataset, cells: float | str, **_: object) -> tuple[Note, ...]:
    """Return the notes of `dataset`, stating if it is scored as single cells, whose times are ignored."""
    cell_weight = _resolve_cell_weight(cells, dataset.dropout)
    notes = list(dataset.notes)
    if cell_weight == 1:
        times_ignored = Note(NoteKind.TIMES_IGNORED_FOR_CELLS)
        notes = [times_ignored if note.kind is NoteKind.TIME_SERIES else note for note in notes]
    if cell_weight and cells == "auto":
        notes.append(Note(NoteKind.SCORED_AS_CELLS, is_partial=cell_weight != 1))
    return tuple(notes)


def estimate_cost(
    size: Size, sparsity: float | str, neighbors: int, lagged: bool, cells: float | str, **_: float
) -> Cost:
    """Return the cost of a fit, including pooling (the costliest stage) unless the data rules it out.

    The constants are fitted to timings on one AVX2 core.
    """
    sample_count = size.sample_count
    gene_count = size.gene_count
    regulator_count = size.regulator_count
    value_count = sample_count * gene_count
    entry_count = regulator_count * gene_count
    cell_weight = _resolve_cell_weight(cells, size.dropout)
    is_sparse = (
        (size.redundancy or math.inf) <= MAX_SPARSE_REDUNDANCY if sparsity == "auto" else sparsity == 1
    )
    neighbor_count = 0 if is_sparse and cell_weight == 0 else neighbors

    # The three cases of `whiten`.
    rank = min(sample_count, gene_count)
    if sample_count <= MAX_FULL_PCA_RANK:
        seconds, memory_mb = estimate_spectrum_cost(sample_count, gene_count, gene_count)
    elif gene_count <= MAX_FULL_PCA_RANK:
        seconds = value_count * (6e-9 + gene_count * 5e-11) + gene_count**3 * 1.5e-10
        memory_mb = 4e-5 * gene_count**2
    else:
        rank = LEADING_COMPONENT_COUNT // 2  # single precision halves the cost
        seconds = value_count * (1e-8 + (regulator_count + 4 * LEADING_COMPONENT_COUNT) * 2e-11)
        memory_mb = 0.025 * gene_count - 4e-6 * entry_count

    seconds += entry_count * (1e-8 + neighbor_count * 8e-10)
    seconds += gene_count**2 * (rank * 5e-11 + 5e-9) if neighbor_count else entry_count * rank * 5e-11
    memory_mb += 8e-6 * (entry_count + regulator_count * rank)
    if lagged and size.time_point_count and cell_weight != 1:
        seconds += value_count * 2e-8 + entry_count * (sample_count * 1e-10 + 4e-8)
        memory_mb += (16e-6 if sample_count <= MAX_FULL_PCA_RANK else 32e-6) * value_count
    return Cost(seconds, memory_mb)


METHOD = Method(
    summary="Regulators compete for targets, on correlations freed of shared programmes",
    citation="The genewire developers, genewire, computer software",
    fit=fit,
    cost=estimate_cost,
    notes=amend_notes,
    directed=True,
    supports_streaming=True,
    min_genes=2,
    min_time_steps=lambda lagged, **_: MIN_TIME_STEPS if lagged else None,
    parameters={
        "damping": Parameter(30.0, "Larger values whiten less", float, at_least=1e-3),
        "sparsity": Parameter(
            "auto", "0 if genes move in large groups, 1 if apart", float, ("auto",), at_least=0, at_most=1
        ),
        "neighbors": Parameter(20, "How many similar genes a target borrows evidence from", int, at_least=0),
        "lagged": Parameter(
            True,
            "Use the order of the samples, if they are a time series",
            bool,
            only_if=lambda timed, **_: timed,
        ),
        "cells": Parameter(
            "auto", "1 for single cells, 0 for bulk samples", float, ("auto",), at_least=0, at_most=1
        ),
    },
)
