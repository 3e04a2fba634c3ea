"""Stage 3: parse the data rows, in blocks of lines.

A block of a large text file is parsed in bulk if all its lines are regular. Any other block is parsed row by
row, which gives the same values and reports the line and column of an error.
"""

import string
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.io.readers import bulk_parsing
from genewire.io.readers.grid import RULE_CHARACTERS, Grid, Row
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.text_table.columns import ColumnRoles, is_data_row

_PLACEHOLDER = "\0"  # `read_grid` rejects text that contains this character.


class TableBody(NamedTuple):
    """The parsed data rows of a table."""

    values: Floats  # rows × value columns, with NaN for missing values
    texts: dict[int, list[str]]  # the fields of the name and annotation columns, by column index
    line_numbers: list[int]
    has_decimal_comma: bool


class _Block(NamedTuple):
    values: Floats  # rows × value columns
    rows: list[Row]  # Only the fields of the text columns are valid.


def parse_body(grid: Grid, first_line_number: int, columns: ColumnRoles, decimal: str | None) -> TableBody:
    """Parse all data rows of `grid`, starting at `first_line_number`.

    Args:
        grid: The lines of the file.
        first_line_number: The first line after the header.
        columns: The result of `classify_columns`.
        decimal: "point" or "comma"; None infers the decimal mark.

    Raises:
        GenewireError: If a row has the wrong number of fields, or a value is not a number.
    """
    parser = NumberParser(columns.sample_values, delimiter=grid.delimiter, decimal=decimal)
    all_line_numbers = range(first_line_number, len(grid.lines) + 1)
    values = np.empty((len(all_line_numbers), len(columns.value_columns)))
    texts: dict[int, list[str]] = {column: [] for column in columns.text_columns}
    line_numbers: list[int] = []
    use_bulk_parser = _is_contiguous(columns.value_columns) and bulk_parsing.should_parse_in_bulk(values.size)
    block_line_count = max(bulk_parsing.BLOCK_FIELD_COUNT // len(columns.headings), 1)
    for offset in range(0, len(all_line_numbers), block_line_count):
        block_line_numbers = all_line_numbers[offset : offset + block_line_count]
        block = _parse_in_bulk(grid, block_line_numbers, columns, parser) if use_bulk_parser else None
        if block is None:
            block = _parse_by_row(grid, block_line_numbers, columns, parser)
        values[len(line_numbers) : len(line_numbers) + len(block.rows)] = block.values
        line_numbers += [row.line_number for row in block.rows]
        for column, fields in texts.items():
            fields += [row.get_field(column) for row in block.rows]
    return TableBody(values[: len(line_numbers)], texts, line_numbers, parser.has_decimal_comma)


def _is_contiguous(indices: list[int]) -> bool:
    return indices[-1] - indices[0] + 1 == len(indices)


def _parse_by_row(grid: Grid, line_numbers: range, columns: ColumnRoles, parser: NumberParser) -> _Block:
    value_columns = columns.value_columns
    select_values: Callable[[list[str]], Any]
    if _is_contiguous(value_columns):
        select_values = itemgetter(slice(value_columns[0], value_columns[-1] + 1))
    else:
        select_values = itemgetter(*value_columns)
    column_count = len(columns.headings)
    rows = [row for row in map(grid.get_row, line_numbers) if row and is_data_row(row)]
    values = np.empty((len(rows), len(value_columns)))
    for index, row in enumerate(rows):
        is_too_short = len(row.fields) <= value_columns[-1]
        is_too_long = len(row.fields) > column_count and row.width > column_count
        if is_too_short or is_too_long:
            raise GenewireError(
                f"line {row.line_number} ({format_truncated_list(row.fields[:1])}) has "
                f"{format_count(row.width, 'field')}, but the table has {column_count} columns"
            )
        values[index] = parser.parse_fields(select_values(row.fields), partial(_describe_field, row, columns))
    return _Block(values, rows)


def _describe_field(row: Row, columns: ColumnRoles, value_index: int) -> str:
    """Return the location of the value with `value_index` in `row`, for an error message."""
    column = columns.value_columns[value_index]
    row_name = "" if columns.name_column is None else f" ({row.get_field(columns.name_column)})"
    return f"line {row.line_number}{row_name}, column {columns.headings[column] or column + 1}"


def _parse_in_bulk(
    grid: Grid, line_numbers: range, columns: ColumnRoles, parser: NumberParser
) -> _Block | None:
    """Parse lines whose value columns are contiguous. Return None if any line is irregular."""
    if grid.delimiter is None:
        return None
    rows = []
    value_texts = []
    for line_number in line_numbers:
        line = grid.lines[line_number - 1]
        if not line:
            continue
        parts = _split_text_columns(grid, grid.delimiter, line, columns)
        if parts is None:
            return None
        fields, value_text = parts
        row = Row(line_number, fields)
        if row.is_comment:
            return None
        rows.append(row)
        value_texts.append(value_text)
    values = bulk_parsing.parse_number_block(value_texts, grid.delimiter, parser.has_decimal_comma)
    if values is None:
        return None
    return _Block(values.reshape(len(rows), len(columns.value_columns)), rows)


def _split_text_columns(
    grid: Grid, delimiter: str, line: str, columns: ColumnRoles
) -> tuple[list[str], str] | None:
    """Split only the text columns of `line`.

    Returns:
        The fields of the line, with the value columns left empty, and the unsplit text of the value columns.
        None if the line is a row to skip, or if splitting all of it could give other fields.
    """
    is_blank_or_rule = not line.strip(delimiter + RULE_CHARACTERS + string.whitespace + '"')
    has_repeated_spaces = delimiter == " " and "  " in f" {line} "  # They count as one delimiter.
    if is_blank_or_rule or has_repeated_spaces or line.count(delimiter) != len(columns.headings) - 1:
        return None
    leading_count = columns.value_columns[0]
    trailing_count = len(columns.headings) - 1 - columns.value_columns[-1]
    *leading_texts, remainder = line.split(delimiter, leading_count)
    value_text, *trailing_texts = remainder.rsplit(delimiter, trailing_count)
    # The grid's own splitter removes quotes. If quotes enclose a delimiter, the placeholder is displaced.
    fields = grid.split_line(delimiter.join([*leading_texts, _PLACEHOLDER, *trailing_texts]))
    if len(fields) != leading_count + 1 + trailing_count or fields[leading_count] != _PLACEHOLDER:
        return None
    fields[leading_count : leading_count + 1] = [""] * len(columns.value_columns)
    return fields, value_text
