"""Detection of genes with almost no reads, in counts, TPM or logarithms.

In bulk data, a gene is left out if it is undetected in some sample, is detected in under 50, and reaches 10
reads in fewer than 2. In single cells, it is left out if it is detected in under 1% of the cells; that limit
is clipped to between 20 and 50 cells, and to a tenth of them. Microarray, centred and variance-stabilized
data are not filtered, nor are the papers' studies and the public benchmarks.
"""

from collections.abc import Iterator

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire.core.dataset import MAX_LOG_VALUE
from genewire.preprocessing.counts import (
    MIN_DEPTH_GENE_COUNT,
    MIN_INTEGER_FRACTION,
    is_in_count_range,
    is_single_cell_data,
)
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.value_summary import ValueSummary

MAX_SIMULATED_RANGE = 2  # simulated levels lie in [0, 1] or [-1, 1]
SUFFICIENT_DETECTION_COUNT = 50  # a gene that this many samples detect is always kept
MIN_DETECTED_CELL_COUNT = 20  # unless that exceeds a tenth of the cells
# A bulk gene is kept if it has this many reads in this many samples.
MIN_EXPRESSED_READ_COUNT = 10
MIN_EXPRESSED_SAMPLE_COUNT = 2
MAX_RARE_DETECTION_RATE = 0.75  # the lowest positive value of a gene that is detected this rarely is one read


def find_low_expression_genes(matrix: GeneMatrix, summary: ValueSummary) -> dict[str, str]:
    """Return gene → reason for the genes with almost no reads.

    Only data that has a value for "no reads" has such genes, unlike microarrays, levels and simulations.
    """
    min_value = float(np.nanmin(summary.minima))
    value_range = np.nanmax(summary.maxima) - min_value
    is_integer = matrix.integer_fraction >= MIN_INTEGER_FRACTION
    is_discrete = is_integer and not is_in_count_range(summary)
    if (
        is_discrete
        or min_value > 0
        or value_range <= MAX_SIMULATED_RANGE
        or summary.gene_count < MIN_DEPTH_GENE_COUNT
    ):
        return {}

    detection_counts = summary.nonzero_counts
    if min_value < 0:
        blocks = _iterate_blocks_above_floor(matrix, min_value)
        detection_counts = np.sum([np.sum(block > 0, axis=0) for block in blocks], axis=0)
    sample_count = summary.sample_count
    read_count = summary.sample_totals.sum() if is_integer else np.inf
    if is_single_cell_data(detection_counts + summary.missing_counts, sample_count, read_count):
        min_cell_count = _get_min_cell_count(sample_count)
        low_indices: Ints = np.flatnonzero(detection_counts < min_cell_count)
        reason = f"detected in under {min_cell_count} cells"
    else:
        is_logged = bool(not is_integer and value_range <= MAX_LOG_VALUE)
        low_indices = _find_low_bulk_genes(matrix, summary, detection_counts, is_integer, is_logged)
        reason = "almost no reads"
    return {matrix.genes[index]: reason for index in low_indices}


def _get_min_cell_count(cell_count: int) -> int:
    """Return how many cells must detect a gene: 1% of them, within bounds, and at most a tenth."""
    bounded_count = min(max(MIN_DETECTED_CELL_COUNT, cell_count // 100), SUFFICIENT_DETECTION_COUNT)
    return min(bounded_count, max(cell_count // 10, 2))


def _find_low_bulk_genes(
    matrix: GeneMatrix, summary: ValueSummary, detection_counts: Ints, is_integer: bool, is_logged: bool
) -> Ints:
    """Return the indices of the genes that some samples do not detect, and that too few express clearly."""
    min_value = float(np.nanmin(summary.minima))
    present_counts = summary.sample_count - summary.missing_counts
    candidates = np.flatnonzero(detection_counts < np.minimum(SUFFICIENT_DETECTION_COUNT, present_counts))
    if not len(candidates):
        return candidates
    threshold: float = MIN_EXPRESSED_READ_COUNT
    if not is_integer:
        is_rare = detection_counts <= MAX_RARE_DETECTION_RATE * summary.sample_count
        threshold = _estimate_expression_threshold(matrix, min_value, is_rare, is_logged)
    if is_logged:
        threshold = np.log2(1 + threshold)
    blocks = _iterate_blocks_above_floor(matrix, min_value, candidates)
    expressed_counts = sum(np.sum(block >= threshold, axis=0) for block in blocks)
    return candidates[expressed_counts < MIN_EXPRESSED_SAMPLE_COUNT]


def _iterate_blocks_above_floor(
    matrix: GeneMatrix, min_value: float, gene_indices: Ints | None = None
) -> Iterator[Floats]:
    """Yield blocks of rows, shifted so that 0 means no reads. `min_value` is the minimum of `matrix`.

    After log(x + c), no reads is a sample's lowest value, if several genes share it.
    """
    if min_value == 0:
        for _, block in matrix.iterate_blocks(gene_indices):
            yield block
        return
    for _, block in matrix.iterate_blocks():
        floors = np.fmin(np.fmin.reduce(block, axis=1, keepdims=True), 0)
        is_shared = (floors == 0) | (np.sum(block == floors, axis=1, keepdims=True) > 1)
        block -= np.where(is_shared, floors, floors - 1)
        yield block if gene_indices is None else block[:, gene_indices]


def _estimate_expression_threshold(
    matrix: GeneMatrix, min_value: float, is_rare: Bools, is_logged: bool
) -> float:
    """Return the equivalent of `MIN_EXPRESSED_READ_COUNT` reads in the data's unit, before any logarithm.

    The lowest positive value of a gene for which `is_rare` is true is taken to be one read.
    """
    lowest_values = np.full(len(matrix.genes), np.inf)
    for block in _iterate_blocks_above_floor(matrix, min_value):
        lowest_values = np.minimum(lowest_values, np.where(block > 0, block, np.inf).min(axis=0))
    if is_logged:
        lowest_values = np.exp2(lowest_values) - 1
    is_detected = np.isfinite(lowest_values)
    rare_values = lowest_values[is_detected & is_rare]
    common_values = lowest_values[is_detected & ~is_rare]
    if not len(rare_values) or not len(common_values):
        return 0
    # In a table that was already filtered, rare genes are either off or far above one read.
    return min(MIN_EXPRESSED_READ_COUNT * np.median(rare_values), np.median(common_values) / 10)
