"""Recognition of read counts and of single-cell data, and the log transform of counts.

A table of at least 10 genes holds counts if its values are mostly integers, none negative, and exceed 20 (or
5, if most are 0). Counts of under 50 genes are left unchanged if they show no shared depth. Unlogged values
that are no integers, such as salmon's, are an error if depth differs widely between samples; `--counts` then
decides.
"""

from typing import Any

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.preprocessing.value_summary import ValueSummary

MIN_DEPTH_GENE_COUNT = 10  # with fewer genes, sequencing depth cannot be distinguished from regulation
SMALL_PANEL_GENE_COUNT = 50  # size factors from fewer genes are noisy, and dividing by noise creates edges
MAX_DISCRETE_LEVEL = 20  # integers up to this value are discrete levels, and not counts
MIN_SHALLOW_MAXIMUM = 5  # shallow counts, which are mostly 0, must exceed this value somewhere
MIN_INTEGER_FRACTION = 0.6  # of non-zero counts; estimated counts are fractional for multi-mapping reads
# In bulk data, most detections are of genes that this fraction of the samples detect, with this many reads.
MIN_BULK_DETECTION_RATE = 0.95
MIN_BULK_MEAN_READ_COUNT = 10


def is_in_count_range(summary: ValueSummary) -> bool:
    """Return whether the values are non-negative and too large for discrete levels. They may be fractions."""
    max_value = np.nanmax(summary.maxima)
    is_mostly_zero = summary.nonzero_counts.mean() < summary.sample_count / 2
    is_shallow = (
        max_value > MIN_SHALLOW_MAXIMUM and is_mostly_zero and summary.gene_count >= SMALL_PANEL_GENE_COUNT
    )
    return bool(np.nanmin(summary.minima) >= 0 and (max_value > MAX_DISCRETE_LEVEL or is_shallow))


def is_single_cell_data(detection_counts: Ints, sample_count: int, read_count: float = np.inf) -> bool:
    """Return whether most detections are of genes with dropout, or a detection has few reads on average.

    Args:
        detection_counts: Per gene, the number of samples that detect it.
        sample_count: The number of samples.
        read_count: The total of all counts, or infinity if the values are not counts.
    """
    detection_total = detection_counts.sum()
    has_dropout = detection_counts < MIN_BULK_DETECTION_RATE * sample_count
    is_mostly_dropout = 2 * detection_counts[has_dropout].sum() > detection_total
    return bool(is_mostly_dropout or read_count < MIN_BULK_MEAN_READ_COUNT * detection_total)


def log_normalize_block(block: Floats, rows: slice | Ints, size_factors: Floats | None) -> None:
    """Replace `block` (`rows` × genes) by log2(1 + count / size factor), if there are size factors."""
    if size_factors is not None:
        block /= size_factors[rows, None]
        block += 1
        np.log2(block, out=block)


def log_normalize_sparse_block(block: Any, rows: slice, size_factors: Floats | None) -> None:
    """Apply `log_normalize_block` to the stored entries of a CSC `block`. The transform maps 0 to 0."""
    log_normalize_block(block.data[:, None], block.indices + rows.start, size_factors)
