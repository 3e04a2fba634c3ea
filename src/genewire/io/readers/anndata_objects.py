"""Conversion of an AnnData object, or of its matrix and data frames, to a raw table."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.labels import format_field, format_frame_columns, format_labels
from genewire.io.readers.table import RawTable


def read_anndata_object(data: Any, layer: str | None, format_name: str) -> RawTable:
    """Read X, the layer named `layer`, or for "raw" the attribute raw of the AnnData `data`."""
    layers = [name for name in data.layers if name is not None]
    choices = layers if data.raw is None else [*layers, "raw"]
    check_layer(layer, choices, has_main_matrix=data.X is not None)
    container = data.raw if layer == "raw" and layer not in layers else data
    values = data.layers[layer] if layer in layers else container.X
    table = build_cell_table(values, data.obs, container.var, format_name, layer)
    return replace(table, read_embeddings=lambda: dict(data.obsm))


def build_cell_table(values: Any, obs: Any, var: Any, format_name: str, layer: str | None) -> RawTable:
    """Return the table of `values` (cells × genes), annotated by AnnData's data frames `obs` and `var`."""
    if getattr(values, "format", None) == "csc" and hasattr(values, "to_memory"):
        values = values.to_memory()  # On disk, every slice of rows would read the whole CSC matrix.
    genes = format_labels(var.index)
    gene_annotations = format_frame_columns(var)
    if var.index.name:  # The heading distinguishes numeric identifiers from row numbers.
        gene_annotations.setdefault(format_field(var.index.name), genes)
    return RawTable(
        values,
        format_labels(obs.index),
        genes,
        f"{format_name}, layer {layer}" if layer else format_name,
        genes_in="columns",
        row_annotations=format_frame_columns(obs),
        column_annotations=gene_annotations,
        is_single_cell=True,
    )


def check_layer(layer: str | None, layers: Collection[str], has_main_matrix: bool = True) -> None:
    """Raise a GenewireError unless `layer` is one of `layers`, or is None and there is a main matrix."""
    if layer in layers or (layer is None and has_main_matrix):
        return
    missing = "main matrix" if layer is None else f"layer {layer!r}"
    choices = format_truncated_list(layers, 10) or "nothing here"
    raise GenewireError(f"has no {missing}; --layer takes {choices}")
