"""The within-cluster test: q-values without refits, for thousands of single cells.

The null hypothesis of a pair of genes is that they are uncorrelated within clusters of similar cells, at
equal sequencing depth. Each gene is scaled to norm 1 over all cells, and regressed on a cubic polynomial of
log depth within each cluster. With c the sum of the products of two genes' residuals, and b(i) the fraction
of gene i's variance that clusters and depth explain, the statistic of the two-sided z-test is

    z = (|c| - LEAKAGE_FRACTION sqrt(b(i) b(j))) / sqrt(variance of c)

The variance is the larger of two estimates. One is the sum of the squared products (a sandwich estimate),
which low counts raise. The other is the variance under permutation within clusters, times an inflation factor
from the two genes' correlations with random reference genes (an empirical null). That factor absorbs donors,
batches and gradients that affect a large fraction of the genes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import ProgressCallback, limit_blas_threads, run_in_threads, split_into_blocks
from genewire._util.progress import show_progress
from genewire.core.dataset import Dataset, Size
from genewire.core.scores import RankedEdges, count_pairs
from genewire.core.storage import MIN_VARIANCE, ExpressionMatrix, compute_column_coefficients
from genewire.inference.run import Inference
from genewire.methods.base import Problem
from genewire.stats.fdr import compute_q_values

COMPONENT_COUNT = 64  # principal components on which the cells are clustered
DEPTH_POLYNOMIAL_DEGREE = 3
LEAKAGE_FRACTION = 0.2  # of the between-cluster covariance, which misassigned cells may leave within clusters
REFERENCE_GENE_COUNT = 400
SHARED_FACTOR_GENE_FRACTION = 0.1  # a factor in this fraction of the genes is structure of the cells, no link
# A pair whose genes are both more inflated than the median gene is inflated further, up to this factor.
# Beyond it they may be a regulon, which slightly affects every other gene through the size factors.
MAX_JOINT_INFLATION = 8
TESTED_EDGES_PER_GENE = 3  # support seldom reaches beyond the first
CELLS_PER_BLOCK = 1024  # whose residuals are in memory at once
CHUNK_SIZE = 128  # cells or pairs that one thread takes at a time; they stay in the CPU cache
GENES_PER_CHUNK = 512  # that one thread multiplies with the reference genes

# The fractions of the work, for progress reports.
PCA_WORK = 0.35
RESIDUAL_WORK = 0.65


class ResidualSums(NamedTuple):
    """Sufficient statistics of the residuals, which are additive over clusters."""

    products: Floats  # per pair: the sum over cells of the product of its two residuals
    squared_products: Floats  # per pair
    permutation_variances: Floats  # per pair: the variance of `products` under permutation of the cells
    reference_products: Floats  # genes × reference genes
    reference_permutation_variances: Floats  # genes × reference genes
    residual_squares: Floats  # per gene


def estimate_fit_count(size: Size) -> int:
    """Return the cost of this test in fits of the default method, which is about one for any `size`."""
    return 1


def describe_q_values(dataset: Dataset) -> str:
    """Return the description of this test for the report's methods section."""
    return (
        "q-values are from a within-cluster test. Cells were put into well-separated clusters, on their "
        "leading principal components. An edge's "
        "q-value is Benjamini and Hochberg's, over all pairs of genes, for the correlation of its two genes "
        "within those clusters and at equal depth, against that of the same genes with random genes. "
        f"The strongest edges were tested, {TESTED_EDGES_PER_GENE} per gene; the others have a q-value of 1. "
        "A small q-value shows association, which is not yet regulation: a shared regulator or a chain of "
        "genes also gives one."
    )


def compute_edge_q_values(inference: Inference, dataset: Dataset, ranked: RankedEdges) -> Floats:
    """Return each edge's Benjamini-Hochberg q-value, corrected for all candidate pairs.

    Args:
        inference: Only its core count is used.
        dataset: Dense or sparse. It is read in blocks of cells.
        ranked: The edges, strongest first. Beyond `TESTED_EDGES_PER_GENE` per gene, they get a q-value of 1.
    """
    q_values = np.ones(len(ranked.rows))
    if not len(q_values):
        return q_values
    size = dataset.size
    tested = slice(TESTED_EDGES_PER_GENE * size.gene_count)
    endpoints = np.sort([dataset.regulator_indices[ranked.rows[tested]], ranked.columns[tested]], axis=0)
    pairs, pair_indices = np.unique(endpoints, axis=1, return_inverse=True)
    with show_progress("q-values") as progress:
        p_values = compute_within_cluster_p_values(dataset, pairs, inference.cores, progress)
    pair_q_values = compute_q_values(p_values, count_pairs(size.gene_count, size.regulator_count))
    q_values[tested] = pair_q_values[pair_indices.ravel()]
    return q_values


