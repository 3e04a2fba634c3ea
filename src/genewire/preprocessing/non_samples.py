"""Screening of the rows of samples × genes: annotation, summary statistics, other units and repeats."""

from collections import Counter
from itertools import combinations, compress

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.dataset import MAX_LOG_VALUE
from genewire.io.readers import text_patterns
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.annotation_columns import classify_annotation_rows
from genewire.preprocessing.duplicate_samples import find_original_rows
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.probe import probe_values
from genewire.preprocessing.row_numbers import find_row_number_vectors
from genewire.preprocessing.summary_rows import find_average_rows, find_statistic_rows, list_candidate_groups

PROBED_GENE_COUNT = 1000  # for comparing rows with each other
STATISTIC_PROBED_GENE_COUNT = 40  # for the search for exact statistics
MAX_QUANTIFIER_COLUMN_COUNT = 8  # in a quantifier's output for one sample
MIN_QUANTIFIER_DISTINCT_VALUE_COUNT = 20
MAX_STRAND_SUM_ERROR = 0.06  # the median relative difference between STAR's total and its two strands
# Two rows are one sample in two units if these quantiles of their ratio differ by less than this factor.
UNIT_RATIO_QUANTILES = (0.15, 0.85)
MAX_UNIT_RATIO_RANGE = 1.002
MAX_COPY_RATIO_ERROR = 0.01  # with a ratio this close to 1, the rows are copies and not units


def select_sample_rows(
    table: RawTable, rows: list[int], gene_columns: list[int], sheet: TextColumns, options: DataOptions
) -> list[int]:
    """Return those of the ascending `rows` of `table` that are samples.

    Args:
        table: Samples × genes as an array, with row names.
        rows: The rows to test.
        gene_columns: The columns to test them on.
        sheet: The sample sheet. A row that it names is a sample, like one that matches `options.keep`.
        options: The user's reading options.

    Raises:
        GenewireError: A row is ambiguous, sample names repeat, or the rows are one sample in several units.
    """
    row_names = table.row_names or []
    sheet_fields = {field for column in sheet.values() for field in column}
    declared_rows = {
        row
        for row in rows
        if row_names[row] in sheet_fields or text_patterns.matches_any_pattern(row_names[row], options.keep)
    }
    row_number_rows = find_row_number_vectors(table.values, row_names, rows) - declared_rows
    rows = [row for row in rows if row not in row_number_rows]
    if table.genes_in == "rows" and not declared_rows:
        _check_not_one_sample(table, rows, gene_columns)
    rows = _remove_non_sample_rows(table, rows, gene_columns, declared_rows)
    if options.perturbed is None:  # Perturbed samples are often named after their gene, so names repeat.
        _check_sample_names_are_unique(table, rows, gene_columns, options.keep)
    return rows


def _get_row_names(table: RawTable, rows: list[int]) -> list[str]:
    row_names = table.row_names or []
    return [row_names[row] for row in rows]


def _check_not_one_sample(table: RawTable, rows: list[int], gene_columns: list[int]) -> None:
    """Raise an error if `rows` are a quantifier's output for one sample, in several units or by strand."""
    if not 1 < len(rows) <= MAX_QUANTIFIER_COLUMN_COUNT:
        return
    names = _get_row_names(table, rows)
    unit_names = {
        name for name in names if text_patterns.UNIT_HEADING.fullmatch(text_patterns.normalize_heading(name))
    }
    values = probe_values(table.values, rows, gene_columns, PROBED_GENE_COUNT)
    if len(unit_names) > 1 or _are_strands_or_units(values):
        raise GenewireError(
            "looks like a quantifier's output for one sample: its columns "
            f"({format_truncated_list(names, 8)}) are strands or units. Join one such column from each "
            "sample into a table; if they are samples, pass --keep '*'"
        )


