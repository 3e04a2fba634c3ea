"""Detection, by their values, of gene annotations that a file lists among its samples.

Samples agree on which genes are highly expressed, and their values have one distribution and number type.
Coordinates, lengths and p-values have neither property. An outlying sample may lack both too, but it is named
like the other samples or lies between them.

The table is already samples × genes here, so each annotation column of the file is a row.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire.core.dataset import MAX_LOG_VALUE
from genewire.io.readers import text_patterns
from genewire.preprocessing.probe import is_centered
from genewire.stats.ranks import compute_centered_ranks
from genewire.stats.standardize import normalize_rows

MIN_COMPARED_GENE_COUNT = 10  # with fewer genes, only the magnitude of a row is tested
MIN_CONCLUSIVE_GENE_COUNT = 30
# The samples' median correlation with their consensus, for it to be used at all, and to be conclusive.
MIN_CONSENSUS_CORRELATION = 0.6
MIN_CONCLUSIVE_CORRELATION = 0.8
MIN_DISJOINT_DISTANCE = 0.9  # the Kolmogorov–Smirnov distance at which two distributions barely overlap
# A row is shifted if its distance is this multiple of the core rows' median, clipped to the range.
SHIFT_DISTANCE_RATIO = 3
SHIFT_DISTANCE_RANGE = (0.5, 0.97)
# A row with a unique name is unrelated to the samples beyond this distance, and below this correlation.
MIN_UNRELATED_DISTANCE = 0.25
MAX_UNRELATED_CORRELATION = 0.25
# The ratio of a row's mean magnitude to the median from which it is ambiguous. The lower one applies to a row
# with a unique name in a table of too few genes for any other test.
MAX_MAGNITUDE_RATIO = 1000
MAX_SMALL_TABLE_MAGNITUDE_RATIO = 100
MIN_P_VALUE_ROW_FRACTION = 1 / 3  # in a table whose samples each have detection p-values beside them
MAX_CORRELATION = 0.999  # keeps Fisher's z-transform finite


class AnnotationRows(NamedTuple):
    """The classification of each row."""

    is_annotation: Bools  # certainly no sample
    is_ambiguous: Bools  # possibly no sample, so the user must decide


class _RowFeatures(NamedTuple):
    """How each row compares with the core rows, which are the half that agree best with each other."""

    correlations: Floats  # Spearman's, with the consensus of the core rows
    median_correlation: float  # of the core rows
    signed_distances: Floats  # Kolmogorov–Smirnov, from a typical row; negative if the row is lower
    are_samples_non_negative: bool
    is_shifted: Bools  # much more distant than the core rows
    is_disjoint: Bools  # shifted, with hardly any overlap
    is_fractional_among_counts: Bools
    has_other_number_type: Bools  # fractions among integers, or the reverse
    is_positive_among_centered: Bools
    is_mostly_empty: Bools  # a failed library, which the rules for counts handle, or a control's log ratios


def classify_annotation_rows(values: Floats, names: list[str]) -> AnnotationRows:
    """Return which rows of `values` (samples × genes, all finite) with these `names` are no samples."""
    gene_count = values.shape[1]
    stems = [text_patterns.get_label_stem(name) for name in names]
    stem_counts = Counter(stems)
    has_unique_stem = np.array([stem_counts[stem] == 1 for stem in stems])
    magnitudes = np.abs(values).mean(axis=1)
    max_magnitude_ratios = np.where(
        has_unique_stem & (gene_count < MIN_COMPARED_GENE_COUNT),
        MAX_SMALL_TABLE_MAGNITUDE_RATIO,
        MAX_MAGNITUDE_RATIO,
    )
    has_extreme_magnitude = magnitudes > np.median(magnitudes) * max_magnitude_ratios
    no_rows = np.zeros(len(names), bool)
    if gene_count < MIN_COMPARED_GENE_COUNT:
        return AnnotationRows(no_rows, _select_end_rows(has_extreme_magnitude))

    features = _compute_row_features(values)
    if features.median_correlation < MIN_CONSENSUS_CORRELATION:
        # Ratios, centred values and single cells have no consensus, so only the distributions are compared.
        has_other_distribution = (
            features.is_disjoint | features.has_other_number_type | features.is_positive_among_centered
        )
        is_ambiguous = (has_unique_stem & _select_end_rows(has_other_distribution)) | has_extreme_magnitude
        return AnnotationRows(no_rows, is_ambiguous & ~features.is_mostly_empty)

    rows = _classify_by_consensus(values, features, stems, has_unique_stem)
    return rows._replace(is_ambiguous=rows.is_ambiguous | (has_extreme_magnitude & ~features.is_mostly_empty))


def _classify_by_consensus(
    values: Floats, features: _RowFeatures, stems: list[str], has_unique_stem: Bools
) -> AnnotationRows:
    """Classify the rows of `values` by their correlation with the samples' consensus and by name `stems`."""
    gene_count = values.shape[1]
    is_uncorrelated = _find_uncorrelated_rows(features, gene_count)
    is_anomalous = is_uncorrelated & (
        features.is_shifted | features.has_other_number_type | features.is_positive_among_centered
    )
    sample_stems = {stem for stem, is_excluded in zip(stems, is_uncorrelated, strict=True) if not is_excluded}
    has_other_stem = np.array([stem not in sample_stems for stem in stems])
    is_conclusive = (
        features.median_correlation > MIN_CONCLUSIVE_CORRELATION and gene_count >= MIN_CONCLUSIVE_GENE_COUNT
    )
    is_annotation = (
        is_conclusive
        & has_other_stem
        & is_uncorrelated
        & (features.is_disjoint | features.has_other_number_type)
        & ~features.is_mostly_empty
    )

    is_unique_and_shifted = has_unique_stem & (np.abs(features.signed_distances) > MIN_UNRELATED_DISTANCE)
    is_unrelated = (
        is_conclusive
        & (features.correlations < MAX_UNRELATED_CORRELATION)
        & (is_anomalous | is_unique_and_shifted)
    )
    is_suspect_end_row = _select_end_rows(is_uncorrelated) & ((has_other_stem & is_anomalous) | is_unrelated)
    is_ambiguous = (
        is_suspect_end_row
        | (is_conclusive & is_uncorrelated & features.is_disjoint)
        | features.is_fractional_among_counts
    )
    is_ambiguous &= ~features.is_mostly_empty
    is_p_value = is_anomalous & (values.min(axis=1) >= 0) & (values.max(axis=1) <= 1)
    if is_p_value.mean() > MIN_P_VALUE_ROW_FRACTION:
        is_ambiguous |= is_p_value
    return AnnotationRows(is_annotation, is_ambiguous)


