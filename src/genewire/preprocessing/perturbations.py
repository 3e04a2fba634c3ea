"""The stage that encodes which genes were perturbed in each sample, and in which direction."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.formatting import format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.preprocessing.directions import DIRECTION_NAMES, infer_directions
from genewire.preprocessing.label_roles import CONTROL, EXCLUDED, PERTURBED
from genewire.preprocessing.records import CleanValues
from genewire.preprocessing.sample_labels import SampleLabels

DirectionsByLabel = Mapping[str, Mapping[str, int]]  # label → gene → -1 for down or +1 for up


class Perturbations(NamedTuple):
    """The fields of a `Dataset` that describe perturbations. They are empty for data without labels."""

    genes: Sequence[str] = ()  # the perturbed genes, sorted
    signed_columns: Ints | None = None  # as `Dataset.perturbed`
    label_table: tuple[dict[str, Any], ...] = ()
    notes: Sequence[Note] = ()


def encode_perturbations(
    cleaned: CleanValues, sample_labels: SampleLabels | None, perturbed_as: str
) -> tuple[CleanValues, Perturbations]:
    """Return `cleaned` with a column for each unmeasured perturbed gene, and the perturbations.

    That column is -1 or +1 where the gene was perturbed, and 0 elsewhere.

    Args:
        cleaned: The normalized values of the included samples, as an array.
        sample_labels: The resolved labels, or None for data without perturbations.
        perturbed_as: "down", "up" or "auto": the direction where a label states none.
    """
    if sample_labels is None:
        return cleaned, Perturbations()
    labels = [sample_labels.labels[row] for row in sample_labels.included_rows]
    stated_directions = [sample_labels.meanings[label].genes for label in labels]
    inferred_directions, direction_notes = infer_directions(
        stated_directions, cleaned.values, cleaned.genes, perturbed_as
    )
    directions = {
        label: {gene: direction or inferred_directions[gene] for gene, direction in meaning.genes.items()}
        for label, meaning in sample_labels.meanings.items()
    }
    unmeasured_genes = sample_labels.genes.difference(cleaned.genes)
    if unmeasured_genes:
        cleaned = _insert_zero_columns(cleaned, sorted(unmeasured_genes))

    column_by_gene = {gene: column for column, gene in enumerate(cleaned.genes)}
    signed_columns = np.zeros((len(labels), max(map(len, stated_directions))), int)
    for row, label in enumerate(labels):
        for index, (gene, direction) in enumerate(directions[label].items()):
            signed_columns[row, index] = direction * (column_by_gene[gene] + 1)
            if gene in unmeasured_genes:
                cleaned.values[row, column_by_gene[gene]] = direction
    label_table = _build_label_table(sample_labels, directions, unmeasured_genes)
    notes = _summarize_labels(label_table, directions, unmeasured_genes) + direction_notes
    return cleaned, Perturbations(sorted(sample_labels.genes), signed_columns, label_table, notes)


def _insert_zero_columns(cleaned: CleanValues, unmeasured_genes: list[str]) -> CleanValues:
    """Return `cleaned` with a column of zeros for each of the sorted `unmeasured_genes`."""
    return cleaned._replace(
        values=np.insert(cleaned.values, np.searchsorted(cleaned.genes, unmeasured_genes), 0, axis=1),
        genes=sorted([*cleaned.genes, *unmeasured_genes]),
        # A gene that was measured and then excluded keeps its reason.
        excluded_genes=dict.fromkeys(unmeasured_genes, "not measured") | cleaned.excluded_genes,
    )


def _build_label_table(
    sample_labels: SampleLabels, directions: DirectionsByLabel, unmeasured_genes: Set[str]
) -> tuple[dict[str, Any], ...]:
    """Return `Dataset.label_table`: controls first, then excluded labels, then perturbations by gene."""
    sample_counts = Counter(sample_labels.labels)
    rows: list[dict[str, Any]] = []
    for label, meaning in sample_labels.meanings.items():
        reasons = [meaning.reason] if meaning.reason else []
        if missing_genes := [gene for gene in meaning.genes if gene in unmeasured_genes]:
            reasons.append(f"{', '.join(missing_genes)} not measured")
        rows.append(
            {
                "label": label,
                "role": meaning.role,
                "genes": "+".join(meaning.genes),
                "direction": "+".join(DIRECTION_NAMES[direction] for direction in directions[label].values()),
                "samples": sample_counts[label],
                "reason": "; ".join(reasons),
            }
        )
    role_order = (CONTROL, EXCLUDED, PERTURBED)
    return tuple(sorted(rows, key=lambda row: (role_order.index(row["role"]), row["genes"], row["label"])))


def _summarize_labels(
    label_table: Sequence[Mapping[str, Any]], directions: DirectionsByLabel, unmeasured_genes: Set[str]
) -> list[Note]:
    """Return notes on the perturbed genes, the controls, the excluded samples and the unmeasured genes."""
    perturbations = sorted({item for genes in directions.values() for item in genes.items()})
    gene_lists = []
    for sign, direction_name in DIRECTION_NAMES.items():
        if genes := [gene for gene, direction in perturbations if direction == sign]:
            gene_lists.append(f"{direction_name}: {format_truncated_list(genes)}")
    notes = [
        Note(
            NoteKind.PERTURBATIONS,
            gene_count=len({gene for gene, _ in perturbations}),
            control_count=sum(row["samples"] for row in label_table if row["role"] == CONTROL),
            genes_by_direction="; ".join(gene_lists),
        )
    ]
    if excluded_rows := [row for row in label_table if row["role"] == EXCLUDED]:
        notes.append(
            Note(
                NoteKind.SAMPLES_EXCLUDED_BY_LABEL,
                sample_count=sum(row["samples"] for row in excluded_rows),
                labels=format_truncated_list(repr(row["label"]) for row in excluded_rows),
            )
        )
    if unmeasured_genes:
        notes.append(
            Note(
                NoteKind.PERTURBED_GENES_UNMEASURED,
                gene_count=len(unmeasured_genes),
                genes=format_truncated_list(sorted(unmeasured_genes), 20),
            )
        )
    return notes
