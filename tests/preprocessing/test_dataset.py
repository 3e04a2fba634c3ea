"""Loading a data set: orientation, gene selection, normalization, imputation, covariates and times."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from loading import load_with_options
from scipy import sparse

from genewire._util.errors import GenewireError


def load_values(source, **options):
    return load_with_options(source, **options).values


def write_csv(tmp_path, frame, **options):
    frame.to_csv(tmp_path / "table.csv", **options)
    return tmp_path / "table.csv"


@pytest.fixture
def frame():
    numbers = np.random.default_rng(0).normal(size=(12, 5))
    return pd.DataFrame(numbers, index=[f"s{i}" for i in range(12)], columns=list("abcde"))


@pytest.fixture
def counts():
    rng = np.random.default_rng(1)
    return rng.poisson(np.outer(np.geomspace(1, 30, 60), rng.uniform(50, 500, 40)))


@pytest.mark.parametrize("gene_axis", ["rows", "columns"])
def test_orientation_requires_evidence(tmp_path, frame, gene_axis):
    path = tmp_path / "table.csv"
    (frame.T if gene_axis == "rows" else frame).to_csv(path)
    with pytest.raises(GenewireError, match="--genes-in"):
        load_with_options(path)
    reference = pd.DataFrame({"regulator": ["a"], "target": ["b"]})
    for evidence in (
        {"genes_in": gene_axis},
        {"regulators": ["B"]},
        {"reference": reference},
        {"samples": frame},
    ):
        np.testing.assert_array_equal(load_values(path, **evidence), frame)


def test_transposed_frame_is_rejected(frame):
    with pytest.raises(GenewireError, match="genes seem to be in rows"):
        load_with_options(frame.T, regulators=["a"])
    np.testing.assert_array_equal(load_values(frame.T, genes_in="rows"), frame)


def test_values_are_independent_of_gene_order_and_storage(counts):
    frame = pd.DataFrame(counts)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    np.testing.assert_array_equal(load_values(frame), load_values(shuffled))
    assert load_with_options(shuffled).gene_order == tuple(map(str, shuffled))
    np.testing.assert_array_equal(load_values(counts), load_values(sparse.coo_array(counts)))


def test_constant_genes_are_excluded_and_reported(frame):
    dataset = load_with_options(frame.assign(b=0.0, d=np.nan), regulators=["E", "b", "zz"])
    assert dataset.left_out == {"b": "constant", "d": "no values"}
    assert dataset.genes == ("a", "c", "e")
    assert dataset.regulators.tolist() == [2]
    assert "(constant): b" in " ".join(dataset.notes) and "2 of 3 names matched" in " ".join(dataset.notes)


def test_few_missing_values_are_imputed_without_modifying_input(frame):
    frame.loc["s3", "b"] = np.inf
    dataset = load_with_options(frame)
    assert dataset.values[3, 1] == frame["b"].drop("s3").median()
    assert "genes b; samples s3" in dataset.notes[1]
    assert frame.loc["s3", "b"] == np.inf


def test_many_missing_values_require_an_option(frame):
    frame.iloc[:4, 1] = np.nan
    with pytest.raises(GenewireError, match=r"genes b; samples s0, s1.*--missing"):
        load_with_options(frame)
    assert load_values(frame, missing="fill").shape == (12, 5)
    assert load_with_options(frame, missing="drop").left_out == {"b": "missing values"}


def test_duplicate_gene_names_require_a_merge_rule(frame):
    duplicated = frame.set_axis(list("abcda"), axis=1)
    with pytest.raises(GenewireError, match=r"\(a\).*--duplicates"):
        load_with_options(duplicated)
    for rule, merged in {"mean": (frame.a + frame.e) / 2, "sum": frame.a + frame.e, "first": frame.a}.items():
        np.testing.assert_array_equal(
            load_values(duplicated, duplicates=rule), frame.assign(a=merged).iloc[:, :4]
        )


def test_size_factors_remove_library_size_correlation(counts):
    def compute_median_correlation(matrix):
        return np.median(np.abs(np.corrcoef(matrix.T)))

    assert compute_median_correlation(load_values(counts, counts="keep")) > 0.9
    assert compute_median_correlation(load_values(counts)) < 0.2
    factors = np.exp(np.median(np.log(counts) - np.log(counts).mean(axis=0), axis=1))
    np.testing.assert_allclose(load_values(counts), np.log2(1 + counts / factors[:, None]))
    with pytest.raises(GenewireError, match="--counts normalize"):
        load_with_options(counts + 0.5)
    assert compute_median_correlation(load_values(counts + 0.5, counts="normalize")) < 0.2


def test_sparse_counts_are_normalized_by_total_counts():
    cells = np.random.default_rng(0).negative_binomial(0.5, 0.5, (80, 100))
    totals = cells.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        load_values(sparse.csr_array(cells)), np.log2(1 + cells * np.median(totals) / totals)
    )


def test_discrete_and_log_values_are_not_normalized(counts):
    rng = np.random.default_rng(0)
    for non_counts in (rng.integers(0, 2, (30, 60)), rng.integers(0, 10, (30, 60)), np.log2(counts)):
        np.testing.assert_array_equal(load_values(non_counts), non_counts)


def test_regress_out_returns_least_squares_residuals(tmp_path, frame):
    sheet = pd.DataFrame({"batch": list("xyz") * 4, "age": np.linspace(1, 9, 12) ** 2}, index=frame.index)
    sheet.assign(mouse=np.arange(12) // 2).iloc[::-1].to_csv(tmp_path / "sheet.csv")
    design = pd.get_dummies(sheet).to_numpy(float)
    expected = frame - design @ np.linalg.lstsq(design, frame)[0] + frame.mean()
    dataset = load_with_options(
        frame.assign(f=sheet.age),
        samples=tmp_path / "sheet.csv",
        regress_out=["batch", "age"],
        replicate="mouse",
    )
    np.testing.assert_allclose(dataset.values, expected, atol=1e-12)
    assert dataset.left_out == {"f": "fully explained by --regress-out"}
    assert dataset.groups.tolist() == (np.arange(12) // 2).tolist()
    with pytest.raises(GenewireError, match="no row for sample s0"):
        load_with_options(frame, samples=sheet.iloc[1:])


@pytest.mark.parametrize(("time_offset", "separator"), [(0, "\n"), (0, ""), (100, "\n")])
def test_consecutive_time_series_are_split(tmp_path, frame, time_offset, separator):
    times = [0, 1, 2, 5, 9, 20]
    frame.insert(0, "Time", times + [time + time_offset for time in times])
    lines = frame.to_csv(sep="\t", index=False).splitlines(keepends=True)
    (tmp_path / "series.tsv").write_text(separator.join([lines[0], "".join(lines[1:7]), "".join(lines[7:])]))
    expression = load_with_options(tmp_path / "series.tsv")
    assert expression.genes == tuple("abcde")
    assert expression.timeline.series.tolist() == [0] * 6 + [1] * 6
    assert 5 not in expression.timeline.get_lagged_rows(1)[0]


def test_timeline_from_arrays_and_pseudotime_columns(frame):
    times = np.arange(12) // 2
    series = np.arange(12) % 2
    sheet = pd.DataFrame(
        {f"PseudoTime{k + 1}": np.where(series == k, times, np.nan) for k in (0, 1)}, frame.index
    )
    for options in (
        {"time": times, "series": series},
        {"time": times, "replicate": series},
        {"samples": sheet},
    ):
        timeline = load_with_options(frame, **options).timeline
        np.testing.assert_array_equal([timeline.times, timeline.series], [times, series])


def test_top_genes_retains_regulators(frame):
    dataset = load_with_options(frame / frame.std() * [1, 5, 2, 4, 3], top_genes=2, regulators=["a"])
    assert dataset.genes == ("a", "b", "d")


def test_sparse_input_is_never_fully_densified():
    large_matrix = sparse.random_array(
        (6000, 5000), density=0.002, format="csr", rng=np.random.default_rng(0)
    )
    tracemalloc.start()
    shape = load_values(large_matrix, top_genes=10).shape
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shape == (6000, 10) and peak < 6000 * 5000 * 8 / 5


def test_array_exceeding_memory_is_rejected():
    with pytest.raises(GenewireError, match="--top-genes"):
        load_with_options(sparse.csr_array((100_000, 300_000)), time=np.arange(100_000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regulators": ["ENSG01"]}, "ENSG01.*a, b"),
        ({"time": "hour"}, "--time names no column"),
        ({"time": [1, 2]}, "each of 12 samples"),
        ({"duplicates": "max"}, "--duplicates takes"),
        ({"counts": "normalize"}, "needs counts"),
    ],
)
def test_invalid_options_are_rejected(frame, options, message):
    with pytest.raises(GenewireError, match=message):
        load_with_options(frame, **options)


def test_too_few_genes_or_samples_are_rejected(frame):
    for source in (frame.iloc[:2], frame[["a"]], frame * 0, pd.DataFrame(), frame.a, None):
        with pytest.raises(GenewireError, match=r"at least 2 genes|2-D"):
            load_with_options(source)


def test_text_file_imports_no_heavy_packages(tmp_path, frame):
    frame.to_csv(tmp_path / "table.csv", index=False)
    script = (
        "import sys, genewire.preprocessing.dataset as d; d.load_dataset(sys.argv[1]); print(*sys.modules)"
    )
    imported_modules = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "table.csv"], text=True
    ).split()
    assert not {"anndata", "scipy", "pandas", "h5py", "python_calamine"} & set(imported_modules)


def test_header_of_sample_names_without_gene_column_is_rejected(tmp_path, frame):
    frame.T.to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(GenewireError, match="cannot tell"):
        load_with_options(tmp_path / "table.csv")


@pytest.mark.parametrize("scale", [np.asarray, np.log1p])
def test_missing_gene_column_is_detected_from_values(tmp_path, scale):
    rng = np.random.default_rng(0)
    genes_by_samples = scale(rng.poisson(rng.lognormal(4, 1.5, (60, 1)) * rng.uniform(1, 2, (60, 5))))
    path = write_csv(
        tmp_path, pd.DataFrame(genes_by_samples, columns=["HeLa", "K562", "skin", "Bo", "Al"]), index=False
    )
    with pytest.raises(GenewireError, match=r"HeLa, K562.*as samples are.*--genes-in columns"):
        load_with_options(path)
    assert len(load_with_options(path, genes_in="columns").gene_order) == 5
    genes = [a + b for a in "abcdef" for b in "ABCDEFGHIJ"]
    for samples in (genes_by_samples.T, genes_by_samples.T.repeat(8, axis=0)):
        assert (
            load_with_options(write_csv(tmp_path, pd.DataFrame(samples, columns=genes), index=False)).genes_in
            == "columns"
        )


def test_gene_may_have_the_name_of_a_batch_column(frame):
    sheet = pd.DataFrame({"B": list("xy") * 6}, index=frame.index)
    assert load_with_options(frame, samples=sheet, regress_out="B").genes == tuple("abcde")


def test_merged_and_estimated_counts_are_normalized(counts):
    repeated = pd.DataFrame(counts, columns=[f"g{i // 2}" for i in range(40)])
    assert load_with_options(repeated, duplicates="mean").notes[-1].startswith("Counts")
    assert load_with_options(counts + 0.3 * (np.arange(40) % 8 == 0)).notes[-1].startswith("Counts")


def test_non_integer_data_with_unequal_depth_is_rejected():
    rng = np.random.default_rng(0)
    levels = rng.uniform(100, 900, 40) * rng.lognormal(0, 0.05, (30, 40))
    np.testing.assert_array_equal(load_values(levels), levels)
    with pytest.raises(GenewireError, match="--counts normalize"):
        load_with_options(levels * np.linspace(1, 2, 30)[:, None])
    with pytest.raises(GenewireError, match="number 1 has no counts"):
        load_with_options(levels * (np.arange(30) > 0)[:, None])


def test_index_column_is_available_as_metadata(tmp_path, frame):
    timed_frame = frame.assign(time=np.arange(12)).set_axis(list("AB") * 6)
    timeline = load_with_options(write_csv(tmp_path, timed_frame, index_label="series")).timeline
    assert timeline.series.tolist() == [0, 1] * 6
    dataset = load_with_options(
        write_csv(tmp_path, timed_frame, index_label="lab"), genes_in="columns", regress_out="lab"
    )
    assert "Regressed out: lab (2 levels)" in dataset.notes


def test_decreasing_times_require_series_option(frame):
    times = np.r_[0:12:2, 1:12:2]
    with pytest.raises(GenewireError, match=r"from 10 to 1 at sample s6.*--series"):
        load_with_options(frame, time=times)
    assert load_with_options(frame, time=times, series=times % 2).timeline.series.max() == 1
    assert not load_with_options(frame, time=np.random.default_rng(0).permutation(12)).timeline.series.any()


def test_first_column_of_distinct_integers_is_read_as_ids(tmp_path, frame):
    table = frame.set_axis(range(700, 712)).set_axis([f"liver{i}" for i in range(5)], axis=1)
    path = write_csv(tmp_path, table, index_label="Accession")
    with pytest.raises(GenewireError, match="cannot tell"):
        load_with_options(path)
    assert load_with_options(path, genes_in="rows").gene_order == tuple(map(str, table.index))
    dataset = load_with_options(frame.set_axis(range(1, 13)).reset_index(names="Mouse"))
    assert dataset.gene_order == tuple("abcde") and "Mouse holds ids" in dataset.notes[0]


def test_numbered_words_are_not_gene_names(tmp_path, frame):
    def write_numbered_columns(stem):
        table = frame.assign(a=range(12)).set_axis([f"{stem}{i}" for i in range(5)], axis=1)
        return write_csv(tmp_path, table, index=False)

    for stem in ("G", "g", "gene", "X"):
        assert len(load_with_options(write_numbered_columns(stem)).gene_order) == 5
    with pytest.raises(GenewireError, match="cannot tell"):
        load_with_options(write_numbered_columns("liver"))


def test_series_is_aligned_by_index(frame):
    times = pd.Series(range(12), frame.index)
    for options in (times[::-1], times.reset_index(drop=True)):
        assert load_with_options(frame, time=options).timeline.times.tolist() == list(range(12))
    with pytest.raises(GenewireError, match="--time has no row for sample s0"):
        load_with_options(frame, time=times.rename({"s0": "other"}))


@pytest.mark.parametrize("fields", [["Undetermined"] * 11 + [30.5], ["#DIV/0!"] * 12, ["low"] * 10 + [1, 2]])
def test_failed_measurements_are_not_read_as_annotation(tmp_path, frame, fields):
    for source in (frame.assign(c=fields), write_csv(tmp_path, frame.assign(c=fields))):
        with pytest.raises(GenewireError, match="column c looks like measurements"):
            load_with_options(source, genes_in="rows")


@pytest.mark.parametrize(
    "headings",
    [
        "baseMean log2FoldChange lfcSE stat pvalue padj",
        "logFC logCPM F PValue FDR",
        "logFC AveExpr t P.Value adj.P.Val B",
    ],
)
def test_statistics_columns_are_not_samples(tmp_path, frame, headings):
    table = frame.rename(columns={"b": "B"}).assign(**dict.fromkeys(headings.split()[:-1], 0.5))
    table.insert(table.shape[1], headings.split()[-1], 0.5, allow_duplicates=True)
    assert load_values(write_csv(tmp_path, table), genes_in="rows").shape == (5, 12)


def test_missing_time_error_names_the_sample(frame):
    sheet = pd.DataFrame({"time": [0, 1, 2, None, *range(4, 12)]}, frame.index)
    with pytest.raises(GenewireError, match="no value for sample s3"):
        load_with_options(frame, samples=sheet)


@pytest.mark.parametrize("rule", ["keep", "normalize"])
def test_sparse_and_dense_input_select_the_same_genes(rule):
    cells = np.random.default_rng(0).negative_binomial(0.5, 0.4, (80, 100)).astype(float)
    cells[:, 0] = 0
    cells[:, 1] = 7
    cells[:, 2] = np.nan
    cells[3, 4] = np.nan
    cells[5, 6] = np.inf
    dense_dataset, sparse_dataset = (
        load_with_options(data, top_genes=30, counts=rule) for data in (cells, sparse.csr_array(cells))
    )
    assert dense_dataset.left_out == sparse_dataset.left_out
    np.testing.assert_array_equal(dense_dataset.values, sparse_dataset.values)
