"""The stage that turns a screened table into a gene matrix and the samples' metadata."""

from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.labels import format_labels
from genewire.io.readers.source_names import get_source_name
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.aliases import find_aliases
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.records import (
    MIN_NETWORK_GENE_COUNT,
    MIN_NETWORK_SAMPLE_COUNT,
    ExpressionSource,
)
from genewire.preprocessing.sample_metadata import SampleMetadata, align_sheet
from genewire.preprocessing.screening import ScreenedTable


def build_expression_source(
    name: str, screened: ScreenedTable, sheet: TextColumns, options: DataOptions
) -> ExpressionSource:
    """Return the genes, samples and metadata of a screened table.

    Args:
        name: The table's path or description, for messages.
        screened: Samples × genes, with the indices of the columns that are genes.
        sheet: The columns of --samples, in any row order; empty without that option.
        options: The user's reading options.

    Raises:
        GenewireError: The table is too small, a gene name is empty or repeated, or `sheet` does not match.
    """
    table = screened.table
    column_names = table.column_names or []
    duplicate_rule = options.duplicates
    if duplicate_rule == "auto":
        duplicate_rule = "sum" if table.is_single_cell else "stop"
    with wrap_read_errors(name):
        _check_table(screened)
        matrix = GeneMatrix(table.values, column_names, screened.gene_columns, duplicate_rule)
        aliases = find_aliases(table, screened.gene_columns)

    notes = [
        Note(
            NoteKind.READ,
            source=name,
            format=table.format_name,
            gene_count=len(screened.gene_columns),
            sample_count=matrix.sample_count,
            **screened.layout_note.fields,
        )
    ]
    if matrix.repeated_genes:
        repeated_genes = format_truncated_list(matrix.repeated_genes)
        notes.append(Note(NoteKind.DUPLICATES_MERGED, rule=duplicate_rule, genes=repeated_genes))
    return ExpressionSource(
        name=name,
        matrix=matrix,
        metadata=_build_metadata(screened, sheet, options),
        gene_order=tuple(dict.fromkeys(column_names[column] for column in screened.gene_columns)),
        genes_in=str(table.genes_in),
        aliases=aliases,
        notes=notes,
        read_embeddings=table.read_embeddings,
    )


def _check_table(screened: ScreenedTable) -> None:
    """Raise an error if there are too few genes or samples, or if a gene has no name."""
    gene_count = len(screened.gene_columns)
    sample_count = screened.table.values.shape[0]
    if gene_count < MIN_NETWORK_GENE_COUNT or sample_count < MIN_NETWORK_SAMPLE_COUNT:
        raise GenewireError(
            f"has {format_count(gene_count, 'gene')} and {format_count(sample_count, 'sample')}, "
            f"{screened.layout_note}; a network needs at least {MIN_NETWORK_GENE_COUNT} genes and "
            f"{MIN_NETWORK_SAMPLE_COUNT} samples"
        )
    column_names = screened.table.column_names or []
    if "" in column_names:
        raise GenewireError(f"gene number {column_names.index('') + 1} has no name")


def _build_metadata(screened: ScreenedTable, sheet: TextColumns, options: DataOptions) -> SampleMetadata:
    """Return the table's own annotation columns together with those of `sheet`, which take precedence."""
    table = screened.table
    sample_names = _get_sample_names(table)
    columns = dict(table.row_annotations)
    if sheet:
        names_to_match = sample_names if _should_match_by_name(table, sample_names, sheet) else None
        with prefix_errors(f"{get_source_name(options.samples, '--samples')}: "):
            columns |= align_sheet(sheet, names_to_match, len(sample_names), options.perturbed)
    label_column = options.perturbed
    if table.row_names and isinstance(label_column, str) and label_column in (table.index_heading, "sample"):
        columns.setdefault(label_column, sample_names)
    return SampleMetadata(
        sheet=columns,
        samples=sample_names,
        has_sample_names=table.row_names is not None,
        table_column_names=columns.keys() - sheet.keys() - screened.format_metadata_names,
        sheet_column_names=list(sheet),
        line_numbers=table.line_numbers,
    )


def _get_sample_names(table: RawTable) -> list[str]:
    """Return the samples' names, or else descriptions of their positions for messages."""
    if table.row_names:
        return table.row_names
    if table.line_numbers:
        return [f"on line {line_number}" for line_number in table.line_numbers]
    return [f"number {row + 1}" for row in range(table.values.shape[0])]


def _should_match_by_name(table: RawTable, sample_names: list[str], sheet: TextColumns) -> bool:
    """Return whether the rows of `sheet` are matched to the samples by name, and not by position."""
    if table.row_names is None:
        return False
    has_default_index = table.row_names == format_labels(range(len(sample_names)))
    return not has_default_index or any(set(sample_names) <= set(column) for column in sheet.values())
