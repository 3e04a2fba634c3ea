"""What is measured once on the cleaned values: the canonical order of the samples, and the dropout rate."""

from collections.abc import Sequence

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.core import storage
from genewire.stats import dropout


def generate_projection_weights(gene_count: int) -> Floats:
    """Return a fixed Gaussian random projection vector with one weight per gene."""
    return np.random.default_rng(0).standard_normal(gene_count)


def rank_projections(projections: Floats, sample_names: Sequence[str] | None = None) -> Ints:
    """Return each sample's index in the canonical order, from one projection value per sample.

    Samples are sorted by `projections`, with ties (identical samples) sorted by `sample_names`. A fixed
    permutation then removes the trend, so any slice of the canonical order is a simple random sample.
    """
    tie_breakers = () if sample_names is None else (np.asarray(sample_names, dtype=str),)
    ranks = np.empty(len(projections), np.int64)
    ranks[np.lexsort((*tie_breakers, projections))] = np.random.default_rng(0).permutation(len(ranks))
    return ranks


def rank_samples(values: storage.ExpressionMatrix, sample_names: Sequence[str] | None = None) -> Ints:
    """Return each sample's index in the canonical order, which `core/sample_order.py` applies.

    The sort key is a random projection of the standardized genes. Unlike a hash, it is insensitive to each
    gene's units, to rounding error and to the storage format.

    Args:
        values: Samples × genes, with genes sorted by name and no covariates regressed out yet.
        sample_names: Break ties between identical samples.
    """
    variances = storage.compute_column_variances(values)
    standard_deviations = np.sqrt(np.where(variances > 0, variances, np.inf))
    weights = generate_projection_weights(values.shape[1]) / standard_deviations
    row_blocks = storage.iterate_stored_blocks(values, storage.CACHE_BLOCK_VALUE_COUNT)
    projections = np.concatenate([storage.multiply_block(block, weights) for _, block in row_blocks])
    return rank_projections(projections, sample_names)


def estimate_dropout(values: storage.ExpressionMatrix, sample_ranks: Ints) -> float:
    """Return the typical gene's dropout rate, from 0 to 1.

    Args:
        values: Samples × genes. They may be the residuals of a regression, which has shifted the zeros.
        sample_ranks: Each sample's index in the canonical order, which selects the rows to examine.
    """
    if len(values) < dropout.MIN_DROPOUT_SAMPLE_COUNT:
        return 0.0
    rows = np.argsort(sample_ranks)[: dropout.MAX_SAMPLE_COUNT]
    rate = dropout.measure_dropout(storage.read_representative_rows(values, len(rows), rows))
    if rate >= dropout.MIN_SINGLE_CELL_DROPOUT:
        return rate
    columns = np.random.default_rng(0).permutation(values.shape[1])[: dropout.MAX_GENE_COUNT]
    return max(rate, dropout.measure_residual_dropout(values[np.ix_(rows, columns)]))
