"""Checks for raw tables that were parsed without an error, but probably not as their author intended."""

import re

import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers import text_patterns
from genewire.io.readers.statistic_headings import is_test_result
from genewire.io.readers.table import RawTable

# Spreadsheet errors, and the results of failed qPCR measurements.
_ERROR_CODE = re.compile(
    r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)|Err:\d+|undetermined|no ?c[tq]", re.IGNORECASE
)
_ANNOTATION_HEADINGS = (
    text_patterns.ANNOTATION_HEADING,
    text_patterns.POSITION_HEADING,
    text_patterns.DESIGN_HEADING,
)
# The check for thousands separators examines an evenly spaced sample of at most this size.
_MAX_SAMPLED_SHAPE = (2000, 500)
_MAX_NON_INTEGER_FRACTION = 0.75  # With more non-integers than this, the values are taken as continuous.


def check_values(table: RawTable, decimal: str | None) -> None:
    """Raise a GenewireError if measurements were read as annotation, or with the wrong decimal mark.

    Args:
        table: The result of a reader.
        decimal: The value of --decimal, or None.
    """
    if table.is_single_cell:
        if decimal == "comma":
            raise GenewireError(f"--decimal comma does not apply to {table.format_name}")
        return
    if table.genes_in is None:
        _check_failed_measurements(table)
    decimal_mark = "comma" if table.has_decimal_comma else "point"
    if isinstance(table.values, np.ndarray) and table.values.size and decimal != decimal_mark:
        _check_thousands_separators(table.values, decimal_mark)


def check_not_continued(table: RawTable, other_table: RawTable, other_sheet: str) -> None:
    """Raise a GenewireError if `other_table`, from `other_sheet`, adds rows or columns to `table`."""
    has_same_rows = _contains_majority(table.row_names, other_table.row_names)
    has_same_columns = _contains_majority(table.column_names, other_table.column_names)
    if has_same_rows != has_same_columns and table.index_heading == other_table.index_heading:
        raise GenewireError(
            f"seems to continue on the sheet {other_sheet!r}, which shares its row names or its column "
            "names. Join the sheets into one table, or pass --sheet to read only one"
        )


def _contains_majority(names: list[str] | None, other_names: list[str] | None) -> bool:
    """Return whether more than half of the distinct `other_names` are among `names`."""
    distinct_others = set(other_names or ())
    return 2 * len(distinct_others.intersection(names or ())) > len(distinct_others)


def _check_failed_measurements(table: RawTable) -> None:
    """Raise for a text column that has numbers or error codes among repeated words, such as "failed"."""
    text_columns = {table.index_heading: table.row_names or [], **table.row_annotations}
    for name, fields in text_columns.items():
        if _is_annotation_heading(name):
            continue
        present_fields = [field for field in fields if not text_patterns.is_missing_value(field)]
        non_numbers = [field for field in present_fields if not text_patterns.is_number(field)]
        words = [field for field in non_numbers if not _ERROR_CODE.fullmatch(field)]
        has_measurements = len(words) < len(present_fields)
        are_words_repeated = len(set(words)) <= len(words) / 2
        if non_numbers and has_measurements and are_words_repeated:
            examples = format_truncated_list(dict.fromkeys(non_numbers), 3)
            raise GenewireError(
                f"column {name} looks like measurements, but {len(non_numbers):,} of its fields hold "
                f"{examples}; write numbers or NA there, or remove the column"
            )


def _is_annotation_heading(name: str) -> bool:
    if text_patterns.is_index_heading(name) or is_test_result(name):
        return True
    return any(pattern.fullmatch(text_patterns.normalize_heading(name)) for pattern in _ANNOTATION_HEADINGS)


def _check_thousands_separators(values: np.ndarray, decimal_mark: str) -> None:
    """Raise if `decimal_mark` probably separates thousands, as in 1.290 beside 875.

    In that case no value reaches 1000, and every non-integer is at least 1 and has three decimals. True
    non-integers, such as estimated counts, can satisfy this too, but multiplying them by 1000 would increase
    the differences between neighboring values.
    """
    row_step, column_step = np.array(values.shape) // _MAX_SAMPLED_SHAPE + 1
    sample = np.nan_to_num(values[::row_step, ::column_step].astype(float))
    is_non_integer = sample != np.rint(sample)
    non_integers = sample[is_non_integer]
    if not len(non_integers) or sample.min() < 0 or not 100 < sample.max() < 1000 or non_integers.min() < 1:
        return
    if is_non_integer.mean() > _MAX_NON_INTEGER_FRACTION:
        return
    if not np.allclose(non_integers, non_integers.round(3), rtol=1e-7, atol=0):
        return
    log_values = np.log10(np.where(sample > 0, sample, np.nan))
    rescaled_log_values = log_values + 3 * is_non_integer
    if _compute_total_variation(rescaled_log_values) < _compute_total_variation(log_values):
        other_mark = "point" if decimal_mark == "comma" else "comma"
        example = f"{non_integers[0]:.3f}".replace(".", "," if decimal_mark == "comma" else ".")
        raise GenewireError(
            f"has {example} beside {sample.max():.0f}, so the {decimal_mark} seems to be a thousands "
            f"separator. If so, read the text with --decimal {other_mark}; if these are fractions, pass "
            f"--decimal {decimal_mark}"
        )


def _compute_total_variation(matrix: np.ndarray) -> float:
    """Return the sum of absolute differences between neighbors, along the axis on which it is smaller."""
    return min(np.nansum(np.abs(np.diff(matrix, axis=axis))) for axis in (0, 1))