def compute_within_cluster_p_values(
    dataset: Dataset, pairs: Ints, cores: int = 1, progress: ProgressCallback = lambda fraction: None
) -> Floats:
    """Return the two-sided p-value of each of `pairs` (2 × pairs gene indices), in the module's z-test."""
    from genewire.analysis.clusters import find_clusters
    from genewire.methods.kernels.streaming import compute_leading_components

    gene_indices = np.arange(len(dataset.genes))
    problem = Problem(dataset, gene_indices, gene_indices, cores=cores, progress=progress)
    components = compute_leading_components(problem, COMPONENT_COUNT, gene_indices[:0], PCA_WORK)
    gene_scales = components.scales
    projection = components.coordinates / np.sqrt(components.variances) * gene_scales[:, None]
    reference_genes = _draw_reference_genes(gene_scales)

    def report_cells(cell_count: float) -> None:
        progress(RESIDUAL_WORK * cell_count / len(dataset.values))

    with limit_blas_threads(1):  # so that the rounding is the same on any number of cores
        embedding, log_depths = _embed_cells(dataset, projection.astype(np.float32), cores)
        cluster_sums = (
            _sum_residual_products(
                dataset.select_samples(rows),
                log_depths[rows],
                gene_scales,
                pairs,
                reference_genes,
                cores,
                report_cells,
            )
            for rows in find_clusters(embedding)
        )
        sums = next(cluster_sums)
        for addend in cluster_sums:
            sums = ResidualSums(*map(np.add, sums, addend))
    return _compute_p_values(sums, pairs, reference_genes)


def _draw_reference_genes(gene_scales: Floats) -> Ints:
    """Draw genes with probability proportional to variance, since rarely detected ones show no inflation."""
    keys = np.random.default_rng(0).exponential(size=len(gene_scales)) * gene_scales**2
    order = np.argsort(keys)
    return order[gene_scales[order] > 0][:REFERENCE_GENE_COUNT]


def _embed_cells(dataset: Dataset, projection: Floats, cores: int) -> tuple[Floats, Floats]:
    """Return the cells × components embedding under `projection` (genes × components), and the log depths.

    A cell's depth is its size factor if counts were read, and otherwise 1 + its number of detected genes.
    """
    sample_count = len(dataset.values)
    embedding = np.empty((sample_count, projection.shape[1]))
    detected_counts = np.empty(sample_count)

    def embed_rows(rows: slice) -> None:
        block = dataset.values[rows]
        embedding[rows] = block @ projection
        detected_counts[rows] = (block != 0).sum(axis=1, dtype=np.int32)

    run_in_threads(embed_rows, split_into_blocks(sample_count, CHUNK_SIZE), cores)
    depths = 1 + detected_counts if dataset.size_factors is None else dataset.size_factors
    return embedding, np.log(depths)


