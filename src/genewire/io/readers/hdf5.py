"""h5ad, h5mu, loom and 10x files. Their matrices stay on disk, and are read in blocks of cells."""

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any, NoReturn

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire._util.hdf5 import open_hdf5
from genewire.io.readers import formats
from genewire.io.readers.anndata_objects import check_layer, read_anndata_object
from genewire.io.readers.anndata_store import read_anndata_group, read_mudata_group
from genewire.io.readers.disk_matrices import open_csr
from genewire.io.readers.errors import wrap_parser_errors
from genewire.io.readers.labels import format_labels
from genewire.io.readers.table import FEATURE_TYPE, RawTable, TextColumns
from genewire.io.readers.text_patterns import (
    GENE_HEADING,
    SAMPLE_HEADING,
    is_index_heading,
    normalize_heading,
)

# Each row has the top-level keys and attributes that identify a format, its name and its export instructions.
_UNSUPPORTED_LAYOUTS = (
    ({"assays"}, "an h5Seurat file", "in R, convert it with SeuratDisk::Convert(path, dest = 'h5ad')"),
    (
        {"PYTABLES_FORMAT_VERSION"},
        "a pandas HDFStore",
        "convert it with pandas.read_hdf(path).to_csv('x.csv')",
    ),
    ({"0"}, "a GCTX file", "convert it to GCT with cmapPy's gctx2gct"),
    (
        {"est_counts"},
        "kallisto's output for one sample",
        "join the samples with tximport, then use write.csv",
    ),
    ({"umi", "count"}, "Cell Ranger's molecule_info.h5", "pass filtered_feature_bc_matrix.h5"),
    ({"data", "meta"}, "an ARCHS4 file", "select samples with archs4py, and save them with to_csv()"),
    ({"observation", "sample"}, "a BIOM file", "convert it with biom convert --to-tsv"),
    ({"_NCProperties"}, "a NetCDF file", formats.EXPORT_AS_CSV),
    ({"format_version", "kind"}, "a genewire result", "pass the expression file that it was made from"),
)


def is_hdf5(path: Path) -> bool:
    """Return whether `path` is a regular file that starts with the HDF5 signature."""
    if not path.is_file():  # Reading the signature would consume the start of a pipe.
        return False
    with path.open("rb") as file:
        return file.read(len(formats.HDF5_SIGNATURE)) == formats.HDF5_SIGNATURE


def read_hdf5(path: Path, layer: str | None) -> RawTable:
    """Read an expression matrix from HDF5. A compressed file is first decompressed into a temporary one."""
    with path.open("rb") as file:
        stream = formats.open_decompressed(file)
        if stream is file:
            return _read_uncompressed(path, layer)
        # The open HDF5 handle keeps the content available after the directory has been removed.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            copy_path = Path(directory, "decompressed.h5")
            with (
                wrap_parser_errors(f"an archive to decompress into {directory}"),
                copy_path.open("wb") as copy,
            ):
                shutil.copyfileobj(stream, copy)
            return _read_uncompressed(copy_path, layer)


def _read_uncompressed(path: Path, layer: str | None) -> RawTable:
    import h5py

    with wrap_parser_errors("10x HDF5, h5mu, h5ad or loom"), warnings.catch_warnings(action="ignore"):
        file = open_hdf5(path)  # The file closes when its matrix is no longer referenced.
        if "row_attrs" in file and "matrix" in file:
            return _read_loom(file, layer)
        groups = [name for name, group in file.items() if isinstance(group, h5py.Group)]
        if matrices := [name for name in groups if {"barcodes", "indptr"} <= file[name].keys()]:
            # Cell Ranger 2 writes one matrix per genome.
            check_layer(layer, matrices, has_main_matrix=len(matrices) == 1)
            return _read_10x(file[layer or matrices[0]])
        if "mod" in groups:
            return read_mudata_group(file, layer, "h5mu")
        if "obs" not in file or "var" not in file:
            _reject_layout(file)
        if "encoding-type" in file.attrs:
            return read_anndata_group(file, layer, "h5ad")
        import anndata  # type: ignore[import-untyped]

        # Only the whole-file reader knows layouts before anndata 0.8. A stream needs no file lock.
        with path.open("rb") as stream:
            return read_anndata_object(anndata.read_h5ad(stream), layer, "h5ad")


def _reject_layout(file: Any) -> NoReturn:
    for keys, name, export_instructions in _UNSUPPORTED_LAYOUTS:
        if keys <= {*file, *file.attrs}:
            formats.reject_format(name, export_instructions)
    keys_text = format_truncated_list(file) or "nothing"
    raise GenewireError(
        f"is HDF5, but neither 10x's matrix, h5ad, h5mu nor loom (it holds {keys_text}); "
        f"{formats.EXPORT_AS_CSV}"
    )


def _read_10x(group: Any) -> RawTable:
    """Read Cell Ranger's matrix. It is genes × cells as CSC, which equals cells × genes as CSR."""
    if "features" in group:  # Cell Ranger 3 and later
        keys = {"name": "features/name", "gene_ids": "features/id", FEATURE_TYPE: "features/feature_type"}
    else:
        keys = {"name": "gene_names", "gene_ids": "genes"}
    annotations = {heading: _read_labels(group[key]) for heading, key in keys.items() if key in group}
    genes = annotations.pop("name")
    barcodes = _read_labels(group["barcodes"])
    if tuple(group["shape"][:]) != (len(genes), len(barcodes)):
        raise ValueError("its matrix does not fit its features and barcodes")
    return RawTable(
        open_csr(group, (len(barcodes), len(genes))),
        barcodes,
        genes,
        "10x HDF5",
        genes_in="columns",
        column_annotations=annotations,
        is_single_cell=True,
    )


def _read_loom(file: Any, layer: str | None) -> RawTable:
    """Read the genes × cells matrix of a loom file, or its layer named `layer`."""
    check_layer(layer, list(file.get("layers", ())))
    gene_annotations = _read_loom_attributes(file["row_attrs"])
    cell_annotations = _read_loom_attributes(file["col_attrs"])
    gene_keys = [
        key
        for key in gene_annotations
        if GENE_HEADING.fullmatch(normalize_heading(key)) or key == "var_names"
    ] or [key for key in gene_annotations if is_index_heading(key) or key == "Accession"]
    cell_keys = [
        key
        for key in cell_annotations
        if SAMPLE_HEADING.fullmatch(normalize_heading(key)) or key == "obs_names"
    ]
    if not gene_keys:
        attributes = format_truncated_list(gene_annotations) or "none"
        raise GenewireError(f"has no row attribute Gene to name the genes (it has {attributes})")
    return RawTable(
        file["matrix"] if layer is None else file["layers"][layer],
        gene_annotations[gene_keys[0]],
        cell_annotations[cell_keys[0]] if cell_keys else None,
        "loom",
        genes_in="rows",
        row_annotations=gene_annotations,
        column_annotations=cell_annotations,
        is_single_cell=True,
    )


def _read_loom_attributes(group: Any) -> TextColumns:
    return {name: _read_labels(array) for name, array in group.items() if array.ndim == 1}


def _read_labels(array: Any) -> list[str]:
    return format_labels(array[:].tolist())
