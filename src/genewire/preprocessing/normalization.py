"""The stage that reads the selected genes into an array, and log-normalizes counts on the way."""

import numpy as np

from genewire._util.arrays import Floats
from genewire.preprocessing.array_memory import check_array_memory, select_array_dtype
from genewire.preprocessing.counts import log_normalize_block
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.size_factors import SizeFactors
from genewire.preprocessing.storage_format import StorageFormat


def read_normalized_values(
    matrix: GeneMatrix, size_factors: SizeFactors, storage_format: StorageFormat
) -> Floats:
    """Return samples × `storage_format.dense_gene_indices`, with NaN for missing values.

    With size factors, a value is log2(1 + count / size factor). Without them, it is unchanged.

    Raises:
        GenewireError: The array does not fit in memory.
    """
    gene_indices = storage_format.dense_gene_indices
    shape = (matrix.sample_count, len(gene_indices))
    check_array_memory(*shape)
    values = np.empty(shape, select_array_dtype(*shape))
    if len(gene_indices):
        for rows, block in matrix.iterate_blocks(gene_indices):
            log_normalize_block(block, rows, size_factors.values)
            values[rows] = block
    return values
