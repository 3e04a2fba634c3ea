"""The stage that excludes genes that are constant, have missing values or are barely expressed."""

from collections.abc import Set

import numpy as np

from genewire._util.formatting import format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.text_patterns import matches_any_pattern
from genewire.preprocessing.excluded_genes import check_gene_count
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.low_expression import find_low_expression_genes
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.records import GeneSelection
from genewire.preprocessing.value_summary import ValueSummary


def filter_genes(
    matrix: GeneMatrix, summary: ValueSummary, regulators: Set[str], options: DataOptions
) -> GeneSelection:
    """Return the usable genes of `matrix`. The note on low expression names any excluded `regulators`.

    The filter uses raw values, because a constant gene divided by size factors would vary with depth alone.

    Raises:
        GenewireError: Too few genes remain for a network.
    """
    mask_by_reason = {
        "no values": np.isnan(summary.minima),
        "constant": summary.minima == summary.maxima,
        "missing values": (summary.missing_counts > 0) & (options.missing == "drop"),
    }
    reasons = np.select(list(mask_by_reason.values()), list(mask_by_reason), "")
    excluded_genes = {gene: str(reason) for gene, reason in zip(matrix.genes, reasons, strict=True) if reason}

    notes = []
    if options.low_expression != "keep" and len(excluded_genes) < len(matrix.genes):
        low_expression_genes = {
            gene: reason
            for gene, reason in find_low_expression_genes(matrix, summary).items()
            if gene not in excluded_genes and not matches_any_pattern(gene, options.keep)
        }
        excluded_genes |= low_expression_genes
        if low_expression_genes:
            excluded_regulators = [gene for gene in low_expression_genes if gene in regulators]
            notes.append(
                Note(
                    NoteKind.LOW_EXPRESSION,
                    gene_count=len(low_expression_genes),
                    regulator_count=len(excluded_regulators),
                    regulators=format_truncated_list(excluded_regulators),
                )
            )

    indices = np.flatnonzero([gene not in excluded_genes for gene in matrix.genes])
    genes = [matrix.genes[index] for index in indices]
    check_gene_count(genes, excluded_genes)
    return GeneSelection(indices, genes, excluded_genes, notes)
