"""Discretize genes × samples arrays into the bins of R's infotheo, numbered from 0."""

import numpy as np

from genewire._util.arrays import Floats, Ints


def bin_by_equal_frequency(expression: Floats, bin_count: int) -> Ints:
    """Return each value's bin (genes × samples): the first whose upper edge is at or above the value.

    Equal values get the same bin. The edges are not quantiles: with q, r = divmod(samples, bin_count), edge k
    is the value of rank k·q, or k·q + 1 if k ≤ r, and the last bin takes the remaining values.
    """
    bin_size, remainder = divmod(expression.shape[1], bin_count)
    edge_numbers = np.arange(1, bin_count)
    edge_ranks = edge_numbers * bin_size + (edge_numbers <= remainder)
    edges = np.sort(expression, axis=1)[:, edge_ranks - 1]
    return np.array(
        [np.searchsorted(gene_edges, values) for gene_edges, values in zip(edges, expression, strict=True)]
    )


def bin_by_equal_width(expression: Floats, bin_count: int) -> Ints:
    """Return each value's bin (genes × samples), of `bin_count` equal intervals over its gene's range.

    The intervals are closed on the left, and the maximum belongs to the last.
    """
    widths = np.ptp(expression, axis=1, keepdims=True) / bin_count
    edges = expression.min(axis=1, keepdims=True) + np.arange(1, bin_count) * widths
    return np.array(
        [
            np.searchsorted(gene_edges, values, side="right")
            for gene_edges, values in zip(edges, expression, strict=True)
        ]
    )


DISCRETIZATIONS = {"equal_frequency": bin_by_equal_frequency, "equal_width": bin_by_equal_width}
