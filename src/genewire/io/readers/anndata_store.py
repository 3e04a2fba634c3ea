"""AnnData and MuData on disk, in HDF5 or Zarr. anndata decodes the elements; the matrix stays on disk."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.anndata_objects import build_cell_table, check_layer, read_anndata_object
from genewire.io.readers.disk_matrices import open_csc, open_csr
from genewire.io.readers.errors import wrap_parser_errors
from genewire.io.readers.modalities import add_shared_annotations, select_modality
from genewire.io.readers.table import RawTable


def read_zarr(path: Path, layer: str | None) -> RawTable:
    """Read the AnnData or MuData object in the Zarr store at `path`."""
    import anndata  # type: ignore[import-untyped]
    import zarr

    with wrap_parser_errors("a Zarr store"), warnings.catch_warnings(action="ignore"):
        root = zarr.open(path, mode="r")
        children = _list_children(root)
        if "mod" in children:
            return read_mudata_group(root, layer, "MuData Zarr")
        if not {"obs", "var"} <= children.keys():
            tables = [f"tables/{name}" for name in _list_children(children.get("tables"))]  # SpatialData
            remedy = "save it with AnnData.write_zarr()"
            if tables:
                remedy = f"pass its subdirectory {format_truncated_list(tables)}"
            raise GenewireError(f"is a Zarr store, but neither AnnData nor MuData; {remedy}")
        if "encoding-type" not in root.attrs:  # Only the whole-store reader knows layouts before anndata 0.8.
            return read_anndata_object(anndata.read_zarr(path), layer, "AnnData Zarr")
        return read_anndata_group(root, layer, "AnnData Zarr")


def read_mudata_group(root: Any, layer: str | None, format_name: str) -> RawTable:
    """Read the RNA modality of the MuData group `root`, or the modality that `layer` names."""
    modalities = _list_children(root["mod"])
    modality, layer = select_modality(list(modalities), layer)
    table = read_anndata_group(modalities[modality], layer, f"{format_name}, modality {modality}")
    return add_shared_annotations(
        table,
        _read_frame(root["obs"]),
        {name: _read_frame(group["obs"]) for name, group in modalities.items()},
        lambda: _read_embeddings(root),
    )


def read_anndata_group(group: Any, layer: str | None, format_name: str) -> RawTable:
    """Read X, the layer named `layer`, or raw from the AnnData `group` as cells × genes."""
    children = _list_children(group)
    layers = _list_children(children.get("layers"))
    raw = _list_children(children.get("raw"))
    check_layer(layer, [*layers, *(["raw"] if "X" in raw else [])], "X" in children)
    container = raw if layer == "raw" and layer not in layers else children
    values = _open_matrix(layers[layer] if layer in layers else container["X"])
    table = build_cell_table(
        values, _read_frame(children["obs"]), _read_frame(container["var"]), format_name, layer
    )
    return replace(table, read_embeddings=lambda: _read_embeddings(group))


def _open_matrix(element: Any) -> Any:
    """Return a matrix that reads `element` by slices of rows."""
    if not hasattr(element, "keys"):
        return element
    # Zarr reads an absent chunk as zeros, which the stored entries of a sparse matrix never all are.
    entries = element["data"]
    if hasattr(entries, "nchunks") and entries.nchunks_initialized < entries.nchunks:
        raise GenewireError(f"lacks chunks of {entries.name}; the copy or download is incomplete")
    row_count, column_count = map(int, element.attrs["shape"])
    open_sparse = open_csr if element.attrs["encoding-type"] == "csr_matrix" else open_csc
    return open_sparse(element, (row_count, column_count))


def _get_encoding(element: Any) -> tuple[str | None, str | None]:
    return element.attrs.get("encoding-type"), element.attrs.get("encoding-version")


def _read_names(group: Any, attribute: str, array: str) -> list[str]:
    """Return the names of the numbered children that `compat="0.14"` writes."""
    from anndata.io import read_elem  # type: ignore[import-untyped]

    return list(group.attrs[attribute] if attribute in group.attrs else read_elem(group[array]))


def _list_children(group: Any) -> dict[str, Any]:
    """Return the non-null elements of `group` by name, without reading them."""
    if not hasattr(group, "keys"):
        return {}
    if _get_encoding(group) == ("dict", "0.2.0"):
        names = _read_names(group, "dict:keys", "keys")
        children = {name: group[f"item_{index}"] for index, name in enumerate(names)}
    else:
        children = {name: group[name] for name in sorted(group)}
    return {name: child for name, child in children.items() if _get_encoding(child)[0] != "null"}


def _read_frame(group: Any) -> Any:
    """Read a data frame. The anndata versions for Python 3.11 cannot decode the `compat="0.14"` encoding."""
    import pandas as pd
    from anndata.io import read_elem

    if _get_encoding(group) != ("dataframe", "0.3.0"):
        return read_elem(group)
    names = _read_names(group, "df:columns", "columns")
    columns = [pd.Series(read_elem(group[f"column_{index}"]), name=name) for index, name in enumerate(names)]
    index: Any = pd.RangeIndex(group.attrs["df:shape"][0])
    if "df:index" in group.attrs:
        index = pd.Index(columns.pop(int(group.attrs["df:index"])))
    return pd.DataFrame({column.name: column.array for column in columns}, index=index)


def _read_embeddings(group: Any) -> dict[str, Any]:
    from anndata.io import read_elem

    with wrap_parser_errors("AnnData (obsm)"), warnings.catch_warnings(action="ignore"):
        return {
            name: _read_frame(element) if _get_encoding(element)[0] == "dataframe" else read_elem(element)
            for name, element in _list_children(group.get("obsm")).items()
        }
