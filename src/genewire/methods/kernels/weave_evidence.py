"""The two kinds of evidence in weave: whitened correlations, and partial correlations across a time step."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.methods.base import Problem
from genewire.methods.kernels.estimators import MIN_SQUARED_NORM, compute_squared_norms
from genewire.methods.kernels.spectrum import (
    ROWS_PER_BLOCK,
    compute_spectrum,
    multiply_rows,
    standardize_expression,
)
from genewire.methods.kernels.streaming import compute_full_spectrum, compute_leading_components
from genewire.stats.correlation import compute_partial_covariances
from genewire.stats.redundancy import compute_redundancy
from genewire.stats.standardize import normalize_rows

MAX_FULL_PCA_RANK = 2500  # with more samples and more genes than this, the PCA is truncated
LEADING_COMPONENT_COUNT = 128  # of a truncated PCA
SINGLE_CELL_REDUNDANCY = 7  # single cells are whitened for this redundancy instead of the measured one
MIN_TIME_STEPS = 5  # with fewer, a partial correlation given a third variable carries almost no information
MIN_RELIABILITY = 0.02  # the estimate from a few time steps is too noisy ever to establish 0
MIN_RESIDUAL_VARIANCE = 1e-6  # a gene's residual variance may be nothing but rounding error


class WhitenedExpression(NamedTuple):
    """A whitened correlation is the dot product of two embeddings, plus any residual correlation."""

    embedding: Floats  # genes × components
    redundancy: float  # the effective number of copies of an average gene
    residual_correlations: Floats | None = None  # regulators × genes: the part beyond a truncated PCA


def whiten(
    problem: Problem, damping: float, progress_fraction: float, cell_weight: float = 0
) -> WhitenedExpression:
    """Partially whiten the genes: a principal component's variance d becomes d / (1 + strength × d).

    Args:
        problem: The data, which may be sparse.
        damping: Divides the strength, which grows with the redundancy of the genes.
        progress_fraction: This step's fraction of the fit.
        cell_weight: From 0 for bulk samples to 1 for single cells.
    """
    sample_count, gene_count = problem.expression.values.shape
    if min(sample_count, gene_count) > MAX_FULL_PCA_RANK:
        return _whiten_with_truncated_pca(problem, damping, progress_fraction, cell_weight)
    clip_limit = _compute_clip_limit(sample_count, cell_weight)
    if sample_count > MAX_FULL_PCA_RANK:
        variances, coordinates = compute_full_spectrum(problem, progress_fraction, clip_limit)
    else:
        problem = replace(problem, expression=problem.expression.to_dense())
        standardized = standardize_expression(problem, "pearson", progress_fraction / 4)
        if cell_weight:
            np.clip(standardized, -clip_limit, clip_limit, out=standardized)
        variances, coordinates = compute_spectrum(
            standardized, np.arange(gene_count), problem, progress_fraction * 3 / 4
        )
    redundancy = compute_redundancy(variances, sample_count)
    variable_gene_count = round(variances.sum())
    strength = _compute_whitening_strength(
        redundancy, variable_gene_count, sample_count, damping, cell_weight
    )
    coordinates /= np.sqrt(1 + variances * strength)
    normalize_rows(coordinates, min_norm=MIN_SQUARED_NORM**0.5, out=coordinates)
    if min(problem.original_sample_count, gene_count) > MAX_FULL_PCA_RANK:
        return _truncate_embedding(coordinates, redundancy, problem)
    return WhitenedExpression(coordinates, redundancy)


def _truncate_embedding(embedding: Floats, redundancy: float, problem: Problem) -> WhitenedExpression:
    """Keep the leading components, and move the others into the regulators' residual correlations.

    The regulators' whitened correlations are unchanged. A subsample's neighbours are then searched as
    those of its larger data set were, and at a fraction of the cost.
    """
    leading, remaining = np.hsplit(embedding, [LEADING_COMPONENT_COUNT])
    residual_correlations = multiply_rows(remaining[problem.regulators], remaining, problem)
    return WhitenedExpression(np.ascontiguousarray(leading), redundancy, residual_correlations)


def _compute_clip_limit(sample_count: int, cell_weight: float) -> float:
    """Return the bound on a unit-norm gene's values in single cells: 1% of its variance, or 3 SD if larger.

    Without it, one cell with a burst of two rare genes would produce one of the strongest edges.
    """
    return max(0.1, 3 / sample_count**0.5) / cell_weight if cell_weight else np.inf


def _compute_whitening_strength(
    redundancy: float, gene_count: int, sample_count: int, damping: float, cell_weight: float
) -> float:
    """Return the whitening strength, which is 0 for independent genes and lower for few samples.

    In single cells the components below the programmes are count noise, so the programmes are reduced only
    to about that level. Their measured redundancy is not used, because it reflects the sequencing depth.
    """
    redundancy += cell_weight * (SINGLE_CELL_REDUNDANCY - redundancy)
    return (redundancy - 1) / damping * min(1, (sample_count - 1) / max(gene_count, 1))


def _whiten_with_truncated_pca(
    problem: Problem, damping: float, progress_fraction: float, cell_weight: float
) -> WhitenedExpression:
    """Whiten the leading components exactly, and the others by a linear approximation.

    For those others, d / (1 + strength × d) is replaced by `intercept + slope × d`, which needs only the
    residual correlations and not their eigenvectors.
    """
    regulators = problem.regulators
    sample_count = len(problem.expression.values)
    clip_limit = _compute_clip_limit(sample_count, cell_weight)
    variances, coordinates, correlations, gene_scales, squared_norms = compute_leading_components(
        problem, LEADING_COMPONENT_COUNT, regulators, progress_fraction, clip_limit
    )
    is_variable = gene_scales > 0
    gene_count = max(int(is_variable.sum()), 1)
    residual_variances = np.maximum(squared_norms - compute_squared_norms(coordinates), MIN_RESIDUAL_VARIANCE)
    # The mean variance of the remaining components, and the part of a variance that is sampling noise.
    tail_variance = float(residual_variances.sum()) / max(gene_count - len(variances), 1)
    noise_variance = tail_variance * gene_count / sample_count
    excess_squares = np.maximum(variances - noise_variance, tail_variance) ** 2 - tail_variance**2
    redundancy = max(1, tail_variance**2 + float(np.sum(excess_squares)) / gene_count)
    strength = _compute_whitening_strength(redundancy, gene_count, sample_count, damping, cell_weight)

    noise_attenuation = 1 / (1 + strength * noise_variance)
    slope = noise_attenuation / (1 + strength * noise_attenuation * tail_variance) ** 2
    intercept = slope * strength * noise_attenuation * tail_variance**2
    embedding = coordinates * np.sqrt(np.maximum(1 / (1 + strength * variances) - intercept / variances, 0))
    whitened_norms = np.sqrt(compute_squared_norms(embedding) + slope * residual_variances + intercept)
    scales = (is_variable / whitened_norms).astype(np.float32)

    def convert_to_residuals(rows: slice) -> None:
        correlations[rows] -= coordinates[regulators[rows]] @ coordinates.T
        correlations[rows] *= slope * scales[regulators[rows], None] * scales

    run_in_threads(convert_to_residuals, split_into_blocks(len(regulators), ROWS_PER_BLOCK), problem.cores)
    return WhitenedExpression((embedding * scales[:, None]).astype(np.float32), redundancy, correlations)


def compute_lagged_evidence(problem: Problem, out: Floats, progress_fraction: float) -> float:
    """Compute the squared partial correlation of regulator(t) and target(t + 1), given target(t).

    Args:
        problem: A time series.
        out: Regulators × genes, which receives the squared partial correlations.
        progress_fraction: This step's fraction of the fit.

    Returns:
        The reliability of the evidence, in (0, 1): the fraction of its sum of squares that exceeds the
        expectation for independent genes.
    """
    regulators = problem.regulators
    values, earlier_rows, later_rows = problem.expression.to_dense().get_lagged_values(1, "weave's lag")
    gene_count = values.shape[1]

    def standardize_samples(rows: Ints) -> Floats:
        subproblem = replace(problem, expression=replace(problem.expression, values=values[rows]))
        return standardize_expression(subproblem, "pearson", progress_fraction / 8)

    earlier = standardize_samples(earlier_rows)
    later = standardize_samples(later_rows)
    earlier_regulators = earlier if len(regulators) == gene_count else earlier[regulators]
    sums_of_squares = np.empty(gene_count)

    def fill_columns(targets: slice) -> None:
        simultaneous_correlations = earlier_regulators @ earlier[targets].T
        autocorrelations = np.vecdot(earlier[targets], later[targets])
        lagged_correlations = earlier_regulators @ later[targets].T
        evidence = (
            compute_partial_covariances(lagged_correlations, simultaneous_correlations, autocorrelations) ** 2
        )
        regulator_variances = 1 + MIN_RESIDUAL_VARIANCE - simultaneous_correlations**2
        target_variances = 1 + MIN_RESIDUAL_VARIANCE - autocorrelations**2
        evidence /= regulator_variances * target_variances
        # `fit` raises this to a small power, which would magnify rounding error near 0.
        out[:, targets] = np.maximum(evidence, MIN_RESIDUAL_VARIANCE**2)
        sums_of_squares[targets] = np.sum(evidence**2, axis=0)

    target_blocks = split_into_blocks(gene_count, ROWS_PER_BLOCK)
    run_in_threads(fill_columns, target_blocks, problem.cores, problem.progress, progress_fraction * 3 / 4)
    step_count = len(earlier_rows)
    # The expected sum of r⁴ for independent normal genes, plus a correction for heavy tails: two genes' rare
    # extreme values can coincide.
    null_sum = len(regulators) * (gene_count - 1) * 3 / (step_count * (step_count - 2))
    null_sum += _sum_excess_kurtoses(earlier_regulators) * _sum_excess_kurtoses(later) / step_count**3
    return max(1 - null_sum / max(sums_of_squares.sum(), null_sum), MIN_RELIABILITY)


def _sum_excess_kurtoses(standardized: Floats) -> float:
    """Return the sum of the positive excess kurtoses of rows with mean 0 and norm 1."""
    fourth_powers = np.einsum("gs,gs,gs,gs->g", standardized, standardized, standardized, standardized)
    return np.maximum(standardized.shape[1] * fourth_powers - 3, 0).sum()
