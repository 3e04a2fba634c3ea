"""Cytoscape's simple interaction format (SIF): on each line, a source, an interaction and its targets."""

import re

import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.formulas import unescape_formula
from genewire.io.readers.grid import Grid, Row
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.networks.sign_terms import parse_sign_term


def is_sif(file_name: str, layout: EdgeListLayout) -> bool:
    """Return whether column 2 holds interactions, or the file is named .sif and column 3 is no sign."""
    rows = [row for row in layout.sample_rows if row.width >= 3]
    if layout.has_endpoint_headings or not rows:
        return False
    if all(parse_sign_term(row.get_field(1)) is not None for row in rows):
        return True
    has_sign_column = all(
        parse_sign_term(row.get_field(2)) is not None or row.get_field(2) in ("0", "1", "-1") for row in rows
    )
    return file_name.lower().removesuffix(".gz").endswith(".sif") and not has_sign_column


def read_sif(grid: Grid, first_line_number: int) -> pd.DataFrame:
    """Return the columns `regulator`, `target` and `sign`. A line with one name is a node without edges."""
    for row in grid.iterate_rows(first_line_number):
        if row.width == 2 and not row.is_comment:
            raise GenewireError(
                f"line {row.line_number} ({format_truncated_list(row.fields)}) has no interaction or no "
                "target for SIF"
            )
    edges = []
    for row in filter(_is_interaction_row, grid.iterate_rows()):
        regulator = unescape_formula(row.get_field(0))
        sign = parse_sign_term(row.get_field(1)) or 0
        edges += [
            (regulator, unescape_formula(target.strip()), sign) for target in row.fields[2:] if target.strip()
        ]
    return pd.DataFrame(edges, columns=["regulator", "target", "sign"])


def _is_interaction_row(row: Row) -> bool:
    """Return whether `row` is not a comment. A name such as #7 before an interaction is a gene."""
    if not row.is_comment:
        return True
    return parse_sign_term(row.get_field(1)) is not None and bool(re.match(r"[#!]\w", row.get_field(0)))
