"""Rank transforms, with ties averaged."""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.stats.standardize import normalize_rows

CACHE_BLOCK_VALUE_COUNT = 2**16  # a block of this size stays in the CPU cache


def compute_centered_ranks(matrix: Floats) -> Floats:
    """Return the average ranks within each row of `matrix`, minus their mean, with the same shape.

    This is `scipy.stats.rankdata(matrix, axis=1)` after centring, without that module's import time. The
    results are multiples of ½, so sums of their products are exact.
    """
    row_count, column_count = matrix.shape
    flat_order = np.argsort(matrix, axis=1) + column_count * np.arange(row_count)[:, None]
    sorted_values = matrix.take(flat_order)
    sorted_ranks = np.tile(np.arange(column_count) - (column_count - 1) / 2, row_count)

    # `equals_previous` is flat, with one extra False at the end, so it changes at both ends of each tie.
    equals_previous = np.zeros(matrix.size + 1, dtype=bool)
    equals_previous[:-1].reshape(matrix.shape)[:, 1:] = sorted_values[:, 1:] == sorted_values[:, :-1]
    tie_starts, tie_ends = np.flatnonzero(equals_previous[1:] != equals_previous[:-1]).reshape(-1, 2).T
    is_tied = equals_previous[1:] | equals_previous[:-1]
    tie_ranks = (sorted_ranks[tie_starts] + sorted_ranks[tie_ends]) / 2
    sorted_ranks[is_tied] = np.repeat(tie_ranks, tie_ends - tie_starts + 1)

    ranks = np.empty(matrix.size)
    ranks[flat_order.ravel()] = sorted_ranks
    return ranks.reshape(matrix.shape)


def compute_standardized_ranks(values: Floats, rows: Ints, cores: int = 1) -> Floats:
    """Return ranks whose dot products are Spearman correlations.

    Args:
        values: Samples × variables.
        rows: The samples to rank.
        cores: The maximum number of threads.

    Returns:
        Variables × `rows` in single precision, with rows of mean 0 and norm 1. A constant variable is 0.
    """
    ranks = np.empty((values.shape[1], len(rows)), dtype=np.float32)

    def rank_block(variables: slice) -> None:
        block = np.ascontiguousarray(values[rows, variables].T)
        ranks[variables] = normalize_rows(compute_centered_ranks(block))

    run_in_threads(rank_block, split_into_blocks(len(ranks), CACHE_BLOCK_VALUE_COUNT // len(rows)), cores)
    return ranks
