"""Each gene's expression level in each group: how it attenuates correlations, and whether the gene is off."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.core.dataset import MAX_LOG_VALUE
from genewire.differential.group_expression import GroupExpression

LN2 = math.log(2)
# A gene is off in a group if it is this many times lower than in its highest group. One that is only somewhat
# lower has the same edges, which are harder to measure.
MIN_OFF_FOLD_CHANGE = 200
MAX_OFF_DETECTION_RATE = 0.5
UNOBSERVED_READ_COUNT = 3  # the rule of three: this many reads may be expected where none was observed
MIN_DETECTED_SAMPLE_COUNT = 10  # a gene in fewer samples, and in under a third of its group, is rare
SAMPLES_PER_REQUIRED_DETECTION = 3
MIN_RELATIVE_READ_SIZE = 1e-3  # of a value; bounds the count that the value is taken to represent

# For values without zeros, such as those of microarrays.
MIN_CONTINUOUS_DETECTION_RATE = 0.85
BACKGROUND_GENE_FRACTION = 0.02  # the lowest genes, which are taken to be at the background level
MIN_BACKGROUND_SD_RATIO = 4  # of a gene's largest relative standard deviation to that at the background
MIN_BACKGROUND_SHIFT = 3  # of its mean, in the standard deviations of its most variable group
MIN_MEDIAN_SD = 1e-30  # the divisor in a group whose genes are mostly constant


class ExpressionLevels(NamedTuple):
    """What the groups' expression levels imply for their correlations."""

    # Models × groups × genes: the derivative of a gene's mean value by its true log level, up to a common
    # factor. At low counts, log1p(count) is attenuated. There are two models if the right one is unknown.
    gains: Floats
    is_unexpressed: Bools  # groups × genes
    is_rare: Bools  # groups × genes: so seldom detected that one sample could give a perfect correlation


class _GeneStatistics(NamedTuple):
    """Weighted means over a group's samples. Each is per gene, or groups × genes once they are stacked."""

    detection_rates: Floats  # the fraction of samples above the detection limit
    means: Floats
    linear_means: Floats  # after undoing any logarithm
    read_increments: Floats  # what one more read would add to `linear_means`
    count_gains: Floats  # the gain if the values are logarithms of Poisson counts


def estimate_expression_levels(groups: Sequence[GroupExpression]) -> ExpressionLevels:
    """Return the gains of all genes in `groups`, and which genes are unexpressed or rare per group."""
    minima = np.array([group.minima for group in groups])
    is_non_negative = minima.min() >= 0
    has_counts = groups[0].size_factors is not None
    is_linear = (
        is_non_negative and not has_counts and max(group.maxima.max() for group in groups) > MAX_LOG_VALUE
    )
    detection_limits = np.zeros_like(minima) if has_counts else minima
    group_statistics = [
        _compute_gene_statistics(group, limits, is_non_negative, is_linear)
        for group, limits in zip(groups, detection_limits, strict=True)
    ]
    statistics = _GeneStatistics(*np.stack(group_statistics, axis=1))

    has_zeros = minima == 0
    upper_bounds = statistics.linear_means + UNOBSERVED_READ_COUNT * statistics.read_increments
    is_unexpressed = (
        has_zeros
        & (statistics.detection_rates < MAX_OFF_DETECTION_RATE)
        & (MIN_OFF_FOLD_CHANGE * upper_bounds < statistics.linear_means.max(axis=0))
    )
    if not has_counts:
        is_unexpressed |= _is_at_background(groups, statistics.detection_rates, statistics.means)

    sample_counts = np.array([[len(group.weights)] for group in groups])
    min_detected_counts = np.minimum(
        MIN_DETECTED_SAMPLE_COUNT, sample_counts / SAMPLES_PER_REQUIRED_DETECTION
    )
    # Weighted counts are not integers, hence the half.
    is_rare = has_zeros & (statistics.detection_rates * sample_counts < min_detected_counts - 0.5)

    if is_linear:
        gains = [statistics.detection_rates, statistics.means]
    elif is_non_negative and not detection_limits.all():
        gains = [statistics.count_gains]
    else:
        gains = [statistics.detection_rates]
    return ExpressionLevels(np.array(gains), is_unexpressed, is_rare)


def _compute_gene_statistics(
    group: GroupExpression, detection_limits: Floats, is_non_negative: bool, is_linear: bool
) -> _GeneStatistics:
    """Return the statistics of one group. Only the first two are non-zero unless `is_non_negative`.

    Unless `is_linear`, the values are taken to be log2(1 + count / size factor).
    """
    gene_count = group.gene_count
    detection_rates, means, linear_means, read_increments, count_gains = np.zeros((5, gene_count))

    def to_linear(values: Floats) -> Floats:
        return values if is_linear else np.expm1(values * LN2)

    for rows, block in group.iterate_raw_blocks():
        weights = group.weights[rows].astype(block.dtype)
        detection_rates += weights @ (block > detection_limits)
        means += weights @ block
        if not is_non_negative:
            continue
        entries = np.flatnonzero(block > 0)
        samples, genes = np.divmod(entries, gene_count)
        linear_values = to_linear(block.ravel()[entries])
        linear_means += np.bincount(genes, weights[samples] * linear_values, gene_count)
        # A sample's smallest positive value is taken to be one read.
        read_sizes = to_linear(np.where(block > 0, block, block.max()).min(axis=1))
        read_increments += weights**2 @ read_sizes
        if is_linear:
            continue
        if group.size_factors is not None:
            read_sizes = 1 / group.size_factors[rows]
        # For a Poisson count c, d E[f(c)] / d log E[c] = E[c (f(c) - f(c - 1))], by Stein's identity.
        entry_read_sizes = np.maximum(read_sizes[samples], MIN_RELATIVE_READ_SIZE * linear_values)
        log_differences = -np.log1p(-np.minimum(entry_read_sizes, linear_values) / (1 + linear_values))
        terms = weights[samples] * linear_values / entry_read_sizes * log_differences
        count_gains += np.bincount(genes, terms, gene_count)
    return _GeneStatistics(detection_rates, means, linear_means, read_increments, count_gains)


def _is_at_background(groups: Sequence[GroupExpression], detection_rates: Floats, means: Floats) -> Bools:
    """Return which genes are off in continuous data, which has no zeros; all arrays are groups × genes.

    Such a gene is constant in the group. Or it is among the group's lowest genes, and both its mean and its
    standard deviation are far below those in the group where it varies most.
    """
    deviations = np.array([group.standard_deviations * group.is_variable for group in groups])
    relative_deviations = deviations / np.maximum(np.median(deviations, axis=1, keepdims=True), MIN_MEDIAN_SD)
    peak_entries = (deviations.argmax(axis=0), np.arange(deviations.shape[1]))  # the most variable group

    has_lower_mean = means < (means - MIN_BACKGROUND_SHIFT * deviations)[peak_entries]
    has_lower_variance = MIN_BACKGROUND_SD_RATIO * relative_deviations < relative_deviations[peak_entries]
    is_among_lowest = means <= np.quantile(means, BACKGROUND_GENE_FRACTION, axis=1, keepdims=True)
    is_constant = np.array([group.minima == group.maxima for group in groups])

    is_data_continuous = np.median(detection_rates, axis=1).min() > MIN_CONTINUOUS_DETECTION_RATE
    is_gene_continuous = detection_rates[peak_entries] > MIN_CONTINUOUS_DETECTION_RATE
    is_low = is_constant | (has_lower_variance & has_lower_mean & is_among_lowest)
    return is_data_continuous & is_gene_continuous & is_low
