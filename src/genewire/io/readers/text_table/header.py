"""Stage 1: locate the header and the first data row, in plain tables, GCT files and GEO series matrices."""

from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from genewire._util.errors import GenewireError
from genewire.io.readers import text_patterns
from genewire.io.readers.grid import Grid, Row, get_modal_width

# Thresholds for recognizing a header of integer identifiers above integer counts.
_MIN_INTEGER_ID_COUNT = 8
_MIN_ID_TO_COUNT_RATIO = 3
_MAX_ID_TO_COUNT_CORRELATION = 0.6
_GEO_END_SEARCH_LINE_COUNT = 20


class GctPreamble(NamedTuple):
    """What a GCT file declares above its values."""

    version: str
    line_number: int  # of the line with the sizes
    shape: tuple[int, int]  # genes × samples
    sample_annotation_rows: list[Row]


class TableHeader(NamedTuple):
    """Everything that precedes the data rows of a table."""

    row: Row | None  # the column headings; None if there are none
    first_data_line_number: int
    declared_annotation_count: int = 0  # The format defines this many columns after the names as annotation.
    gct: GctPreamble | None = None
    geo_metadata: list[Row] | None = None  # the `!` lines of a GEO series matrix


def find_header(grid: Grid) -> TableHeader:
    """Return the header of the table in `grid`. Raise a GenewireError if the table is empty or truncated."""
    comments = list(takewhile(lambda row: row.is_comment, grid.iterate_rows()))
    keywords = [row.get_field(0) for row in comments]
    if keywords[:1] in (["#1.2"], ["#1.3"]):
        return _read_gct_header(grid, comments[-1].line_number + 1, keywords[0].removeprefix("#"))
    if "!series_matrix_table_begin" in keywords:
        return _read_geo_header(grid, comments)
    first_row, *body_rows = grid.read_leading_rows()
    if not _is_header(first_row, body_rows):
        return TableHeader(grid.find_commented_header(first_row), first_row.line_number)
    if len(body_rows) > 1 and _is_unit_row(body_rows[0]):
        return TableHeader(first_row, body_rows[0].line_number + 1)
    return TableHeader(first_row, first_row.line_number + 1)


def _read_gct_header(grid: Grid, size_line_number: int, version: str) -> TableHeader:
    """Read the numbers of genes and samples, and in version 1.3 also of their annotations."""
    rows = grid.iterate_rows(size_line_number)
    try:
        size_row = next(rows)
        header_row = next(rows)
        gene_count, sample_count, *annotation_counts = map(int, size_row.fields[: size_row.width])
        gene_annotation_count, sample_annotation_count = annotation_counts if version == "1.3" else (1, 0)
    except (StopIteration, ValueError):
        raise GenewireError(
            f"line {size_line_number} does not give the sizes that GCT {version} requires"
        ) from None
    annotation_rows = list(islice(rows, sample_annotation_count))
    last_row = annotation_rows[-1] if annotation_rows else header_row
    preamble = GctPreamble(version, size_line_number, (gene_count, sample_count), annotation_rows)
    return TableHeader(header_row, last_row.line_number + 1, gene_annotation_count, gct=preamble)


def _read_geo_header(grid: Grid, comments: list[Row]) -> TableHeader:
    last_rows = grid.iterate_rows(max(len(grid.lines) - _GEO_END_SEARCH_LINE_COUNT, 1))
    if not any(row.get_field(0) == "!series_matrix_table_end" for row in last_rows):
        raise GenewireError("ends before !series_matrix_table_end; the download is truncated")
    header_row, *body_rows = grid.read_leading_rows()
    if not body_rows:
        raise GenewireError("holds no values; GEO keeps those of RNA-seq series in supplementary files")
    return TableHeader(header_row, header_row.line_number + 1, geo_metadata=comments)


def _is_unit_row(row: Row) -> bool:
    """Return whether `row` repeats one unit for every sample, as the second line of TCGA's files does."""
    units = {text_patterns.normalize_heading(field) for field in row.fields[1 : row.width]}
    if len(units) != 1:
        return False
    return bool(text_patterns.UNIT_HEADING.fullmatch(units.pop().removeprefix("normalized")))


def _is_header(row: Row, body_rows: list[Row]) -> bool:
    """Return whether `row` holds headings, which may be numbers: times, sample numbers or Entrez ids."""
    first_field = row.get_field(0)
    if not body_rows or text_patterns.is_index_heading(first_field):
        return True
    if len(row.fields) == get_modal_width(body_rows) - 1:  # R writes no heading above the row names.
        return True
    if text_patterns.TIME_HEADING.fullmatch(text_patterns.normalize_heading(first_field)):
        return True
    fields = [field for field in row.get_stripped_fields()[1:] if not text_patterns.is_missing_value(field)]
    if text_patterns.is_mostly_text(fields[-3:]) or text_patterns.is_mostly_text(fields):
        return True
    are_distinct_integers = all(map(str.isdigit, fields)) and len(set(fields)) == len(fields) > 2
    if not are_distinct_integers:
        return False
    body_numbers = [
        field.strip()
        for body_row in body_rows[:5]
        for field in body_row.fields[1:]
        if text_patterns.is_number_like(field)
    ]
    if 2 * sum(map(str.isdigit, body_numbers)) < len(body_numbers):
        return True
    return len(fields) >= _MIN_INTEGER_ID_COUNT and first_field.isdigit() and _is_id_row(row, body_rows[:3])


def _is_id_row(row: Row, count_rows: list[Row]) -> bool:
    """Return whether the integers in `row` are identifiers, and not counts like those in `count_rows`.

    They are if only `row` is sorted, or if its values are much larger than the counts and uncorrelated with
    them.
    """
    field_rows = [[other.get_field(column) for column in range(row.width)] for other in (row, *count_rows)]
    log_values = np.log1p(
        [[float(field) if field.isdecimal() else 0 for field in fields] for fields in field_rows]
    )
    is_sorted = [(steps >= 0).all() or (steps <= 0).all() for steps in np.diff(log_values)]
    if is_sorted[0] and not any(is_sorted[1:]):
        return True
    medians = np.median(log_values, axis=1)
    is_much_larger = medians[0] > medians[1:].max() + np.log(_MIN_ID_TO_COUNT_RATIO)
    with np.errstate(all="ignore"):
        is_correlated = np.corrcoef(log_values)[0, 1:].max() > _MAX_ID_TO_COUNT_CORRELATION
    return bool(is_much_larger and not is_correlated)
