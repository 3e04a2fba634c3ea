"""Hierarchical tests of the responses to perturbations.

A screening test has the null hypothesis that a perturbation did nothing that a hidden batch or an unusual
sample would not. A second test has the null hypothesis that one gene did not respond. An edge's q-value is
the larger of the two. Both use an empirical null: a scaled t distribution that is fitted to the data's noise.

`z_scores` is perturbed genes × measured genes. A tail index is 1 / degrees of freedom.

With replicates, a perturbation passes the screening test if some gene moves beyond what the controls' 10
leading components allow, or if the perturbed gene is among those that moved most. Without replicates, the
perturbed genes' own levels must confirm the labels, or the screen must have at least 30 samples that differ
widely in their response. If some regulators were not perturbed, all q-values are doubled.
"""

import numpy as np
from scipy import sparse, stats
from scipy.special import stdtr, stdtrit

from genewire._util.arrays import Bools, Floats
from genewire.analysis.components import compute_components
from genewire.core.dataset import Dataset
from genewire.inference.responses import Responses, sample_residuals
from genewire.stats.variance import estimate_inflation

# The null distribution
SCALE_TAIL_PROBABILITY = 0.2  # the upper quantile of |z| that sets the scale
MIN_SCALE_QUANTILE = 0.1
TAIL_INDICES = np.linspace(1e-4, 1, 200)  # the grid that is searched
NULL_VALUE_COUNT = 200_000  # bootstrap values
MIN_BOOTSTRAP_COUNT = 10
MIN_TAIL_VALUE_COUNT = 10  # the fit covers the bootstrap values up to this many of the largest
MIN_RESIDUAL_VARIANCE_FRACTION = 0.05  # bounds the correction of a residual for its own gene's variance
MAX_EFFECT_FRACTION = 0.02  # without replicates, this fraction of the weak samples' values may be effects
TAIL_MARGIN = 1.5  # divided by the square root of the number of values, it is added to their tail index
MIN_EFFECT_Z = 2  # a perturbation's total effect is the sum of its |z| beyond this

# Hidden batches
MAX_FACTOR_COUNT = 10  # enough for the batches and cell types of one experiment
MIN_GENES_PER_FACTOR = 10  # with fewer, the factors would fit any response
MIN_BATCH_FRACTION = 0.01  # a hidden batch shifts a factor at most as far as this quantile of the samples
FACTOR_ERROR = 0.5  # the standard deviation of a predicted batch effect, relative to its size
MIN_LEVERAGE_COMPLEMENT = 0.1  # bounds the leave-one-out correction
MIN_FACTOR_CONTROL_COUNT = 12  # fewer controls may miss a batch, so all replicates give the factors

# Perturbations with a single sample
LABEL_TEST_WEIGHT = 0.2  # its fraction of the error rate, since one false rejection selects many edges
MIN_SCREEN_SIZE = 30  # perturbations; fewer give no stable quantiles of their peak responses
PEAK_QUANTILES = (0.25, 0.9)  # those of an inert and of an effective perturbation
MIN_PEAK_RATIO = 4  # of the upper to the lower of those quantiles


def compute_q_values(responses: Responses, dataset: Dataset, rng: np.random.Generator) -> Floats:
    """Return Benjamini-Hochberg q-values, perturbed genes × all genes; 1 for pairs that are not tested.

    Args:
        responses: The result of `compute_responses(dataset)`.
        dataset: The data, with perturbations.
        rng: Draws the bootstrap samples for the null distribution.
    """
    measured_genes = np.setdiff1d(np.arange(len(dataset.genes)), dataset.unmeasured_indices)
    z_scores = responses.z_scores[:, measured_genes]
    residuals = None if responses.noise_sd is None else sample_residuals(dataset, responses.noise_sd)
    scales, tail_indices = _fit_null_distributions(responses, z_scores, residuals, rng)

    def compute_p_values(statistics: Floats) -> Floats:
        return 2 * stdtr(1 / tail_indices[:, None], -np.abs(statistics) / scales[:, None])

    self_p_values = _compute_self_rank_p_values(responses, z_scores)
    is_single = responses.sample_counts == 1
    screening_q_values = np.ones(len(z_scores))
    if is_single.any():
        screening_q_values[is_single] = _screen_single_samples(z_scores[is_single], self_p_values[is_single])
    if not is_single.all():
        adjusted_z_scores = z_scores
        if residuals is not None:
            factor_residuals = _select_factor_residuals(responses, dataset, residuals)
            adjusted_z_scores = _remove_hidden_factors(responses, z_scores, factor_residuals)
        screening_q_values[~is_single] = _screen_replicated_perturbations(
            compute_p_values(adjusted_z_scores)[~is_single], self_p_values[~is_single]
        )

    gene_q_values = compute_p_values(z_scores)  # adjusted in place, to save a matrix
    is_tested: Bools = responses.genes[:, None] != measured_genes
    gene_q_values[is_tested] = stats.false_discovery_control(gene_q_values[is_tested])
    q_values = np.ones(responses.z_scores.shape)
    q_values[:, measured_genes] = np.maximum(gene_q_values, screening_q_values[:, None])
    return q_values


