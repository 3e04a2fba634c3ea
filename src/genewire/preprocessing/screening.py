"""The stage that removes rows that are no samples and columns that are no genes, by name or by value.

These are set aside: text, row numbers, positions and lengths; the tallies of HTSeq and STAR; antibodies,
hashtags, guides and peaks; differential-expression statistics beside samples; sums, means and similar
statistics under any name; and sample traits, by their name or by having fewer decimals than the genes. A
sample that the sample sheet lists is always kept. Arrays and single-cell formats are screened by names and
feature types only.

These are errors: a table of statistics without samples, one sample's output of a quantifier such as salmon,
words among the numbers, and a repeated sample name that is no condition. Identical samples under two names
are kept as replicates, except in time series.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.sparse_matrix import split_row_blocks
from genewire.io.readers import text_patterns
from genewire.io.readers.features import find_non_gene_features
from genewire.io.readers.labels import format_labels
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.cell_subset import draw_cells
from genewire.preprocessing.gene_matrix import read_block
from genewire.preprocessing.non_genes import find_non_gene_columns
from genewire.preprocessing.non_samples import select_sample_rows
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.orientation import OrientedTable
from genewire.preprocessing.sample_traits import is_trait_name

MAX_LISTED_NAME_COUNT = 12  # in the note

# The read totals that HTSeq, STAR and featureCounts list among the genes, and the sums of a spreadsheet.
_READ_TOTAL_NAME = re.compile(
    r"__\w+|(N_)?(unmapped|multimapping|noFeature|ambiguous)|no_feature|too_low_aQual|not_aligned|"
    r"alignment_not_unique|Unassigned_\w+|(?i:(grand )?total([ _.](counts?|reads))?|lib(rary)?[ _.]?size)"
)


class ScreenedTable(NamedTuple):
    """A table whose rows are all samples."""

    table: RawTable
    gene_columns: list[int]  # the ascending indices of the columns that are genes
    layout_note: Note  # on the orientation, and on what was removed
    format_metadata_names: set[str]  # as in `OrientedTable`


def screen_table(oriented: OrientedTable, sheet: TextColumns, options: DataOptions) -> ScreenedTable:
    """Return the samples and genes of an oriented table, after --drop, --keep and --max-cells.

    Covariates that stand among the genes become row annotations. A name in `sheet` is always a sample.

    Raises:
        GenewireError: --drop matches nothing, or a row may or may not be a sample.
    """
    table = oriented.table
    row_count = table.values.shape[0]
    column_names = table.column_names or []
    row_names = table.row_names or [f"number {row + 1}" for row in range(row_count)]
    dropped_names = _find_dropped_names(table, row_names, options.drop)

    # By name.
    table, gene_columns = _separate_covariates(table, sheet, options)
    non_gene_features = find_non_gene_features(column_names, table.column_annotations)
    gene_columns = [column for column in gene_columns if column_names[column] not in dropped_names]
    gene_columns = _remove_columns(gene_columns, non_gene_features, column_names, options.keep)
    sample_rows = [row for row, name in enumerate(row_names) if name not in dropped_names]

    # By value. Single-cell formats and bare arrays cannot have annotation among their values.
    may_have_annotation = not table.is_single_cell and table.format_name != "array"
    should_screen_values = (
        may_have_annotation and isinstance(table.values, np.ndarray) and sample_rows and gene_columns
    )
    if should_screen_values and (
        table.genes_in == "rows" or not text_patterns.is_default_numbering(table.row_names or [])
    ):
        named_table = replace(table, row_names=row_names)
        sample_rows = select_sample_rows(named_table, sample_rows, gene_columns, sheet, options)
    if len(sample_rows) < row_count:
        table = table.select_rows(sample_rows)
    if should_screen_values:
        non_gene_columns = find_non_gene_columns(table, gene_columns)
        gene_columns = _remove_columns(gene_columns, non_gene_columns, column_names, options.keep)

    note = Note(
        NoteKind.TABLE_LAYOUT,
        orientation=oriented.description,
        dropped=format_truncated_list(dropped_names, MAX_LISTED_NAME_COUNT),
        non_samples=_format_removed_names(row_names, sample_rows, dropped_names),
        non_genes=_format_removed_names(column_names, gene_columns, dropped_names),
    )
    if options.max_cells and options.max_cells < len(sample_rows):
        note = note.replace_fields(population_size=len(sample_rows))
        table = table.select_rows(draw_cells(table, gene_columns, options.max_cells))
    return ScreenedTable(table, gene_columns, note, oriented.format_metadata_names)


def _find_dropped_names(table: RawTable, row_names: list[str], patterns: tuple[str, ...]) -> Collection[str]:
    """Return the distinct row and column names that match the `patterns` of --drop, in table order."""
    if not patterns:
        return ()
    column_names = table.column_names or []
    all_names = (*column_names, *row_names, *table.column_annotations)
    for pattern in patterns:
        if not any(text_patterns.matches_any_pattern(name, [pattern]) for name in all_names):
            raise GenewireError(
                f"--drop {pattern} names no sample ({format_truncated_list(row_names, 3)}) "
                f"or gene ({format_truncated_list(column_names, 3)})"
            )
    return dict.fromkeys(
        name for name in (*row_names, *column_names) if text_patterns.matches_any_pattern(name, patterns)
    )


def _separate_covariates(
    table: RawTable, sheet: TextColumns, options: DataOptions
) -> tuple[RawTable, list[int]]:
    """Return `table` with its covariate columns as row annotations, and the columns that may be genes.

    Covariates are times, batches, traits and the columns that an option names. Read totals are neither.
    """
    group_columns = options.by if isinstance(options.by, tuple) else (options.by,)
    option_values = (
        options.time,
        options.series,
        options.replicate,
        options.perturbed,
        *group_columns,
        *options.regress_out,
    )
    requested_names = {value.casefold() for value in option_values if isinstance(value, str)}
    # A gene may have the same name as a metadata column.
    requested_names -= {name.casefold() for name in (*sheet, *table.row_annotations)}

    annotations = dict(table.row_annotations)
    gene_columns = []
    for column, name in enumerate(table.column_names or []):
        is_covariate = (
            name.casefold() in requested_names
            or text_patterns.DESIGN_HEADING.fullmatch(text_patterns.normalize_heading(name))
            or is_trait_name(name)
        )
        is_non_gene = is_covariate or _READ_TOTAL_NAME.fullmatch(name)
        if not is_non_gene or text_patterns.matches_any_pattern(name, options.keep):
            gene_columns.append(column)
        elif is_covariate:
            annotations[name] = _read_column_as_text(table, column)
    return replace(table, row_annotations=annotations), gene_columns


def _read_column_as_text(table: RawTable, column: int) -> list[str]:
    values = []
    for rows in split_row_blocks(table.values):
        values += read_block(table.values, rows, np.array([column]))[:, 0].tolist()
    return format_labels(values)


def _remove_columns(
    columns: list[int], removed_columns: Collection[int], column_names: list[str], keep: tuple[str, ...]
) -> list[int]:
    """Return `columns` without the `removed_columns`, except those whose name matches --keep."""
    return [
        column
        for column in columns
        if column not in removed_columns or text_patterns.matches_any_pattern(column_names[column], keep)
    ]


def _format_removed_names(
    names: list[str], selected_indices: list[int], dropped_names: Collection[str]
) -> str:
    """List the `names` that were neither kept nor dropped by the user."""
    removed_indices = sorted(set(range(len(names))) - set(selected_indices))
    removed_names = [names[index] for index in removed_indices if names[index] not in dropped_names]
    return format_truncated_list(removed_names, MAX_LISTED_NAME_COUNT)
