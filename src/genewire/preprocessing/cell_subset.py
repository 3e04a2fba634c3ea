"""The cells that --max-cells keeps."""

from collections.abc import Sequence

import numpy as np

from genewire.core.storage import multiply_block
from genewire.io.readers.table import RawTable
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.sample_statistics import (
    generate_projection_weights,
    rank_projections,
)


def draw_cells(table: RawTable, gene_columns: Sequence[int], cell_count: int) -> list[int]:
    """Return the ascending row indices of a simple random sample of `cell_count` rows of `table`.

    The draw depends on the values in `gene_columns`, and not on the order of the rows or the columns.
    """
    matrix = GeneMatrix(table.values, table.column_names or [], gene_columns, "sum")
    weights = generate_projection_weights(len(matrix.genes))
    projections = np.empty(matrix.sample_count)
    for rows, block in matrix.iterate_blocks_without_nan():
        projections[rows] = multiply_block(block, weights)
    return np.flatnonzero(rank_projections(projections, table.row_names) < cell_count).tolist()
