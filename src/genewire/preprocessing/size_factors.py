"""The stage that decides whether the values are counts, and estimates each sample's sequencing depth.

A sample's size factor is the median, over genes, of its count divided by the gene's geometric mean (DESeq's
median of ratios). If too few genes are detected in every sample, as in single cells, it is the sample's total
divided by the median total.
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.core.dataset import MAX_LOG_VALUE
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.preprocessing.counts import (
    MIN_DEPTH_GENE_COUNT,
    MIN_INTEGER_FRACTION,
    MIN_SHALLOW_MAXIMUM,
    SMALL_PANEL_GENE_COUNT,
    is_in_count_range,
)
from genewire.preprocessing.failed_libraries import check_detected_gene_counts, check_library_sizes
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.value_summary import ValueSummary

MIN_DEPTH_CORRELATION = 0.05  # the mean correlation between a small panel's genes, for it to be normalized
MAX_EMPTY_SAMPLE_COUNT = 100  # more samples without counts are taken to be empty droplets
# The median of ratios needs this many genes, and this fraction of the expressed ones, in every sample.
MIN_UBIQUITOUS_GENE_COUNT = 5
MIN_UBIQUITOUS_GENE_FRACTION = 0.1
# Values that are not counts are refused if their size factors differ more, or explain more of the variance.
MAX_SIZE_FACTOR_RATIO = 3
MIN_REMAINING_VARIANCE_FRACTION = 0.5
PROBED_BLOCK_COUNT = 100  # for that variance


class SizeFactors(NamedTuple):
    """The divisors that remove sequencing depth from counts."""

    values: Floats | None  # per sample; None if the data is not to be normalized
    notes: list[Note]


def estimate_size_factors(
    matrix: GeneMatrix, summary: ValueSummary, sample_names: list[str], options: DataOptions
) -> SizeFactors:
    """Return the size factors, if `options.counts` is "normalize", or is "auto" and the values are counts.

    Raises:
        GenewireError: A library is empty or has failed, or depth dominates values that are not counts.
    """
    min_value = np.nanmin(summary.minima)
    if options.counts == "normalize" and min_value < 0:
        gene = matrix.genes[np.nanargmin(summary.minima)]
        raise GenewireError(f"--counts normalize needs counts, but {gene} has the value {min_value:g}")
    if options.counts == "keep" or min_value < 0:
        return SizeFactors(None, [])

    if options.counts == "auto":
        if not is_in_count_range(summary) or matrix.integer_fraction < MIN_INTEGER_FRACTION:
            _check_depth_of_non_counts(matrix, summary, sample_names, options.keep)
            return SizeFactors(None, [])
        if summary.gene_count < MIN_DEPTH_GENE_COUNT:
            return SizeFactors(None, [Note(NoteKind.UNNORMALIZED_LOW_GENE_COUNT)])
        is_small_panel = summary.gene_count < SMALL_PANEL_GENE_COUNT
        if is_small_panel and _compute_mean_correlation(matrix, summary) < MIN_DEPTH_CORRELATION:
            return SizeFactors(None, [Note(NoteKind.UNNORMALIZED_LOW_DEPTH_CORRELATION)])

    factors, estimator = _compute_size_factors(matrix, summary, sample_names)
    check_library_sizes(summary, sample_names, options.keep)
    note = Note(
        NoteKind.COUNTS_NORMALIZED, estimator=estimator, min_factor=factors.min(), max_factor=factors.max()
    )
    return SizeFactors(factors, [note])


def _compute_size_factors(
    matrix: GeneMatrix, summary: ValueSummary, sample_names: list[str]
) -> tuple[Floats, str]:
    """Return a size factor per sample, and the name of the estimator."""
    _check_no_empty_samples(summary, sample_names)
    ubiquitous_genes = np.flatnonzero((summary.minima > 0) & (summary.missing_counts == 0))
    expressed_count = np.count_nonzero(summary.maxima > 0)
    if len(ubiquitous_genes) < max(MIN_UBIQUITOUS_GENE_COUNT, MIN_UBIQUITOUS_GENE_FRACTION * expressed_count):
        return summary.sample_totals / np.median(summary.sample_totals), "total counts"
    log_sums = sum(np.log(block).sum(axis=0) for _, block in matrix.iterate_blocks(ubiquitous_genes))
    log_geometric_means = log_sums / matrix.sample_count
    median_log_ratios = [
        np.median(np.log(block) - log_geometric_means, axis=1)
        for _, block in matrix.iterate_blocks(ubiquitous_genes)
    ]
    return np.exp(np.concatenate(median_log_ratios)), "median of ratios"


def _check_no_empty_samples(summary: ValueSummary, sample_names: list[str]) -> None:
    empty_rows = np.flatnonzero(summary.sample_totals == 0)
    if len(empty_rows) > MAX_EMPTY_SAMPLE_COUNT:
        raise GenewireError(
            f"{len(empty_rows):,} of its {summary.sample_count:,} samples have no counts at all, as the "
            "empty droplets of Cell Ranger's raw matrix have; use the filtered matrix, or remove them"
        )
    if len(empty_rows):
        raise GenewireError(
            f"sample {sample_names[empty_rows[0]]} has no counts at all ({len(empty_rows)} empty in total); "
            "leave it out with --drop, or pass --counts keep if these are not counts"
        )


def _compute_mean_correlation(matrix: GeneMatrix, summary: ValueSummary) -> float:
    """Return the mean Pearson correlation of log1p values over all pairs of non-constant genes."""
    variable_genes = np.flatnonzero(summary.maxima > summary.minima)
    gene_count = len(variable_genes)
    logs = np.log1p(np.vstack([block for _, block in matrix.iterate_blocks(variable_genes)]))
    z_scores = np.nan_to_num((logs - np.nanmean(logs, axis=0)) / np.nanstd(logs, axis=0))
    # The mean of n z-scores with mean correlation r has the variance (1 + (n - 1) r) / n.
    return float((gene_count * z_scores.mean(axis=1).var() - 1) / (gene_count - 1))


def _check_depth_of_non_counts(
    matrix: GeneMatrix, summary: ValueSummary, sample_names: list[str], keep: tuple[str, ...]
) -> None:
    """Raise an error if values that will not be normalized show a failed library or unequal depth."""
    max_value = np.nanmax(summary.maxima)
    if max_value > MIN_SHALLOW_MAXIMUM and summary.gene_count >= SMALL_PANEL_GENE_COUNT:
        check_detected_gene_counts(summary, sample_names, keep)
    if max_value <= MAX_LOG_VALUE or summary.gene_count < 2 * MIN_DEPTH_GENE_COUNT:
        return
    factors, _ = _compute_size_factors(matrix, summary, sample_names)
    if (
        factors.max() > MAX_SIZE_FACTOR_RATIO * factors.min()
        or _compute_remaining_variance_fraction(matrix, summary, factors) < MIN_REMAINING_VARIANCE_FRACTION
    ):
        raise GenewireError(
            f"sample {sample_names[factors.argmax()]} is {factors.max() / factors.min():.1f} times as high "
            f"as {sample_names[factors.argmin()]}, so library size would dominate the edges. Pass --counts "
            "normalize to divide by it, or --counts keep if the difference is real"
        )


def _compute_remaining_variance_fraction(matrix: GeneMatrix, summary: ValueSummary, factors: Floats) -> float:
    """Return the median over genes of the log1p variance after division by `factors`, over that before."""
    variable_genes = np.flatnonzero(summary.maxima > summary.minima)
    sums = np.zeros((2, len(variable_genes)))  # before and after the division
    sums_of_squares = np.zeros_like(sums)
    present_counts = np.zeros(len(variable_genes))
    for rows, block in matrix.iterate_blocks(variable_genes, PROBED_BLOCK_COUNT):
        present_counts += np.sum(~np.isnan(block), axis=0)
        logs = np.nan_to_num(np.log1p([block, block / factors[rows, None]]), copy=False)
        sums += logs.sum(axis=1)
        sums_of_squares += np.square(logs).sum(axis=1)
    original_variation, remaining_variation = sums_of_squares - sums**2 / present_counts.clip(1)
    return float(np.median(remaining_variation / np.maximum(original_variation, 1e-12)))
