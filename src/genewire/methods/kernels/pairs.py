"""Compute a symmetric measure of every regulator with every gene, once for each pair.

The matrix is filled tile by tile, so little other memory is needed. Pairs without a regulator are skipped.
"""

from collections.abc import Callable

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.methods.base import Problem

TILE_SIZE = 256  # genes per side


def order_regulators_first(problem: Problem) -> Ints:
    """Return all gene indices with the regulators first, so that a tile's rows and columns are slices."""
    genes = np.arange(problem.expression.values.shape[1])
    return np.concatenate([problem.regulators, np.setdiff1d(genes, problem.regulators, assume_unique=True)])


def compute_pairwise_matrix(
    problem: Problem,
    compute_tile: Callable[[slice, slice], Floats],
    progress_fraction: float,
    tile_size: int = TILE_SIZE,
) -> Floats:
    """Return the measure as regulators × genes, exactly symmetric among the regulators and 0 for self-pairs.

    Args:
        problem: Provides the genes, the precision, the cores and the progress callback.
        compute_tile: Returns the measure for two slices of `order_regulators_first(problem)`. The first has
            only regulators, and the second either only regulators or none.
        progress_fraction: This step's fraction of the fit.
        tile_size: The maximum length of those slices.
    """
    gene_order = order_regulators_first(problem)
    regulator_count = len(problem.regulators)
    matrix = np.empty((regulator_count, len(gene_order)), problem.precision)

    def fill_tile(tile_slices: tuple[slice, slice]) -> None:
        rows, columns = tile_slices
        tile = compute_tile(rows, columns)
        if rows == columns:
            tile = np.triu(tile, 1)
            tile += tile.T
        elif columns.start < regulator_count:
            matrix[columns, rows] = tile.T
        matrix[rows, columns] = tile

    def restore_gene_order(rows: slice) -> None:
        matrix[rows, gene_order] = matrix[rows].copy()

    regulator_blocks = split_into_blocks(regulator_count, tile_size)
    other_gene_blocks = [
        slice(regulator_count + block.start, regulator_count + block.stop)
        for block in split_into_blocks(len(gene_order) - regulator_count, tile_size)
    ]
    upper_tiles = [
        (rows, columns)
        for index, rows in enumerate(regulator_blocks)
        for columns in regulator_blocks[index:] + other_gene_blocks
    ]
    run_in_threads(fill_tile, upper_tiles, problem.cores, problem.progress, progress_fraction)
    if other_gene_blocks:
        run_in_threads(restore_gene_order, split_into_blocks(regulator_count, 16), problem.cores)
    return matrix
