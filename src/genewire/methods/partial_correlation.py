"""The partial correlation of a regulator and a gene, given all other regulators.

Correlations are shrunk towards 0 by the intensity of Schäfer and Strimmer (2005), over the pairs scored:

    Σ = (1 - λ) R + λ I        λ = sum of Var(r) / sum of r²

With P the inverse of Σ among the regulators, the score of two regulators is -P_ij / √(P_ii P_jj). Any other
gene j is added to the regulators on its own: with regression coefficients b = P Σ(·, j) and residual
variance s = 1 - Σ(j, ·) b, its scores are b_i / √(s P_ii + b_i²). P is never formed; it follows from the
regulators' PCA.
"""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.estimators import CENTERING_FUNCTIONS
from genewire.methods.kernels.pairs import compute_pairwise_matrix, order_regulators_first
from genewire.methods.kernels.spectrum import (
    Spectrum,
    compute_spectrum,
    estimate_spectrum_cost,
    standardize_expression,
)
from genewire.parameters import Parameter

MIN_SHRINKAGE = 1e-6  # keeps Σ invertible when genes are collinear
MIN_SUM_OF_SQUARED_CORRELATIONS = 1e-12  # up to this, λ would be a ratio of rounding errors, and is set to 1


def fit(problem: Problem, estimator: str) -> Floats:
    """Return the partial correlations of ranks ("spearman") or values ("pearson"), as regulators × genes."""
    regulators = problem.regulators
    standardized = standardize_expression(problem, estimator, progress_fraction=0.1)
    spectrum = compute_spectrum(standardized, regulators, problem, progress_fraction=0.4)
    variances, coordinates = spectrum
    shrinkage = estimate_shrinkage(standardized, regulators, spectrum)
    component_weights = (1 - shrinkage) / (shrinkage + (1 - shrinkage) * variances)
    # If j is itself a regulator, the same product gives b_i = -λ P_ij, and b_j = 1 - λ P_jj.
    regulator_coordinates = coordinates[regulators]
    scaled_precisions = 1 - np.einsum(  # λ P_ii
        "ik,ik,k->i", regulator_coordinates, regulator_coordinates, component_weights
    )
    explained_variances = np.einsum("ik,ik,k->i", coordinates, coordinates, component_weights * variances)
    residual_variances = 1 - (1 - shrinkage) * explained_variances
    gene_order = order_regulators_first(problem)

    def compute_tile(rows: slice, columns: slice) -> Floats:
        weighted_coordinates = regulator_coordinates[rows] * component_weights
        if columns.start < len(regulators):
            coefficients = weighted_coordinates @ regulator_coordinates[columns].T
            denominators = np.multiply.outer(scaled_precisions[rows], scaled_precisions[columns])
        else:
            genes = gene_order[columns]
            coefficients = weighted_coordinates @ coordinates[genes].T
            denominators = np.multiply.outer(scaled_precisions[rows] / shrinkage, residual_variances[genes])
            denominators = denominators + coefficients * coefficients
        coefficients /= np.sqrt(denominators, out=denominators)
        return np.clip(coefficients, -1, 1, out=coefficients)

    return compute_pairwise_matrix(problem, compute_tile, progress_fraction=0.5)


def estimate_shrinkage(standardized: Floats, regulators: Ints, spectrum: Spectrum) -> float:
    """Return the Schäfer–Strimmer shrinkage intensity λ in (0, 1], without computing any single pair.

    Args:
        standardized: Genes × samples, with rows of mean 0 and norm 1.
        regulators: The rows that are regulators. The sums run over their pairs with all genes.
        spectrum: The PCA of those rows, with the coordinates of all genes.
    """
    gene_count, sample_count = standardized.shape
    regulator_indicator = np.zeros(gene_count)
    regulator_indicator[regulators] = 1
    # A pair of two regulators occurs twice in a sum over regulators × genes.
    pair_weights = 1 - regulator_indicator / 2
    # The sum over pairs (i, j) and samples s of (x_is x_js)², which Var(r) is estimated from.
    regulator_squares = np.einsum("gs,gs,g->s", standardized, standardized, regulator_indicator)
    gene_squares = np.einsum("gs,gs,g->s", standardized, standardized, pair_weights)
    fourth_powers = np.einsum("gs,gs,gs,gs->g", standardized, standardized, standardized, standardized)
    sum_of_squared_products = np.sum(regulator_squares * gene_squares) - fourth_powers[regulators].sum() / 2
    variances, coordinates = spectrum
    sum_of_r_squared = np.einsum("gk,gk,k,g->", coordinates, coordinates, variances, pair_weights)
    sum_of_r_squared -= variances.sum() / 2  # the pairs of a regulator with itself
    if sum_of_r_squared <= MIN_SUM_OF_SQUARED_CORRELATIONS:
        return 1.0
    sum_of_r_variances = (sample_count * sum_of_squared_products - sum_of_r_squared) / (sample_count - 1)
    return float(np.clip(sum_of_r_variances / sum_of_r_squared, MIN_SHRINKAGE, 1))


def estimate_cost(size: Size, estimator: str) -> Cost:
    """Return the cost of the regulators' PCA and of the score matrix."""
    seconds, memory_mb = estimate_spectrum_cost(size.sample_count, size.gene_count, size.regulator_count)
    entry_count = size.regulator_count * size.gene_count
    pair_count = entry_count - size.regulator_count**2 / 2
    rank = min(size.sample_count, size.regulator_count)
    return Cost(seconds + pair_count * (rank * 5e-11 + 1.5e-8), memory_mb + 8e-6 * entry_count)


METHOD = Method(
    summary="Correlation given all other regulators, with Schäfer-Strimmer shrinkage",
    citation="Schäfer and Strimmer (2005), Stat. Appl. Genet. Mol. Biol. 4:32",
    fit=fit,
    cost=estimate_cost,
    directed=False,
    signed=True,
    min_genes=2,
    parameters={
        "estimator": Parameter("pearson", "Correlate ranks, or values", choices=tuple(CENTERING_FUNCTIONS)),
    },
)
