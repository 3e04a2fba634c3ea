"""Run the standardization and PCA of `genewire.stats` on a problem's cores, with progress reports.

Results are rounded identically on any number of cores. With standardized genes as the rows of Z = U √D Vᵀ,
the ridge coefficients of a gene y on them are U diag(√d / (d + penalty)) Vᵀ y. So whitening and every ridge
regression follow from one PCA.
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import limit_blas_threads, run_in_threads, split_into_blocks
from genewire.methods.base import Cost, Problem
from genewire.methods.kernels.estimators import CENTERING_FUNCTIONS, split_genes
from genewire.stats.pca import compute_coordinates, decompose_gram_matrix
from genewire.stats.standardize import normalize_rows

ROWS_PER_BLOCK = 256  # of a matrix product that one thread computes


class Spectrum(NamedTuple):
    """A PCA of genes over samples."""

    variances: Floats  # d, in descending order
    coordinates: Floats  # genes × components: Vᵀ y, which for a row of Z is its row of U √D


def standardize_expression(problem: Problem, correlation_type: str, progress_fraction: float) -> Floats:
    """Return genes × samples with rows of mean 0 and norm 1, whose dot products are correlations.

    Args:
        problem: Has dense values, and sets the precision of the result. A constant gene becomes 0.
        correlation_type: "pearson" to standardize the values, or "spearman" to standardize their ranks.
        progress_fraction: This step's fraction of the fit.
    """
    values = problem.expression.values
    sample_count, gene_count = values.shape
    center = CENTERING_FUNCTIONS[correlation_type]
    standardized = np.empty((gene_count, sample_count), problem.precision)

    def standardize_block(genes: slice) -> None:
        centered = center(np.ascontiguousarray(values[:, genes].T, dtype=np.float64))
        normalize_rows(centered, out=standardized[genes])

    gene_blocks = split_genes(gene_count, sample_count)
    run_in_threads(standardize_block, gene_blocks, problem.cores, problem.progress, progress_fraction)
    return standardized


def compute_spectrum(
    standardized: Floats, fitted_genes: Ints, problem: Problem, progress_fraction: float
) -> Spectrum:
    """Return the PCA of the rows `fitted_genes` of `standardized`, with the coordinates of all its rows."""

    def multiply_with_progress(left: Floats, right: Floats, work_fraction: float) -> Floats:
        return multiply_rows(left, right, problem, progress_fraction * work_fraction)

    return Spectrum(
        *compute_coordinates(standardized, fitted_genes, multiply_with_progress, decompose_in_one_thread)
    )


def multiply_rows(left: Floats, right: Floats, problem: Problem, progress_fraction: float = 0) -> Floats:
    """Return `left @ right.T`, computed in blocks of rows on the cores of `problem`."""
    product = np.empty((len(left), len(right)), left.dtype)

    def multiply_block(rows: slice) -> None:
        np.matmul(left[rows], right.T, out=product[rows])

    row_blocks = split_into_blocks(len(left), ROWS_PER_BLOCK)
    run_in_threads(multiply_block, row_blocks, problem.cores, problem.progress, progress_fraction)
    return product


def decompose_in_one_thread(gram: Floats) -> tuple[Floats, Floats]:
    """Return `decompose_gram_matrix(gram)`, with rounding that does not depend on the core count."""
    with limit_blas_threads(1):
        return decompose_gram_matrix(gram)


def estimate_spectrum_cost(sample_count: int, gene_count: int, fitted_gene_count: int) -> Cost:
    """Return the cost of `standardize_expression` and `compute_spectrum`, including the input's memory.

    The constants are fitted to timings on one AVX2 core.
    """
    value_count = sample_count * gene_count
    rank = min(sample_count, fitted_gene_count)
    seconds = value_count * 2e-8 + (value_count + gene_count * rank) * rank * 5e-11 + rank**3 * 1.5e-10
    copied_value_count = sample_count * fitted_gene_count if fitted_gene_count < gene_count else 0
    return Cost(seconds, 8e-6 * (2 * value_count + copied_value_count + 2 * gene_count * rank + 3 * rank**2))
