"""The fields of an edge list as a DataFrame of columns, in which each distinct field is parsed only once."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count, repeat
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire._util.parallel import split_into_blocks
from genewire.io.formulas import escape_formula, unescape_formula
from genewire.io.readers import bulk_parsing
from genewire.io.readers.grid import COMMENT_PREFIXES, RULE_CHARACTERS, Grid, Row, get_modal_width
from genewire.io.readers.labels import format_labels
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.text_patterns import is_number_like

LINES_PER_BLOCK = 2048
_END_MARKER = "end"  # A field that is appended before splitting. An unclosed quote absorbs it.


def read_edge_fields(
    grid: Grid, layout: EdgeListLayout, score_column: int | None, frame: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the fields of every edge, with the columns 0 to `layout.width` - 1.

    Args:
        grid: The lines of the source.
        layout: The result of `find_layout`.
        score_column: A column that is parsed as numbers where possible. All others are categorical.
        frame: The source if it is a DataFrame, whose columns and index are then used as they are. The rows of
            a file are indexed by line number.
    """
    first_line_number = _find_first_line_number(grid, layout)
    if frame is not None:
        fields = frame.set_axis(range(frame.shape[1]), axis=1).iloc[max(first_line_number - 2, 0) :]
        if first_line_number == 1:  # pandas read the first edge as the headings.
            fields = pd.concat([pd.DataFrame([list(frame.columns)]), fields])
        return fields.reindex(columns=range(layout.width))
    fields = _split_into_columns(grid, first_line_number, layout, score_column)
    fields.index += first_line_number
    return fields.drop(_find_non_edge_lines(grid, layout, fields))


def factorize_column(fields: pd.DataFrame, column: int) -> tuple[list[str], Ints]:
    """Return the distinct fields of `column` as text, and each row's index among them.

    A missing field has the index -1, which selects an empty string at the end of the list.
    """
    codes, values = pd.factorize(fields.iloc[:, column])
    texts = format_labels(values)
    if (codes < 0).any():
        texts.append("")
    return texts, codes


def map_column(fields: pd.DataFrame, column: int, parse: Callable[[str], Any], dtype: type) -> np.ndarray:
    """Return an array of `dtype` with `parse(field)` for each row. `parse` runs once per distinct field."""
    texts, codes = factorize_column(fields, column)
    return np.array([parse(text) for text in texts], dtype)[codes]


def parse_gene_column(fields: pd.DataFrame, column: int, subunit_separator: str) -> "pd.Categorical[str]":
    """Return the gene names in `column`, with `subunit_separator` in a complex replaced by a semicolon."""
    names, codes = factorize_column(fields, column)
    genes = [unescape_formula(name).replace(subunit_separator, ";") for name in names]
    return pd.Categorical(genes).take(codes)


def parse_number_column(
    fields: pd.DataFrame, column: int, parser: NumberParser, allow_missing: bool
) -> tuple[Floats, Bools]:
    """Return the values of `column`, and a mask of its invalid fields. These have the value NaN."""

    def parse_or_none(field: str) -> float | None:
        with suppress(GenewireError):
            return parser.parse(field)
        return None

    values = fields.iloc[:, column].to_numpy()
    if values.dtype.kind not in "iuf":
        values = map_column(fields, column, parse_or_none, object)
    is_invalid = values == np.array(None) if allow_missing else pd.isna(values)
    return values.astype(float), is_invalid


def _find_first_line_number(grid: Grid, layout: EdgeListLayout) -> int:
    """Return the line of the first edge. Without a header, this includes regulators that start with #."""
    if layout.header is not None:
        return layout.header.line_number + 1
    line_number = layout.sample_rows[0].line_number
    numeric_mask = list(map(is_number_like, layout.sample_rows[0].fields[2:]))
    while line_number > 1 and any(numeric_mask):
        previous_row = grid.get_row(line_number - 1)
        if previous_row is None or not previous_row.is_comment:
            break
        if list(map(is_number_like, previous_row.fields[2:])) != numeric_mask:
            break
        line_number -= 1
    return line_number


def _find_non_edge_lines(grid: Grid, layout: EdgeListLayout, fields: pd.DataFrame) -> list[int]:
    """Return the blank lines, rules and comments. Only rows that start like one are split again."""
    endpoint_columns = (layout.regulator_columns[0], layout.target_columns[0])
    non_edge_prefixes = {"", *COMMENT_PREFIXES, *RULE_CHARACTERS}
    may_be_non_edge = np.zeros(len(fields), bool)
    for column in endpoint_columns:
        may_be_non_edge |= map_column(fields, column, lambda field: field[:1] in non_edge_prefixes, bool)
    if 0 not in endpoint_columns:
        may_be_non_edge |= map_column(fields, 0, lambda field: field.startswith(COMMENT_PREFIXES), bool)
    edge_width = get_modal_width(layout.sample_rows) if layout.sample_rows else 0

    def is_edge(row: Row | None) -> bool:
        if row is None:
            return False
        # A name such as #7 is a gene if the row has an edge's width and writers would not escape the name.
        first_field = row.get_field(0)
        if row.is_comment and (row.width != edge_width or escape_formula(first_field) != first_field):
            return False
        if not layout.has_endpoint_headings and not all(map(row.get_field, endpoint_columns)):
            raise GenewireError(
                f"line {row.line_number} ({format_truncated_list(row.fields)}) does not name a regulator "
                "and a target"
            )
        return True

    return [number for number in fields.index[may_be_non_edge] if not is_edge(grid.get_row(number))]


