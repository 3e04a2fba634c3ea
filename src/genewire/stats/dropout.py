"""The dropout rate: how often a typical gene is undetected. It separates single cells from bulk samples."""

import numpy as np

from genewire._util.arrays import Floats
from genewire.stats.residual_dropout import estimate_residual_dropout_rates

MIN_DROPOUT_SAMPLE_COUNT = 50  # fewer samples count as bulk
MAX_SAMPLE_COUNT = 500  # rows that are examined, of a sparse matrix or of residuals
MAX_GENE_COUNT = 1000  # columns that are examined, of residuals
MAX_BULK_DROPOUT = 0.01  # in bulk data, most genes are detected in every sample
MIN_SINGLE_CELL_DROPOUT = 0.03  # the most deeply sequenced cells that were tested have 0.04
# In bulk data, at least this fraction of all detections is of genes without dropout, even if the table also
# lists many unexpressed genes.
BULK_DETECTION_FRACTION = 0.65
RANDOM_TIE_COUNT = 2  # this many samples may tie at a gene's minimum without any dropout


def measure_dropout(values: Floats) -> float:
    """Return the fraction of the samples in which the median gene of `values` is at its minimum.

    `values` is samples × genes, in any units. The fraction at the maximum is subtracted, so that rounded
    values and discrete levels do not count. Nor do unexpressed genes in bulk data (BULK_DETECTION_FRACTION).
    """
    if len(values) < MIN_DROPOUT_SAMPLE_COUNT:
        return 0.0
    fractions_at_minimum = np.mean(values == values.min(axis=0), axis=0)
    fractions_at_maximum = np.mean(values == values.max(axis=0), axis=0)
    rates = np.where(fractions_at_minimum == 1, 1, fractions_at_minimum - fractions_at_maximum).clip(0)
    median_rate = float(np.median(rates))
    detection_quantile = _compute_detection_quantile(rates)
    excess_rate = _subtract_random_ties(detection_quantile, len(values))
    has_unexpressed_genes = detection_quantile < median_rate and excess_rate < MIN_SINGLE_CELL_DROPOUT
    return excess_rate if has_unexpressed_genes else median_rate


def measure_residual_dropout(values: Floats) -> float:
    """Return the typical gene's dropout rate before a regression shifted the zeros of `values`.

    `values` is samples × genes, in random gene order. Without a negative value the result is 0, because a
    regression would have moved some zeros below 0.
    """
    if values.min() >= 0:
        return 0.0
    detection_quantile = _compute_detection_quantile(estimate_residual_dropout_rates(values))
    return _subtract_random_ties(detection_quantile, len(values))


def compute_single_cell_weight(dropout: float) -> float:
    """Map a `dropout` rate linearly to a weight from 0 (bulk samples) to 1 (single cells)."""
    return float(np.interp(dropout, [MAX_BULK_DROPOUT, MIN_SINGLE_CELL_DROPOUT], [0, 1]))


def _compute_detection_quantile(rates: Floats) -> float:
    """Return the BULK_DETECTION_FRACTION quantile of the dropout `rates`, weighting genes by detections."""
    weights = (1 - rates).clip(1e-9)
    return float(np.quantile(rates, BULK_DETECTION_FRACTION, weights=weights, method="inverted_cdf"))


def _subtract_random_ties(rate: float, sample_count: int) -> float:
    """Return the dropout `rate` minus that of RANDOM_TIE_COUNT samples, and at least 0."""
    return max(rate - RANDOM_TIE_COUNT / sample_count, 0.0)