def _compute_row_features(values: Floats) -> _RowFeatures:
    row_count, gene_count = values.shape
    core_rows, correlations = _correlate_with_consensus(values)
    core_values = values[core_rows]
    median_row = core_rows[np.argsort(core_values.mean(axis=1))[len(core_rows) // 2]]
    typical_values = np.sort(values[median_row])

    signed_distances = _compute_signed_ks_distances(values, typical_values)
    distances = np.abs(signed_distances)
    is_shifted = distances > np.clip(
        SHIFT_DISTANCE_RATIO * np.median(distances[core_rows]), *SHIFT_DISTANCE_RANGE
    )

    nonzero_counts = np.maximum((values != 0).sum(axis=1), 1)
    non_integer_fractions = (values != np.rint(values)).sum(axis=1) / nonzero_counts
    is_integer = non_integer_fractions == 0
    is_count_sample = (
        is_integer & (values.max(axis=1) > MAX_LOG_VALUE) & (correlations > MIN_CONSENSUS_CORRELATION)
    )
    has_count_samples = is_count_sample.sum() >= max(2, row_count / 3)
    has_fractional_samples = np.median(non_integer_fractions[core_rows]) > 0.5
    is_fractional_among_counts = (non_integer_fractions > 0.5) & has_count_samples
    is_integer_among_fractions = is_integer & values.any(axis=1) & has_fractional_samples
    has_other_number_type = is_fractional_among_counts | is_integer_among_fractions

    has_centered_samples = is_centered(core_values) and gene_count >= MIN_CONCLUSIVE_GENE_COUNT
    is_undetected = (values == 0) | (values == typical_values[0])
    return _RowFeatures(
        correlations=correlations,
        median_correlation=float(np.median(correlations[core_rows])),
        signed_distances=signed_distances,
        are_samples_non_negative=bool(typical_values[0] >= 0),
        is_shifted=is_shifted,
        is_disjoint=is_shifted & (distances > MIN_DISJOINT_DISTANCE),
        is_fractional_among_counts=is_fractional_among_counts,
        has_other_number_type=has_other_number_type,
        is_positive_among_centered=(values.min(axis=1) >= 0) & has_centered_samples,
        is_mostly_empty=(is_undetected.mean(axis=1) > 0.5) & ~has_other_number_type,
    )


def _find_uncorrelated_rows(features: _RowFeatures, gene_count: int) -> Bools:
    """Return which rows correlate much less with the consensus than samples do, beyond sampling error."""
    correlations = features.correlations
    median_correlation = features.median_correlation
    # Fisher's z-transform of a correlation has a standard error of about 1 / sqrt(gene_count).
    median_z = np.arctanh(min(median_correlation, MAX_CORRELATION))
    z_differences = median_z - np.arctanh(np.clip(correlations, -MAX_CORRELATION, MAX_CORRELATION))
    is_significant = z_differences > 3 / np.sqrt(gene_count)
    # Long genes have more reads, so gene lengths correlate moderately with the samples.
    resembles_lengths = (
        (correlations < min(0.8, 1 - 4 * (1 - median_correlation)))
        & features.is_shifted
        & (features.signed_distances > 0)
        & features.are_samples_non_negative
    )
    return is_significant & ((correlations < median_correlation / 2) | resembles_lengths)


def _select_end_rows(mask: Bools) -> Bools:
    """Return `mask` with only its leading and trailing runs of true values."""
    preceding_false_counts = np.cumsum(~mask)
    return mask & ((preceding_false_counts == 0) | (preceding_false_counts == preceding_false_counts[-1]))


def _correlate_with_consensus(values: Floats) -> tuple[Ints, Floats]:
    """Return the core rows, and each row's correlation with the summed ranks of the other core rows."""
    ranks = normalize_rows(compute_centered_ranks(values))
    all_rows = np.arange(len(values))
    # Each sample may have a row of p-values beside it, and those must not become the core.
    exceeds_one = np.abs(values).max(axis=1) > 1
    can_exclude_p_values = 3 * exceeds_one.sum() > len(all_rows) and exceeds_one.sum() > 2
    eligible_rows = all_rows[exceeds_one] if can_exclude_p_values else all_rows
    # This avoids matrix products, because OpenBLAS ends the process if it runs out of memory.
    agreements = (ranks[eligible_rows] * ranks[eligible_rows].sum(axis=0)).sum(axis=1)
    core_size = max(3, (len(eligible_rows) + 1) // 2)
    core_rows = eligible_rows[np.argsort(-agreements, kind="stable")[:core_size]]
    is_core = np.isin(all_rows, core_rows)
    consensus = normalize_rows(ranks[core_rows].sum(axis=0) - ranks * is_core[:, None])
    return core_rows, (ranks * consensus).sum(axis=1)


def _compute_signed_ks_distances(values: Floats, sorted_reference: Floats) -> Floats:
    """Return each row's Kolmogorov–Smirnov distance from `sorted_reference`, negated if the row is lower."""
    sorted_values = np.sort(values, axis=1)
    positions = np.arange(len(sorted_reference))
    upward_shifts = (np.searchsorted(sorted_reference, sorted_values, "left") - positions).max(axis=1)
    downward_shifts = (positions + 1 - np.searchsorted(sorted_reference, sorted_values, "right")).max(axis=1)
    return np.where(upward_shifts > downward_shifts, upward_shifts, -downward_shifts) / len(sorted_reference)
