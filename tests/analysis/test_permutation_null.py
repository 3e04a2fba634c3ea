from dataclasses import replace

import numpy as np
import pytest

from genewire.analysis import permutation_null
from genewire.analysis.gene_splits import draw_gene_half, group_linked_genes
from genewire.core.dataset import Dataset, Timeline, generate_gene_names
from genewire.core.scores import Scores
from genewire.inference.run import Inference

ROWS = np.arange(40)


def create_inference(method, seed=0):
    return Inference.from_settings(method, {}, seed=seed, cores=1)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("signed", [False, True])
def test_each_unordered_cross_pair_is_counted_once(monkeypatch, directed, signed):
    monkeypatch.setattr("genewire.core.scores.ENTRIES_PER_BLOCK", 20)
    rng = np.random.default_rng(0)
    regulators = np.array([1, 2, 5, 7, 8])
    matrix = rng.integers(-3, 4, (5, 9)).astype(float)
    matrix[np.arange(5), regulators] = 0
    scores = Scores(matrix, regulators, tuple("abcdefghi"), directed, signed)
    half = np.arange(9) % 2 == 0
    edges = replace(scores, directed=False).rank_edges()
    thresholds = np.array([-2.0, 1, 1, 3])
    cross_strengths = edges.strengths[half[regulators[edges.rows]] != half[edges.columns]]
    assert permutation_null.count_cross_pairs(scores, half, thresholds).tolist() == [
        (cross_strengths >= threshold).sum() for threshold in thresholds
    ]
    pairs = {
        frozenset((regulator, gene)) for regulator in regulators for gene in range(9) if regulator != gene
    }
    assert permutation_null.compute_cross_pair_fraction(half, regulators) == pytest.approx(
        np.mean([half[first] != half[second] for first, second in pairs])
    )


@pytest.mark.parametrize(("method", "regulators"), [("weave", None), ("aracne", np.array([0, 2, 5]))])
def test_strong_edges_of_a_small_network_are_significant(linked_dataset, fit_and_rank, method, regulators):
    dataset = replace(linked_dataset, regulators=regulators)
    inference = create_inference(method)
    edges = fit_and_rank(inference, dataset)
    q_values = permutation_null.compute_edge_q_values(inference, dataset, edges)
    is_significant = q_values <= 0.1  # with a dozen genes, weave's q-values are coarse
    endpoints = zip(
        dataset.regulator_indices[edges.rows[is_significant]], edges.columns[is_significant], strict=True
    )
    assert {tuple(sorted(pair)) for pair in endpoints} == {(0, 1), (2, 3)}
    assert 0 < q_values[0] < q_values[-1] <= 1


