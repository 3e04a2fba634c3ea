"""Conversion of a signature's file or object to columns of text, without titles and summary rows."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.frames import to_flat_frame
from genewire.io.readers.grid import Grid, Row, get_modal_width
from genewire.io.readers.grid_files import read_grid
from genewire.io.readers.labels import format_field, format_labels
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.signature_headings import (
    DIRECTION_SIGNS,
    GROUP_HEADING,
    is_gene_heading,
    is_statistic_heading,
)
from genewire.io.readers.statistic_headings import is_test_result
from genewire.io.readers.text_patterns import (
    SUMMARY_NAME,
    is_missing_value,
    is_mostly_text,
    is_number_like,
    normalize_heading,
)

_HEADER_SEARCH_ROW_COUNT = 20
_SUMMARY_SEARCH_ROW_COUNT = 5  # at each end
SAMPLED_FIELD_COUNT = 200


class Column(NamedTuple):
    """One column of a signature, as text."""

    heading: str
    fields: list[str]


class ColumnTable(NamedTuple):
    """Columns of text, with the parser of their numbers and each row's number in the source."""

    columns: list[Column]
    line_numbers: list[int]
    parser: NumberParser

    def find_column(self, patterns: tuple[str, ...]) -> Column | None:
        """Return the column whose heading matches the earliest of `patterns`. Two such are an error."""
        for pattern in patterns:
            matches = [column for column in self.columns if has_heading(column, pattern)]
            if len(matches) > 1:
                headings = format_truncated_list(column.heading for column in matches)
                raise GenewireError(
                    f"has several columns for one statistic ({headings}). Keep one of them, or put the "
                    "comparisons below each other with their names in a column headed group"
                )
            if matches:
                return matches[0]
        return None

    def parse_column(self, column: Column) -> Floats:
        """Return the numbers of `column`, with NaN for missing values."""
        name = column.heading or self.columns.index(column) + 1
        return np.array(
            self.parser.parse_fields(
                column.fields, lambda index: f"line {self.line_numbers[index]}, column {name}"
            )
        )


def read_column_table(source: Any, encoding: str, sheet: str | None, decimal: str | None) -> ColumnTable:
    """Return the columns of `source`, which has at least one row. The arguments are `read_signature`'s."""
    if isinstance(source, str | os.PathLike):
        table = _split_grid(read_grid(Path(source), encoding, sheet), decimal)
    else:
        table = _convert_object(source, decimal)
    table = _remove_summary_rows(table)
    if not table.line_numbers:
        raise GenewireError("lists no genes")
    return table


def has_heading(column: Column, pattern: str) -> bool:
    """Return whether the normalized heading of `column` matches `pattern` as a whole."""
    return re.fullmatch(pattern, normalize_heading(column.heading)) is not None


def _remove_summary_rows(table: ColumnTable) -> ColumnTable:
    """Return `table` without the first and last rows that a spreadsheet labels as a total or a mean."""
    indices = range(len(table.line_numbers))
    summary_indices = {
        index
        for index in (*indices[:_SUMMARY_SEARCH_ROW_COUNT], *indices[-_SUMMARY_SEARCH_ROW_COUNT:])
        for column in table.columns
        if SUMMARY_NAME.fullmatch(normalize_heading(column.fields[index]))
        and not has_heading(column, GROUP_HEADING)
    }
    if not summary_indices:
        return table

    def remove_entries(entries: list[Any]) -> list[Any]:
        return [entry for index, entry in enumerate(entries) if index not in summary_indices]

    columns = [column._replace(fields=remove_entries(column.fields)) for column in table.columns]
    return table._replace(columns=columns, line_numbers=remove_entries(table.line_numbers))


