"""Removing and reporting genes, for the stages that exclude some."""

from collections.abc import Mapping, Sequence

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list, group_by_reason
from genewire.core import storage
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.preprocessing.records import MIN_NETWORK_GENE_COUNT, CleanValues

MIN_RELATIVE_DISPERSION = 1e-10  # in double precision; less variation than this is rounding error


def remove_constant_genes(cleaned: CleanValues, scales: Floats, reason: str) -> CleanValues:
    """Return `cleaned` without the genes that vary only by rounding error.

    Args:
        cleaned: The values, which are copied only if a gene is removed.
        scales: Per gene, the magnitude to which its rounding error is proportional.
        reason: What `excluded_genes` records for the removed genes.
    """
    tolerance = max(MIN_RELATIVE_DISPERSION, 10 * float(np.finfo(cleaned.values.dtype).eps))
    is_constant = storage.compute_column_dispersions(cleaned.values) <= tolerance * scales
    if not is_constant.any():
        return cleaned
    constant_genes = [cleaned.genes[column] for column in np.flatnonzero(is_constant)]
    variable_columns = np.flatnonzero(~is_constant)
    return cleaned._replace(
        values=storage.select_columns(cleaned.values, variable_columns),
        genes=[cleaned.genes[column] for column in variable_columns],
        excluded_genes=cleaned.excluded_genes | dict.fromkeys(constant_genes, reason),
    )


def check_gene_count(genes: Sequence[str], excluded_genes: Mapping[str, str]) -> None:
    """Raise an error that lists the `excluded_genes` if the remaining `genes` are too few for a network."""
    if len(genes) < MIN_NETWORK_GENE_COUNT:
        exclusions = ". ".join(describe_excluded_genes(excluded_genes))
        raise GenewireError(
            f"a network needs at least {MIN_NETWORK_GENE_COUNT} genes that vary. {exclusions}"
        )


def describe_excluded_genes(excluded_genes: Mapping[str, str]) -> list[Note]:
    """Return one note for each reason in `excluded_genes` (gene → reason)."""
    return [
        Note(
            NoteKind.GENES_EXCLUDED, gene_count=len(genes), reason=reason, genes=format_truncated_list(genes)
        )
        for reason, genes in group_by_reason(excluded_genes).items()
    ]
