"""Regulator activity: the statistic, the accepted inputs and the command."""

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import invoke_cli, measure_peak_bytes
from scipy import sparse, stats

import genewire
from genewire.core.sparse_matrix import SparseExpression
from genewire.inference.activity_model import compute_activities

GENES = [f"g{index:02}" for index in range(60)]
EDGES = pd.DataFrame(
    {"regulator": np.repeat(["A", "B", "C"], 10), "target": GENES[:30], "sign": np.tile([1, 1, -1], 10)}
)


@pytest.fixture
def true_activities():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["A", "B", "C"])


@pytest.fixture
def frame(true_activities):
    values = np.random.default_rng(1).normal(size=(40, 60))
    values[:, :30] += true_activities[EDGES.regulator].to_numpy() * EDGES.sign.to_numpy()
    return pd.DataFrame(values, columns=GENES)


@pytest.mark.parametrize("convert_storage", [np.array, SparseExpression.from_values])
@pytest.mark.parametrize("has_batches", [False, True])
def test_activity_matches_standardized_regression_t_values(convert_storage, has_batches):
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.uniform(0.3, 5, 25), (12, 25)).astype(float)
    weights = rng.normal(size=(25, 3)) * (rng.random((25, 3)) < 0.4)
    residuals = values - values.mean(axis=0)
    batch_basis = None
    if has_batches:
        batch_basis = np.tile([[1.0], [-1.0]], (6, 1)) / 12**0.5
        residuals -= batch_basis @ batch_basis.T @ values
    scaled = residuals / np.sqrt(residuals.var(axis=0) + np.median(residuals.var(axis=0)))
    fits = [[stats.linregress(column, sample) for column in weights.T] for sample in scaled]
    expected = stats.zscore([[fit.slope / fit.stderr for fit in row] for row in fits], ddof=1)
    actual = compute_activities(convert_storage(values), sparse.csc_array(weights), batch_basis)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_unmeasured_regulators_are_recovered_with_input_index(frame, true_activities):
    actual = genewire.activity(frame, EDGES)
    assert actual.index.equals(frame.index)
    assert (actual.corrwith(true_activities) > 0.85).all()


def test_unsigned_edge_gets_regulator_majority_sign(frame):
    repressed = EDGES.assign(sign=-1)
    expected = genewire.activity(frame, repressed)
    pd.testing.assert_frame_equal(
        genewire.activity(frame, repressed.assign(sign=np.tile([-1, 0], 15))), expected
    )
    pd.testing.assert_frame_equal(genewire.activity(frame, EDGES.drop(columns="sign")), -expected)


def test_duplicates_self_loops_and_letter_case_are_ignored(frame):
    edges = EDGES.replace({"regulator": {"A": "g59"}})
    self_loop = pd.DataFrame({"regulator": ["g59"], "target": ["g59"], "sign": [1]})
    redundant_edges = pd.concat([edges, edges[:4], self_loop], ignore_index=True)
    redundant_edges["target"] = redundant_edges.target.str.upper()
    pd.testing.assert_frame_equal(genewire.activity(frame, redundant_edges), genewire.activity(frame, edges))


@pytest.mark.parametrize("method", ["weave", "correlation"])
def test_network_object_and_files_give_same_activity(frame, true_activities, tmp_path, method):
    frame = frame.join(true_activities)
    network = genewire.infer(frame, method, regulators=list(true_activities))
    expected = genewire.activity(frame, network)
    assert (expected.corrwith(true_activities) > 0.7).all()
    for name in "edges.tsv", "network.h5":
        network.write(tmp_path / name)
        pd.testing.assert_frame_equal(genewire.activity(frame, tmp_path / name), expected, atol=1e-6)


@pytest.mark.parametrize("sparse_class", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_and_dense_counts_give_same_activity(frame, sparse_class):
    counts = np.random.default_rng(0).poisson(8 * np.exp(frame / 2))
    batch = pd.DataFrame({"batch": ["a", "b"] * 20}, [f"cell{index}" for index in range(40)])
    genes = pd.DataFrame(index=GENES)
    actual = genewire.activity(
        anndata.AnnData(sparse_class(counts), batch, genes), EDGES, regress_out="batch"
    )
    expected = genewire.activity(anndata.AnnData(counts, batch, genes), EDGES, regress_out="batch")
    pd.testing.assert_frame_equal(actual, expected)
    assert actual.index.equals(batch.index)


def test_sparse_input_is_not_densified():
    counts = sparse.random_array((6000, 4000), density=0.02, format="csr", rng=0).ceil()
    data = anndata.AnnData(counts, var=pd.DataFrame(index=[f"g{index:02}" for index in range(4000)]))
    peak_bytes = measure_peak_bytes(lambda: genewire.activity(data, EDGES))
    assert peak_bytes < 6000 * 4000 * 8 / 4


def test_command_writes_table_or_h5ad(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = frame.set_axis([f"s{index}" for index in range(39)] + ["=1+1"])
    frame.assign(tissue=["gut", "skin"] * 20).to_csv("x.tsv", sep="\t", index_label="sample")
    EDGES.to_csv("known.csv", index=False)
    for output in "a.tsv", "a.h5ad":
        invoke_cli("activity", "x.tsv", "--network", "known.csv", "-o", output)
    expected = genewire.activity(frame, EDGES)
    stored = anndata.read_h5ad("a.h5ad")
    table = pd.read_table("a.tsv", index_col=0)
    np.testing.assert_allclose(table, expected, atol=1e-4)
    np.testing.assert_allclose(stored.X, expected)
    assert table.index[-1] == "'=1+1"
    assert list(stored.obs.tissue[:2]) == ["gut", "skin"]
    assert list(stored.var_names) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (EDGES.assign(target="x" + EDGES.target), {}, "none of its targets"),
        (EDGES, {"min_targets": 11}, "no regulator has 11 targets"),
    ],
)
def test_invalid_input_error_names_cause(frame, edges, options, message):
    with pytest.raises(genewire.GenewireError, match=message):
        genewire.activity(frame, edges, **options)


@pytest.mark.parametrize("keyword", ["layre", "prior"])
def test_unknown_keyword_error_names_it(frame, keyword):
    with pytest.raises(TypeError, match=keyword):
        genewire.activity(frame, EDGES, **{keyword: "counts"})