def _convert_object(source: Any, decimal: str | None) -> ColumnTable:
    """Return the columns of a DataFrame, a Series, a mapping or an iterable of genes."""
    import pandas as pd

    if isinstance(source, Mapping):
        source = pd.Series(source)
    if isinstance(source, pd.Series):
        is_numeric = pd.api.types.is_numeric_dtype(source.infer_objects())
        is_gene_list = isinstance(source.index, pd.RangeIndex) or not is_numeric
        heading = source.name if is_statistic_heading(str(source.name)) else "value"
        frame = pd.DataFrame({"gene": source.array}) if is_gene_list else source.to_frame(heading)
    elif hasattr(source, "columns"):
        frame = to_flat_frame(source)
    elif np.iterable(source):
        frame = pd.DataFrame({"gene": list(source)})
    else:
        raise GenewireError("takes a path, a DataFrame, a Series by gene, or a list of genes")
    if frame.shape[1] > max(len(frame), SAMPLED_FIELD_COUNT):
        frame = frame.T  # decoupler's layout is comparisons × genes.
    columns = [Column(format_field(name), format_labels(values.tolist())) for name, values in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        columns.insert(0, Column("", format_labels(frame.index.tolist())))
    return ColumnTable(columns, list(range(1, len(frame) + 1)), _build_parser(columns, None, decimal))


def _split_grid(grid: Grid, decimal: str | None) -> ColumnTable:
    """Return the columns of a file, without titles, comments and repeated headers."""
    all_rows = list(grid.iterate_rows())
    header = _find_header(all_rows)
    first_line_number = header.line_number if header else 0
    rows = [row for row in all_rows if row.line_number > first_line_number and not row.is_comment]
    if not rows:
        raise GenewireError("lists no genes")
    width = get_modal_width(rows[-SAMPLED_FIELD_COUNT:])
    if header is None:
        if len(rows) == 1 and any(map(is_test_result, rows[0].fields)):
            raise GenewireError("has a header but no genes")
        if not any(map(_has_value, rows[-SAMPLED_FIELD_COUNT:])):
            genes = [field for row in rows for field in row.get_stripped_fields() if field]
            return ColumnTable([Column("gene", genes)], list(range(len(genes))), NumberParser([]))
        rows = [row for row in rows if row.width >= width or " " not in row.get_field(0)]
        headings = [""] * width
    else:
        headings = header.get_stripped_fields()
        rows = [row for row in rows if row.fields != header.fields]
        if headings[0] and width == len(headings) + 1:
            # R writes no heading above the row names. They are first, unless only the last column is text.
            text_indices = [
                index
                for index in range(width)
                if is_mostly_text([row.get_field(index) for row in rows[:SAMPLED_FIELD_COUNT]])
            ]
            has_names_last = text_indices == [width - 1] and not rows[0].get_field(0).isdigit()
            headings.insert(len(headings) if has_names_last else 0, "")
    for row in rows:
        if len(row.fields) > len(headings) and row.width > len(headings):
            raise GenewireError(
                f"line {row.line_number} has {row.width} fields, but the table has {len(headings)} columns"
            )
    columns = [
        Column(heading, [row.get_field(index) for row in rows]) for index, heading in enumerate(headings)
    ]
    columns = [column for column in columns if column.heading or any(column.fields)]
    return ColumnTable(
        columns, [row.line_number for row in rows], _build_parser(columns, grid.delimiter, decimal)
    )


def _has_value(row: Row) -> bool:
    """Return whether a field of `row`, other than the first, is a number or a direction such as "up"."""
    return any(
        is_number_like(field) or normalize_heading(field) in DIRECTION_SIGNS for field in row.fields[1:]
    )


def _find_header(rows: list[Row]) -> Row | None:
    """Return the last row without numbers above the data if it resembles a header, which may be a comment."""
    body_rows = [row for row in rows[-SAMPLED_FIELD_COUNT:] if not row.is_comment]
    if not body_rows:
        return None
    width = get_modal_width(body_rows)
    has_values = any(is_number_like(field) for row in body_rows for field in row.fields[1:])
    header = None
    for row in rows[:-1][:_HEADER_SEARCH_ROW_COUNT]:
        candidate = row.strip_comment_prefix()
        fields = candidate.get_stripped_fields()
        has_gene_heading = any(field and is_gene_heading(field) for field in fields)
        if not has_values:
            if has_gene_heading and len(fields) == width:
                return candidate
            continue
        if len(fields) < width - 1:
            continue
        if any(map(is_number_like, fields[1:])) and not has_gene_heading and fields[0]:
            if row.is_comment or " " in fields[0]:
                continue
            break
        if sum(map(is_statistic_heading, fields)) > (width > 2):
            header = candidate
        elif len(fields) >= width > 1 and not all(map(is_missing_value, fields[1:])):
            # Beside a gene's name, text with digits is a malformed number and not a heading.
            is_data = (
                fields[0] and not any(map(is_statistic_heading, fields)) and re.search(r"\d", fields[-1])
            )
            if has_gene_heading or not (row.is_comment or is_data):
                header = header or candidate
        elif len(fields) == 1 and is_statistic_heading(fields[0]):
            header = candidate
    return header


def _build_parser(columns: list[Column], delimiter: str | None, decimal: str | None) -> NumberParser:
    sample_fields = [field for column in columns for field in column.fields[:SAMPLED_FIELD_COUNT]]
    return NumberParser(sample_fields, delimiter=delimiter, decimal=decimal)
