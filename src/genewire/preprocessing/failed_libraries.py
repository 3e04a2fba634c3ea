"""Detection of bulk samples whose sequencing library failed.

A library has failed if it has under 1% of the median number of reads, or under 5% while the others agree
closely. In TPM or logarithms, it has failed if it detects under half the median number of genes, far below
all the others. Single cells are not checked, nor is anything under `--counts keep`.
"""

from collections.abc import Sequence

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.text_patterns import matches_any_pattern
from genewire.preprocessing.counts import is_single_cell_data
from genewire.preprocessing.value_summary import ValueSummary
from genewire.stats.dropout import MIN_DROPOUT_SAMPLE_COUNT
from genewire.stats.variance import estimate_robust_sd

# A library has failed if its total is this many robust standard deviations of log1p below the median. The
# resulting fraction of the median is clipped to the range.
LIBRARY_SIZE_SD_COUNT = 5
LIBRARY_SIZE_FRACTION_RANGE = (0.01, 0.05)
# The same for its number of detected genes, on which bulk libraries agree to a few percent.
DETECTED_GENE_SD_COUNT = 20
MAX_DETECTED_GENE_FRACTION = 0.5


def check_library_sizes(summary: ValueSummary, sample_names: list[str], keep: Sequence[str]) -> None:
    """Raise an error for the samples whose total count is far below the median, unless they match `keep`."""
    totals = summary.sample_totals
    fraction = np.exp(-LIBRARY_SIZE_SD_COUNT * estimate_robust_sd(np.log1p(totals)))
    min_fraction = np.clip(fraction, *LIBRARY_SIZE_FRACTION_RANGE)
    _check_sizes(totals, "counts", min_fraction, totals.sum(), summary, sample_names, keep)


def check_detected_gene_counts(summary: ValueSummary, sample_names: list[str], keep: Sequence[str]) -> None:
    """Raise an error for the samples that detect far fewer genes than the median, unless they match `keep`.

    This is the test for TPM and logarithms, whose totals do not show the sequencing depth.
    """
    detected_counts = summary.detected_counts
    fraction = np.exp(-DETECTED_GENE_SD_COUNT * estimate_robust_sd(np.log1p(detected_counts)))
    min_fraction = min(fraction, MAX_DETECTED_GENE_FRACTION)
    _check_sizes(detected_counts, "genes above 0", min_fraction, np.inf, summary, sample_names, keep)


def _check_sizes(
    sizes: Floats,
    unit: str,
    min_fraction: float,
    read_count: float,
    summary: ValueSummary,
    sample_names: list[str],
    keep: Sequence[str],
) -> None:
    """Raise an error for bulk samples whose entry in `sizes` is below `min_fraction` of the median."""
    median_size = np.median(sizes)
    shallow_rows = np.flatnonzero(sizes < min_fraction * median_size)
    other_count = len(sample_names) - len(shallow_rows)
    if other_count >= MIN_DROPOUT_SAMPLE_COUNT and is_single_cell_data(
        summary.nonzero_counts, other_count, read_count
    ):
        return  # Shallow single cells are normal.
    if failed_rows := [row for row in shallow_rows if not matches_any_pattern(sample_names[row], keep)]:
        failed_names = format_truncated_list((sample_names[row] for row in failed_rows), 20)
        raise GenewireError(
            f"the library of sample {failed_names} failed: it has at most {sizes[failed_rows].max():,.0f} "
            f"{unit}, against a median of {median_size:,.0f}. Leave each such sample out with --drop NAME, "
            "or include it with --keep NAME"
        )
