"""Networks as matrices: genes × genes, and CellOracle's peaks × regulators."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError, prefix_errors
from genewire.io.readers.grid import Grid, Row
from genewire.io.readers.labels import format_labels
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.text_patterns import (
    BOOLEAN_TOKENS,
    is_missing_value,
    is_mostly_text,
    is_number_like,
    normalize_heading,
)


def is_matrix(leading_rows: list[Row], layout: EdgeListLayout) -> bool:
    """Return whether `leading_rows` are the start of a matrix.

    An edge list of numeric ids is also all numbers, but its targets are integers other than only 0 and 1.
    """
    header, *body_rows = leading_rows
    fields = [
        field.strip().casefold()
        for row in body_rows[:10]
        for field in row.fields[1:]
        if not is_missing_value(field)
    ]
    if not fields or not all(is_number_like(field) or field in BOOLEAN_TOKENS for field in fields):
        return False
    target_column = layout.target_columns[0] if layout.has_endpoint_headings else 1
    targets = {row.get_field(target_column) for row in body_rows}
    are_targets_entries = targets <= {"0", "1"} or not all(map(str.isdigit, targets))
    if layout.has_endpoint_headings:  # TF and TG are also genes.
        return are_targets_entries and header.width > 3 and layout.column_after_ends > 2
    has_column_names = is_mostly_text(header.fields[1:]) or header.width > 4
    return not header.get_field(0) or (has_column_names and (are_targets_entries or "0" in targets))


def read_matrix(grid: Grid, leading_rows: list[Row]) -> pd.DataFrame:
    """Return one edge per entry, with the row's name as `regulator` and the column's name as `target`.

    `attrs["declared_side"]` is "rows" or "columns" if the heading above the row names states on which side
    the regulators are, and otherwise None. `orient_matrix_edges` then decides the direction.
    """
    header, *sample_rows = leading_rows
    column_names = header.get_stripped_fields()
    rows = [
        row
        for row in grid.iterate_rows(header.line_number + 1)
        if not row.is_comment and row.get_field(0) != "Total"
    ]
    row_names = [row.get_field(0) for row in rows]
    index_heading = ""
    is_square = len(rows) == len(column_names) == len(rows[0].fields) if rows else False
    if column_names[0] and is_square and not is_mostly_text(row_names):  # The rows have no names.
        row_names = column_names
        rows = [Row(row.line_number, [name, *row.fields]) for name, row in zip(row_names, rows, strict=True)]
    elif not column_names[0] or max((row.width for row in rows), default=0) <= len(column_names):
        index_heading = normalize_heading(column_names.pop(0))
    sample_fields = [field for row in sample_rows for field in row.fields[1:]]
    parser = NumberParser(sample_fields, delimiter=grid.delimiter, accept_booleans=True)
    values = _parse_entries(rows, column_names, parser)
    row_indices, column_indices = np.divmod(np.arange(values.size), len(column_names))
    edges = pd.DataFrame(
        {
            "regulator": pd.Categorical(row_names).take(row_indices),
            "target": pd.Categorical(column_names).take(column_indices),
            "score": np.nan_to_num(values.ravel()),
            "sign": np.zeros(values.size, np.int8),
        }
    )
    edges.attrs["declared_side"] = _parse_declared_side(index_heading)
    return edges


def _parse_entries(rows: list[Row], column_names: list[str], parser: NumberParser) -> Floats:
    """Return the rows × columns of numbers that follow the names in `rows`."""
    values = np.empty((len(rows), len(column_names)))
    field_count = len(column_names) + 1
    for index, row in enumerate(rows):
        if not row.width <= field_count <= len(row.fields):
            raise GenewireError(
                f"line {row.line_number} has {len(row.fields) - 1} values for {len(column_names)} genes"
            )
        with prefix_errors(f"line {row.line_number} ({row.get_field(0)}), column "):
            values[index] = parser.parse_fields(row.fields[1:field_count], column_names.__getitem__)
    return values


def _parse_declared_side(index_heading: str) -> str | None:
    if index_heading.startswith(("regulator", "tf", "source", "from")):
        return "rows"
    return "columns" if index_heading.startswith("target") else None


def find_peak_gene_column(header: Row) -> int | None:
    """Return the gene column of a peaks × regulators table, or None if `header` belongs to another table.

    This is CellOracle's base GRN: peak_id, gene_short_name, and a 0/1 column for each regulator.
    """
    headings = [normalize_heading(field) for field in header.fields[:3]]
    for column, (peak_heading, gene_heading) in enumerate(pairwise(headings), 1):
        is_peak_heading = re.fullmatch("(peak|region)(id|name)?", peak_heading)
        if is_peak_heading and gene_heading.startswith(("gene", "target")):
            return column if header.width > column + 1 else None
    return None


def read_peak_matrix(
    grid: Grid, leading_rows: list[Row], gene_column: int, frame: pd.DataFrame | None
) -> pd.DataFrame:
    """Return an edge for each nonzero entry of a peaks × regulators table, which is large and sparse.

    `frame` is the source if that is a DataFrame. Its numeric columns are read without conversion to text.
    """
    header = leading_rows[0]
    regulator_columns = list(range(gene_column + 1, header.width))
    regulators = [header.get_field(column) for column in regulator_columns]
    if frame is not None and all(dtype.kind in "biuf" for dtype in frame.dtypes.iloc[regulator_columns]):
        genes = format_labels(frame.iloc[:, gene_column].fillna(""))
        row_lists = [np.flatnonzero(frame.iloc[:, column].fillna(0)) for column in regulator_columns]
        gene_indices = np.concatenate(row_lists)
        regulator_indices = np.repeat(np.arange(len(regulators)), list(map(len, row_lists)))
    else:
        genes = []
        column_lists = []
        sample_fields = leading_rows[-1].fields[gene_column + 1 :]
        parser = NumberParser(sample_fields, delimiter=grid.delimiter, accept_booleans=True)
        for row in grid.iterate_rows(header.line_number + 1):
            location = f"line {row.line_number} of a table of peaks × regulators (CellOracle's base GRN)"
            with prefix_errors(f"{location}: "):
                if not row.width <= header.width <= len(row.fields):
                    raise GenewireError(f"has {row.width} fields, but the header has {header.width}")
                values = parser.parse_fields(
                    row.fields[gene_column + 1 : header.width], regulators.__getitem__
                )
            genes.append(row.get_field(gene_column))
            column_lists.append(np.flatnonzero(np.nan_to_num(values)))
        gene_indices = np.repeat(np.arange(len(genes)), list(map(len, column_lists)))
        regulator_indices = np.concatenate([np.zeros(0, int), *column_lists])
    edges = pd.DataFrame(
        {
            "regulator": pd.Categorical(regulators).take(regulator_indices),
            "target": pd.Categorical(genes).take(gene_indices),
        }
    )
    return edges.drop_duplicates(ignore_index=True).assign(sign=np.int8(0))
