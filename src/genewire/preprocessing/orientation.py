"""The stage that orients a raw table as samples × genes, and gives every gene a name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.dataset import generate_gene_names
from genewire.io.readers import text_patterns
from genewire.io.readers.grid import SAMPLED_ROW_COUNT
from genewire.io.readers.labels import format_field
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.gene_axis import find_gene_axis, get_informative_names
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.row_numbers import are_row_numbers, replace_row_numbers

MIN_DISTINCT_NAME_FRACTION = 0.9  # of a column's fields, for it to name the rows under any heading


class OrientedTable(NamedTuple):
    """A table as samples × genes. Rows that are no samples and columns that are no genes remain."""

    table: RawTable
    description: str  # which axis had the genes, and the evidence for it
    format_metadata_names: set[str]  # annotations that the format keeps apart from the values, such as obs


def orient_table(
    table: RawTable, sheet: TextColumns, known_gene_names: Mapping[str, Sequence[str]], options: DataOptions
) -> OrientedTable:
    """Return `table` as samples × genes.

    Args:
        table: The raw table, in either orientation.
        sheet: The columns of the sample sheet, whose names show which axis has the samples.
        known_gene_names: Gene names by their origin, which show which axis has the genes.
        options: Its `genes_in` overrides all evidence.

    Raises:
        GenewireError: The orientation is ambiguous or contradictory, or the genes have no names.
    """
    format_metadata_names = {*table.row_annotations, *table.column_annotations} if table.genes_in else set()
    declared_axis = options.genes_in or _find_axis_from_labels(table, options.perturbed)
    has_numeric_ids = _has_numeric_id_column(table)
    id_description = ""
    if has_numeric_ids:
        table = _use_first_column_as_row_names(table)
        id_description = f"; {table.index_heading or 'the first column'} holds ids"
    table = _select_row_names(table)

    gene_axis, reason = find_gene_axis(table, declared_axis, known_gene_names, sheet)
    description = f"genes in {gene_axis} ({reason}){id_description}"
    unused_columns = [heading for heading in table.row_annotations if heading != table.index_heading]
    if unused_columns and (table.genes_in is None or table.line_numbers):
        description += f"; not read as expression: {format_truncated_list(unused_columns, 6)}"
    return OrientedTable(_to_samples_by_genes(table, gene_axis), description, format_metadata_names)


def _find_axis_from_labels(table: RawTable, perturbed: Any) -> str | None:
    """Return "columns" if --perturbed gives a label to each row, or else None.

    Samples that are named after their perturbed genes look like genes, but only samples have labels.
    """
    if table.genes_in or perturbed is None:
        return None
    if isinstance(perturbed, str):
        labels_rows = perturbed in (*table.row_annotations, table.index_heading)
    else:
        row_count, column_count = table.values.shape
        labels_rows = hasattr(perturbed, "__len__") and len(perturbed) == row_count != column_count
    return "columns" if labels_rows else None


def _has_numeric_id_column(table: RawTable) -> bool:
    """Return whether the first column has distinct non-negative integers, and the others mostly fractions."""
    column_names = table.column_names or []
    if table.genes_in or get_informative_names(table.row_names) or min(table.values.shape) < 3:
        return False
    if not column_names and not table.line_numbers:
        return False
    heading = column_names[0] if column_names else ""
    if text_patterns.DESIGN_HEADING.fullmatch(text_patterns.normalize_heading(heading)):
        return False
    if heading[-1:].isdigit() and len(set(map(text_patterns.get_label_stem, column_names[:2]))) == 1:
        return False  # The column belongs to a numbered series, as G1 beside G2.
    first_column = table.values[:, 0]
    other_columns = table.values[:SAMPLED_ROW_COUNT, 1:]
    return bool(
        np.array_equal(first_column, np.abs(np.rint(first_column)))
        and len(np.unique(first_column)) == len(first_column)
        and 2 * np.count_nonzero(other_columns != np.rint(other_columns)) > np.count_nonzero(other_columns)
    )


def _use_first_column_as_row_names(table: RawTable) -> RawTable:
    column_names = table.column_names or []
    return replace(
        table,
        values=table.values[:, 1:],
        row_names=[format_field(value) for value in table.values[:, 0].tolist()],
        column_names=column_names[1:] or None,
        index_heading=column_names[0] if column_names else "",
        row_annotations=_get_annotations_with_index(table),
    )


def _get_annotations_with_index(table: RawTable) -> TextColumns:
    """Return the row annotations together with the row names, if those have a heading."""
    index_column = {table.index_heading: table.row_names} if table.index_heading and table.row_names else {}
    return table.row_annotations | index_column


def _select_row_names(table: RawTable) -> RawTable:
    """Return `table` with row names from an annotation, if its index has only row numbers or chromosomes."""
    if table.genes_in:
        return table
    annotations = dict(table.row_annotations)
    row_names = get_informative_names(table.row_names)
    has_gene_column = any(
        text_patterns.GENE_HEADING.fullmatch(text_patterns.normalize_heading(heading))
        for heading in annotations
    )
    if has_gene_column and are_row_numbers(row_names, table.index_heading, annotations):
        transposed = replace_row_numbers(table.transpose(), table.index_heading)
        headings = [heading for heading, fields in annotations.items() if fields == transposed.column_names]
        return replace(
            table,
            index_heading=headings[0] if headings else table.index_heading,
            row_names=transposed.column_names,
            row_annotations=transposed.column_annotations,
        )
    index_key = text_patterns.normalize_heading(table.index_heading)
    if row_names and not text_patterns.POSITION_HEADING.fullmatch(index_key):
        return table

    headings = [heading for heading in annotations if text_patterns.is_index_heading(heading)]
    headings += [
        heading
        for heading, fields in annotations.items()
        if len(set(fields)) > MIN_DISTINCT_NAME_FRACTION * len(fields)
        and text_patterns.is_mostly_text(fields)
    ]
    if not headings:
        return table
    return replace(
        table,
        index_heading=headings[0],
        row_names=annotations[headings[0]],
        row_annotations=_get_annotations_with_index(table),
    )


def _to_samples_by_genes(table: RawTable, gene_axis: str) -> RawTable:
    """Return `table`, whose genes are in `gene_axis`, with named genes in columns. Sparse values are CSR."""
    index_heading = table.index_heading
    if gene_axis == "columns":
        table = replace(table, row_annotations=_get_annotations_with_index(table))
    else:
        _check_rows_have_gene_names(table)
        table = table.transpose()
    index_key = text_patterns.normalize_heading(index_heading)
    if table.row_names and text_patterns.DESIGN_HEADING.fullmatch(index_key):
        # The index holds times or batches, which are no sample names.
        annotations = table.row_annotations | {index_heading: table.row_names}
        table = replace(table, row_names=None, row_annotations=annotations)
    table = replace_row_numbers(table, index_heading if gene_axis == "rows" else "")
    values = table.values.tocsr() if hasattr(table.values, "tocsr") else table.values
    genes = table.column_names or list(generate_gene_names(values.shape[1]))
    return replace(table, values=values, column_names=genes, genes_in=gene_axis)


def _check_rows_have_gene_names(table: RawTable) -> None:
    if table.row_names is None and table.column_names is not None:
        raise GenewireError("has no column of gene names; put them first, under the heading 'gene'")
    if table.row_names and table.line_numbers and "" in table.row_names:
        line_number = table.line_numbers[table.row_names.index("")]
        raise GenewireError(f"line {line_number} has values but no gene name")
