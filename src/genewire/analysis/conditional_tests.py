"""Per-pair tests of the null hypothesis that the structure of the samples explains two genes' association.

Surrogate data gives one null distribution for all pairs. It is too narrow for two genes that load on a
batch, a rhythm or the replicate groups more than other genes do, or whose outliers coincide. These tests
use ranks of the residuals from any well-separated clusters of samples. A pair must pass one of them:

- the partial correlation given all other genes, which suits sparse networks and trees;
- the correlation within two sample groups, which suits large regulons, whose partial correlations are small;
- the correlation of one gene with the square of the other, for links that are not monotonic.

`standardized` is genes × samples, with rows of mean 0 and norm 1.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.analysis.clusters import find_clusters
from genewire.analysis.components import (
    MIN_RESIDUAL_NORM,
    compute_components,
    compute_marchenko_pastur_edge,
    compute_noise_variance,
    standardize_genes,
)
from genewire.analysis.empirical_null import (
    MAX_CORRELATION,
    build_group_indicators,
    combine_gene_variances,
    compute_background_squares,
    estimate_null_variance,
    select_reference_genes,
    to_row_pairs,
)
from genewire.stats.correlation import (
    compute_correlation_p_values,
    compute_pair_products,
    compute_partial_correlations,
)
from genewire.stats.ranks import compute_centered_ranks
from genewire.stats.standardize import compute_row_norms

# In units of a noise component's variance. Less leaves too little of a regulon, and more leaves batches in.
RIDGE_PENALTY = 1
QUADRATIC_PENALTY = 100  # multiplies that test's p-values, since few links are not monotonic
MIN_BATCH_DISTANCE = 3.5  # in standard deviations; the halves of a normal distribution are 2.7 apart
MAX_CLUSTER_AXIS_COUNT = 8  # more axes let a small cluster of samples stand out by chance
NOISE_EDGE_FACTOR = 1.3  # axes for clustering exceed the largest variance of pure noise by this factor
MIN_RESIDUAL_VARIANCE_PRODUCT = 1e-6  # for genes that the two sample groups explain entirely
BLOCK_VALUE_COUNT = 2**18


def compute_conditional_p_values(values: Floats, gene_count: int, pairs: Ints, cores: int = 1) -> Floats:
    """Return the smallest p-value of the three tests for each pair.

    Args:
        values: Samples × genes; for a lagged test, samples × (genes, then the genes one time point later).
        gene_count: The number of genes.
        pairs: 2 × pairs gene indices, into the first and the last `gene_count` columns respectively.
        cores: The maximum number of threads.
    """
    residuals = standardize_genes(values)
    for samples in find_sample_clusters(residuals):
        residuals[:, samples] -= residuals[:, samples].mean(axis=1, keepdims=True)
    # A gene that is constant in every cluster leaves only rounding error, whose ranks would be noise.
    residuals *= compute_row_norms(residuals) > MIN_RESIDUAL_NORM
    standardized = compute_rank_scores(residuals.T)
    row_pairs = to_row_pairs(pairs, len(standardized), gene_count)
    reference_genes = select_reference_genes(len(standardized))
    return np.minimum(
        compute_partial_p_values(standardized, row_pairs, reference_genes),
        compute_within_group_p_values(standardized, row_pairs, reference_genes, cores),
    )


def find_sample_clusters(standardized: Floats) -> list[Ints]:
    """Return the sample indices of each well-separated cluster, such as a batch.

    Clusters are sought on the leading principal axes that exceed the Marchenko-Pastur edge, or on the first.
    """
    gene_count, sample_count = standardized.shape
    variances, axes = compute_components(standardized)
    if not len(axes):
        return [np.arange(sample_count)]
    is_signal = variances > NOISE_EDGE_FACTOR * compute_marchenko_pastur_edge(gene_count, sample_count)
    axis_count = np.clip(is_signal.sum(), 1, MAX_CLUSTER_AXIS_COUNT)
    embedding = axes[:axis_count].T * np.sqrt(variances[:axis_count], dtype=float)
    return find_clusters(embedding, MIN_BATCH_DISTANCE)


def compute_rank_scores(values: Floats) -> Floats:
    """Return the standardized van der Waerden scores (genes × samples) of `values` (samples × genes).

    Tied values get the same score, unlike in `stats.quantiles.compute_normal_scores`.
    """
    sample_count, gene_count = values.shape
    # An average rank is a multiple of 1/2, so there are 2 × sample_count - 1 possible scores.
    quantiles = ndtri(np.arange(2, 2 * sample_count + 1) / (2 * sample_count + 2))
    scores = np.empty((gene_count, sample_count), np.float32)
    for genes in split_into_blocks(gene_count, BLOCK_VALUE_COUNT // sample_count):
        centered_ranks = compute_centered_ranks(np.ascontiguousarray(values[:, genes].T))
        quantile_indices = (2 * centered_ranks).astype(int) + sample_count - 1
        scores[genes] = standardize_genes(quantiles[quantile_indices].T)
    return scores


def compute_partial_correlation_factors(standardized: Floats) -> Floats:
    """Return genes × components factors whose inner products are ridge partial correlations.

    With correlation matrix C and precision matrix P = (C + ridge I)⁻¹, the product of rows i ≠ j is
    -P[i, j] / sqrt(P[i, i] P[j, j]).
    """
    variances, axes = compute_components(standardized)
    ridge = RIDGE_PENALTY * compute_noise_variance(standardized)
    factors = standardized @ (axes / np.sqrt(variances + ridge)[:, None]).T
    return factors / np.sqrt(1 - np.vecdot(factors, factors))[:, None]


def compute_partial_p_values(standardized: Floats, pairs: Ints, reference_genes: Ints) -> Floats:
    """Return two-sided p-values of the partial correlations of `pairs` (2 × pairs rows of `standardized`).

    This is a z-test, whose empirical null variance is the trimmed mean square of the partial correlations
    among the `reference_genes`.
    """
    factors = compute_partial_correlation_factors(standardized)
    is_variable = standardized[reference_genes].any(axis=1)  # constant genes would shrink the null variance
    reference_factors = factors[reference_genes[is_variable]]
    null_correlations = (reference_factors @ reference_factors.T)[np.triu_indices(len(reference_factors), 1)]
    null_variance = estimate_null_variance(null_correlations**2) if len(null_correlations) else 1
    correlations = compute_pair_products(factors, factors, pairs[0], pairs[1]).astype(float)
    return 2 * ndtr(-np.abs(correlations) / np.sqrt(null_variance))


def compute_within_group_p_values(
    standardized: Floats, pairs: Ints, reference_genes: Ints, cores: int = 1
) -> Floats:
    """Return the smaller p-value of two t-tests for each of `pairs` (2 × pairs rows of `standardized`).

    One tests the correlation within two sample groups: those in which the `reference_genes` that correlate
    with the pair are high, and low. That removes a batch, but leaves most of a regulon's continuous
    variation. It is one-sided, in the direction of the overall correlation. The other tests the correlation
    of either gene with the square of the other.
    """
    reference_correlations = standardized @ standardized[reference_genes].T
    reference_correlations[reference_genes, np.arange(len(reference_genes))] = 0
    degrees_of_freedom = _estimate_degrees_of_freedom(standardized, reference_correlations, pairs)

    # Genes × samples. Cubing lets each gene's strongest correlations define its module, with their signs.
    module_scores = (reference_correlations**2 * reference_correlations) @ standardized[reference_genes]
    is_reference = np.isin(np.arange(len(standardized)), reference_genes)
    standardized_squares = standardize_genes(standardized.T**2)
    p_values = np.empty(pairs.shape[1])

    def test_block(block: slice) -> None:
        first_genes, second_genes = pairs[:, block]
        first, second = standardized[pairs[:, block]]
        correlations = np.vecdot(first, second)
        signs = np.sign(correlations)

        # The pair itself must not define the groups.
        pair_weights = correlations[:, None] ** 3
        first_module = module_scores[first_genes]
        second_module = module_scores[second_genes]
        for module, partners, partner_genes in (
            (first_module, second, second_genes),
            (second_module, first, first_genes),
        ):
            rows = np.flatnonzero(is_reference[partner_genes])
            module[rows] -= pair_weights[rows] * partners[rows]
        second_module *= signs[:, None]
        indicators = build_group_indicators(np.add(first_module, second_module, out=first_module))
        partial_correlations = compute_partial_correlations(
            correlations,
            np.vecdot(first, indicators),
            np.vecdot(second, indicators),
            MIN_RESIDUAL_VARIANCE_PRODUCT,
        )
        within_correlations = (signs * partial_correlations).clip(0, np.abs(correlations))
        quadratic_correlations = np.maximum(
            np.abs(np.vecdot(first, standardized_squares[second_genes])),
            np.abs(np.vecdot(second, standardized_squares[first_genes])),
        )
        statistics = np.array([within_correlations, quadratic_correlations], float).clip(max=MAX_CORRELATION)
        within_p_values, quadratic_p_values = compute_correlation_p_values(
            statistics, degrees_of_freedom[block]
        )
        p_values[block] = np.minimum(within_p_values / 2, QUADRATIC_PENALTY * quadratic_p_values)

    pair_blocks = split_into_blocks(pairs.shape[1], BLOCK_VALUE_COUNT // standardized.shape[1])
    run_in_threads(test_block, pair_blocks, cores)
    return p_values


def _estimate_degrees_of_freedom(standardized: Floats, reference_correlations: Floats, pairs: Ints) -> Floats:
    """Return each pair's effective degrees of freedom: 1 / its null variance, at most the sample count.

    The variance follows from each gene's `reference_correlations` (genes × reference genes), which discounts
    a factor that most genes share.
    """
    gene_variances = estimate_null_variance(compute_background_squares(reference_correlations), axis=1)
    is_variable = standardized.any(axis=1)
    mean_variance = gene_variances[is_variable].mean() if is_variable.any() else 1
    pair_variances = combine_gene_variances(gene_variances[pairs[0]], gene_variances[pairs[1]], mean_variance)
    return 1 / np.maximum(pair_variances, mean_variance).clip(1 / standardized.shape[1])