def _compute_self_rank_p_values(responses: Responses, z_scores: Floats) -> Floats:
    """Return the rank of each perturbed gene's own |z| within its row, as a fraction; NaN if unmeasured.

    If a label is arbitrary, the gene that it names is like any other, so the fraction is uniform.
    """
    ranks = 1 + np.sum(np.abs(z_scores) >= np.abs(responses.self_z_scores[:, None]), axis=1)
    return np.where(np.isnan(responses.self_z_scores), np.nan, (ranks / z_scores.shape[1]).clip(max=1))


def _screen_replicated_perturbations(gene_p_values: Floats, self_p_values: Floats) -> Floats:
    """Return a screening q-value per row of `gene_p_values` (perturbations × genes).

    Simes's test over the genes is combined with the perturbed gene's own rank by Bonferroni's correction.
    """
    simes_p_values = stats.false_discovery_control(gene_p_values, axis=1).min(axis=1)
    p_values = np.where(
        np.isnan(self_p_values), simes_p_values, 2 * np.minimum(simes_p_values, self_p_values)
    )
    return stats.false_discovery_control(p_values.clip(max=1))


def _screen_single_samples(z_scores: Floats, self_p_values: Floats) -> float:
    """Return one screening q-value for all perturbations that have a single sample.

    One sample cannot show that the label is what makes it differ. The perturbed genes' own levels can, by
    Fisher's combined test. So can a large screen whose inert perturbations serve as negative controls.
    """
    if len(z_scores) >= MIN_SCREEN_SIZE:
        weak_peak, strong_peak = np.quantile(np.abs(z_scores).max(axis=1), PEAK_QUANTILES)
        if strong_peak >= MIN_PEAK_RATIO * weak_peak:
            return 0
    self_p_values = self_p_values[~np.isnan(self_p_values)]
    if not len(self_p_values):
        return 1
    return min(stats.combine_pvalues(self_p_values).pvalue / LABEL_TEST_WEIGHT, 1)


def _select_factor_residuals(responses: Responses, dataset: Dataset, residuals: Floats) -> Floats:
    """Return the residuals of the controls if there are enough of them, and otherwise all `residuals`.

    In the residuals of a knock-out, its varying efficiency would appear as a factor.
    """
    is_control = np.count_nonzero(np.asarray(dataset.perturbed), axis=1) == 0
    if responses.noise_sd is None or is_control.sum() < MIN_FACTOR_CONTROL_COUNT:
        return residuals
    return sample_residuals(dataset, responses.noise_sd, is_control)


