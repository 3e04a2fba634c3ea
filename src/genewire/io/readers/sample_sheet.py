"""Reading of sample sheets: tables with one row per sample."""

import os
import re
from pathlib import Path
from typing import Any

from genewire._util.errors import GenewireError
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.grid import SAMPLED_ROW_COUNT, Row, get_modal_width
from genewire.io.readers.grid_files import read_grid
from genewire.io.readers.labels import format_frame_columns, format_labels
from genewire.io.readers.table import TextColumns
from genewire.io.readers.text_patterns import is_index_heading, is_missing_value, is_number_like


def read_sample_sheet(source: Any, encoding: str = "utf-8") -> TextColumns:
    """Return the columns of the sample sheet `source`, a path or a DataFrame, as text by heading.

    Row names without a heading have the empty string as their key.
    """
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "iloc") or source.ndim != 2:
            raise GenewireError("--samples must be a path or a DataFrame")
        return {str(source.index.name or ""): format_labels(source.index)} | format_frame_columns(source)
    with wrap_read_errors(source):
        all_rows = list(read_grid(Path(source), encoding).iterate_rows())
        header = _find_header(all_rows[: 2 * SAMPLED_ROW_COUNT])
        rows = [row for row in all_rows if row.line_number > header.line_number and not row.is_comment]
        return _to_columns(header, rows)


def _to_columns(header: Row, rows: list[Row]) -> TextColumns:
    if not rows:
        raise GenewireError("has a header but no samples")
    headings = header.get_stripped_fields()
    if headings[0] and 2 * sum(row.width == len(headings) + 1 for row in rows) > len(rows):
        headings.insert(0, "")  # R writes no heading above the row names.
    for row in rows:
        if row.width > len(headings):
            raise GenewireError(
                f"line {row.line_number} has {row.width} fields, but the header has {len(headings)}"
            )
    if duplicates := [heading for heading in headings if heading and headings.count(heading) > 1]:
        raise GenewireError(f"line {header.line_number}: two columns are named {duplicates[0]}")
    columns = {heading: [row.get_field(column) for row in rows] for column, heading in enumerate(headings)}
    return {heading: fields for heading, fields in columns.items() if heading or any(fields)}


def _find_header(leading_rows: list[Row]) -> Row:
    """Return the header among `leading_rows`, which may be a comment or follow titles.

    Widths alone cannot distinguish these cases, so the decision rests on which rows resemble the samples.
    """
    rows = [row for row in leading_rows if not row.is_comment]
    if not rows:
        raise GenewireError("holds no table: it is empty, or only comments")
    width = get_modal_width(rows[len(rows) // 2 :])
    while len(rows) > 2 and (rows[0].width < width or _has_full_width_title(rows)):
        rows = rows[1:]
    first_row, *other_rows = rows
    candidates = [
        row.strip_comment_prefix()
        for row in leading_rows
        if row.line_number < first_row.line_number and (row.width >= width - 1 or not row.is_comment)
    ]
    if not candidates or _is_certain_header(first_row, other_rows):
        return first_row
    for row in reversed(candidates):
        if row.width >= width > 1 and is_index_heading(row.get_field(0)):
            return row
    previous_row = candidates[-1]
    is_uncommented = previous_row in leading_rows
    is_r_header = is_uncommented and len(previous_row.fields) < width and " " not in previous_row.get_field(0)
    return previous_row if is_r_header or _is_sample_row(first_row, other_rows) else first_row


def _has_full_width_title(rows: list[Row]) -> bool:
    """Return whether the first of `rows` is a title or names groups of columns, above the header."""
    first_field = rows[0].get_field(0)
    may_be_title = (" " in first_field or rows[0].width == 1) and not is_index_heading(first_field)
    has_empty_headings = not all(rows[0].get_stripped_fields()[1:])
    return (may_be_title or has_empty_headings) and _is_certain_header(rows[1], rows[2:])


def _is_certain_header(row: Row, sample_rows: list[Row]) -> bool:
    """Return whether `row` is unlike `sample_rows`, and has an index heading or a heading above numbers."""
    column_patterns = (
        _collect_field_patterns(sample_rows, column) for column in range(row.width) if row.get_field(column)
    )
    has_numbered_column = any(len(patterns) == 1 and "0" in min(patterns) for patterns in column_patterns)
    if _is_sample_row(row, sample_rows):
        return False
    return has_numbered_column or is_index_heading(row.get_field(0))


def _is_sample_row(row: Row, sample_rows: list[Row]) -> bool:
    """Return whether any field of `row` has the pattern of a field in the same column of `sample_rows`."""
    return any(
        _collect_field_patterns([row], column) & _collect_field_patterns(sample_rows, column)
        for column in range(row.width)
    )


def _collect_field_patterns(rows: list[Row], column: int) -> set[str]:
    """Return the fields of `column` with every number replaced by 0, so that wt_15 equals wt_30."""
    fields = [row.get_field(column) for row in rows if not is_missing_value(row.get_field(column))]
    return {"0" if is_number_like(field) else re.sub(r"\d+", "0", field) for field in fields}