def _are_strands_or_units(values: Floats) -> bool:
    """Return whether the rows are STAR's total and two strands, or two are proportional like TPM and FPKM."""
    values = values[:, values[0] > 0]
    if len(np.unique(values)) < MIN_QUANTIFIER_DISTINCT_VALUE_COUNT:
        return False
    if values.min() < 0 or values.max() <= MAX_LOG_VALUE:
        return False
    if len(values) == 3:
        relative_errors = np.abs(values[1:].sum(axis=0) / values[0] - 1)
        if np.median(relative_errors) < MAX_STRAND_SUM_ERROR:
            return True
    for first_row, second_row in combinations(values, 2):
        ratios = (first_row + 1e-300) / (second_row + 1e-300)
        lower_ratio, upper_ratio = np.quantile(ratios, UNIT_RATIO_QUANTILES)
        is_copy = abs(lower_ratio - 1) <= MAX_COPY_RATIO_ERROR
        if upper_ratio < MAX_UNIT_RATIO_RANGE * lower_ratio and not is_copy:
            return True
    return False


def _remove_non_sample_rows(
    table: RawTable, rows: list[int], gene_columns: list[int], declared_rows: set[int]
) -> list[int]:
    """Return `rows` without annotation and summaries. Raise an error for a row that may be either."""
    row_names = table.row_names or []
    # The number of probed genes falls with the number of rows, which bounds the work.
    average_gene_count = min(300, 50_000 // max(len(rows), 1) + 50)
    annotation_gene_count = min(2000, 500_000 // max(len(rows), 1) + 50)
    ambiguous_rows = {
        row
        for row in rows
        if text_patterns.SUMMARY_NAME.fullmatch(text_patterns.normalize_heading(row_names[row]))
    }

    def remove_rows(rows: list[int], indices: set[int]) -> list[int]:
        """Return `rows` without the entries at `indices`, except for declared samples."""
        return [row for index, row in enumerate(rows) if index not in indices or row in declared_rows]

    def remove_statistic_rows(rows: list[int]) -> list[int]:
        values = probe_values(table.values, rows, gene_columns, STATISTIC_PROBED_GENE_COUNT)
        groups = list_candidate_groups(values, _get_row_names(table, rows), min_size=2, max_end_count=6)
        return remove_rows(rows, find_statistic_rows(values, groups))

    rows = remove_rows(rows, text_patterns.find_annotation_headings(_get_row_names(table, rows), ()))
    if len(rows) > 2:
        rows = remove_statistic_rows(rows)
        values = probe_values(table.values, rows, gene_columns, average_gene_count)
        rows = remove_rows(rows, find_average_rows(values, max_end_count=2))
    if len(rows) > 3:
        values = probe_values(table.values, rows, gene_columns, annotation_gene_count)
        is_annotation, is_ambiguous = classify_annotation_rows(values, _get_row_names(table, rows))
        ambiguous_rows.update(compress(rows, is_ambiguous))
        if is_annotation.any():
            rows = remove_rows(rows, set(np.flatnonzero(is_annotation).tolist()))
            # The annotation may have separated the samples from their statistics.
            rows = remove_statistic_rows(rows)

    if names := _get_row_names(table, sorted(ambiguous_rows.intersection(rows) - declared_rows)):
        raise GenewireError(
            f"{format_truncated_list(names, 8)} may be annotation, a summary or another unit, being so "
            f"unlike the other samples. Pass --drop or --keep for each, such as --drop {names[0]!r} "
            "(* is a wildcard)"
        )
    return rows


def _check_sample_names_are_unique(
    table: RawTable, rows: list[int], gene_columns: list[int], keep: tuple[str, ...]
) -> None:
    """Raise an error for a repeated sample name.

    If most names repeat, they label groups (WT, WT, KO, KO), and only repeated values are an error.
    """
    names = _get_row_names(table, rows)
    name_counts = Counter(
        name for name in names if name and not text_patterns.matches_any_pattern(name, keep)
    )
    repeated_names = [name for name, count in name_counts.items() if count > 1]
    if repeated_names and 2 * sum(name_counts[name] for name in repeated_names) >= len(names):
        original_rows = find_original_rows(probe_values(table.values, rows, gene_columns, PROBED_GENE_COUNT))
        copied_names = (
            name
            for row, (name, original_row) in enumerate(zip(names, original_rows, strict=True))
            if original_row != row and names[original_row] == name and name in name_counts
        )
        repeated_names = list(dict.fromkeys(copied_names))
    if repeated_names:
        raise GenewireError(
            f"repeats {format_count(len(repeated_names), 'sample name')} "
            f"({format_truncated_list(repeated_names)}); remove the copies, or if they are different "
            f"samples, rename them or pass --keep {repeated_names[0]!r} (* is a wildcard)"
        )