def _remove_hidden_factors(responses: Responses, z_scores: Floats, residuals: Floats) -> Floats:
    """Return `z_scores` less what an imbalance in the principal components of `residuals` could cause.

    Each row is regressed on the components' loadings, leaving out the gene that is predicted, and rescaled.
    A coefficient is bounded by the component's range among the samples, since a batch is a subset of them.
    `residuals` is samples × measured genes.
    """
    sample_count, gene_count = residuals.shape
    factor_count = min(MAX_FACTOR_COUNT, sample_count // 2, gene_count // MIN_GENES_PER_FACTOR)
    if not factor_count or not residuals.any():
        return z_scores
    loadings = compute_components(residuals)[1][:factor_count]  # factors × genes
    max_shifts = np.quantile(np.abs(residuals @ loadings.T), 1 - MIN_BATCH_FRACTION, axis=0)
    max_coefficients = max_shifts / responses.standard_errors[:, None]

    t_statistics = z_scores * responses.inflation[:, None]
    coefficients = t_statistics @ loadings.T
    bounded_coefficients = coefficients.clip(-max_coefficients, max_coefficients)
    leverages = (bounded_coefficients == coefficients) @ np.square(loadings)
    predicted = bounded_coefficients @ loadings - leverages * t_statistics
    predicted /= (1 - leverages).clip(MIN_LEVERAGE_COMPLEMENT)
    adjusted = t_statistics - predicted
    adjusted /= np.hypot(estimate_inflation(adjusted)[:, None], FACTOR_ERROR * predicted)
    return adjusted * (z_scores != 0)


def _fit_null_distributions(
    responses: Responses, z_scores: Floats, residuals: Floats | None, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the scale and the tail index of each row's null t distribution.

    They are fitted to a bootstrap of the replicates' `residuals`, or without any to the weakest responses.
    The means of many samples have lighter tails than those of few, so rows are grouped by log2 sample count.
    """
    row_count, gene_count = z_scores.shape
    # This much comes from estimating each gene's noise and each row's inflation.
    estimation_tail_index = 1 / responses.degrees_of_freedom + 3 / gene_count
    if residuals is None:
        magnitudes = _select_null_z_magnitudes(z_scores)
        scale, tail_index = _fit_t_distribution(magnitudes, MAX_EFFECT_FRACTION)
        tail_index = max(tail_index + TAIL_MARGIN / np.sqrt(max(len(magnitudes), 1)), estimation_tail_index)
        return np.full(row_count, scale), np.full(row_count, tail_index)

    scales = np.empty(row_count)
    tail_indices = np.empty(row_count)
    size_classes = np.log2(responses.sample_counts).astype(int)
    for size_class in np.unique(size_classes):
        is_in_class = size_classes == size_class
        sample_count = responses.sample_counts[is_in_class].min()
        magnitudes = _simulate_null_responses(residuals, sample_count, rng)
        # A residual inflates its own gene's variance, which a response does not.
        variance_fractions = 1 - magnitudes**2 / responses.degrees_of_freedom / sample_count
        magnitudes /= np.sqrt(variance_fractions.clip(MIN_RESIDUAL_VARIANCE_FRACTION))
        scale, tail_index = _fit_t_distribution(magnitudes, MIN_TAIL_VALUE_COUNT / len(magnitudes))
        scales[is_in_class] = max(scale, 1)
        tail_indices[is_in_class] = tail_index + estimation_tail_index
    return scales, tail_indices


def _select_null_z_magnitudes(z_scores: Floats) -> Floats:
    """Return the non-zero |z| of the half of the rows with the smallest total effect, flattened.

    The odd genes select the rows for the even genes and vice versa, which avoids selection bias.
    """
    even_magnitudes = np.abs(z_scores[:, ::2])
    odd_magnitudes = np.abs(z_scores[:, 1::2])

    def select_rows(magnitudes: Floats, other_magnitudes: Floats) -> Floats:
        total_effects = (other_magnitudes - MIN_EFFECT_Z).clip(0).sum(axis=1)
        return magnitudes[total_effects <= np.median(total_effects)].ravel()

    magnitudes = np.concatenate(
        [select_rows(even_magnitudes, odd_magnitudes), select_rows(odd_magnitudes, even_magnitudes)]
    )
    return magnitudes[magnitudes > 0]


def _simulate_null_responses(residuals: Floats, sample_count: int, rng: np.random.Generator) -> Floats:
    """Return |z| of bootstrap perturbations, each of `sample_count` random rows of `residuals`, flattened."""
    bootstrap_count = max(NULL_VALUE_COUNT // residuals.shape[1], MIN_BOOTSTRAP_COUNT)
    rows = np.arange(bootstrap_count).repeat(sample_count)
    columns = rng.integers(len(residuals), size=len(rows))
    weights = sparse.csr_array(
        (np.full(len(rows), sample_count**-0.5), (rows, columns)), (bootstrap_count, len(residuals))
    )
    return np.abs(weights @ residuals).ravel()


def _fit_t_distribution(magnitudes: Floats, min_probability: float) -> tuple[float, float]:
    """Return the scale and the tail index of the lightest-tailed t distribution that bounds `magnitudes`.

    Four tail probabilities are spaced geometrically from `SCALE_TAIL_PROBABILITY` down to `min_probability`.
    The quantile at the first sets the scale, and those at the last two must be at least the observed ones.
    """
    probabilities = np.geomspace(SCALE_TAIL_PROBABILITY, min(min_probability, SCALE_TAIL_PROBABILITY / 2), 4)
    observed = np.quantile(magnitudes, 1 - probabilities) if len(magnitudes) else np.ones(4)
    expected = -stdtrit(1 / TAIL_INDICES[:, None], probabilities / 2)  # tail indices × probabilities
    scales = max(observed[0], MIN_SCALE_QUANTILE) / expected[:, 0]
    is_upper_bound = (expected[:, 2:] * scales[:, None] >= observed[2:]).all(axis=1)
    index = is_upper_bound.argmax() if is_upper_bound.any() else -1
    return float(scales[index]), float(TAIL_INDICES[index])
