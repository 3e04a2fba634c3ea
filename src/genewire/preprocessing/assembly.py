"""The last stage: the results of all other stages as one `Dataset`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from genewire._util.arrays import Floats
from genewire.core.dataset import Dataset
from genewire.core.notes import Note
from genewire.preprocessing.covariates import Covariates
from genewire.preprocessing.diagnostics import SampleDiagnostics
from genewire.preprocessing.networks import MatchedNetworks
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.perturbations import Perturbations
from genewire.preprocessing.records import CleanValues, ExpressionSource
from genewire.preprocessing.regulators import RegulatorSelection
from genewire.preprocessing.replicates import ReplicateGroups
from genewire.preprocessing.timeline import SampleTimes


def assemble_dataset(
    *,
    expression: ExpressionSource,
    regulators: RegulatorSelection,
    times: SampleTimes,
    covariates: Covariates,
    cleaned: CleanValues,
    diagnostics: SampleDiagnostics,
    replicates: ReplicateGroups,
    exclusion_notes: list[Note],
    redundancy: float,
    perturbations: Perturbations,
    networks: MatchedNetworks,
    embeddings: Mapping[str, Any],
    options: DataOptions,
) -> Dataset:
    """Return the `Dataset` that holds the stages' results, with their notes in the order of the report."""
    metadata = expression.metadata
    notes = (
        *expression.notes,
        *regulators.notes,
        *cleaned.notes,
        *diagnostics.notes,
        *replicates.duplicate_notes,
        *times.notes,
        *covariates.notes,
        *replicates.notes,
        *exclusion_notes,
        *perturbations.notes,
        *networks.notes,
    )
    return Dataset(
        values=cleaned.values,
        genes=tuple(cleaned.genes),
        timeline=times.timeline,
        groups=replicates.groups,
        regulators=networks.regulator_indices,
        samples=np.array(metadata.samples, object) if metadata.has_sample_names else None,
        sheet={name: np.array(column, object) for name, column in metadata.sheet.items()},
        gene_order=tuple(dict.fromkeys([*expression.gene_order, *perturbations.genes])),
        genes_in=expression.genes_in,
        redundancy=redundancy,
        left_out=cleaned.excluded_genes,
        notes=notes,
        aliases=expression.aliases,
        prior=networks.prior,
        perturbed=perturbations.signed_columns,
        size_factors=cleaned.size_factors,
        dropout=diagnostics.dropout,
        sample_ranks=diagnostics.sample_ranks,
        label_table=perturbations.label_table,
        covariates=covariates.basis,
        covariate_effects=_stack_covariate_effects(cleaned),
        organism=options.organism,
        commercial_use=options.commercial_use,
        absent_labels=expression.absent_labels,
        embeddings={
            name: embedding
            for name, embedding in embeddings.items()
            if isinstance(embedding, np.ndarray) and embedding.dtype.kind in "iuf"
        },
    )


def _stack_covariate_effects(cleaned: CleanValues) -> Floats | None:
    """Return the covariates' coefficients as rank × genes, with zeros for unmeasured genes."""
    if not cleaned.covariate_effects:
        return None
    zeros = np.zeros_like(next(iter(cleaned.covariate_effects.values())))
    return np.column_stack([cleaned.covariate_effects.get(gene, zeros) for gene in cleaned.genes])