def _sum_residual_products(
    cluster: Dataset,
    log_depths: Floats,
    gene_scales: Floats,
    pairs: Ints,
    reference_genes: Ints,
    cores: int,
    report_cells: ProgressCallback,
) -> ResidualSums:
    """Regress one cluster's genes on depth, and return the sums of their residuals' products.

    Args:
        cluster: The cells of the cluster.
        log_depths: One value per cell of `cluster`.
        gene_scales: The factors that give each centred gene norm 1 over all clusters.
        pairs: 2 × pairs gene indices.
        reference_genes: The genes that every gene's residuals are multiplied with.
        cores: The maximum number of threads.
        report_cells: Called with the number of cells in each finished block.
    """
    design = np.vander(log_depths - log_depths.mean(), DEPTH_POLYNOMIAL_DEGREE + 1, increasing=True)
    basis = np.linalg.qr(design).Q.astype(cluster.values.dtype)
    products = np.zeros(pairs.shape[1])
    squared_products = np.zeros(pairs.shape[1])
    reference_products = np.zeros((len(gene_scales), len(reference_genes)))
    residual_squares = np.zeros(len(gene_scales))

    def accumulate_block(residuals: Floats) -> None:
        reference_residuals = residuals[reference_genes].T

        def accumulate_genes(genes: slice) -> None:
            residual_squares[genes] += np.vecdot(residuals[genes], residuals[genes])
            reference_products[genes] += residuals[genes] @ reference_residuals

        def accumulate_pairs(chunk: slice) -> None:
            cell_products = residuals[pairs[0, chunk]]
            cell_products *= residuals[pairs[1, chunk]]
            products[chunk] += np.einsum("pc->p", cell_products)
            squared_products[chunk] += np.vecdot(cell_products, cell_products)

        run_in_threads(accumulate_genes, split_into_blocks(len(residuals), GENES_PER_CHUNK), cores)
        run_in_threads(accumulate_pairs, split_into_blocks(pairs.shape[1], CHUNK_SIZE), cores)

    for residuals in _iterate_scaled_residuals(cluster.values, basis, gene_scales, cores):
        accumulate_block(residuals)
        report_cells(residuals.shape[1])

    # Under permutation, a sum of products has the variance |x|² |y|² / degrees of freedom.
    degrees_of_freedom = max(len(log_depths) - basis.shape[1], 1)
    variance_factors = residual_squares / np.sqrt(degrees_of_freedom)
    return ResidualSums(
        products=products,
        squared_products=squared_products,
        permutation_variances=variance_factors[pairs].prod(axis=0),
        reference_products=reference_products,
        reference_permutation_variances=np.outer(variance_factors, variance_factors[reference_genes]),
        residual_squares=residual_squares,
    )


def _iterate_scaled_residuals(
    values: ExpressionMatrix, basis: Floats, gene_scales: Floats, cores: int
) -> Iterator[Floats]:
    """Yield `gene_scales` times the residuals of `values` on `basis`, as float32 blocks of genes × cells.

    All blocks share one buffer, so each is valid only until the next is requested.
    """
    coefficients = compute_column_coefficients(values, basis)
    scales = gene_scales.astype(np.float32)
    buffer = np.empty((len(scales), min(len(basis), CELLS_PER_BLOCK)), np.float32)

    def compute_block(cells: slice) -> Floats:
        def fill_columns(columns: slice) -> None:
            rows = slice(cells.start + columns.start, cells.start + columns.stop)
            residuals = values[rows] - basis[rows] @ coefficients
            residuals *= scales
            buffer[:, columns] = residuals.T

        cell_count = cells.stop - cells.start
        run_in_threads(fill_columns, split_into_blocks(cell_count, CHUNK_SIZE), cores)
        return buffer[:, :cell_count]

    return map(compute_block, split_into_blocks(len(basis), CELLS_PER_BLOCK))


def _compute_p_values(sums: ResidualSums, pairs: Ints, reference_genes: Ints) -> Floats:
    """Return the p-values of the module's z-test, from the `sums` over all clusters."""
    from scipy.special import chdtri, ndtr

    # A gene's inflation factor compares an upper quantile of its squared z-scores with that of chi-squared.
    squared_z_scores = sums.reference_products**2 / sums.reference_permutation_variances.clip(MIN_VARIANCE)
    observed_quantiles = np.quantile(squared_z_scores, 1 - SHARED_FACTOR_GENE_FRACTION, axis=1)
    gene_inflation = (observed_quantiles / chdtri(1, SHARED_FACTOR_GENE_FRACTION)).clip(1)
    smaller_inflation, larger_inflation = np.sort(gene_inflation[pairs], axis=0)
    joint_inflation = smaller_inflation / np.median(gene_inflation[reference_genes])
    pair_inflation = larger_inflation * joint_inflation.clip(1, MAX_JOINT_INFLATION)
    variances = np.maximum(sums.squared_products, pair_inflation * sums.permutation_variances)

    explained_fractions = (1 - sums.residual_squares).clip(0)
    leakage = LEAKAGE_FRACTION * np.sqrt(explained_fractions[pairs].prod(axis=0))
    z_scores = (np.abs(sums.products) - leakage).clip(0) / np.sqrt(variances.clip(MIN_VARIANCE))
    return 2 * ndtr(-z_scores)
