"""Stage 2: classify each column as row names, annotation or measurements, from the first data rows."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, NoReturn

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers import text_patterns
from genewire.io.readers.grid import SAMPLED_ROW_COUNT, Grid, Row, get_modal_width
from genewire.io.readers.statistic_headings import (
    find_statistic_headings,
    is_test_result,
    reject_statistics_table,
)
from genewire.io.readers.text_table.header import TableHeader

# A wide table is first examined in fewer rows: about this many fields, but at least this many rows.
_PREVIEW_FIELD_COUNT = 5000
_MIN_PREVIEW_ROW_COUNT = 5


class ColumnRoles(NamedTuple):
    """The role of each column, by index. A column with neither a heading nor values has no role."""

    headings: list[str]  # one per column; empty strings if there is no header
    name_column: int | None
    annotation_columns: list[int]
    value_columns: list[int]
    sample_values: list[str]  # fields from the first rows of `value_columns`, which show the decimal mark

    @property
    def text_columns(self) -> list[int]:
        """The name column, if any, and the annotation columns."""
        if self.name_column is None:
            return self.annotation_columns
        return [self.name_column, *self.annotation_columns]


def classify_columns(grid: Grid, header: TableHeader, keep: Sequence[str]) -> ColumnRoles:
    """Return the role of each column of the table in `grid`.

    Args:
        grid: The lines of the file.
        header: The result of `find_header`.
        keep: Wildcard patterns of columns that are measurements, whatever their headings suggest.

    Raises:
        GenewireError: If there are no data rows or no numeric columns, or a numeric column has no heading.
    """
    data_rows = filter(is_data_row, grid.iterate_rows(header.first_data_line_number))
    rows = list(islice(data_rows, SAMPLED_ROW_COUNT))
    if not rows:
        raise GenewireError("has a header but no rows of values")
    headings = _list_headings(header.row, rows)
    preview_rows = rows[: max(_MIN_PREVIEW_ROW_COUNT, _PREVIEW_FIELD_COUNT // len(headings))]
    previews = [[row.get_field(column) for row in preview_rows] for column in range(len(headings))]

    def is_text_column(column: int) -> bool:
        return text_patterns.is_mostly_text(row.get_field(column) for row in rows)

    columns = [
        column
        for column, heading in enumerate(headings)
        if heading or any(row.get_field(column) for row in rows)
    ]
    has_index_heading = header.row is not None and text_patterns.is_index_heading(headings[columns[0]])
    name_column = columns.pop(0) if has_index_heading or is_text_column(columns[0]) else None
    annotation_by_heading = text_patterns.find_annotation_headings(headings, keep)
    annotation_columns = [
        column
        for column in columns
        if 0 < column <= header.declared_annotation_count
        or column in annotation_by_heading
        or (text_patterns.is_mostly_text(previews[column]) and is_text_column(column))
    ]
    value_columns = sorted(set(columns) - set(annotation_columns))
    if not value_columns:
        _reject_table_without_values(headings, grid.format_name, rows[0])
    unnamed_numbers = [column + 1 for column in value_columns if not headings[column]]
    if header.row is not None and unnamed_numbers:
        raise GenewireError(
            f"line {header.row.line_number}: column {format_truncated_list(unnamed_numbers)} holds numbers "
            "but has no name"
        )
    sample_values = [field for column in value_columns for field in previews[column]]
    return ColumnRoles(headings, name_column, annotation_columns, value_columns, sample_values)


def is_data_row(row: Row) -> bool:
    """Return whether `row` is not a comment. A row that starts with # is data if it ends with two numbers."""
    if not row.is_comment:
        return True
    return row.width > 2 and all(map(text_patterns.is_number_like, row.fields[row.width - 2 : row.width]))


def _list_headings(header_row: Row | None, rows: list[Row]) -> list[str]:
    if header_row is None:
        return [""] * max(row.width for row in rows)
    headings = header_row.get_stripped_fields()
    if get_modal_width(rows) == len(headings) + 1 and not text_patterns.is_index_heading(headings[0]):
        return ["", *headings]  # R writes no heading above the row names.
    return headings


def _reject_table_without_values(headings: list[str], format_name: str, first_row: Row) -> NoReturn:
    if any(map(is_test_result, headings)):
        reject_statistics_table([headings[column] for column in sorted(find_statistic_headings(headings))])
    raise GenewireError(
        f"has no columns of numbers (read as {format_name}; line {first_row.line_number} "
        f"holds {format_truncated_list(first_row.fields)})"
    )
