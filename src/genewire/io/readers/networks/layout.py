"""The layout of an edge list: its header, and the columns of its two ends, the regulator and the target."""

import re
from itertools import pairwise
from typing import NamedTuple

from genewire.io.readers.frames import FRAME_FORMAT_NAME
from genewire.io.readers.grid import Grid, Row
from genewire.io.readers.networks.headings import REGULATOR_HEADINGS, TARGET_HEADINGS
from genewire.io.readers.networks.sign_terms import parse_sign_term
from genewire.io.readers.text_patterns import (
    is_missing_value,
    is_mostly_text,
    is_number_like,
    normalize_heading,
)


class EdgeListLayout(NamedTuple):
    """The structure of an edge list, inferred from its first rows. Columns are indices from 0.

    Attributes:
        sample_rows: The first rows below the header.
        header: None if there is none.
        headings: The normalized fields of `header`.
        regulator_columns: Every column that names the regulator, in order of preference.
        target_columns: Every column that names the target, in order of preference.
        has_endpoint_headings: Whether the headings identify these columns. Otherwise their position does.
    """

    sample_rows: list[Row]
    header: Row | None = None
    headings: tuple[str, ...] = ()
    regulator_columns: tuple[int, ...] = (0,)
    target_columns: tuple[int, ...] = (1,)
    has_endpoint_headings: bool = False

    @property
    def endpoint_columns(self) -> tuple[int, ...]:
        """All columns that name the regulator or the target."""
        return self.regulator_columns + self.target_columns

    @property
    def column_after_ends(self) -> int:
        """The column that follows the preferred regulator and target columns."""
        return max(self.regulator_columns[0], self.target_columns[0]) + 1

    @property
    def width(self) -> int:
        """The number of columns that are read, which always includes `column_after_ends`."""
        return max(len(self.headings), self.column_after_ends + 1, *(row.width for row in self.sample_rows))

    @property
    def max_row_width(self) -> int:
        """The number of columns that may hold values: those that the header spans, if there is one."""
        header_width = self.width if self.header is None else len(self.header.fields)
        return min(self.width, max(header_width, self.column_after_ends + 1))

    def find_columns(self, *patterns: str) -> list[int]:
        """Return the columns whose heading matches one of `patterns`, in the order of the patterns."""
        return list(_find_columns(self.headings, patterns))

    def get_heading(self, column: int) -> str:
        """Return the normalized heading of `column`, or an empty string."""
        return self.headings[column] if column < len(self.headings) else ""

    def get_original_heading(self, column: int) -> str:
        """Return the heading of `column` as the source spells it, or an empty string."""
        return self.header.get_field(column) if self.header else ""

    def describe_column(self, column: int) -> str:
        """Return the number and the heading of `column`, for messages."""
        heading = self.get_original_heading(column)
        return f"column {column + 1} ({heading})" if heading else f"column {column + 1}"

    def get_sample(self, column: int) -> list[str]:
        """Return the non-missing fields of `column` in `sample_rows`."""
        fields = (row.get_field(column) for row in self.sample_rows)
        return [field for field in fields if not is_missing_value(field)]

    def is_numeric(self, column: int) -> bool:
        """Return whether at least half of the sampled fields of `column` are number-like."""
        sample = self.get_sample(column)
        return bool(sample) and not is_mostly_text(sample)


def find_layout(grid: Grid, leading_rows: list[Row]) -> EdgeListLayout:
    """Return the layout of `grid` as an edge list: from its headings if possible, or else by position."""
    candidate_headers = (
        *leading_rows[:3],
        grid.find_commented_header(leading_rows[0]),
        _merge_header_levels(leading_rows),
    )
    for header in filter(None, candidate_headers):
        if layout := _find_layout_by_headings(header, leading_rows):
            return layout
    if all(map(_has_symbol_id_pairs, leading_rows)):
        return EdgeListLayout(leading_rows, regulator_columns=(0, 1), target_columns=(2, 3))
    return _find_layout_by_position(leading_rows, is_frame=grid.format_name == FRAME_FORMAT_NAME)


