"""All single-cell formats give the same data set, and large data sets stay sparse."""

import gzip
import pickle

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from genewire._util.errors import GenewireError
from genewire.core import sparse_matrix
from genewire.core.sparse_matrix import SparseExpression
from genewire.io import store
from genewire.io.readers import disk_matrices, matrix_market
from genewire.preprocessing import storage_format
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions

CELL_COUNT = 120
GENE_COUNT = 60
SYMBOLS = [f"Gene{index:02}" for index in range(GENE_COUNT - 1)] + ["Gene07"]
NAMES = [*SYMBOLS, "CD3_TotalSeqB", "Gene03"]
FEATURE_TYPES = ["Gene Expression"] * GENE_COUNT + ["Antibody Capture"] * 2
IDS = [f"ENSG{index:011}" for index in range(len(NAMES))]
BARCODES = [f"AAACCTGAGC{index:03}-1" for index in range(CELL_COUNT)]
RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(
    np.outer(RNG.lognormal(0, 0.3, CELL_COUNT), [*RNG.lognormal(-1.5, 0.7, 57), 4, 5, 3, 90, 50])
)


def load_cells(source, **options):
    return load_dataset(source, DataOptions(low_expression="keep", **options))


def write_lines(path, lines):
    text = "".join(f"{line}\n" for line in lines).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def write_10x_directory(directory, prefix="", suffix=".gz"):
    with (gzip.open if suffix else open)(directory / f"{prefix}matrix.mtx{suffix}", "wb") as file:
        io.mmwrite(file, sparse.csc_array(COUNTS.T), comment="metadata_json: {}")
    write_lines(
        directory / f"{prefix}features.tsv{suffix}",
        map("\t".join, zip(IDS, NAMES, FEATURE_TYPES, strict=True)),
    )
    write_lines(directory / f"{prefix}barcodes.tsv{suffix}", BARCODES)
    return directory


def write_geo_samples(directory):
    write_10x_directory(directory, "GSM2_")
    for name in ("matrix.mtx", "features.tsv", "barcodes.tsv"):
        write_lines(directory / f"GSM1_{name}", ["of another sample"])
    return directory / "GSM2_matrix.mtx.gz"


def write_kallisto_directory(directory):
    io.mmwrite(directory / "cells_x_genes.mtx", sparse.csc_array(COUNTS[:, :GENE_COUNT].astype(float)))
    write_lines(directory / "cells_x_genes.genes.txt", SYMBOLS)
    write_lines(directory / "cells_x_genes.barcodes.txt", BARCODES)
    return directory


def write_r_export(directory):
    io.mmwrite(directory / "counts.mtx", sparse.csc_array(COUNTS[:, :GENE_COUNT].T))
    for name, names in (("genes", SYMBOLS), ("barcodes", BARCODES)):
        write_lines(
            directory / f"{name}.csv",
            ['"","x"', *(f'"{number}","{label}"' for number, label in enumerate(names, 1))],
        )
    return directory / "counts.mtx"


