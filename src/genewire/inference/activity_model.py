"""Regulator activity per sample, from a univariate linear model (ULM) of the regulator's targets.

Each gene is centred and scaled. Within a sample, those values are regressed on the regulator's signed
weights, and the result is standardized over the samples.

The centred and scaled matrix Z = (X - B C) diag(s) is never formed, so sparse values X stay sparse. B is an
orthonormal basis of the intercept and the covariates, C = BᵀX its coefficients, and s the gene scales.

A gene's scale is the root of its variance plus the median gene's, so a gene that hardly varies counts less.
The raw activity is the slope's t value; for counts and cells it is the slope itself, whose error depends on
depth. Where values cannot be turned back into counts, as for scaled cells, the number of detected genes is
regressed out instead of thinning; `--counts keep` turns that off.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import iterate_in_threads
from genewire.core import storage
from genewire.inference.thinning import BLOCK_VALUE_COUNT, CountScale
from genewire.stats.residualize import BasisFit, compute_orthonormal_basis, fit_basis

MIN_SAMPLE_NORM = 1e-5  # a sample whose scaled residuals have a smaller norm is rounding error, and scores 0
MIN_UNEXPLAINED_FRACTION = 1e-6  # keeps the t-value of a perfect correlation finite


def compute_activities(
    values: storage.ExpressionMatrix,
    weights: Any,
    covariates: Floats | None = None,
    count_scale: CountScale | None = None,
    depth_covariates: Floats | None = None,
    cores: int = 1,
) -> Floats:
    """Return standardized ULM activities (samples × regulators).

    Args:
        values: Samples × genes, in either storage format.
        weights: Signed sparse weights, genes × regulators.
        covariates: An orthonormal basis (samples × rank) of the centred covariates to regress out.
        count_scale: How `values` derive from counts. With it, the counts are thinned to a common depth and
            the statistic is the slope, since the standard error depends on depth. Without it, the
            statistic is the slope's t-value.
        depth_covariates: Samples × terms to regress out where there is no `count_scale`. The statistic is
            then the slope too.
        cores: The maximum number of threads.
    """
    sample_count = len(values)
    basis = _build_basis(values, covariates, depth_covariates)
    activities = np.empty((sample_count, weights.shape[1]), storage.get_result_dtype(values))
    if count_scale:
        values = count_scale.thin_values(values, cores)
    fit = fit_basis(basis, _iterate_expression_blocks(values))

    row_blocks = _iterate_expression_blocks(values)
    use_t_values = count_scale is None and depth_covariates is None
    for rows, statistics in _iterate_statistics(row_blocks, weights, basis, fit, use_t_values, cores):
        activities[rows] = statistics

    # Standardized in place, because the result can be as large as the input.
    activities -= activities.mean(axis=0, dtype=float)
    variances = np.einsum("sr,sr->r", activities, activities, dtype=float) / (sample_count - 1)
    activities /= np.sqrt(variances).clip(1e-12)
    return activities


def _build_basis(
    values: storage.ExpressionMatrix, covariates: Floats | None, depth_covariates: Floats | None
) -> Floats:
    """Return B: an orthonormal basis (samples × rank) of the intercept and all covariates."""
    deferred_covariates = storage.get_deferred_covariates(values)
    if deferred_covariates is not None:
        covariates = deferred_covariates
    basis: Floats = np.full((len(values), 1), len(values) ** -0.5)
    if covariates is not None:
        basis = np.hstack([basis, covariates])
    if depth_covariates is not None:
        design = np.hstack([basis, depth_covariates])
        basis = compute_orthonormal_basis(design, relative_tolerance=np.finfo(float).eps * max(design.shape))
    return basis


def _iterate_expression_blocks(values: storage.ExpressionMatrix) -> Iterator[tuple[slice, Any]]:
    """Yield row slices and their block of X in double precision."""
    for rows, block in storage.iterate_stored_blocks(values, BLOCK_VALUE_COUNT):
        yield rows, block.astype(float, copy=False)


def _iterate_statistics(
    row_blocks: Iterable[tuple[slice, Any]],
    weights: Any,
    basis: Floats,
    fit: BasisFit,
    use_t_values: bool,
    cores: int,
) -> Iterator[tuple[slice, Floats]]:
    """Yield row slices and the regression statistics of their samples, up to a factor per regulator.

    The statistic is the t-value with `use_t_values`, and otherwise the slope.
    """
    gene_count = weights.shape[0]
    coefficients = fit.coefficients
    variances = fit.residual_squares.clip(0) / len(basis)
    # Adding the median variance reduces the weight of genes with low variance or few detections.
    gene_scales = 1 / np.sqrt(variances + max(np.median(variances), 1e-30))

    # A slope is Z times the centred, unit-norm weights. The offsets account for both centrings.
    weight_means = weights.sum(axis=0) / gene_count
    weight_norms = np.sqrt((weights * weights).sum(axis=0) - gene_count * weight_means**2).clip(1e-12)
    scaled_weights = (weights * gene_scales[:, None] / weight_norms).tocsr()
    offsets = np.vstack([coefficients @ scaled_weights, weight_means / weight_norms])
    weighted_coefficients = (coefficients * gene_scales**2).T

    def regress_block(row_block: tuple[slice, Any]) -> tuple[slice, Floats]:
        rows, block = row_block
        basis_rows = basis[rows]
        row_sums = block @ gene_scales - basis_rows @ (coefficients @ gene_scales)  # of Z
        statistics = storage.densify_block(block @ scaled_weights)
        statistics -= np.column_stack([basis_rows, row_sums]) @ offsets
        if use_t_values:
            # The squared norm of a row of Z, expanded as |x|² + |fit|² - 2 x · fit.
            fit_terms = basis_rows @ (coefficients @ weighted_coefficients) - 2 * (
                block @ weighted_coefficients
            )
            row_squares = block**2 @ gene_scales**2 + np.vecdot(basis_rows, fit_terms)
            centered_norms = np.sqrt((row_squares - row_sums**2 / gene_count).clip(0))
            # From slopes to correlations r, and then to t-values, which are proportional to r / sqrt(1 - r²).
            statistics /= np.where(centered_norms > MIN_SAMPLE_NORM, centered_norms, np.inf)[:, None]
            statistics /= np.sqrt((1 - statistics**2).clip(MIN_UNEXPLAINED_FRACTION))
        return rows, statistics

    return iterate_in_threads(regress_block, row_blocks, cores)
