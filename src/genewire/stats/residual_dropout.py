"""Dropout rates of cells whose zeros were shifted by a regression, such as scanpy's regress_out.

Regressing out covariates maps a zero of gene j in cell i to -(a_j + c_i · b_j), and Pearson residuals map
it to a smooth function of the cell's depth. Either way, the zeros become a low-rank lower bound that many
values attain exactly. The covariates c_i are unknown, so they are recovered by robust low-rank regression on
the sparsest genes. Bulk samples attain no such bound.
"""

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.stats.standardize import compute_z_scores

MAX_ANCHOR_COUNT = 80  # the sparsest genes, from which the covariates are recovered
LOWER_TAIL_QUANTILES = (0.05, 0.4)  # they are closest together in the sparsest genes
ANCHOR_FRACTION = 0.25  # of the genes, at most, so that the anchors do not determine the median gene
ANCHORS_PER_COVARIATE = 10  # so at most 8 covariates: depth, mitochondrial fraction, cell cycle, some batches
MIN_ANCHOR_DROPOUT = 0.15  # below it, no bound was found; bulk data without zeros stays below 0.1
MAX_GENE_COUNT = 400  # whose dropout rates are estimated
# Cells have count noise. If one principal component per covariate explains more of the variance than this,
# the whole matrix has low rank, as in a simulation without noise, and a bound means nothing.
MAX_EXPLAINED_VARIANCE = 0.9
TOLERANCE = 0.015  # in standard deviations; it covers scaled values that were saved with two decimals
INITIAL_ANCHOR_QUANTILE = 0.25  # of each anchor's values: the first estimate of its lower bound
INITIAL_GENE_QUANTILE = 0.01  # the same for any gene, which may have few values on its bound
# The scale of the robust loss at each iteration, in standard deviations (graduated non-convexity).
LOSS_SCALES = np.geomspace(0.4, 0.01, 20)


def estimate_residual_dropout_rates(values: Floats) -> Floats:
    """Return, for up to MAX_GENE_COUNT leading genes, the fraction of cells on a low-rank lower bound.

    `values` is cells × genes, in random gene order. The fraction on the corresponding upper bound is
    subtracted, because the fit attains that much without any bound. All rates are 0 if there is no bound.
    """
    values = values[:, np.ptp(values, axis=0) > 0].astype(float)
    standardized = compute_z_scores(values)
    anchor_count = min(MAX_ANCHOR_COUNT, int(ANCHOR_FRACTION * values.shape[1]))
    if anchor_count < ANCHORS_PER_COVARIATE:
        return np.zeros(1)
    lower_tail_widths = np.ptp(np.quantile(standardized, LOWER_TAIL_QUANTILES, axis=0), axis=0)
    anchors = standardized[:, np.argsort(lower_tail_widths, kind="stable")[:anchor_count]]
    design, anchor_dropout = _recover_covariates(anchors, anchor_count // ANCHORS_PER_COVARIATE)
    if anchor_dropout < MIN_ANCHOR_DROPOUT:
        return np.zeros(1)
    genes = standardized[:, :MAX_GENE_COUNT]
    variances = np.linalg.eigvalsh(genes.T @ genes)
    if variances[-design.shape[1] :].sum() > MAX_EXPLAINED_VARIANCE * variances.sum():
        return np.zeros(1)
    on_lower_bound = _find_values_on_bound(design, genes)
    on_upper_bound = _find_values_on_bound(design, -genes)
    on_upper_bound &= ~on_lower_bound  # in a sparse gene, both fits converge to the zeros
    # Any fit interpolates one value per term.
    null_counts = on_upper_bound.sum(axis=0).clip(design.shape[1])
    return (on_lower_bound.sum(axis=0) - null_counts).clip(0) / len(genes)


def _recover_covariates(anchors: Floats, covariate_count: int) -> tuple[Floats, float]:
    """Fit a low-rank lower bound to `anchors` (cells × genes) by alternating reweighted least squares.

    Returns the design matrix, cells × (1 + `covariate_count`), and the fraction of the values that lie on
    the bound, beyond the one value that each fitted parameter can interpolate.
    """
    design: Floats = np.ones((len(anchors), 1))
    residuals = anchors - np.quantile(anchors, INITIAL_ANCHOR_QUANTILE, axis=0)
    for scale in LOSS_SCALES:
        weights = _compute_weights(residuals, scale)
        if design.shape[1] <= covariate_count:  # add the leading component of what the bound still misses
            weighted = weights * residuals
            component = weighted @ np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, -1:]
            design = _orthogonalize_columns(np.hstack([design, component]))
        coefficients = _solve_weighted(design, anchors, weights)
        weights = _compute_weights(anchors - design @ coefficients, scale)
        design[:, 1:] = _solve_weighted(coefficients[1:].T, (anchors - coefficients[0]).T, weights.T).T
        residuals = anchors - design @ coefficients
        design = _orthogonalize_columns(design)
    parameter_count = coefficients.size + design[:, 1:].size
    on_bound_count = np.count_nonzero(np.abs(residuals) < TOLERANCE)
    return design, (on_bound_count - parameter_count) / (anchors.size - parameter_count)


def _find_values_on_bound(design: Floats, values: Floats) -> Bools:
    """Return a mask of the `values` that lie on their column's lower bound, which is linear in `design`."""
    residuals = values - np.quantile(values, INITIAL_GENE_QUANTILE, axis=0)
    for scale in LOSS_SCALES:
        residuals = values - design @ _solve_weighted(design, values, _compute_weights(residuals, scale))
    return np.abs(residuals) < TOLERANCE


def _compute_weights(residuals: Floats, scale: float) -> Floats:
    """Return IRLS weights: Geman-McClure above the bound, to ignore detections, and pseudo-Huber below."""
    inverse = 1 / (1 + np.square(residuals / scale))
    return np.where(residuals > 0, np.square(inverse), np.sqrt(inverse))


def _solve_weighted(design: Floats, responses: Floats, weights: Floats) -> Floats:
    """Return the weighted least-squares coefficients (terms × responses), with weights per response."""
    term_count = design.shape[1]
    outer_products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    grams = (weights.T @ outer_products).reshape(-1, term_count, term_count)
    ridges = 1e-9 * np.trace(grams, axis1=1, axis2=2) + 1e-30  # surplus covariates make a system singular
    grams += ridges[:, None, None] * np.eye(term_count)
    return np.linalg.solve(grams, ((weights * responses).T @ design)[:, :, None])[:, :, 0].T


def _orthogonalize_columns(design: Floats) -> Floats:
    """Return an orthogonal basis of `design` with unit-variance columns; the first is the intercept."""
    basis = np.linalg.qr(design)[0] * np.sqrt(len(design))
    basis[:, 0] = 1
    return basis
