"""Every reader either reads a file format, or rejects it by name with export instructions."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import tarfile
import zipfile

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse
from scipy.io import mmwrite, savemat

from genewire._util.errors import GenewireError
from genewire.io.readers.expression import list_source_files, read_table
from genewire.io.readers.networks.edges import read_reference
from genewire.io.readers.regulators import read_regulators
from genewire.io.readers.sample_sheet import read_sample_sheet
from genewire.preprocessing.dataset import load_dataset, read_source
from genewire.preprocessing.options import DataOptions

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")

GENES = ("araC", "crp", "fis")
SAMPLES = ["a", "b", "c", "d"]
VALUES = np.array([[1.5, 2.25, -3.0], [0.5, 4.0, 1.125], [2.5, 0.75, 6.0], [3.5, 1.0, 0.25]])
FRAME = pd.DataFrame(VALUES.T, pd.Index(GENES, name="gene"), SAMPLES)


def assert_reads_values(source, **options):
    dataset = load_dataset(source, DataOptions(**options))
    assert dataset.genes == GENES
    assert list(dataset.samples) == SAMPLES
    np.testing.assert_array_equal(dataset.values, VALUES)
    return dataset


def serialize(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def write_zip(buffer, member="counts.csv"):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, FRAME.to_csv())


def write_tar(buffer):
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("matrix.mtx"))


UNSUPPORTED_FILES = {
    "rds.*write.csv": gzip.compress(b"X\n\0\0\0\3\0\4\3\1"),
    "RData.*write.csv": bz2.compress(b"RDX3\nX\n\0\0\0\3", 1),
    r"\(qs\)": b"\x0b\x0e\x0a\x0c\0\0\0\0",
    "MATLAB.*writetable": serialize(lambda buffer: savemat(buffer, {"x": VALUES})),
    "Feather.*to_csv": serialize(FRAME.to_feather),
    "pickle.*to_csv": pickle.dumps(FRAME),
    "npy.*to_csv": serialize(lambda buffer: np.save(buffer, VALUES)),
    "npz.*to_csv": serialize(lambda buffer: np.savez(buffer, VALUES)),
    "zip archive.*counts.csv.*extract": serialize(write_zip),
    "Word": serialize(lambda buffer: write_zip(buffer, "word/document.xml")),
    "tar archive.*extract": serialize(write_tar),
    "PDF": b"%PDF-1.7\n",
    "BAM.*featureCounts": gzip.compress(b"BAM\1\0\0"),
    "FASTQ.*featureCounts": gzip.compress(b"@read 1\nACGTN\n+\nIIIII\n"),
    "GTF": b'#!genome-build x\n1\thavana\tgene\t11\t14\t.\t+\t.\tgene_id "x";\n',
    "JSON": FRAME.to_json().encode(),
    "HTML": b"\n<!DOCTYPE html><html>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("expected", UNSUPPORTED_FILES)
def test_every_reader_names_an_unsupported_format(tmp_path, expected):
    path = tmp_path / "x.csv"
    path.write_bytes(UNSUPPORTED_FILES[expected])
    for read in (load_dataset, read_sample_sheet, read_regulators, read_reference):
        with pytest.raises(GenewireError, match=rf"x\.csv: is .*{expected}"):
            read(path)


@pytest.mark.parametrize("gene", ["RDX", "PAR1", "BAM1", "FEA1", "BZh1", "X", "CRAM", "IDAT"])
def test_gene_name_is_not_a_file_signature(tmp_path, gene):
    (tmp_path / "list").write_text(f"{gene}\nTP53\n")
    assert read_regulators(tmp_path / "list") == {"": [gene, "TP53"]}


@pytest.mark.parametrize(("key", "expected"), [("assays", "h5Seurat.*Convert"), ("other", "holds other")])
def test_unsupported_hdf5_layout_is_named(tmp_path, key, expected):
    with h5py.File(tmp_path / "x", "w") as file:
        file.create_group(key)
    with pytest.raises(GenewireError, match=expected):
        load_dataset(tmp_path / "x")
    with pytest.raises(GenewireError, match="HDF5, which is read only as expression data"):
        read_sample_sheet(tmp_path / "x")


def make_anndata(storage=np.array):
    return anndata.AnnData(
        storage(VALUES),
        pd.DataFrame({"hour": [0, 1, 2, 4]}, SAMPLES),
        pd.DataFrame(index=list(GENES)),
        layers={"double": storage(2 * VALUES)},
        obsm={"X_umap": VALUES[:, :2]},
    )


@pytest.mark.parametrize("compress", [gzip.compress, lambda content: bz2.compress(content, 1), lzma.compress])
def test_compressed_files(tmp_path, compress):
    make_anndata(sparse.csr_matrix).write_h5ad(tmp_path / "x.h5ad")
    for content in (FRAME.to_csv().encode(), FRAME.to_parquet(), (tmp_path / "x.h5ad").read_bytes()):
        (tmp_path / "compressed").write_bytes(compress(content))
        assert_reads_values(tmp_path / "compressed")
        (tmp_path / "truncated").write_bytes(compress(content)[:-9])
        with pytest.raises(GenewireError, match="cannot be read as"):
            load_dataset(tmp_path / "truncated")


def test_parquet_tables(tmp_path):
    path = tmp_path / "x.parquet"
    transposed = FRAME.T.rename_axis(index="sample", columns=None)
    for frame in (FRAME, FRAME.reset_index(), transposed, transposed.reset_index()):
        frame.to_parquet(path)
        assert_reads_values(path)
    FRAME.rename_axis(None).to_parquet(path)
    with pytest.raises(GenewireError, match="--genes-in"):
        load_dataset(path)
    pd.DataFrame({"sample": ["a", "b"], "dose": [1, None]}).to_parquet(path)
    assert read_sample_sheet(path) == {"sample": ["a", "b"], "dose": ["1", ""]}


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_zarr_store(tmp_path, storage):
    path = tmp_path / "x.zarr"
    make_anndata(storage).write_zarr(path)
    assert assert_reads_values(path, time="hour").timeline.times.tolist() == [0, 1, 2, 4]
    np.testing.assert_array_equal(load_dataset(path, DataOptions(layer="double")).values, 2 * VALUES)
    assert any(f"{os.sep}X{os.sep}" in file for file in list_source_files(str(path)))


def test_incomplete_or_non_anndata_zarr_store_is_rejected(tmp_path):
    make_anndata(sparse.csr_matrix).write_zarr(tmp_path / "x.zarr")
    next(path for path in (tmp_path / "x.zarr/X/data").rglob("0")).unlink()
    with pytest.raises(GenewireError, match="incomplete"):
        load_dataset(tmp_path / "x.zarr")
    zarr.save_array(tmp_path / "array.zarr", VALUES)
    with pytest.raises(GenewireError, match="Zarr store, but neither AnnData nor MuData"):
        load_dataset(tmp_path / "array.zarr")


def test_mudata_reads_rna_modality_with_common_annotations(tmp_path):
    protein = anndata.AnnData(np.ones((4, 1)), pd.DataFrame({"guide": list("wxyz")}, list("edcb")))
    data = mudata.MuData({"prot": protein, "rna": make_anndata(sparse.csr_matrix)})
    data.obs["donor"] = data.obs_names.str.upper()
    data.obsm["X_wnn"] = np.array([[ord(cell)] for cell in data.obs_names])
    data.write_h5mu(tmp_path / "x.h5mu")
    data.write_zarr(tmp_path / "x.zarr")
    for source in (data, tmp_path / "x.h5mu", tmp_path / "x.zarr"):
        assert_reads_values(source)
        table = read_table(source)
        assert table.row_annotations["donor"] == list("ABCD")
        assert table.row_annotations["prot:guide"] == ["", "z", "y", "x"]
        embeddings = read_source(source, DataOptions(drop="b"), {}).read_embeddings()
        assert embeddings.keys() == {"X_umap", "X_wnn"}
        assert embeddings["X_wnn"].ravel().tolist() == list(b"acd")
        for layer in ("double", "rna/double"):
            np.testing.assert_array_equal(load_dataset(source, DataOptions(layer=layer)).values, 2 * VALUES)
    with pytest.raises(GenewireError, match=r"modalities prot, other.*--layer MODALITY"):
        load_dataset(mudata.MuData({"prot": protein, "other": make_anndata()}))


def test_h5ad_with_numbered_children(tmp_path):
    """The layout is that of anndata 0.14's `write_h5ad(compat="0.14")`."""
    path = tmp_path / "x.h5ad"
    make_anndata().write_h5ad(path)
    contents = {
        "layers": ("dict", "0.2.0", "keys", "item", {"a/b": 2 * VALUES, "counts": sparse.csr_matrix(VALUES)}),
        "obs": ("dataframe", "0.3.0", "columns", "column", {"": SAMPLES, "hour": np.array([0, 1, 2, 4])}),
        "var": ("dataframe", "0.3.0", "columns", "column", {"": list(GENES)}),
    }
    with h5py.File(path, "a") as file:
        del file["X"]
        for key, (encoding, version, names_key, prefix, children) in contents.items():
            del file[key]
            group = file.create_group(key)
            group.attrs.update({"encoding-type": encoding, "encoding-version": version})
            if encoding == "dataframe":
                group.attrs.update({"df:index": 0, "df:shape": [len(children[""]), len(children)]})
            anndata.io.write_elem(group, names_key, np.array(list(children), object))
            for index, child in enumerate(children.values()):
                anndata.io.write_elem(group, f"{prefix}_{index}", child)
    assert assert_reads_values(path, layer="counts", time="hour").timeline.times.tolist() == [0, 1, 2, 4]
    with pytest.raises(GenewireError, match="--layer takes a/b, counts"):
        load_dataset(path)


