"""The stage that selects between dense and sparse storage for the selected genes."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire.preprocessing.value_summary import ValueSummary

MAX_SPARSE_DENSITY = 0.4  # the fraction of non-zero values below which a matrix counts as mostly 0
MAX_DENSIFIED_VALUE_COUNT = 2**23  # a larger matrix is stored sparse if it is mostly 0
MAX_ARRAY_VALUE_COUNT = 2**29  # a larger matrix is stored sparse at any density


class StorageFormat(NamedTuple):
    """How the selected genes are stored, and which of them are read into an array."""

    is_sparse: bool
    # The array has all selected genes, or for sparse storage only those that need imputation.
    dense_gene_indices: Ints  # its columns, as indices into `GeneMatrix.genes`
    incomplete_columns: Ints  # the columns of that array that have missing values
    incomplete_genes: Ints  # the same genes, as indices among the selected genes


def select_storage_format(summary: ValueSummary, gene_indices: Ints, require_dense: bool) -> StorageFormat:
    """Return the storage format for the genes with these indices. With `require_dense`, it is an array.

    The choice depends on the values and not on the file format, so that every copy gives the same network.
    """
    value_count = summary.sample_count * len(gene_indices)
    is_mostly_zero = summary.nonzero_counts[gene_indices].sum() < MAX_SPARSE_DENSITY * value_count
    max_value_count = MAX_DENSIFIED_VALUE_COUNT if is_mostly_zero else MAX_ARRAY_VALUE_COUNT
    incomplete_genes = np.flatnonzero(summary.missing_counts[gene_indices])
    is_sparse = not require_dense and value_count > max_value_count
    return StorageFormat(
        is_sparse=is_sparse,
        dense_gene_indices=gene_indices[incomplete_genes] if is_sparse else gene_indices,
        incomplete_columns=np.arange(len(incomplete_genes)) if is_sparse else incomplete_genes,
        incomplete_genes=incomplete_genes,
    )
