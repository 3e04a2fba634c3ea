"""The stage that applies --top-genes."""

from collections.abc import Set

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.preprocessing.counts import log_normalize_block, log_normalize_sparse_block
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.records import GeneSelection
from genewire.preprocessing.size_factors import SizeFactors
from genewire.preprocessing.value_summary import ValueSummary


def select_variable_genes(
    matrix: GeneMatrix,
    summary: ValueSummary,
    selection: GeneSelection,
    size_factors: SizeFactors,
    regulators: Set[str],
    top_gene_count: int | None,
) -> GeneSelection:
    """Narrow `selection` to the `regulators` and the `top_gene_count` genes with the largest variance.

    The variance is that of the normalized values, and ties are broken by name. If `top_gene_count` is None,
    all genes stay.
    """
    indices = selection.indices
    if top_gene_count is None or top_gene_count >= len(indices):
        return selection
    if matrix.is_sparse:
        sums, sums_of_squares = _sum_sparse_values(matrix, size_factors.values)[:, indices]
    else:
        sums, sums_of_squares = _sum_dense_values(matrix, summary, size_factors.values, indices)
    present_counts = matrix.sample_count - summary.missing_counts[indices]
    variances = sums_of_squares / present_counts - (sums / present_counts) ** 2

    is_selected = np.array([gene in regulators for gene in selection.genes])
    is_selected[np.argsort(-variances, kind="stable")[:top_gene_count]] = True
    reason = f"not among the {top_gene_count} most variable"
    excluded_genes = {matrix.genes[index]: reason for index in indices[~is_selected]}
    return selection._replace(
        indices=indices[is_selected],
        genes=[matrix.genes[index] for index in indices[is_selected]],
        excluded_genes=selection.excluded_genes | excluded_genes,
    )


def _sum_dense_values(
    matrix: GeneMatrix, summary: ValueSummary, size_factors: Floats | None, gene_indices: Ints
) -> Floats:
    """Return the sums of the normalized, shifted values and of their squares, as 2 × `gene_indices`."""
    sums = np.zeros((2, len(gene_indices)))
    # Subtracting a large minimum avoids cancellation in the variance.
    offsets = summary.minima[gene_indices] if size_factors is None else 0
    has_missing_values = summary.missing_counts.any()
    for rows, block in matrix.iterate_blocks(gene_indices):
        log_normalize_block(block, rows, size_factors)
        block -= offsets
        if has_missing_values:
            block[np.isnan(block)] = 0
        sums[0] += block.sum(axis=0)
        sums[1] += np.einsum("sg,sg->g", block, block)
    return sums


def _sum_sparse_values(matrix: GeneMatrix, size_factors: Floats | None) -> Floats:
    """Return the sums of the normalized values and of their squares, as 2 × all genes."""
    sums = np.zeros((2, len(matrix.genes)))
    for rows, block in matrix.iterate_sparse_blocks():
        log_normalize_sparse_block(block, rows, size_factors)
        np.nan_to_num(block.data, copy=False)
        sums[0] += block.sum(axis=0)
        sums[1] += block.power(2).sum(axis=0)
    return sums