def _find_layout_by_headings(header: Row, leading_rows: list[Row]) -> EdgeListLayout | None:
    """Return the layout if `header` has a regulator heading and a target heading."""
    last_row = leading_rows[-1]
    has_row_numbers = last_row.width == header.width + 1 and last_row.get_field(0).isdigit()
    if header.fields[0] and len(leading_rows) > 1 and has_row_numbers:  # R writes no heading above them.
        header = Row(header.line_number, ["", *header.fields[: header.width]])
    headings = tuple(map(_normalize_edge_heading, header.fields[: header.width]))
    regulator_columns = _find_columns(headings, REGULATOR_HEADINGS)
    target_columns = _find_columns(headings, TARGET_HEADINGS)
    if not (regulator_columns and target_columns):
        return None

    # Genes may be named gene1 and gene2, so the row may still be an edge.
    endpoint_columns = (regulator_columns[0], target_columns[0])
    body_rows = [row for row in leading_rows if row.line_number > header.line_number]
    other_fields = [
        field.strip() for column, field in enumerate(header.fields) if column not in endpoint_columns
    ]
    if any(is_number_like(field) or field in ("+", "-") for field in other_fields):
        return None
    body_fields = {field.strip() for row in body_rows for field in row.fields}
    do_names_recur = not body_fields.isdisjoint(map(header.get_field, endpoint_columns))
    has_other_headings = None in map(parse_sign_term, other_fields)
    has_explicit_heading = any(
        headings[column].startswith(("target", "regulator")) for column in endpoint_columns
    )
    if do_names_recur and not has_other_headings and not has_explicit_heading:
        return None
    return EdgeListLayout(
        body_rows, header, headings, regulator_columns, target_columns, has_endpoint_headings=True
    )


def _find_layout_by_position(leading_rows: list[Row], is_frame: bool) -> EdgeListLayout:
    """Take the first two non-empty columns as the ends, and decide whether the first row is a header."""
    first_row, *other_rows = leading_rows
    regulator_column = min(
        next(column for column, field in enumerate(row.fields) if field.strip()) for row in leading_rows
    )
    target_column = regulator_column + 1
    value_column = regulator_column + 2
    third_field = first_row.get_field(value_column)
    first_ends = {first_row.get_field(regulator_column), first_row.get_field(target_column)}

    has_default_headings = first_row.get_field(0) in ("V1", "X1") and first_row.get_field(1) in ("V2", "X2")
    is_above_values = third_field and other_rows and _is_edge_value(other_rows[0].get_field(value_column))
    do_names_recur = any(first_ends & set(row.fields) for row in other_rows)
    is_frame_header = is_frame and first_row.line_number == 1 and not do_names_recur
    if not _is_edge_value(third_field) and (has_default_headings or is_above_values or is_frame_header):
        headings = tuple(map(normalize_heading, first_row.fields[: first_row.width]))
        return EdgeListLayout(other_rows, first_row, headings, (regulator_column,), (target_column,))
    return EdgeListLayout(leading_rows, None, (), (regulator_column,), (target_column,))


def _find_columns(headings: tuple[str, ...], patterns: tuple[str, ...]) -> tuple[int, ...]:
    columns = (
        column
        for pattern in patterns
        for column, heading in enumerate(headings)
        if re.fullmatch(pattern, heading)
    )
    return tuple(dict.fromkeys(columns))


def _is_edge_value(field: str) -> bool:
    return is_number_like(field) or parse_sign_term(field) is not None


def _normalize_edge_heading(heading: str) -> str:
    """Also remove RegulonDB's column number, and TF2G, by which SCENIC+ marks the edge's values."""
    return re.sub("^tf2g|tf2g$", "", normalize_heading(re.sub(r"^\(?\d+\)", "", heading)))


def _has_symbol_id_pairs(row: Row) -> bool:
    """Return whether `row` is a regulator, its Entrez or miRBase id, a target and its id (RegNetwork)."""
    is_id = [bool(re.fullmatch(r"(MI|MIMAT)?\d+", field)) for field in row.get_stripped_fields()]
    return is_id == [False, True, False, True] and not is_number_like(row.get_field(2))


def _merge_header_levels(leading_rows: list[Row]) -> Row | None:
    """Return pandas' multi-level header as one row, as in pySCENIC's motif table.

    Its last line names only the index columns, and the line above it names only the others.
    """
    for upper, lower in pairwise(leading_rows[:3]):
        if lower.width < upper.width and not any(map(upper.get_field, range(lower.width))):
            return Row(lower.line_number, [*lower.fields[: lower.width], *upper.fields[lower.width :]])
    return None
