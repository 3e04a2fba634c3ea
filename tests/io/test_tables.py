"""Every way of saving one table gives the same genes and, bit for bit, the same values."""

import csv
import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genewire._util.errors import GenewireError
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions

GENES = ("araC", "crp", "fis")
VALUES = np.array([[1.5, 2.25, -3.0], [0.5, 4.0, 1.125], [2.5, 0.75, 6.0], [3.5, 1.0, 0.25]])
FRAME = pd.DataFrame(VALUES, index=["a", "b", "c", "d"], columns=GENES)
PLAIN_CSV = FRAME.T.rename_axis("gene").to_csv(lineterminator="\n")
CSV_BODY = PLAIN_CSV.split("\n", 1)[1]


def to_tab_separated(text):
    return text.replace(",", "\t")


def load_content(tmp_path, content, name="table.csv", **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset(path, DataOptions(**options))


def assert_expected_values(dataset):
    assert dataset.genes == GENES
    np.testing.assert_array_equal(dataset.values, VALUES)


def format_annotated_csv(**columns):
    return pd.concat([pd.DataFrame(columns, index=GENES), FRAME.T], axis=1).rename_axis("Geneid").to_csv()


SERIES_MATRIX = to_tab_separated(
    '!Series_title,"x"\n\n!Sample_characteristics_ch1,"age: 1","age: 2","age: 3","age: 5"\n'
    f'!series_matrix_table_begin\n"ID_REF",a,b,c,d\n{CSV_BODY}!series_matrix_table_end\n'
)
GCT = to_tab_separated("#1.2\n3,4\n" + format_annotated_csv(Note=[7, 8, 9]))
CONTENT_BY_LAYOUT = {
    "csv": PLAIN_CSV,
    "tabs under a csv name": to_tab_separated(PLAIN_CSV),
    "spaces": PLAIN_CSV.replace(",", "  "),
    "gzip": gzip.compress(PLAIN_CSV.encode()),
    "decimal commas": PLAIN_CSV.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": PLAIN_CSV.replace(",", " ").replace(".", ","),
    "bom and crlf": "\ufeff" + PLAIN_CSV.replace("\n", "\r\n"),
    "blank rows": "\n" + PLAIN_CSV.replace("\n", "\n\n,,,,\n"),
    "title": "Dataset, second run\n\n" + PLAIN_CSV,
    "groups above the header": ",Treated,,,\n" + PLAIN_CSV,
    "group names": "Details,Treated,,,\n" + PLAIN_CSV,
    "padded title": "Dataset,,,,\n" + PLAIN_CSV,
    "comments": "# made by x, y\n# today\n" + PLAIN_CSV,
    "header as a comment": "#" + PLAIN_CSV,
    "trailing delimiters": PLAIN_CSV.replace("\n", ",\n"),
    "quoted": FRAME.T.rename_axis("gene").to_csv(quoting=csv.QUOTE_ALL),
    "no row names": FRAME.to_csv(index=False),
    "no header": CSV_BODY,
    "numbered rows before the genes": FRAME.T.rename_axis("gene").reset_index().to_csv(),
    "numbered samples": "gene,1,2,3,4\n" + CSV_BODY,
    "samples in rows": FRAME.rename_axis("Sample ID").to_csv(),
    "annotation": format_annotated_csv(description=["a, b", "", "c"], Length=[5, 6, 7]),
    "featureCounts": to_tab_separated(
        "# Program\n"
        + format_annotated_csv(Chr=[1, 1, "X"], Start=[1, "2;3", 4], End=7, Strand="+", Length=9)
    ),
    "gct 1.2": GCT,
    "gct 1.3": to_tab_separated(
        "#1.3\n3,4,1,1\n" + format_annotated_csv(n=[7, 8, 9]).replace("\n", "\ndose,na,1,2,3,4\n", 1)
    ),
    "series matrix": SERIES_MATRIX,
}


@pytest.mark.parametrize("layout", CONTENT_BY_LAYOUT)
def test_text_layouts_give_same_values(tmp_path, layout):
    assert_expected_values(load_content(tmp_path, CONTENT_BY_LAYOUT[layout], 'it\'s a "table".csv'))


@pytest.mark.parametrize("padding", ["", ","])
def test_r_header_without_index_heading_keeps_all_genes(tmp_path, padding):
    text = FRAME.to_csv(index_label=False).replace("\n", padding + "\n", 1)
    assert_expected_values(load_content(tmp_path, text, genes_in="columns"))


def test_other_encoding_requires_encoding_option(tmp_path):
    for encoding in ("cp1252", "utf-16", "utf-16-le"):
        content = PLAIN_CSV.replace("fis", "fís").encode(encoding)
        with pytest.raises(GenewireError, match="--encoding"):
            load_content(tmp_path, content)
        assert load_content(tmp_path, content, encoding=encoding).genes[2] == "fís"


def test_workbook_sheet_selection(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as workbook:
        FRAME.T.rename_axis("gene").to_excel(workbook, sheet_name="one", startrow=2, startcol=1)
        FRAME.T.set_axis([7157, 1, 22]).rename_axis("EntrezGeneID").to_excel(workbook, sheet_name="two")
    assert_expected_values(load_dataset(path))
    assert load_dataset(path, DataOptions(sheet="two", genes_in="rows")).gene_order == ("7157", "1", "22")
    with pytest.raises(GenewireError, match="--sheet takes one, two"):
        load_dataset(path, DataOptions(sheet="three"))


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_in_memory_and_on_disk(tmp_path, storage):
    obs = pd.DataFrame({"hour": [0, 1, 2, 4]}, index=FRAME.index.astype(object))
    var = pd.DataFrame(index=FRAME.columns.astype(object))
    data = anndata.AnnData(storage(2 * VALUES), obs, var, layers={"half": storage(VALUES)})
    data.write_h5ad(tmp_path / "cells.h5ad")
    for source in (data, tmp_path / "cells.h5ad"):
        np.testing.assert_array_equal(load_dataset(source).values, 2 * VALUES)
        dataset = load_dataset(source, DataOptions(layer="half", time="hour"))
        assert_expected_values(dataset)
        assert dataset.timeline.times.tolist() == [0, 1, 2, 4]
        with pytest.raises(GenewireError, match="--layer takes half"):
            load_dataset(source, DataOptions(layer="other"))


def test_loom_is_read_and_truncated_loom_is_rejected(tmp_path):
    path = tmp_path / "cells.loom"
    with h5py.File(path, "w") as file:
        file["matrix"] = VALUES.T
        file["row_attrs/Gene"] = GENES
        file["col_attrs/CellID"] = list("abcd")
    assert_expected_values(load_dataset(path))
    with pytest.raises(GenewireError, match="h5ad or loom"):
        load_content(tmp_path, path.read_bytes()[:1000])


def test_geo_metadata_provides_sample_columns(tmp_path):
    assert load_content(tmp_path, SERIES_MATRIX, time="age").timeline.times.tolist() == [1, 2, 3, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("gene,a,b,c\n", "no rows"),
        (bytes(range(256)), "not utf-8"),
        (gzip.compress(PLAIN_CSV.encode())[:40], "truncated"),
        (b"PK\x03\x04 broken", "workbook"),
        (PLAIN_CSV.replace("4.0", "high"), r"line 3 \(crp\), column b: 'high' is not a number"),
        (PLAIN_CSV.replace("4.0", '"4,000"'), "line 3.*thousands"),
        (PLAIN_CSV.replace("4.0,", ""), r"line 3 \(crp\) has 4 fields"),
        (PLAIN_CSV.replace("4.0", "4,0"), r"line 3 \(crp\) has 6 fields"),
        (PLAIN_CSV.replace("crp", ""), "line 3 has values but no gene name"),
        (GCT.rsplit("fis", 1)[0], "truncated"),
        (SERIES_MATRIX.rsplit("fis", 1)[0], "truncated"),
    ],
)
def test_invalid_file_error_names_file_and_cause(tmp_path, content, message):
    with pytest.raises(GenewireError, match=r"table\.csv: .*" + message):
        load_content(tmp_path, content)


def test_directory_and_missing_file_are_rejected(tmp_path):
    for path, cause in (
        (tmp_path, "directory without a matrix"),
        (tmp_path / "absent.csv", "cannot be read"),
    ):
        with pytest.raises(GenewireError, match=cause):
            load_dataset(path)


SPECIAL_NAMES = [
    "NA",
    "nan",
    "1-Mar",
    "007",
    "p44/42",
    "Éa",
    "=1+1",
    "<script>",
    "a b",
    "a,b",
    'say "a"',
    "5'x",
    "1e5",
]


@pytest.mark.parametrize("seed", range(40))
def test_round_trip_of_special_names_and_values(tmp_path, seed):
    rng = np.random.default_rng(seed)
    genes = rng.permutation(SPECIAL_NAMES)[: rng.integers(2, len(SPECIAL_NAMES))].tolist()
    values = rng.normal(size=(rng.integers(3, 9), len(genes))) * 10.0 ** rng.integers(-9, 9)
    frame = pd.DataFrame(values, columns=genes).rename(index="s{}".format).rename_axis("sample")
    delimiter, decimal = [(",", "."), ("\t", "."), (";", ","), ("\t", ",")][seed % 4]
    oriented_frame = frame.T.rename_axis("gene") if rng.random() < 0.5 else frame
    dataset = load_content(tmp_path, oriented_frame.to_csv(sep=delimiter, decimal=decimal))
    assert dataset.gene_order == tuple(genes)
    np.testing.assert_array_equal(dataset.values, frame[sorted(genes)])


@pytest.mark.parametrize("layout", [layout for layout in CONTENT_BY_LAYOUT if layout != "gzip"])
def test_damaged_file_raises_only_genewire_error(tmp_path, layout):
    rng = np.random.default_rng(0)
    text = CONTENT_BY_LAYOUT[layout]
    for _ in range(25):
        start = rng.integers(len(text))
        end = rng.choice([start, start + 1, start + 9, len(text)])
        try:
            dataset = load_content(tmp_path, text[:start] + rng.choice(list('\n\t,;"#x ')) + text[end:])
        except GenewireError as error:
            assert "\n" not in str(error)
        else:
            assert np.isfinite(dataset.values).all()
