"""Regulator activity per sample: reading the expression data, scoring it, and writing the result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from genewire._util.arrays import Floats
from genewire._util.errors import prefix_errors
from genewire._util.files import write_atomically
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.storage import ExpressionMatrix
from genewire.inference.activity_model import compute_activities
from genewire.inference.activity_network import (
    build_weight_matrix,
    list_target_hints,
    read_directed_edges,
    select_listed_regulators,
)
from genewire.inference.thinning import compute_detection_covariates, find_count_scale
from genewire.io.formulas import escape_formula
from genewire.io.organisms import load_organism
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.source_names import get_source_name
from genewire.io.writers import ACTIVITY_FORMATS, resolve_output_format
from genewire.parameters import parse_core_count, parse_setting
from genewire.preprocessing.covariates import build_covariates
from genewire.preprocessing.dataset import load_clean_values, read_source
from genewire.preprocessing.excluded_genes import describe_excluded_genes
from genewire.preprocessing.gene_ids import add_id_aliases
from genewire.preprocessing.options import MIN_TARGETS, DataOptions

MAX_CATEGORY_COUNT = 50  # a numeric sample column with more distinct values is written as numbers
ZERO_TOLERANCE = 100  # in machine epsilons of the largest value: the rounding error of restored zeros


class Activity(NamedTuple):
    """Regulator activities, with the sample metadata that is written beside them."""

    table: pd.DataFrame  # samples × regulators
    sheet: Mapping[str, Any]  # the sample sheet's columns by name
    notes: list[Note]
    embeddings: Mapping[str, Any]  # the input's `obsm`, such as X_umap

    def write(self, path: str | Path) -> None:
        """Write a table, or an h5ad file for scanpy with the sample sheet and the input's `obsm`."""
        output_format = resolve_output_format(path, formats=ACTIVITY_FORMATS)
        if output_format == "h5ad":
            write_anndata(self.to_anndata(), path)
        else:
            with write_atomically(path) as temporary_path:
                self.write_text(temporary_path, "," if output_format == "csv" else "\t")

    def write_text(self, target: Any, delimiter: str = "\t") -> None:
        """Write the table to the path or text stream `target`, with names escaped for spreadsheets."""
        table = self.table.rename(index=lambda name: escape_formula(str(name)), columns=escape_formula)
        table.to_csv(target, sep=delimiter, index_label="sample", float_format="%.4f")

    def to_anndata(self) -> Any:
        """Return the table as an AnnData, with the sample sheet in `obs` and the embeddings in `obsm`."""
        import anndata  # type: ignore[import-untyped]

        obs = pd.DataFrame(index=self.table.index.astype(str))
        for name, fields in self.sheet.items():
            numbers = pd.to_numeric(pd.Series(fields), errors="coerce").to_numpy()
            is_numeric = len(set(fields)) > MAX_CATEGORY_COUNT and not np.isnan(numbers).any()
            obs[name.replace("/", "_") or "row"] = numbers if is_numeric else pd.Categorical(fields)
        obsm = {
            name: embedding.set_axis(obs.index) if isinstance(embedding, pd.DataFrame) else embedding
            for name, embedding in self.embeddings.items()
        }
        return anndata.AnnData(self.table.set_axis(obs.index), obs, obsm=obsm)


def write_anndata(adata: Any, path: str | Path) -> None:
    """Write `adata` atomically as an h5ad file."""
    import anndata

    from genewire.io.store import write_hdf5_atomically

    with write_hdf5_atomically(path) as file, anndata.settings.override(allow_write_nullable_strings=True):
        anndata.io.write_elem(file, "/", adata)


