"""Screening of the columns of samples × genes by their values: totals, statistics and sample traits."""

import numpy as np

from genewire._util.arrays import Floats
from genewire.core.dataset import MAX_LOG_VALUE
from genewire.io.readers.table import RawTable
from genewire.preprocessing.counts import SMALL_PANEL_GENE_COUNT
from genewire.preprocessing.probe import probe_values
from genewire.preprocessing.row_numbers import find_row_number_vectors
from genewire.preprocessing.sample_traits import find_traits_by_precision
from genewire.preprocessing.summary_rows import find_statistic_rows, list_candidate_groups

MIN_SUMMARIZED_GENE_COUNT = 5  # in a simulation, a gene may be the exact sum of a few regulators
MAX_END_COUNT = 4  # summaries and traits are among this many first or last columns
SMALL_TABLE_GENE_COUNT = 10  # up to this many columns, only an exact sum counts as a total
MAX_TOTAL_LOG_RATIO_SD = 0.1  # of an outdated total to the sum of the genes


def find_non_gene_columns(table: RawTable, gene_columns: list[int]) -> set[int]:
    """Return the indices of the columns of `table` (an array of samples × genes) that are no genes.

    `gene_columns` are the columns that their names did not exclude.
    """
    column_names = table.column_names or []
    non_gene_columns = _find_derived_columns(table.values, gene_columns)
    non_gene_columns |= find_row_number_vectors(table.values.T, column_names, gene_columns)
    if len(gene_columns) < len(column_names):  # A total may include the columns that were excluded by name.
        non_gene_columns |= _find_derived_columns(table.values, list(range(len(column_names))))
    return non_gene_columns


def _find_derived_columns(values: np.ndarray, columns: list[int]) -> set[int]:
    """Return those of the `columns` of samples × genes that summarize the others or describe the samples."""
    sample_count = len(values)
    if len(columns) <= MIN_SUMMARIZED_GENE_COUNT or sample_count < 3:
        return set()
    probed_sample_count = 8 if len(columns) > 2000 else 24
    gene_rows = probe_values(values.T, columns, list(range(sample_count)), probed_sample_count)
    groups = list_candidate_groups(gene_rows, [], MIN_SUMMARIZED_GENE_COUNT, MAX_END_COUNT)
    indices = find_statistic_rows(gene_rows, groups)
    indices |= _find_outdated_total(gene_rows)
    if len(gene_rows) >= SMALL_PANEL_GENE_COUNT:
        indices |= _find_large_rows_among_logs(gene_rows)
        indices |= _find_fractional_rows_among_counts(gene_rows)
    indices |= find_traits_by_precision(gene_rows)
    return {columns[index] for index in indices}


def _find_outdated_total(gene_rows: Floats) -> set[int]:
    """Return a final row of genes × samples that is a total from before some genes were removed.

    Such a total exceeds the sum of the other rows, and is nearly proportional to it.
    """
    total_row = int(gene_rows.sum(axis=1).argmax())
    totals = gene_rows[total_row]
    other_sums = gene_rows.sum(axis=0) - totals
    is_final = len(gene_rows) > SMALL_TABLE_GENE_COUNT and total_row >= len(gene_rows) - MAX_END_COUNT
    if not (is_final and gene_rows.min() >= 0 and (totals >= other_sums).all() and other_sums.all()):
        return set()
    max_sd = min(MAX_TOTAL_LOG_RATIO_SD, np.log(totals).std() / 2)
    return {total_row} if np.log(totals / other_sums).std() < max_sd else set()


def _find_large_rows_among_logs(gene_rows: Floats) -> set[int]:
    """Return the few rows of genes × samples that are too large for logarithms, such as library sizes."""
    is_large = gene_rows.min(axis=1) > 10 * MAX_LOG_VALUE
    if is_large.sum() <= MAX_END_COUNT and (gene_rows[~is_large] <= MAX_LOG_VALUE).all():
        return set(np.flatnonzero(is_large).tolist())
    return set()


def _find_fractional_rows_among_counts(gene_rows: Floats) -> set[int]:
    """Return the first or last rows of genes × samples with fractions, such as a RIN, beside counts."""
    non_integer_fractions = (gene_rows != np.rint(gene_rows)).mean(axis=1)
    inner_rows = slice(MAX_END_COUNT, -MAX_END_COUNT)
    if not non_integer_fractions[inner_rows].any() and gene_rows[inner_rows].max(initial=0) > MAX_LOG_VALUE:
        return set(np.flatnonzero(non_integer_fractions > 0.5).tolist())
    return set()
