"""Networks with one regulator field and one target field per row."""

from itertools import takewhile
from typing import Any

import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.io.readers.grid import Grid
from genewire.io.readers.networks.columns import (
    map_column,
    parse_gene_column,
    parse_number_column,
    read_edge_fields,
)
from genewire.io.readers.networks.gene_lists import expand_gene_lists
from genewire.io.readers.networks.headings import DIRECTED_HEADING, EXPLANATION_HEADING, SIGN_HEADING
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.networks.score_columns import find_confidence_level_column, parse_level_weight
from genewire.io.readers.networks.signs import check_unread_signs, read_signs
from genewire.io.readers.networks.unread_fields import collect_unread_columns, join_text_fields
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.text_patterns import BOOLEAN_TOKENS

EDGE_LIST_FORMAT = "edge list"


def read_edge_list(
    grid: Grid,
    layout: EdgeListLayout,
    frame: pd.DataFrame | None,
    score_column: int | None,
    is_reference: bool,
) -> pd.DataFrame:
    """Return the edge table of an edge list, as `source.py` describes it.

    Args:
        grid: The lines of the source.
        layout: The result of `find_layout`.
        frame: The source if it is a DataFrame.
        score_column: The column of scores or weights, if there is one.
        is_reference: Whether this is a known network. Its scores may be missing or yes/no, and its fields may
            be lists of genes.
    """
    _check_unique_endpoint_headings(layout)
    fields = read_edge_fields(grid, layout, None if is_reference else score_column, frame)
    edges, read_columns = _read_edge_attributes(fields, layout, score_column)
    edges.attrs = {"format": EDGE_LIST_FORMAT, "row_noun": "line" if frame is None else "row"}
    if score_column is not None:
        edges.attrs["score_description"] = layout.describe_column(score_column)
        edges.attrs["score_heading"] = layout.get_heading(score_column)
        parser = NumberParser(
            layout.get_sample(score_column), delimiter=grid.delimiter, accept_booleans=is_reference
        )
        scores, is_invalid = parse_number_column(fields, score_column, parser, allow_missing=is_reference)
        if is_invalid.any():
            field = str(fields.iloc[int(is_invalid.argmax()), score_column])[:40]
            raise GenewireError(
                f"{describe_first_edge(edges, is_invalid)}: the score {field!r} is not a number"
            )
        edges.insert(2, "score", scores)
        read_columns.append(score_column)
    elif (level_column := find_confidence_level_column(layout)) is not None:
        edges.attrs["score_description"] = f"the levels in {layout.describe_column(level_column)}"
        edges.attrs["score_heading"] = "score"
        edges.insert(2, "score", map_column(fields, level_column, parse_level_weight, float))
        read_columns.append(level_column)
    if is_reference:
        _check_missing_regulators(edges, layout)
        has_signs = layout.find_columns(SIGN_HEADING) or edges.sign.any()
        has_negative_scores = "score" in edges and (edges.score < 0).any()
        if not has_signs and not has_negative_scores:
            check_unread_signs(fields, layout, score_column)
    read_columns += layout.find_columns(EXPLANATION_HEADING)
    edges.attrs["unread"] = collect_unread_columns(fields, layout, read_columns)
    if text := _join_text_above_table(grid, layout):
        edges.attrs["unread"]["the text above the table"] = text
    return _expand_lists(edges, layout) if is_reference else edges


def describe_first_edge(edges: pd.DataFrame, mask: Any) -> str:
    """Return the line or row, the regulator and the target of the first edge in `mask`, for a message."""
    edge = edges[mask].iloc[0]
    return f"{edges.attrs['row_noun']} {edge.name} ({edge.regulator[:40]}, {edge.target[:40]})"


