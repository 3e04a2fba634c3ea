"""CLR (context likelihood of relatedness): mutual information (MI) as z-scores for each of its two genes.

    score(i, j) = sqrt(z_i² + z_j²)        z_i = max(0, (MI(i, j) - mean_i) / sd_i)

The mean and the sample SD are those of gene i's background distribution: a regulator's MI with every other
gene, or another gene's MI with the regulators. Constant genes are excluded from every background.
This is minet's formula since 2013, not that of its 2010 release.
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.mutual_information import (
    PARAMETERS,
    compute_mutual_information,
    estimate_information_cost,
)

# Relative to the raw sum of squares. A smaller centred sum is the rounding error of equal values.
MIN_RELATIVE_VARIANCE = 1e-12


def fit(problem: Problem, estimator: str, discretization: str) -> Floats:
    """Return the non-negative CLR scores as regulators × genes. METHOD lists the parameters."""
    scores, is_variable = compute_mutual_information(
        problem, estimator, discretization, progress_fraction=0.8
    )
    regulators = problem.regulators
    gene_count = scores.shape[1]
    means = np.zeros(gene_count, scores.dtype)
    inverse_sds = np.zeros(gene_count, scores.dtype)
    means[regulators], inverse_sds[regulators] = _compute_background(scores, int(is_variable.sum()) - 1)
    other_genes = np.setdiff1d(np.arange(gene_count), regulators, assume_unique=True)
    variable_regulator_count = int(is_variable[regulators].sum())
    for block in split_into_blocks(len(other_genes), 256):
        genes = other_genes[block]
        means[genes], inverse_sds[genes] = _compute_background(scores[:, genes].T, variable_regulator_count)

    def standardize_block(rows: slice) -> None:
        information = scores[rows]
        row_genes = regulators[rows, None]
        target_z_scores = np.maximum(information - means, 0) * inverse_sds
        regulator_z_scores = np.maximum(information - means[row_genes], 0) * inverse_sds[row_genes]
        scores[rows] = np.sqrt(target_z_scores**2 + regulator_z_scores**2)

    row_blocks = split_into_blocks(len(regulators), 2**16 // gene_count)
    run_in_threads(standardize_block, row_blocks, problem.cores, problem.progress, progress_fraction=0.2)
    return scores


def _compute_background(information: Floats, value_count: int) -> tuple[Floats, Floats]:
    """Return each row's mean and 1 / SD (0 if constant) over `value_count` entries; the others must be 0."""
    means = information.sum(axis=1) / max(value_count, 1)
    raw_squares = np.vecdot(information, information)
    centered_squares = raw_squares - value_count * means**2
    has_variance = centered_squares > MIN_RELATIVE_VARIANCE * raw_squares
    inverse_variances = np.divide(
        value_count - 1, centered_squares, out=np.zeros_like(means), where=has_variance
    )
    return means, np.sqrt(inverse_variances)


def estimate_cost(size: Size, estimator: str, discretization: str) -> Cost:
    """Return the cost of the MI matrix and its standardization in place."""
    seconds, memory_mb = estimate_information_cost(size, estimator)
    return Cost(seconds + size.regulator_count * size.gene_count * 8e-9, memory_mb)


METHOD = Method(
    summary="Mutual information as z-scores against each gene's background",
    citation="Faith et al. (2007), PLoS Biology 5(1):e8",
    fit=fit,
    cost=estimate_cost,
    directed=False,
    parameters=PARAMETERS,
)