def test_h5ad_without_file_locks(tmp_path, monkeypatch):
    make_anndata().write_h5ad(tmp_path / "new.h5ad")
    make_anndata().write_h5ad(tmp_path / "old.h5ad")
    with h5py.File(tmp_path / "old.h5ad", "a") as file:
        file.attrs.clear()
    initialize = h5py.File.__init__

    def initialize_without_locks(self, name, *arguments, **options):
        if isinstance(name, str | os.PathLike) and options.get("locking") is not False:
            raise OSError(38, "Function not implemented")
        initialize(self, name, *arguments, **options)

    monkeypatch.setattr(h5py.File, "__init__", initialize_without_locks)
    assert_reads_values(tmp_path / "new.h5ad")
    assert_reads_values(tmp_path / "old.h5ad")


def test_inapplicable_reading_options_are_errors(tmp_path):
    mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(VALUES.T))
    (tmp_path / "genes.tsv").write_text("\n".join(GENES))
    (tmp_path / "x.gct").write_text("#1.2\n3\t4\n" + FRAME.assign(n=1)[["n", *SAMPLES]].to_csv(sep="\t"))
    FRAME.to_parquet(tmp_path / "x.parquet")
    make_anndata().write_h5ad(tmp_path / "x.h5ad")
    cases = [
        *((tmp_path / name, "layer sheet decimal") for name in ("", "matrix.mtx")),
        *((source, "layer sheet") for source in (tmp_path / "x.gct", tmp_path / "x.parquet", FRAME.T)),
        *((source, "sheet decimal") for source in (tmp_path / "x.h5ad", make_anndata())),
    ]
    for source, options in cases:
        for option in options.split():
            with pytest.raises(GenewireError, match=f"--{option}.* does not apply"):
                load_dataset(source, DataOptions(**{option: "comma"}))