def _read_edge_attributes(
    fields: pd.DataFrame, layout: EdgeListLayout, score_column: int | None
) -> tuple[pd.DataFrame, list[int]]:
    """Return the edges without their scores, and the columns that were read."""
    # OmniPath joins a complex's subunits with _, which elsewhere is part of a name.
    is_omnipath = layout.find_columns("isstimulation") and layout.find_columns("sourcegenesymbol")
    subunit_separator = "_" if is_omnipath else ";"
    name_columns = {"regulator": layout.regulator_columns[0], "target": layout.target_columns[0]}
    for end, columns in (("regulator", layout.regulator_columns), ("target", layout.target_columns)):
        name_columns |= {f"{end}_{number}": column for number, column in enumerate(columns[1:], 2)}
    edges = pd.DataFrame(
        {key: parse_gene_column(fields, column, subunit_separator) for key, column in name_columns.items()},
        fields.index,
    )
    signs = read_signs(fields, layout, score_column)
    edges["sign"] = signs.values
    directed_columns = layout.find_columns(DIRECTED_HEADING)
    if directed_columns:
        edges["directed"] = map_column(fields, directed_columns[0], _parse_directed_flag, bool)
    known_columns = layout.find_columns("known")
    if known_columns and layout.find_columns("probability"):  # genewire writes both with a prior.
        edges["known"] = map_column(
            fields, known_columns[0], lambda field: BOOLEAN_TOKENS.get(field.casefold(), False), bool
        )
    return edges, [*layout.endpoint_columns, *signs.columns, *directed_columns, *known_columns]


def _parse_directed_flag(field: str) -> bool:
    """Return the value of a `directed` field. An empty field is true."""
    if field and field.casefold() not in BOOLEAN_TOKENS:
        raise GenewireError(f"`directed` must be true or false, not {field[:40]!r}")
    return bool(BOOLEAN_TOKENS.get(field.casefold(), True))


def _check_unique_endpoint_headings(layout: EdgeListLayout) -> None:
    headings = [layout.get_heading(column) for column in layout.endpoint_columns]
    if layout.has_endpoint_headings and len(set(headings)) < len(headings):
        original_headings = format_truncated_list(
            map(layout.get_original_heading, layout.endpoint_columns), 6
        )
        raise GenewireError(
            f"has several columns with the same heading ({original_headings}); if these are tables side by "
            "side, put them one below the other"
        )


def _check_missing_regulators(edges: pd.DataFrame, layout: EdgeListLayout) -> None:
    """Raise for rows without any name of their regulator, which merged spreadsheet cells produce."""
    is_missing = (edges.filter(like="regulator") == "").all(axis=1) & (edges.target != "")
    if layout.regulator_columns[0] < layout.target_columns[0] and is_missing.any():
        raise GenewireError(
            f"{describe_first_edge(edges, is_missing)} has a target but no regulator "
            f"({format_count(is_missing.sum(), 'row')} in all); name the regulator in every row, or remove "
            "those rows"
        )


def _join_text_above_table(grid: Grid, layout: EdgeListLayout) -> str:
    """Return the text of the rows with several fields that were skipped as titles."""
    first_line_number = (layout.header or layout.sample_rows[0]).line_number
    title_rows = takewhile(lambda row: row.line_number < first_line_number, grid.iterate_rows())
    return join_text_fields(row for row in title_rows if row.non_empty_count > 1 and not row.is_comment)


def _expand_lists(edges: pd.DataFrame, layout: EdgeListLayout) -> pd.DataFrame:
    """Expand lists of genes. Weights inside the lists replace a score that applies to the whole list."""
    columns = {"regulator": layout.regulator_columns[0], "target": layout.target_columns[0]}
    plural_ends = [end for end, column in columns.items() if layout.get_heading(column).endswith("s")]
    edges = expand_gene_lists(edges, plural_ends)
    if "list_weight" in edges:
        edges["score"] = edges.pop("list_weight")
        edges.attrs |= {"score_description": "the weights in the lists", "score_heading": "weight"}
    return edges.reset_index(drop=True) if edges.index.has_duplicates else edges
