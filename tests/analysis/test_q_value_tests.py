"""The choice of the q-value test, which is independent of the storage format."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import genewire
from genewire.analysis.parts import compute_part, estimate_analysis_costs
from genewire.analysis.q_value_tests import Q_VALUE_TESTS, create_test_notes, select_q_value_test
from genewire.cli import main
from genewire.core import dataset as dataset_module
from genewire.core import storage
from genewire.core.dataset import Dataset, Size, generate_gene_names
from genewire.core.note_kinds import NoteKind
from genewire.inference.run import Inference
from genewire.preprocessing import storage_format
from genewire.preprocessing.dataset import load_dataset

CORRELATION = Inference.from_settings("correlation", {"estimator": "pearson"}, cores=1)


@pytest.fixture
def sparse_dataset(monkeypatch):
    """Return sparse cells above a lowered dense limit, in which gene i regulates gene i + 5 for i < 5."""
    monkeypatch.setattr(dataset_module, "MAX_DENSE_SAMPLE_COUNT", 0)
    monkeypatch.setattr(dataset_module, "MAX_DENSE_VALUE_COUNT", 0)
    monkeypatch.setattr(storage_format, "MAX_DENSIFIED_VALUE_COUNT", 0)
    rng = np.random.default_rng(0)
    log_means = np.full((600, 300), -0.8)
    log_means[:, :10] = 0.5 + 0.7 * np.tile(rng.normal(size=(600, 5)), 2)
    dataset = load_dataset(sparse.csr_array(rng.poisson(np.exp(log_means))))
    assert storage.is_sparse(dataset.values)
    return dataset


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (Size(5000, 20_000, 100), "permutation"),
        (Size(100_000, 500, 100), "permutation"),
        (Size(5001, 20_000, 100), "within_clusters"),
        (Size(5001, 20_000, 100, time_point_count=10), "permutation"),
    ],
)
def test_automatic_choice_follows_the_size(size, expected):
    assert select_q_value_test(size).name == expected


@pytest.mark.parametrize("test", Q_VALUE_TESTS)
def test_dense_and_sparse_storage_give_the_same_q_values(sparse_dataset, fit_and_rank, test):
    ranked = fit_and_rank(CORRELATION, sparse_dataset)
    sparse_q_values, dense_q_values = (
        compute_part("q_values", CORRELATION, dataset, ranked, q_value_test=test)["q_values"]
        for dataset in (sparse_dataset, sparse_dataset.to_dense())
    )
    np.testing.assert_allclose(sparse_q_values, dense_q_values, rtol=1e-3)
    is_true_edge = (ranked.columns == ranked.rows + 5) & (ranked.rows < 5)
    assert sparse_q_values[is_true_edge].max() <= 0.05
    assert np.sum(sparse_q_values <= 0.05) <= 7


@pytest.mark.parametrize(("sample_count", "gene_count"), [(3, 2), (4, 50), (200, 2), (30, 100)])
def test_within_cluster_test_accepts_small_dense_data(fit_and_rank, sample_count, gene_count):
    values = np.random.default_rng(0).normal(size=(sample_count, gene_count))
    dataset = Dataset(values, generate_gene_names(gene_count))
    ranked = fit_and_rank(CORRELATION, dataset)
    q_values = compute_part("q_values", CORRELATION, dataset, ranked, q_value_test="within_clusters")[
        "q_values"
    ]
    assert ((q_values > 0.05) & (q_values <= 1)).all()


def test_within_cluster_test_rejects_a_time_series():
    with pytest.raises(genewire.GenewireError, match="time series with 10 time points"):
        select_q_value_test(Size(30, 20, 20, time_point_count=10), "within_clusters")


def test_only_the_automatic_choice_creates_a_note(linked_dataset):
    [note] = create_test_notes(linked_dataset, "auto")
    assert note.kind is NoteKind.Q_VALUE_TEST_SELECTED
    assert note.fields["test"] == "permutation"
    assert not create_test_notes(linked_dataset, "permutation")


def test_cost_estimate_includes_the_refits_and_dense_copies_of_the_permutation_test(sparse_dataset):
    automatic, permutation = (
        estimate_analysis_costs({"correlation": CORRELATION}, [], sparse_dataset, 50, test)["correlation"]
        for test in ("auto", "permutation")
    )
    assert permutation.fit_count == pytest.approx(automatic.fit_count + 89)
    assert permutation.memory_mb > automatic.memory_mb
    assert permutation.seconds > CORRELATION.estimate_resources(sparse_dataset, permutation.fit_count).seconds


@pytest.mark.slow
def test_option_reaches_the_edges_and_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(size=(200, 12))
    values[:, 1] += values[:, 0]
    expression = pd.DataFrame(values).add_prefix("gene").add_prefix("sample", axis=0)
    expression.to_csv("expression.csv")
    q_values = {}
    for test in ("auto", "within_clusters"):
        arguments = f"analyze expression.csv --q-value-test {test} --cores 1 -o out"
        result = CliRunner().invoke(main, arguments.split(), catch_exceptions=False)
        report_html = (tmp_path / "out/report.html").read_text("utf-8")
        assert ("permutation, chosen automatically" in result.output) == (test == "auto")
        assert ("permutation, chosen automatically" in report_html) == (test == "auto")
        assert ("within-cluster test" in report_html) == (test == "within_clusters")
        q_values[test] = pd.read_table("out/edges.tsv").q_value
    assert not q_values["auto"].equals(q_values["within_clusters"])
    analysis = genewire.analyze(expression, q_value_test="within_clusters", cores=1)
    np.testing.assert_allclose(analysis.edges().q_value, q_values["within_clusters"], rtol=1e-3)
