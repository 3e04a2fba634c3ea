"""The stage that replaces missing and infinite values by the gene's median."""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.preprocessing.storage_format import StorageFormat

# The limits of `--missing few`.
MAX_TOTAL_MISSING_FRACTION = 0.05
MAX_MISSING_FRACTION = 0.2  # of one gene or of one sample


def impute_missing_values(
    values: Floats, storage_format: StorageFormat, genes: list[str], sample_names: list[str], rule: str
) -> list[Note]:
    """Replace each NaN in `values` by its column's median, in place, and return a note if there was any.

    Args:
        values: Samples × `storage_format.dense_gene_indices`.
        storage_format: It lists the columns that have missing values.
        genes: All selected genes.
        sample_names: The name of each row.
        rule: The value of --missing.

    Raises:
        GenewireError: A sample has no values, or `rule` does not allow so many missing ones.
    """
    if not len(storage_format.incomplete_genes):
        return []
    sample_count = len(sample_names)
    gene_count = len(genes)
    counts_by_sample = np.zeros(sample_count, int)
    counts_by_gene = np.zeros(gene_count, int)
    for column, gene_index in zip(
        storage_format.incomplete_columns, storage_format.incomplete_genes, strict=True
    ):
        gene_values = values[:, column]
        is_missing = np.isnan(gene_values)
        gene_values[is_missing] = np.median(gene_values[~is_missing])
        counts_by_sample += is_missing
        counts_by_gene[gene_index] = is_missing.sum()

    if empty_samples := [sample_names[row] for row in np.flatnonzero(counts_by_sample == gene_count)]:
        raise GenewireError(f"sample {format_truncated_list(empty_samples, 3)} has no values")
    total_count = int(counts_by_gene.sum())
    affected_genes = _format_incomplete_names(genes, counts_by_gene)
    affected_samples = _format_incomplete_names(sample_names, counts_by_sample)
    exceeds_limits = (
        total_count > max(MAX_TOTAL_MISSING_FRACTION * sample_count * gene_count, 1)
        or counts_by_gene.max() > max(MAX_MISSING_FRACTION * sample_count, 1)
        or counts_by_sample.max() > max(MAX_MISSING_FRACTION * gene_count, 2)
    )
    if rule == "stop" or (rule == "few" and exceeds_limits):
        raise GenewireError(
            f"has {format_count(total_count, 'missing or infinite value')} "
            f"(genes {affected_genes}; samples {affected_samples}). "
            "Pass --missing fill to use each gene's median, or --missing drop to leave those genes out"
        )
    note = Note(
        NoteKind.MISSING_VALUES_IMPUTED,
        value_count=total_count,
        genes=affected_genes,
        samples=affected_samples,
    )
    return [note]


def _format_incomplete_names(names: list[str], missing_counts: Ints) -> str:
    """List the `names` that have missing values, in descending order of `missing_counts`."""
    order = np.argsort(-missing_counts, kind="stable")[: np.count_nonzero(missing_counts)]
    return format_truncated_list([names[index] for index in order], 3)
