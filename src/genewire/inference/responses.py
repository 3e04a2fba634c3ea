"""How each gene responds to each perturbation: moderated t statistics, and in fold_changes.py effect sizes.

Genes are fitted in blocks, so the values are never copied whole.

The noise comes from the replicates or, if they are too few, from the other perturbations. Without controls,
the baseline is the median of all perturbations. So it is with over 10 perturbations and few controls, and
with over 40 that have no replicates. For counts and unlogged values, a fold change is a ratio of means; other
values are taken to be log2. Two genes that are always perturbed together cannot be told apart.
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire.core.dataset import Dataset
from genewire.inference.response_model import ResponseModel
from genewire.stats.sampling import sample_indices
from genewire.stats.variance import estimate_inflation, fit_variance_prior

MIN_RESPONSE_Z = 2  # a smaller response sets no `effect`, mediates no chain, and adds no support

VARIANCE_FLOOR = 0.1  # times the median gene's; one read then cannot make a rarely detected gene significant
# Limits on the degrees of freedom of the variance prior, whose estimate is uncertain where genes are few.
MAX_PRIOR_WEIGHT = 20
GENES_PER_PRIOR_DEGREE = 4
MAX_RELATIVE_INFLATION = 1.25  # over that of weak perturbations; any more is a broad response, and not noise
WEAK_PERTURBATION_QUANTILE = 0.25  # of the inflation factors
# For ranking, a target's variance is its mean squared response to the other perturbations. The replicates'
# variance counts as this many additional perturbations, and bounds the result.
REPLICATE_VARIANCE_WEIGHT = 3
MAX_RANKING_VARIANCE_RATIO = 9
# Without replicates, squared responses are capped at this multiple of their trimmed mean plus its median.
MAX_SQUARE_RATIO = 10
TRIMMED_FRACTION_DIVISOR = 10  # the trimmed mean omits the largest tenth

MAX_RESIDUAL_VALUES = 2**22
MIN_RESIDUAL_SAMPLE_COUNT = 1000


class Responses(NamedTuple):
    """The response of each gene to each perturbed gene.

    Matrices are perturbed genes × all genes. They are positive for activation, whether the perturbation was
    an increase or a decrease.

    Attributes:
        genes: The ascending indices of the perturbed genes, one per row.
        z_scores: Moderated t statistics divided by `inflation`; 0 for the gene itself and unmeasured genes.
        ranking_z_scores: The same, but smaller for a target that also responds to other perturbations.
        changes: The effects in the data's units, per full upward perturbation, including the gene's own.
        self_z_scores: Per row, the statistic of the perturbed gene itself; NaN if it was not measured.
        inflation: Per row, the scale of its empirical null distribution, at least 1.
        sample_counts: Per row, the number of perturbed samples.
        standard_errors: Per row, the standard error of a change in a gene of variance 1.
        degrees_of_freedom: Those of the moderated variances.
        noise_sd: Per gene, the standard deviation among replicates; None without enough replicates.
    """

    genes: Ints
    z_scores: Floats
    ranking_z_scores: Floats
    changes: Floats
    self_z_scores: Floats
    inflation: Floats
    sample_counts: Ints
    standard_errors: Floats
    degrees_of_freedom: float
    noise_sd: Floats | None


def compute_responses(dataset: Dataset) -> Responses:
    """Return each gene's moderated t statistic (Smyth 2004) for each perturbed gene of `dataset`."""
    model = ResponseModel(dataset)
    measured_indices = model.measured_indices
    changes = np.empty((len(model.genes), len(dataset.genes)))
    residual_squares = np.empty(len(dataset.genes))
    for genes, values in model.iterate_blocks():
        changes[:, genes], residuals = model.fit_block(genes, values)
        residual_squares[genes] = np.einsum("sg,sg->g", residuals, residuals)

    # Under the null hypothesis, a scaled change has its gene's residual variance.
    scaled_changes = changes / model.standard_errors[:, None]
    self_entries = (np.arange(len(model.genes)), model.genes)
    self_changes = np.where(np.isin(model.genes, measured_indices), scaled_changes[self_entries], np.nan)
    scaled_changes[self_entries] = 0
    scaled_changes[:, dataset.unmeasured_indices] = 0
    if model.has_replicates():
        residual_squares *= len(dataset.values) / model.unperturbed_counts.clip(1)
        variances, degrees_of_freedom = _compute_moderated_variances(
            residual_squares, residual_squares[measured_indices], model.degrees_of_freedom
        )
        ranking_variances = _estimate_ranking_variances(scaled_changes, variances)
    else:
        variances, ranking_variances, degrees_of_freedom = _estimate_unreplicated_variances(
            scaled_changes, measured_indices
        )

    # The matrices are large, so both kinds of z-score overwrite their inputs.
    ranking_sds = np.sqrt(ranking_variances, out=ranking_variances)
    ranking_z_scores = np.divide(scaled_changes, ranking_sds, out=ranking_sds)
    ranking_z_scores /= estimate_inflation(ranking_z_scores, measured_indices)[:, None]
    self_z_scores = self_changes / np.sqrt(np.broadcast_to(variances, changes.shape)[self_entries])
    z_scores = np.divide(scaled_changes, np.sqrt(variances), out=scaled_changes)
    inflation = estimate_inflation(z_scores, measured_indices)
    if model.has_replicates():
        max_inflation = MAX_RELATIVE_INFLATION * np.quantile(inflation, WEAK_PERTURBATION_QUANTILE)
        inflation = np.minimum(inflation, max_inflation)
    z_scores /= inflation[:, None]
    return Responses(
        genes=model.genes,
        z_scores=z_scores,
        ranking_z_scores=ranking_z_scores,
        changes=changes,
        self_z_scores=self_z_scores / inflation,
        inflation=inflation,
        sample_counts=model.gene_sample_counts.astype(int),
        standard_errors=model.standard_errors,
        degrees_of_freedom=degrees_of_freedom,
        noise_sd=np.sqrt(variances) if model.has_replicates() else None,
    )