def write_10x_hdf5(directory, version=3):
    count = len(NAMES) if version == 3 else GENE_COUNT
    matrix = sparse.csc_array(COUNTS[:, :count].T.astype(np.int32))
    texts = {"features/name": NAMES, "features/id": IDS, "features/feature_type": FEATURE_TYPES}
    with h5py.File(directory / "filtered.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        for name, text in (texts if version == 3 else {"gene_names": SYMBOLS, "genes": IDS[:count]}).items():
            group[name] = np.array(text, "S")
        group["barcodes"] = np.array(BARCODES, "S")
        for name in ("data", "indices", "indptr", "shape"):
            group[name] = getattr(matrix, name)
    return directory / "filtered.h5"


def write_h5ad(directory, storage):
    obs = pd.DataFrame(index=BARCODES)
    var = pd.DataFrame({"feature_types": FEATURE_TYPES}, NAMES)
    with anndata.settings.override(allow_write_nullable_strings=True), pytest.warns(match="not unique"):
        anndata.AnnData(storage(COUNTS.astype(np.float32)), obs, var).write_h5ad(directory / "cells.h5ad")
    return directory / "cells.h5ad"


WRITERS = {
    "directory": write_10x_directory,
    "plain directory": lambda directory: write_10x_directory(directory, suffix=""),
    "GEO": write_geo_samples,
    "kallisto": write_kallisto_directory,
    "R": write_r_export,
    "Cell Ranger 3": write_10x_hdf5,
    "Cell Ranger 2": lambda directory: write_10x_hdf5(directory, 2),
    "CSR": lambda directory: write_h5ad(directory, sparse.csr_matrix),
    "CSC": lambda directory: write_h5ad(directory, sparse.csc_matrix),
    "dense": lambda directory: write_h5ad(directory, np.array),
}


@pytest.fixture
def low_size_limits(monkeypatch):
    """Lower the size limits, so that small data is read in many chunks and through temporary files."""
    monkeypatch.setattr(storage_format, "MAX_DENSIFIED_VALUE_COUNT", 0)
    monkeypatch.setattr(sparse_matrix, "MAX_IN_MEMORY_ENTRIES", 100)
    monkeypatch.setattr(sparse_matrix, "BLOCK_ENTRIES", 500)
    monkeypatch.setattr(matrix_market, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(disk_matrices, "CHUNK_ENTRY_COUNT", 500)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_gives_normalized_counts_without_non_gene_features(tmp_path, request, write, is_large):
    if is_large:
        request.getfixturevalue("low_size_limits")
    dataset = load_cells(write(tmp_path))
    summed = pd.DataFrame(COUNTS[:, :GENE_COUNT].T, SYMBOLS).groupby(level=0).sum().T
    totals = summed.sum(axis=1)
    assert isinstance(dataset.values, SparseExpression) == is_large
    assert (list(dataset.genes), list(dataset.samples)) == (list(summed.columns), BARCODES)
    expected = np.log2(1 + summed.div(totals / totals.median(), axis=0))
    np.testing.assert_allclose(dataset.values[:], expected, rtol=1e-6)


OPTIONS = [{}, {"regress_out": "donor"}, {"top_genes": 50}, {"drop": BARCODES[5]}, {"max_cells": 70}]


@pytest.mark.parametrize("options", OPTIONS)
def test_sparse_and_dense_storage_give_same_dataset(tmp_path, request, options):
    path = write_10x_hdf5(tmp_path)
    options = options | {"samples": tmp_path / "sheet.csv"}
    pd.DataFrame({"donor": ["a", "b", "c"] * 40}, BARCODES).to_csv(options["samples"], index_label="barcode")
    dense_dataset = load_cells(path, **options)
    request.getfixturevalue("low_size_limits")
    sparse_dataset = load_cells(path, **options)
    for dataset, version in ((dense_dataset, 1), (sparse_dataset, 2)):
        store.write_expression(tmp_path / "x.h5", store.Header("expression", {}, 0, ""), {0: dataset})
        loaded = store.read_expression(tmp_path / "x.h5")[0]
        with h5py.File(tmp_path / "x.h5") as file:
            assert file.attrs["format_version"] == version
        for copy in (loaded, pickle.loads(pickle.dumps(loaded))):
            assert (copy.genes, copy.notes, type(copy.values)) == (
                dense_dataset.genes,
                dense_dataset.notes,
                type(dataset.values),
            )
            np.testing.assert_allclose(copy.values[:], dense_dataset.values, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "modify_lines", "cause"),
    [
        ("matrix.mtx", lambda lines: lines[:-5], "is it truncated"),
        ("matrix.mtx", lambda lines: [*lines[:-1], "999 1 1"], "cannot be read as Matrix Market"),
        ("features.tsv", lambda lines: lines[1:], "features.tsv has 61 lines"),
        ("features.tsv", lambda lines: lines[:1] + lines, "features.tsv has 63 lines"),
        (
            "features.tsv",
            lambda lines: [line.replace("Gene Expression", "Peaks") for line in lines],
            "has 0 genes",
        ),
        ("matrix.mtx", lambda lines: lines[:1], "no line with its numbers of rows"),
        ("barcodes.tsv", lambda lines: [], "barcodes.tsv: is empty"),
    ],
)
def test_damaged_10x_directory_error_names_cause(tmp_path, name, modify_lines, cause):
    path = write_10x_directory(tmp_path, suffix="") / name
    write_lines(path, modify_lines(path.read_text().splitlines()))
    with pytest.raises(GenewireError, match=cause):
        load_cells(tmp_path)


def test_matrix_ignores_lists_of_other_samples(tmp_path):
    path = write_geo_samples(tmp_path)
    with pytest.raises(GenewireError, match="several matrices"):
        load_cells(tmp_path)
    (tmp_path / "GSM2_features.tsv.gz").unlink()
    with pytest.raises(GenewireError, match="holds no gene names"):
        load_cells(path)


def test_duplicate_barcodes_require_sheet_in_same_order(tmp_path):
    repeated = BARCODES[:60] * 2
    donors = ["a"] * 60 + ["b"] * 60
    write_lines(write_10x_directory(tmp_path) / "barcodes.tsv.gz", repeated)
    sheet = pd.DataFrame({"barcode": repeated, "donor": donors})
    assert list(load_cells(tmp_path, samples=sheet).sheet["donor"]) == donors
    with pytest.raises(GenewireError, match="more than once"):
        load_cells(tmp_path, samples=sheet[::-1])
