"""Detection of a network's format, and dispatch to its reader. Every format yields the same edge table.

The table has one row per pair, with the columns `regulator`, `target` and `sign`. Where the source has them,
it also has `score`, `directed`, `known` and further names of either end (`regulator_2`, ...). Its `attrs`:

- `name` and `format`: the source and its format, for messages.
- `unread`: the text that did not become edges, by location (see `unread_fields.py`).
- `score_description` and `score_heading`: the origin of `score`, and its normalized heading.
- `row_noun`: "line" or "row", for what the index counts.
- `regulators_in` and `declared_side`, for a matrix: its orientation from the user and from its header.
"""

import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from genewire._util.errors import GenewireError
from genewire.io.readers.frames import format_list_columns, to_flat_frame, to_grid
from genewire.io.readers.grid import SAMPLED_ROW_COUNT, Grid
from genewire.io.readers.grid_files import read_grid
from genewire.io.readers.networks.edge_list import read_edge_list
from genewire.io.readers.networks.gene_lists import apply_regulon_names
from genewire.io.readers.networks.gene_sets import detect_set_format, read_sets
from genewire.io.readers.networks.layout import EdgeListLayout, find_layout
from genewire.io.readers.networks.matrix import (
    find_peak_gene_column,
    is_matrix,
    read_matrix,
    read_peak_matrix,
)
from genewire.io.readers.networks.orientation import MATRIX_FORMAT
from genewire.io.readers.networks.sif import is_sif, read_sif
from genewire.io.readers.networks.unread_fields import join_names, join_text_fields
from genewire.io.readers.parquet import read_frame_if_parquet

PEAK_MATRIX_FORMAT = "peaks × regulators (CellOracle's base GRN)"


def read_network_source(
    source: Any,
    name: str,
    encoding: str,
    regulators_in: str | None,
    find_score_column: Callable[[EdgeListLayout], int | None],
    is_reference: bool,
) -> pd.DataFrame:
    """Return the edge table of `source`, with its scores as the source states them.

    Args:
        source: A path or a DataFrame.
        name: The source's name, whose suffix may indicate the format.
        encoding: The encoding of a text file.
        regulators_in: "rows" or "columns", for a matrix or gene sets; None infers it.
        find_score_column: Selects the column of scores if the source is an edge list.
        is_reference: Whether this is a known network and not a ranking.
    """
    if regulators_in not in (None, "rows", "columns"):
        raise GenewireError(f"its regulators can be in rows or columns, not {regulators_in!r}")
    grid, frame = _open_source(source, encoding)
    leading_rows = grid.read_leading_rows()
    layout = find_layout(grid, leading_rows)
    peak_gene_column = None if layout.has_endpoint_headings else find_peak_gene_column(leading_rows[0])
    if is_sif(name, layout):
        edges = read_sif(grid, leading_rows[0].line_number)
        edges.attrs["format"] = "SIF"
    elif peak_gene_column is not None:
        edges = read_peak_matrix(grid, leading_rows, peak_gene_column, frame)
        edges.attrs["format"] = PEAK_MATRIX_FORMAT
    elif is_matrix(leading_rows, layout):
        edges = read_matrix(grid, leading_rows)
        edges.attrs |= {"format": MATRIX_FORMAT, "regulators_in": regulators_in}
    elif set_format := detect_set_format(name, leading_rows, layout, regulators_in):
        edges, descriptions = read_sets(grid, leading_rows, layout, set_format)
        edges.attrs = {
            "format": set_format,
            "score_description": "the value after each target",
            "score_heading": "weight",
            "unread": {"the description field": join_names(descriptions)} if descriptions else {},
        }
    else:
        if frame is not None and frame.shape[1] < layout.column_after_ends:
            raise GenewireError("needs a column of regulators and one of targets")
        edges = read_edge_list(grid, layout, frame, find_score_column(layout), is_reference)
    edges.attrs = {
        "name": name,
        "score_description": "",
        "score_heading": "",
        "unread": {},
        "row_noun": "line" if frame is None else "row",
        **edges.attrs,
    }
    for sheet in grid.other_sheets:
        rows = islice(read_grid(Path(source), encoding, sheet).iterate_rows(), SAMPLED_ROW_COUNT)
        edges.attrs["unread"][f"sheet {sheet!r}"] = join_text_fields(rows)
    return edges if edges.attrs["format"] == MATRIX_FORMAT else apply_regulon_names(edges)


def _open_source(source: Any, encoding: str) -> tuple[Grid, pd.DataFrame | None]:
    """Return the rows of a path or DataFrame, and the DataFrame unless it is a text file or workbook."""
    if isinstance(source, str | os.PathLike):
        frame = read_frame_if_parquet(Path(source))
        if frame is None:
            return read_grid(Path(source), encoding), None
        source = frame
    frame = format_list_columns(to_flat_frame(source))
    return to_grid(frame), frame
