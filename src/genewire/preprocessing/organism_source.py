"""The stages from a raw table to its genes with --organism: the species is checked, and ids are renamed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from genewire._util.errors import GenewireError
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.organisms import Organism
from genewire.io.organisms.gene_tables import ENSEMBL_GENE_ID
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.gene_ids import add_id_aliases, assign_symbols
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.organism_check import check_organism
from genewire.preprocessing.orientation import OrientedTable, orient_table
from genewire.preprocessing.records import ExpressionSource
from genewire.preprocessing.screening import screen_table
from genewire.preprocessing.source import build_expression_source


def _orient_table(
    table: RawTable,
    sheet: TextColumns,
    known_gene_names: Mapping[str, Sequence[str]],
    organism: Organism,
    options: DataOptions,
) -> OrientedTable:
    """Return `orient_table`, with the transcription factors as further evidence if it finds too little.

    They are no evidence for an axis that consists mostly of them: samples may be named after perturbed genes.
    """
    try:
        return orient_table(table, sheet, known_gene_names, options)
    except GenewireError:
        factors = organism.transcription_factors
        for names in table.row_names or [], table.column_names or []:
            if 2 * len(GeneMatcher(names).find_all(factors)) > len(names):
                raise
    factor_names = {f"the {organism.name} transcription factors": factors}
    return orient_table(table, sheet, {**known_gene_names, **factor_names}, options)


def build_organism_source(
    name: str,
    table: RawTable,
    sheet: TextColumns,
    known_gene_names: Mapping[str, Sequence[str]],
    organism: Organism,
    options: DataOptions,
) -> ExpressionSource:
    """Return `build_expression_source` of the oriented and screened table, with symbols in place of ids.

    The original names become aliases, as do the ids in `known_gene_names` and in the perturbation labels.

    Raises:
        GenewireError: The genes do not match `organism`.
    """
    with wrap_read_errors(name):
        oriented = _orient_table(table, sheet, known_gene_names, organism, options)
    column_names = oriented.table.column_names or []
    check_notes = check_organism(column_names, organism.name, name)
    symbol_by_name = assign_symbols(column_names, organism)
    symbols = [symbol_by_name.get(column_name, column_name) for column_name in column_names]
    oriented = oriented._replace(table=replace(oriented.table, column_names=symbols))
    options = replace(options, drop=[symbol_by_name.get(pattern, pattern) for pattern in options.drop])
    with wrap_read_errors(name):
        screened = screen_table(oriented, sheet, map_keep_option_to_symbols(options, symbol_by_name))
    expression = build_expression_source(name, screened, sheet, options)
    expression = expression._replace(notes=[*expression.notes, *check_notes])
    expression = _record_renamed_genes(expression, symbol_by_name)
    other_names = chain(*known_gene_names.values(), _list_label_ids(expression, options.perturbed))
    return add_id_aliases(expression, other_names, organism)


def map_keep_option_to_symbols(options: DataOptions, symbol_by_name: Mapping[str, str]) -> DataOptions:
    """Return `options` with the symbol of each id in --keep."""
    return replace(options, keep=[symbol_by_name.get(pattern) or pattern for pattern in options.keep])


def _record_renamed_genes(
    expression: ExpressionSource, symbol_by_name: Mapping[str, str]
) -> ExpressionSource:
    """Return `expression` with the original names as aliases, and a note on the renaming."""
    genes = set(expression.matrix.genes)
    aliases = {name: symbol for name, symbol in symbol_by_name.items() if symbol in genes}
    if not aliases:
        return expression
    renamed_count = len(aliases)
    note = Note(NoteKind.IDS_RENAMED, renamed_count=renamed_count, other_count=len(genes) - renamed_count)
    return expression._replace(aliases=expression.aliases | aliases, notes=[*expression.notes, note])


def _list_label_ids(expression: ExpressionSource, perturbed: object) -> list[str]:
    """Return the Ensembl ids in the labels of --perturbed. A number in a label may be a guide's number."""
    labels = expression.metadata.sheet.get(perturbed, ()) if isinstance(perturbed, str) else perturbed
    if not isinstance(labels, Iterable) or iter(labels) is labels:
        return []
    text = " ".join(set(map(str, labels)))
    return [match[0] for match in ENSEMBL_GENE_ID.finditer(text)]