def estimate_activity(
    data: Any,
    network: Any,
    options: DataOptions,
    min_targets: int,
    with_embeddings: bool = False,
    cores: int | None = 1,
) -> Activity:
    """Read expression data and a network, and return the activity of each regulator in each sample.

    Args:
        data: A path, DataFrame, array or AnnData with the expression values.
        network: A `Network`, an edge table, or the path of a network file or an analysis directory.
            With None, it is CollecTRI for `options.organism`.
        options: How to read and clean both inputs.
        min_targets: Regulators with fewer targets among the genes are omitted.
        with_embeddings: Whether to read the input's `obsm` too.
        cores: The maximum number of threads, or None for all available cores.

    Raises:
        GenewireError: An input is invalid, or no regulator has `min_targets` targets.
    """
    min_targets = parse_setting("min_targets", min_targets, kind=int, at_least=1)
    cores = parse_core_count(cores)
    edges = read_directed_edges(network, options)
    source = read_source(data, options, list_target_hints(edges))
    if options.organism:
        source = add_id_aliases(source, edges.target.unique().tolist(), load_organism(options.organism))
    metadata = source.metadata
    with wrap_read_errors(source.name):
        covariates = build_covariates(metadata, options.regress_out)
        cleaned = load_clean_values(source, set(), options, cores=cores)
    if options.regulators is not None:
        edges = select_listed_regulators(edges, options)
    with prefix_errors(f"{get_source_name(network, 'the network')}: "):
        weights, regulators, network_note = build_weight_matrix(
            edges, cleaned.genes, source.aliases, min_targets
        )
    activities, depth_notes = _compute_depth_adjusted_activities(
        cleaned.values,
        weights,
        covariates.basis,
        cleaned.size_factors,
        regress_detections=options.counts != "keep",
        cores=cores,
    )
    sample_names = metadata.samples if metadata.has_sample_names else None
    table = pd.DataFrame(activities, sample_names, regulators, copy=False)
    notes = [
        *source.notes,
        *cleaned.notes,
        *covariates.notes,
        *describe_excluded_genes(cleaned.excluded_genes),
        *depth_notes,
    ]
    embeddings = source.read_embeddings() if with_embeddings else {}
    return Activity(table, metadata.sheet, [*notes, network_note], embeddings)


def estimate_dataset_activity(
    dataset: Dataset, network: Any, min_targets: int = MIN_TARGETS, **options: Any
) -> Activity:
    """Return `estimate_activity` for a loaded `dataset`. `options` are the `DataOptions` for `network`."""
    edges = read_directed_edges(network, DataOptions(**options))
    with prefix_errors(f"{get_source_name(network, 'the network')}: "):
        return compute_activity_from_edges(dataset, edges, min_targets)


def compute_activity_from_edges(
    dataset: Dataset, edges: pd.DataFrame, min_targets: int = MIN_TARGETS
) -> Activity:
    """Return the activities in `dataset` of the regulators with at least `min_targets` measured targets.

    `edges` is a directed edge table with `regulator`, `target`, `sign` and optionally `score`.
    """
    genes = [gene for gene in dataset.genes if gene not in dataset.left_out]
    values = dataset.values
    covariates = None
    if dataset.covariates is not None and dataset.covariate_effects is not None:
        covariates = dataset.covariates
        values = _restore_covariates(values, covariates, dataset.covariate_effects)
    if len(dataset.unmeasured_indices):
        values = np.delete(values, dataset.unmeasured_indices, axis=1)
    weights, regulators, note = build_weight_matrix(edges, genes, dataset.aliases, min_targets)
    activities, _ = _compute_depth_adjusted_activities(values, weights, covariates, dataset.size_factors)
    return Activity(pd.DataFrame(activities, dataset.samples, regulators), dataset.sheet, [note], {})


def _compute_depth_adjusted_activities(
    values: ExpressionMatrix,
    weights: sparse.csc_array,
    covariates: Floats | None,
    size_factors: Floats | None,
    regress_detections: bool = True,
    cores: int = 1,
) -> tuple[Floats, list[Note]]:
    """Return activities (samples × regulators) that are independent of sequencing depth, and notes.

    Counts are thinned. From cells without recoverable counts, the number of detected genes is regressed out,
    unless `regress_detections` is false.
    """
    count_scale = find_count_scale(values, size_factors)
    depth_covariates = None
    if regress_detections and count_scale is None:
        depth_covariates = compute_detection_covariates(values)
    activities = compute_activities(values, weights, covariates, count_scale, depth_covariates, cores)
    notes = [] if depth_covariates is None else [Note(NoteKind.DETECTED_GENES_REGRESSED_OUT)]
    return activities, notes


def _restore_covariates(residuals: Floats, covariates: Floats, effects: Floats) -> Floats:
    """Return the values before --regress-out (samples × genes), with rounding errors around 0 removed."""
    values = residuals + (covariates @ effects).astype(residuals.dtype)
    tolerance = ZERO_TOLERANCE * np.finfo(values.dtype).eps * np.abs(values).max()
    values[np.abs(values) < tolerance] = 0
    return values
