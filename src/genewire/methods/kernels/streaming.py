"""Correlations and PCA of genes over more samples than fit in memory, one block of samples at a time.

The values may be dense or sparse. Time is linear in the number of samples, and memory is independent of it.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import limit_blas_threads, run_in_threads, split_into_blocks
from genewire.core import storage
from genewire.methods.base import Problem
from genewire.methods.kernels.spectrum import (
    ROWS_PER_BLOCK,
    Spectrum,
    compute_spectrum,
    decompose_in_one_thread,
    standardize_expression,
)
from genewire.methods.kernels.standardized_blocks import StandardizedBlock, StandardizedReader
from genewire.stats.pca import compute_nystrom_coordinates

SAMPLES_PER_BLOCK = 2048
INITIAL_SAMPLE_COUNT = 1000  # the subspace iteration starts from the PCA of about this many samples


class LeadingComponents(NamedTuple):
    """A truncated PCA of the standardized genes, and the other results of the same pass over the data."""

    variances: Floats  # in descending order
    coordinates: Floats  # genes × components
    correlations: Floats  # requested genes × all genes
    scales: Floats  # per gene, as in `GeneScaling`
    squared_norms: Floats  # per standardized gene: 1, unless it is constant or was clipped


class GeneScaling(NamedTuple):
    """`(values - means) * scales` gives each gene mean 0 and norm 1. A constant gene's scale is 0."""

    means: Floats
    scales: Floats

    @classmethod
    def from_problem(cls, problem: Problem, progress_fraction: float) -> "GeneScaling":
        """Compute the scaling in one pass over the samples, which is `progress_fraction` of the fit."""
        scaling = cls(*storage.compute_column_scaling(problem.expression.values))
        problem.progress(progress_fraction)
        return scaling


def multiply_correlation_matrix(
    problem: Problem,
    scaling: GeneScaling,
    genes: Ints,
    directions: Floats,
    progress_fraction: float,
    clip_limit: float = np.inf,
) -> tuple[Floats, Floats]:
    """Compute rows and projections of the genes' correlation matrix R, in one pass and without forming R.

    Args:
        problem: Provides the values, the cores and the progress callback.
        scaling: The standardization of the genes.
        genes: The rows of R to compute.
        directions: Genes × directions to project R onto. Its dtype is the precision of the result.
        progress_fraction: This step's fraction of the fit.
        clip_limit: Standardized values are clipped to ± this.

    Returns:
        `R[genes]` stacked on top of `directions.T @ R`, and the diagonal of R.
    """
    from scipy.sparse import vstack

    values = problem.expression.values
    sample_count, gene_count = values.shape
    reader = StandardizedReader(values, *scaling, clip_limit, directions.dtype)
    # Until the end, the genes are in `reader.gene_order`.
    column_by_gene = np.argsort(reader.gene_order)
    directions = directions[reader.gene_order]
    products = np.zeros((len(genes) + directions.shape[1], gene_count), directions.dtype)
    diagonal = np.zeros(gene_count)
    dense_count = reader.dense_count
    dense_buffer = np.empty((SAMPLES_PER_BLOCK, dense_count), directions.dtype)
    projection_buffer = np.empty((SAMPLES_PER_BLOCK, len(products)), directions.dtype)

    def accumulate_block(samples: slice) -> None:
        block_size = samples.stop - samples.start
        dense = dense_buffer[:block_size]
        projections = projection_buffer[:block_size]

        def project_rows(rows: slice) -> Any:
            sample_rows = slice(samples.start + rows.start, samples.start + rows.stop)
            block = reader.read_rows(sample_rows, out=dense[rows])
            projections[rows, : len(genes)] = block.take_columns(column_by_gene[genes])
            projections[rows, len(genes) :] = block.multiply(directions)
            return block.sparse

        sparse_chunks = run_in_threads(
            project_rows, split_into_blocks(block_size, ROWS_PER_BLOCK), problem.cores
        )
        block = StandardizedBlock(dense, vstack(sparse_chunks).tocsc(), reader.offsets)
        projection_sums = projections.sum(axis=0)

        def accumulate_columns(columns: slice) -> None:
            block_products, block_squares = block.multiply_columns(projections, projection_sums, columns)
            products[:, columns] += block_products
            diagonal[columns] += block_squares

        run_in_threads(accumulate_columns, block.split_columns(), problem.cores)
        problem.progress(progress_fraction * block_size / sample_count)

    for samples in split_into_blocks(sample_count, SAMPLES_PER_BLOCK):
        accumulate_block(samples)
    for rows in split_into_blocks(len(products), ROWS_PER_BLOCK):
        products[rows] = products[rows].take(column_by_gene, axis=1)
    return products, diagonal[column_by_gene]


def compute_full_spectrum(problem: Problem, progress_fraction: float, clip_limit: float = np.inf) -> Spectrum:
    """Return all principal components, from the genes × genes correlation matrix.

    The parameters are those of `multiply_correlation_matrix`.
    """
    genes = np.arange(problem.expression.values.shape[1])
    scaling = GeneScaling.from_problem(problem, progress_fraction / 5)
    no_directions = np.empty((len(genes), 0), problem.precision)
    correlations, _ = multiply_correlation_matrix(
        problem, scaling, genes, no_directions, progress_fraction * 4 / 5, clip_limit
    )
    variances, loadings = decompose_in_one_thread(correlations)
    del correlations  # frees the memory for the coordinates
    return Spectrum(variances, loadings * np.sqrt(variances) * (scaling.scales > 0)[:, None])


def compute_leading_components(
    problem: Problem, component_count: int, genes: Ints, progress_fraction: float, clip_limit: float = np.inf
) -> LeadingComponents:
    """Return a truncated PCA in single precision, and the correlations of `genes` with all genes.

    The components of a subsample are refined by two rounds of subspace iteration over all samples.

    Args:
        problem: Provides the values, the cores and the progress callback.
        component_count: The maximum number of components.
        genes: The genes whose correlations are computed during the last round. It may be empty.
        progress_fraction: This step's fraction of the fit.
        clip_limit: Standardized values are clipped to ± this.
    """
    directions = _compute_initial_directions(problem, component_count)
    scaling = GeneScaling.from_problem(problem, progress_fraction / 10)
    total_work = len(genes) + 4 * component_count
    for correlated_genes in (genes[:0], genes):
        with limit_blas_threads(1):
            basis = np.linalg.qr(directions).Q
        round_work = len(correlated_genes) + 2 * component_count
        round_fraction = progress_fraction * 9 / 10 * round_work / total_work
        products, squared_norms = multiply_correlation_matrix(
            problem, scaling, correlated_genes, basis, round_fraction, clip_limit
        )
        directions = products[len(correlated_genes) :].T
    with limit_blas_threads(1):
        variances, coordinates = compute_nystrom_coordinates(basis, directions)
    return LeadingComponents(variances, coordinates, products[: len(genes)], scaling.scales, squared_norms)


def _compute_initial_directions(problem: Problem, component_count: int) -> Floats:
    """Return the leading coordinates (genes × components, float32) from evenly spaced samples."""
    dataset = problem.expression
    sample_count, gene_count = dataset.values.shape
    subsample = dataset.select_samples(
        np.arange(0, sample_count, max(sample_count // INITIAL_SAMPLE_COUNT, 1))
    )
    subproblem = replace(problem, expression=subsample.to_dense(), precision=np.float32)
    standardized = standardize_expression(subproblem, "pearson", progress_fraction=0)
    spectrum = compute_spectrum(standardized, np.arange(gene_count), subproblem, progress_fraction=0)
    return spectrum.coordinates[:, :component_count].copy()
