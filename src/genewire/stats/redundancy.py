"""Redundancy: the effective number of copies of an average gene in a data set.

It is 1 plus the sum of the gene's squared correlations with all other genes, corrected for the 1 / (n - 1)
that independent genes have in n samples. Independent genes give 1, and k identical genes give k.
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire.stats.standardize import standardize_rows

MAX_SUBSET_SIZE = 1000  # genes, and samples, that `estimate_redundancy` examines


def compute_redundancy(eigenvalues: Floats, sample_count: int) -> float:
    """Return the redundancy from the `eigenvalues` of the genes' sample correlation matrix."""
    gene_count = round(eigenvalues.sum())
    squared_correlation_sum = float(np.sum(eigenvalues**2)) / max(gene_count, 1) - 1
    return _correct_sampling_bias(squared_correlation_sum, gene_count, sample_count)


def estimate_redundancy(values: Floats) -> float:
    """Return the redundancy of `values` (samples × genes) to one decimal, from a subset of bounded size."""
    gene_count = values.shape[1]
    columns = np.random.default_rng(0).permutation(gene_count)[:MAX_SUBSET_SIZE]
    subset = values[:: len(values) // MAX_SUBSET_SIZE + 1, columns]
    standardized = standardize_rows(subset.T, subset.dtype)
    squared_correlations = np.triu(standardized @ standardized.T, 1) ** 2
    pair_count = len(columns) * (len(columns) - 1) / 2
    squared_correlation_sum = squared_correlations.sum() / pair_count * (gene_count - 1)
    return round(_correct_sampling_bias(squared_correlation_sum, gene_count, len(subset)), 1)


def _correct_sampling_bias(squared_correlation_sum: float, gene_count: int, sample_count: int) -> float:
    """Return the redundancy from an average gene's sum of squared sample correlations with the others."""
    null_square = 1 / (sample_count - 1)
    excess = float(squared_correlation_sum - max(gene_count - 1, 0) * null_square)
    return 1 + max(0.0, excess / (1 - null_square))
