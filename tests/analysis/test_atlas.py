"""The analysis of data above the dense limit, which is lowered so that a small data set exceeds it."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import genewire
from genewire._util.errors import GenewireError
from genewire.analysis import support, within_clusters
from genewire.analysis.clusters import find_clusters
from genewire.analysis.parts import compute_part
from genewire.core import dataset as dataset_module
from genewire.core import sparse_matrix
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.core.sparse_matrix import SparseExpression
from genewire.inference import resource_estimate
from genewire.inference.run import Inference
from genewire.preprocessing import dataset as loading_module
from genewire.preprocessing import gene_matrix, storage_format

CELL_COUNT = 2000
GENE_COUNT = 400
GENE_NAMES = np.array(generate_gene_names(GENE_COUNT))
TRUE_EDGES = {(GENE_NAMES[target // 10 - 1], GENE_NAMES[target]) for target in range(10, 40)}


@pytest.fixture(autouse=True)
def lower_dense_limits(monkeypatch):
    monkeypatch.setattr(dataset_module, "MAX_DENSE_SAMPLE_COUNT", 0)
    monkeypatch.setattr(dataset_module, "MAX_DENSE_VALUE_COUNT", 100_000)
    monkeypatch.setattr(storage_format, "MAX_DENSIFIED_VALUE_COUNT", 0)
    monkeypatch.setattr(SparseExpression, "__array__", None)


def simulate_counts(seed, has_regulons):
    """Return cells of unequal depth and four types, one rare. Three genes may each regulate ten others."""
    rng = np.random.default_rng(seed)
    markers = rng.normal(2, 0.5, (4, GENE_COUNT)) * (rng.random((4, GENE_COUNT)) < 0.05)
    log_means = (
        rng.normal(-1.3, 0.5, GENE_COUNT) + markers[rng.choice(4, CELL_COUNT, p=[0.5, 0.3, 0.17, 0.03])]
    )
    activity = has_regulons * rng.normal(size=(CELL_COUNT, 3))
    log_means[:, :3] += 1 + 0.7 * activity
    log_means[:, 10:40] += 0.5 + 0.6 * activity.repeat(10, axis=1)
    return sparse.csr_array(rng.poisson(np.exp(log_means + rng.normal(0, 0.4, (CELL_COUNT, 1)))))


def test_find_clusters_splits_separated_types_but_not_a_continuum():
    rng = np.random.default_rng(0)
    types = rng.choice(3, 1500, p=[0.7, 0.27, 0.03])
    embedding = rng.normal(size=(1500, 10))
    embedding[:, 0] *= 5
    assert len(find_clusters(embedding)) == 1
    embedding[:, 1:4] += 7 * np.eye(3)[types]
    clusters = sorted(find_clusters(embedding), key=len, reverse=True)
    assert [set(rows) for rows in clusters] == [set(np.flatnonzero(types == index)) for index in range(3)]


def test_within_cluster_p_values_approximate_pearson_without_clusters():
    values = np.random.default_rng(0).normal(size=(CELL_COUNT, GENE_COUNT))
    values[:, 20:40] += values[:, :20] * np.linspace(0, 0.15, 20)
    pairs = np.arange(40).reshape(2, 20)
    p_values = within_clusters.compute_within_cluster_p_values(Dataset(values, tuple(GENE_NAMES)), pairs)
    expected = stats.pearsonr(values[:, :20], values[:, 20:40]).pvalue
    np.testing.assert_allclose(stats.norm.isf(p_values / 2), stats.norm.isf(expected / 2), rtol=0.2, atol=0.2)


@pytest.mark.parametrize("seed", range(2))
def test_cell_types_and_depth_make_no_pair_significant(seed):
    dataset = loading_module.load_dataset(simulate_counts(seed, has_regulons=False))
    pairs = np.array(np.triu_indices(GENE_COUNT, 1))
    assert np.abs(np.corrcoef(dataset.values[:].T)[*pairs]).max() > 0.5
    assert within_clusters.compute_within_cluster_p_values(dataset, pairs).min() * pairs.shape[1] > 0.05


@pytest.mark.slow
def test_analysis_selects_regulons_and_no_marker_genes(tmp_path):
    batches = pd.DataFrame({"batch": ["a", "b"] * (CELL_COUNT // 2)})
    analysis = genewire.analyze(
        simulate_counts(0, has_regulons=True),
        regulators=list(GENE_NAMES[:10]),
        samples=batches,
        regress_out="batch",
        cores=1,
    )
    assert isinstance(analysis.assessment.dataset.values, SparseExpression)
    edges = analysis.edges().query("selected")
    selected = set(zip(edges.regulator, edges.target, strict=True))
    assert len(selected & TRUE_EDGES) >= 24
    assert len(selected - TRUE_EDGES) <= 1
    assert [method.name for method in analysis.assessment.methods] == ["weave"]
    assert analysis.assessment.q_value_test == "within_clusters"
    analysis.write(tmp_path / "out")
    assert "8 of 12 parts of the cells" in (tmp_path / "out/report.html").read_text()


def test_support_from_folds_approximates_support_from_refits(monkeypatch):
    values = np.random.default_rng(0).normal(size=(CELL_COUNT, 60))
    values[:, 1:31] += values[:, :1] * np.linspace(0, 0.12, 30)
    dataset = Dataset(values, generate_gene_names(60))
    inference = Inference.from_settings("correlation", {"estimator": "pearson"})
    ranked = next(inference.fit([(dataset, 0)])).rank_edges(200)
    fold_support = support.compute_support(inference, dataset, ranked, 100)
    monkeypatch.setattr(dataset_module, "MAX_DENSE_SAMPLE_COUNT", CELL_COUNT)
    assert np.abs(fold_support - support.compute_support(inference, dataset, ranked, 100)).mean() < 0.07


def test_support_of_a_single_donor_edge_is_the_donor_inclusion_rate():
    values = np.random.default_rng(0).normal(size=(CELL_COUNT, 60))
    donors = np.arange(CELL_COUNT) % 3
    values[donors == 0, 1] += 2 * values[donors == 0, 0]
    dataset = Dataset(values, generate_gene_names(60))
    inference = Inference.from_settings("correlation", {})
    ranked = next(inference.fit([(dataset, 0)])).rank_edges(1)
    assert support.compute_support(inference, dataset, ranked, 100) == 1
    donor_support = support.compute_support(inference, replace(dataset, groups=donors), ranked, 100)
    assert donor_support == pytest.approx(2 / 3, abs=0.15)


def test_prior_learning_needs_no_dense_matrix():
    prior = pd.DataFrame(sorted(TRUE_EDGES)[::2], columns=["regulator", "target"])
    edges = genewire.infer(
        simulate_counts(0, has_regulons=True), regulators=list(GENE_NAMES[:10]), prior=prior
    ).edges()
    new_edges = edges[~edges.known][:15]
    assert len(TRUE_EDGES & set(zip(new_edges.regulator, new_edges.target, strict=True))) >= 12


@pytest.mark.parametrize("settings", [{"method": "clr"}, {"normalize": "discretize"}])
def test_dense_only_settings_are_refused_before_reading_values(monkeypatch, settings):
    monkeypatch.setattr(resource_estimate, "get_memory_limit_mb", lambda: 10)
    monkeypatch.setattr(resource_estimate, "INTERPRETER_MB", 5.5)
    monkeypatch.setattr(loading_module, "summarize_values", None)
    with pytest.raises(GenewireError, match=r"\d random cells \(--max-cells\)"):
        genewire.infer(simulate_counts(0, has_regulons=False), **settings)


def test_reading_activity_and_p_values_are_independent_of_the_core_count(monkeypatch):
    monkeypatch.setattr(gene_matrix, "BLOCK_VALUE_COUNT", 300 * GENE_COUNT)
    monkeypatch.setattr(sparse_matrix, "BLOCK_ENTRIES", 30_000)
    counts = simulate_counts(0, has_regulons=True)
    data = anndata.AnnData(counts, var=pd.DataFrame(index=GENE_NAMES))
    network = pd.DataFrame(sorted(TRUE_EDGES), columns=["regulator", "target"])
    pairs = np.array([[0, 1, 50], [10, 20, 60]])

    def compute_results(cores):
        dataset = loading_module.load_dataset(data, cores=cores)
        p_values = within_clusters.compute_within_cluster_p_values(dataset, pairs, cores)
        return dataset.values[:], p_values, genewire.activity(data, network, cores=cores)

    for serial, threaded in zip(compute_results(1), compute_results(3), strict=True):
        np.testing.assert_array_equal(threaded, serial)


def test_instability_is_the_same_with_the_main_fit_as_with_a_refit():
    data = anndata.AnnData(simulate_counts(0, has_regulons=True), var=pd.DataFrame(index=GENE_NAMES))
    dataset = loading_module.load_dataset(data)
    dataset = replace(dataset, regulators=np.arange(10))
    inference = Inference.from_settings("weave", {}, cores=1)
    [scores] = inference.fit([(dataset, inference.seed)])
    reused = compute_part("instability", inference, dataset, scores=scores)
    assert reused == compute_part("instability", inference, dataset)