def _split_into_columns(
    grid: Grid, first_line_number: int, layout: EdgeListLayout, score_column: int | None
) -> pd.DataFrame:
    """Return one row for each line from `first_line_number` on, including blank lines and comments."""
    width = layout.width
    max_row_width = layout.max_row_width
    lines = grid.lines[first_line_number - 1 : None if grid.lines[-1] else -1]
    # Each dictionary assigns the next free code to a field that it has not seen.
    codes_by_field: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    codes = np.zeros((width, len(lines)), np.int32)
    score_blocks = []
    use_bulk_parser = bulk_parsing.should_parse_in_bulk(len(lines))
    for block in split_into_blocks(len(lines), LINES_PER_BLOCK):
        flat_fields = _split_block(grid, lines[block], first_line_number + block.start, width, max_row_width)
        for column in range(width):
            fields = flat_fields[column::width]
            if column == score_column:
                score_blocks.append(_parse_scores(fields, use_bulk_parser))
            else:
                codes[column, block] = list(map(codes_by_field[column].__getitem__, fields))
    columns: dict[int, Any] = {}
    for column in range(width):
        if column == score_column:
            columns[column] = np.concatenate(score_blocks) if score_blocks else np.empty(0)
        else:
            columns[column] = pd.Categorical.from_codes(codes[column], pd.Index(list(codes_by_field[column])))
    return pd.DataFrame(columns)


def _parse_scores(fields: list[str], use_bulk_parser: bool) -> np.ndarray:
    """Return `fields` as floats, or as text if any is not a plain number, as in a comment or an error."""
    values = bulk_parsing.parse_number_block(fields, "\n") if use_bulk_parser else None
    if values is not None and not np.isnan(values).any():
        return values
    try:
        return np.array(fields, float)
    except ValueError:
        return np.array(fields, object)


def _split_block(grid: Grid, lines: Any, first_line_number: int, width: int, max_row_width: int) -> list[str]:
    """Return the fields of `lines` as one flat list, with each line padded or cut to `width` fields.

    Raises:
        GenewireError: If a line has an unclosed quote, or a value beyond its first `max_row_width` fields.
    """
    if flat_fields := _split_uniform_lines(grid, lines, width, max_row_width):
        return flat_fields
    field_lists = [grid.split_line(line) for line in lines]
    for line_number, (line, fields) in enumerate(zip(lines, field_lists, strict=True), first_line_number):
        has_odd_quote_count = grid.delimiter and line.count('"') % 2
        if has_odd_quote_count or len(fields) > max_row_width:
            _check_line(grid, line, Row(line_number, fields), max_row_width)
    return list(chain.from_iterable((fields + [""] * width)[:width] for fields in field_lists))


def _split_uniform_lines(grid: Grid, lines: Any, width: int, max_row_width: int) -> list[str] | None:
    """Split `lines` in a single call if all have the same number of delimiters; otherwise return None."""
    if grid.delimiter is None:
        return None
    delimiter_counts = set(map(str.count, lines, repeat(grid.delimiter)))
    if len(delimiter_counts) != 1 or min(delimiter_counts) >= width:
        return None
    padding = grid.delimiter * (width - min(delimiter_counts))
    flat_fields = grid.split_line(padding.join([*lines, _END_MARKER]))[:-1]
    if len(flat_fields) != width * len(lines):  # Quotes enclose a delimiter.
        return None
    has_extra_fields = any(
        "".join(flat_fields[column::width]).strip() for column in range(max_row_width, width)
    )
    return None if has_extra_fields else flat_fields


def _check_line(grid: Grid, line: Any, row: Row, max_row_width: int) -> None:
    if row.is_comment:
        return
    has_odd_quote_count = grid.delimiter and line.count('"') % 2
    if has_odd_quote_count and grid.split_line(f"{line}{grid.delimiter}{_END_MARKER}")[-1] != _END_MARKER:
        raise GenewireError(f"line {row.line_number} has a quote that is not closed")
    if row.width > max_row_width:
        extra_text = format_truncated_list(row.fields[max_row_width : row.width])
        raise GenewireError(
            f"line {row.line_number} has {row.width} fields, but the table has {max_row_width} columns, so "
            f"{extra_text} would not be read. Give every column a heading; if each line lists a regulator "
            "and all its targets, name the file .gmt"
        )
