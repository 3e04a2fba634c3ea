"""The stage that summarizes the raw values per gene and per sample, in one pass."""

from dataclasses import dataclass

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.preprocessing.gene_matrix import GeneMatrix


@dataclass(frozen=True)
class ValueSummary:
    """Statistics of the raw values. Except for `detected_counts`, they ignore missing values."""

    minima: Floats  # per gene; NaN if it has no values
    maxima: Floats  # likewise
    missing_counts: Ints  # per gene
    nonzero_counts: Ints  # per gene
    sample_totals: Floats  # per sample, the sum of its values
    detected_counts: Floats  # per sample, the number of genes that are not 0

    @property
    def gene_count(self) -> int:
        return len(self.minima)

    @property
    def sample_count(self) -> int:
        return len(self.sample_totals)


def summarize_values(matrix: GeneMatrix) -> ValueSummary:
    """Return the `ValueSummary` of `matrix`. A sparse matrix is not made dense."""
    return _summarize_sparse(matrix) if matrix.is_sparse else _summarize_dense(matrix)


def _summarize_dense(matrix: GeneMatrix) -> ValueSummary:
    gene_count = len(matrix.genes)
    minima = np.full(gene_count, np.nan)
    maxima = np.full(gene_count, np.nan)
    missing_counts = np.zeros(gene_count, np.intp)
    nonzero_counts = np.zeros(gene_count, np.intp)
    sample_totals = np.zeros(matrix.sample_count)
    detected_counts = np.zeros(matrix.sample_count)
    for rows, block in matrix.iterate_blocks():
        minima = np.fmin(minima, np.fmin.reduce(block))
        maxima = np.fmax(maxima, np.fmax.reduce(block))
        detected_counts[rows] = np.count_nonzero(block, axis=1)
        is_missing = np.isnan(block)
        if is_missing.any():
            missing_counts += is_missing.sum(axis=0)
            block[is_missing] = 0
        sample_totals[rows] = block.sum(axis=1)
        nonzero_counts += np.count_nonzero(block, axis=0)
    return ValueSummary(minima, maxima, missing_counts, nonzero_counts, sample_totals, detected_counts)


def _summarize_sparse(matrix: GeneMatrix) -> ValueSummary:
    gene_count = len(matrix.genes)
    minima = np.full(gene_count, np.nan)
    maxima = np.full(gene_count, np.nan)
    missing_counts = np.zeros(gene_count, np.intp)
    entry_counts = np.zeros(gene_count, np.intp)
    sample_totals = np.zeros(matrix.sample_count)
    detected_counts = np.zeros(matrix.sample_count)
    for rows, block in matrix.iterate_sparse_blocks():
        block_entry_counts = np.diff(block.indptr)
        entry_counts += block_entry_counts
        columns = np.flatnonzero(block_entry_counts)
        column_starts = block.indptr[columns]
        minima[columns] = np.fmin(minima[columns], np.fmin.reduceat(block.data, column_starts))
        maxima[columns] = np.fmax(maxima[columns], np.fmax.reduceat(block.data, column_starts))
        detected_counts[rows] = np.bincount(block.indices, minlength=block.shape[0])
        is_missing = np.isnan(block.data)
        if is_missing.any():
            missing_counts[columns] += np.add.reduceat(is_missing, column_starts, dtype=np.intp)
            block.data[is_missing] = 0
        sample_totals[rows] = block @ np.ones(gene_count)
    implicit_zeros = np.where(entry_counts < matrix.sample_count, 0, np.nan)
    return ValueSummary(
        minima=np.fmin(minima, implicit_zeros),
        maxima=np.fmax(maxima, implicit_zeros),
        missing_counts=missing_counts,
        nonzero_counts=entry_counts - missing_counts,
        sample_totals=sample_totals,
        detected_counts=detected_counts,
    )
