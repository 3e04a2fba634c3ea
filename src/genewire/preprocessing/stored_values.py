"""The stage that puts the normalized, imputed values into their storage format."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.core.sparse_matrix import SparseExpression, SparseRows
from genewire.preprocessing.counts import log_normalize_sparse_block
from genewire.preprocessing.excluded_genes import remove_constant_genes
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.records import CleanValues, GeneSelection
from genewire.preprocessing.size_factors import SizeFactors
from genewire.preprocessing.storage_format import StorageFormat


def store_values(
    matrix: GeneMatrix,
    selection: GeneSelection,
    size_factors: SizeFactors,
    storage_format: StorageFormat,
    dense_values: Floats,
) -> CleanValues:
    """Return the values of the selected genes, without the genes that normalization made constant.

    `dense_values` is the imputed array of `storage_format.dense_gene_indices`. For dense storage, it becomes
    the result without a copy. For sparse storage, `matrix` is read and normalized block by block, and
    `dense_values` supplies the imputed entries.
    """
    values: Any = dense_values
    if storage_format.is_sparse:
        blocks = _iterate_csr_blocks(
            matrix, selection.indices, size_factors.values, storage_format.incomplete_genes, dense_values
        )
        values = SparseExpression.from_values(SparseRows.from_blocks(blocks, len(selection.indices)))
    cleaned = CleanValues(values, selection.genes, selection.excluded_genes, size_factors.values)
    if size_factors.values is None:
        return cleaned
    # A gene's counts may have been proportional to the size factors.
    return remove_constant_genes(cleaned, np.abs(values[0]), "constant once normalised")


def _iterate_csr_blocks(
    matrix: GeneMatrix,
    gene_indices: Ints,
    size_factors: Floats | None,
    incomplete_columns: Ints,
    imputed_values: Floats,
) -> Iterator[Any]:
    """Yield normalized blocks of rows. `imputed_values` (samples × `incomplete_columns`) replace NaN."""

    def normalize_block(rows: slice, block: Any) -> Any:
        log_normalize_sparse_block(block, rows, size_factors)
        if len(incomplete_columns):
            missing_entries = np.flatnonzero(np.isnan(block.data))
            entry_rows = block.indices[missing_entries]
            entry_columns = block.indptr.searchsorted(missing_entries, "right") - 1
            imputed_columns = incomplete_columns.searchsorted(entry_columns)
            block.data[missing_entries] = imputed_values[rows][entry_rows, imputed_columns]
        block.data = block.data.astype(SparseExpression.dtype)
        return block.tocsr()

    return (block for _, block in matrix.iterate_sparse_blocks(gene_indices, normalize_block))