@pytest.mark.parametrize("continuation", [FRAME.rename(str.upper), FRAME.add_suffix("2")])
def test_table_that_continues_on_another_sheet_is_an_error(tmp_path, continuation):
    with pd.ExcelWriter(tmp_path / "x.xlsx") as workbook:
        FRAME.to_excel(workbook, sheet_name="one")
        continuation.to_excel(workbook, sheet_name="two")
    with pytest.raises(GenewireError, match=r"continue on the sheet 'two'.*--sheet"):
        load_dataset(tmp_path / "x.xlsx")
    assert_reads_values(tmp_path / "x.xlsx", sheet="one")


def test_geo_attributes_never_replace_each_other(tmp_path):
    attributes = [
        ("characteristics_ch1", "agent: drug"),
        ("characteristics_ch2", "agent: reference"),
        ("characteristics_ch2", "dye: Cy3"),
        ("description", "first"),
        ("description", "second"),
    ]
    lines = [f"!Sample_{name}" + f'\t"{value}"' * 4 for name, value in attributes]
    lines += ["!series_matrix_table_begin", FRAME.to_csv(sep="\t"), "!series_matrix_table_end"]
    (tmp_path / "x.txt").write_text("\n".join(lines))
    annotations = read_table(tmp_path / "x.txt").column_annotations
    assert {name: values[0] for name, values in annotations.items()} == {
        "agent": "drug",
        "agent_ch2": "reference",
        "dye": "Cy3",
        "description": "first",
        "description.1": "second",
    }