def sample_residuals(dataset: Dataset, noise_sd: Floats, is_eligible: Bools | bool = True) -> Floats:
    """Return the standardized residuals of a bounded random subset of the replicated samples.

    Args:
        dataset: A data set with `perturbed`.
        noise_sd: Each gene's standard deviation, by which its residuals are divided.
        is_eligible: Per sample, whether it may be drawn.

    Returns:
        Samples × measured genes, in single precision.
    """
    model = ResponseModel(dataset)
    is_replicated = model.design @ (model.treatment_sizes > 1) > 0
    rows = np.flatnonzero(is_replicated & is_eligible)
    max_sample_count = max(MAX_RESIDUAL_VALUES // len(noise_sd), MIN_RESIDUAL_SAMPLE_COUNT)
    rows = rows[sample_indices(len(rows), max_sample_count)]
    residuals = np.empty((len(rows), len(noise_sd)), np.float32)
    for genes, values in model.iterate_blocks():
        residuals[:, genes] = model.fit_block(genes, values)[1][rows] / noise_sd[genes]
    return residuals[:, model.measured_indices]


def _estimate_ranking_variances(scaled_changes: Floats, replicate_variances: Floats) -> Floats:
    """Return each target's mean squared response to all other perturbations, shaped as `scaled_changes`."""
    squares = np.square(scaled_changes)
    totals = squares.sum(axis=0) + REPLICATE_VARIANCE_WEIGHT * replicate_variances
    variances = np.subtract(totals, squares, out=squares)
    variances /= len(scaled_changes) - 1 + REPLICATE_VARIANCE_WEIGHT
    return np.minimum(variances, MAX_RANKING_VARIANCE_RATIO * replicate_variances, out=variances)


def _estimate_unreplicated_variances(
    scaled_changes: Floats, measured_indices: Ints
) -> tuple[Floats, Floats, float]:
    """Estimate each target's variance from its responses to all other perturbations (leave-one-out).

    For testing, outlying squares are capped, so that a target's other regulators do not count as its noise.

    Returns:
        The variances for testing and for ranking, shaped as `scaled_changes`, and the former's degrees of
        freedom.
    """
    perturbed_count = len(scaled_changes)
    degrees_of_freedom = max(perturbed_count - 1, 1)

    def moderate_leave_one_out(squares: Floats) -> tuple[Floats, float]:
        totals = squares.sum(axis=0)
        other_squares = (totals - squares).clip(0)
        return _compute_moderated_variances(other_squares, totals[measured_indices], degrees_of_freedom)

    squares = np.square(scaled_changes)
    ranking_variances, _ = moderate_leave_one_out(squares)
    untrimmed_count = perturbed_count - perturbed_count // TRIMMED_FRACTION_DIVISOR
    trimmed_means = np.sort(squares, axis=0)[:untrimmed_count].mean(axis=0)
    max_squares = MAX_SQUARE_RATIO * (trimmed_means + np.median(trimmed_means[measured_indices]))
    np.minimum(squares, max_squares, out=squares)
    variances, moderated_degrees_of_freedom = moderate_leave_one_out(squares)
    return variances, ranking_variances, moderated_degrees_of_freedom


def _compute_moderated_variances(
    sums_of_squares: Floats, gene_sums_of_squares: Floats, degrees_of_freedom: float
) -> tuple[Floats, float]:
    """Return the moderated variances of `sums_of_squares` plus VARIANCE_FLOOR, and their degrees of freedom.

    The prior is fitted to `gene_sums_of_squares`, which has one sum per measured gene.
    """
    gene_variances = gene_sums_of_squares / degrees_of_freedom
    max_prior_weight = min(len(gene_variances) / GENES_PER_PRIOR_DEGREE, MAX_PRIOR_WEIGHT)
    prior = fit_variance_prior(gene_variances, degrees_of_freedom, None, max_prior_weight)
    variances, total_degrees_of_freedom = prior.moderate_variances(
        sums_of_squares / degrees_of_freedom, degrees_of_freedom
    )
    variances += VARIANCE_FLOOR * np.median(gene_variances)
    return variances, total_degrees_of_freedom