def simulate_independent_genes(design, rng, gene_count=60):
    """Return samples × genes values of independent genes, in samples with the structure `design`."""
    noise = rng.normal(size=(len(ROWS), gene_count))
    effects = rng.normal(size=noise.shape)
    return {
        "replicates": effects[ROWS // 4] + noise / 4,
        "batches": 2 * effects[ROWS // 20] + noise,
        "drift": noise.cumsum(axis=0),
        "outlier": noise * np.where(ROWS == 0, 10, 1)[:, None],
        "low counts": np.log1p(rng.poisson(np.exp(noise / 2 + effects[:, :1] / 2))),
    }[design]


@pytest.mark.parametrize("method", ["weave", "correlation"])
@pytest.mark.parametrize("design", ["replicates", "batches", "drift", "outlier", "low counts"])
def test_independent_genes_are_not_significant_under_sample_structure(
    monkeypatch, fit_and_rank, design, method
):
    monkeypatch.setattr(permutation_null, "estimate_fit_count", lambda size: 10)
    top_q_values = []
    for seed in range(5):
        dataset = Dataset(
            simulate_independent_genes(design, np.random.default_rng(seed)), generate_gene_names(60)
        )
        inference = create_inference(method, seed)
        top_q_values.append(
            permutation_null.compute_edge_q_values(inference, dataset, fit_and_rank(inference, dataset))[0]
        )
    assert np.median(top_q_values) > 0.3


@pytest.mark.parametrize("design", ["replicates", "batches", "outlier", "low counts"])
def test_links_among_dependent_samples_have_high_recall_and_precision(monkeypatch, fit_and_rank, design):
    monkeypatch.setattr(permutation_null, "estimate_fit_count", lambda size: 20)
    values = simulate_independent_genes(design, np.random.default_rng(0))
    values[:, 10:20] += 4 * values[:, :10]
    dataset = Dataset(values, generate_gene_names(60))
    inference = create_inference("weave")
    edges = fit_and_rank(inference, dataset)
    is_significant = permutation_null.compute_edge_q_values(inference, dataset, edges) <= 0.05
    is_true_edge = (np.abs(edges.rows - edges.columns) == 10) & (edges.rows + edges.columns < 30)
    assert len(set(edges.rows[is_significant & is_true_edge] % 10)) >= 8
    assert is_true_edge[is_significant].mean() >= 0.85


def test_declared_replicates_change_no_q_value(linked_dataset, fit_and_rank):
    inference = create_inference("correlation")
    edges = fit_and_rank(inference, linked_dataset)
    with_replicates = replace(linked_dataset, groups=np.arange(60) % 3)
    assert (
        permutation_null.compute_edge_q_values(inference, with_replicates, edges)
        == permutation_null.compute_edge_q_values(inference, linked_dataset, edges)
    ).all()


def test_lagged_links_are_significant(monkeypatch, fit_and_rank):
    monkeypatch.setattr(permutation_null, "estimate_fit_count", lambda size: 40)
    values = np.random.default_rng(0).normal(size=(80, 30))
    values[1:, 8:16] += 2 * values[:-1, :8]
    dataset = Dataset(values, generate_gene_names(30), Timeline(np.arange(80.0), np.zeros(80, int)))
    inference = create_inference("weave")
    edges = fit_and_rank(inference, dataset)
    is_significant = permutation_null.compute_edge_q_values(inference, dataset, edges) <= 0.05
    assert np.sum((edges.columns == edges.rows + 8)[is_significant]) == 8
    assert is_significant.sum() <= 10


@pytest.mark.parametrize(("sample_count", "gene_count"), [(3, 2), (3, 50), (4, 3), (200, 2)])
def test_degenerate_data_sets_have_valid_q_values(monkeypatch, fit_and_rank, sample_count, gene_count):
    monkeypatch.setattr(permutation_null, "estimate_fit_count", lambda size: 3)
    values = np.random.default_rng(0).normal(size=(sample_count, gene_count))
    values[:, 1] = values[:, 0]
    values[:, 2:3] = 7
    dataset = Dataset(values, generate_gene_names(gene_count))
    inference = create_inference("correlation")
    q_values = permutation_null.compute_edge_q_values(inference, dataset, fit_and_rank(inference, dataset))
    assert ((q_values > 0) & (q_values <= 1)).all()


def test_empty_network_has_no_q_values(linked_dataset, fit_and_rank):
    dataset = replace(linked_dataset, values=np.ones((20, 12)))
    inference = create_inference("correlation")
    edges = fit_and_rank(inference, dataset)
    assert permutation_null.compute_edge_q_values(inference, dataset, edges).shape == (0,)


def test_description_names_the_fit_count_and_permutation_scheme(linked_dataset):
    series = replace(linked_dataset, timeline=Timeline(np.arange(60.0), np.zeros(60, int)))
    assert "90 times" in permutation_null.describe_q_values(linked_dataset)
    assert "one by one" in permutation_null.describe_q_values(linked_dataset)
    assert "stretches" in permutation_null.describe_q_values(series)


def test_gene_halves_keep_linked_genes_together():
    gene_groups = group_linked_genes(np.array([[0, 2], [1, 3]]), 12)
    assert len(set(gene_groups)) == 10
    halves = np.array([draw_gene_half(gene_groups, np.random.default_rng(seed)) for seed in range(30)])
    assert (halves[:, [0, 2]] == halves[:, [1, 3]]).all()
    assert set(halves.sum(axis=1)) <= {6, 7}
    assert (halves[:, 0] != halves[:, 2]).any()


@pytest.mark.parametrize("gene_count", [2, 3, 9])
def test_fully_linked_genes_are_still_split(gene_count):
    gene_groups = group_linked_genes(np.array(np.triu_indices(gene_count, 1)), gene_count)
    for seed in range(10):
        assert 0 < draw_gene_half(gene_groups, np.random.default_rng(seed)).sum() < gene_count
