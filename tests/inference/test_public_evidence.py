"""The `evidence` column, the ranking with public evidence, and the lists of new targets."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from organism_mirror import FACTORS, GENES, MOUSE_GENES, TARGETS, get_targets, simulate_expression
from scipy import sparse, stats

import genewire
from genewire.analysis.evidence_ranking import rerank_edges
from genewire.core.dataset import Dataset
from genewire.core.evidence import format_evidence
from genewire.core.scores import Scores
from genewire.inference.kernel_ridge import compute_gene_components
from genewire.inference.network import read_network
from genewire.inference.public_evidence import (
    compute_dispersions,
    compute_responsiveness,
    compute_target_similarities,
)
from genewire.inference.surprisal import compute_row_surprisals
from genewire.io.organisms import load_organism

pytestmark = pytest.mark.usefixtures("organism_mirror")

ALL_KINDS = "literature, binding, motif, co-expression"
ENDPOINTS = ["regulator", "target"]
PUBLIC_EDGES = {(factor, target) for index, factor in enumerate(FACTORS) for target in get_targets(index)}


def get_pairs(edges):
    return set(zip(edges.regulator, edges.target, strict=True))


def test_flags_are_formatted_in_a_fixed_order():
    assert format_evidence(np.array([0, 5, 8, 15])).tolist() == [
        "",
        "literature, motif",
        "co-expression",
        ALL_KINDS,
    ]


@pytest.mark.parametrize("method", ["weave", "correlation"])
def test_evidence_marks_exactly_the_public_edges_and_keeps_the_signs(method):
    edges = genewire.infer(simulate_expression(), method, organism="human").edges()
    assert set(edges.evidence) == {"", ALL_KINDS}
    assert get_pairs(edges[edges.evidence != ""]) == PUBLIC_EDGES
    assert get_pairs(edges.head(len(PUBLIC_EDGES))) == PUBLIC_EDGES
    plain_edges = genewire.infer(simulate_expression(), method, regulators=FACTORS).edges()
    assert "evidence" not in plain_edges
    merged = plain_edges.merge(edges, on=ENDPOINTS)
    assert len(merged) == len(plain_edges)
    assert (merged.sign_x == merged.sign_y).all()


def test_mouse_literature_is_the_mouse_collectri():
    edges = genewire.infer(simulate_expression(MOUSE_GENES), organism="mouse").edges()
    literature_edges = edges[edges.evidence.str.contains("literature")]
    assert get_pairs(literature_edges) == get_pairs(load_organism("mouse").collectri)
    assert (edges[edges.regulator == "Trp53"].evidence == ALL_KINDS).sum() == len(get_targets(0))


def test_data_ranks_targets_with_equal_evidence():
    expression = simulate_expression()
    unrelated_targets = get_targets(0)[:3]
    expression[unrelated_targets] = np.random.default_rng(1).normal(size=(len(expression), 3))
    edges = genewire.infer(expression, organism="human").edges()
    public_targets = edges[(edges.regulator == FACTORS[0]) & (edges.evidence != "")].target
    assert set(public_targets.tail(3)) == set(unrelated_targets)


def test_ranking_ignores_the_order_of_genes_and_samples():
    expression = simulate_expression()
    expected = genewire.infer(expression, organism="human").matrix
    np.testing.assert_allclose(genewire.infer(expression.iloc[::-1, ::-1], organism="human").matrix, expected)


def test_learned_probabilities_are_kept_beside_the_ranking_by_evidence(tmp_path):
    prior = pd.DataFrame(sorted(PUBLIC_EDGES), columns=ENDPOINTS)
    expected = genewire.infer(simulate_expression(), regulators=FACTORS, prior=prior)
    network = genewire.infer(simulate_expression(), organism="human", prior=prior)
    assert network.is_ranked_by_evidence
    edges = network.edges()
    assert get_pairs(edges.head(len(PUBLIC_EDGES))) == PUBLIC_EDGES
    merged = edges.merge(expected.edges(), on=[*ENDPOINTS, "sign", "known", "probability"])
    assert len(merged) == len(edges)
    assert not get_pairs(expected.new_targets(None)) & PUBLIC_EDGES
    pd.testing.assert_frame_equal(network.regulons(), expected.regulons())
    network.write(tmp_path / "edges.h5")
    pd.testing.assert_frame_equal(read_network(tmp_path / "edges.h5").edges(), edges)


def test_perturbation_scores_are_not_reranked():
    expression = simulate_expression()
    expression.iloc[:5, 0] -= 10
    labels = [FACTORS[0]] * 5 + [None] * 25
    expected = genewire.infer(expression, regulators=FACTORS, perturbed=labels).edges()
    edges = genewire.infer(expression, organism="human", perturbed=labels).edges()
    pd.testing.assert_frame_equal(edges.drop(columns="evidence"), expected)


def test_evidence_is_written_to_each_format(tmp_path):
    network = genewire.infer(simulate_expression(), organism="human")
    edges = network.edges()
    for suffix in "tsv", "csv", "h5", "graphml":
        network.write(tmp_path / f"edges.{suffix}")
    assert pd.read_table(tmp_path / "edges.tsv").evidence.fillna("").tolist() == edges.evidence.tolist()
    assert pd.read_csv(tmp_path / "edges.csv").evidence.fillna("").tolist() == edges.evidence.tolist()
    pd.testing.assert_frame_equal(read_network(tmp_path / "edges.h5").edges(), edges)
    assert nx.read_graphml(tmp_path / "edges.graphml").edges["IRF1", TARGETS[0]]["evidence"] == ALL_KINDS
    assert network.select_genes(["IRF1", TARGETS[0]]).edges().evidence.tolist() == [ALL_KINDS]


def test_new_targets_are_each_regulators_best_without_literature(tmp_path):
    network = genewire.infer(simulate_expression(), organism="human")
    edges = network.edges()
    expected = edges[~edges.evidence.str.contains("literature")].groupby("regulator").head(3)
    new_targets = network.new_targets(3)
    assert get_pairs(new_targets) == get_pairs(expected)
    assert new_targets.target_rank.tolist() == np.repeat([1, 2, 3], len(FACTORS)).tolist()
    network.write(tmp_path / "new.tsv", "new-targets", top=3)
    columns = [*ENDPOINTS, "sign", "target_rank"]
    assert (
        pd.read_table(tmp_path / "new.tsv")[columns].values.tolist() == new_targets[columns].values.tolist()
    )
    with pytest.raises(genewire.GenewireError, match="top must be"):
        network.new_targets(0)


def test_analysis_statistics_do_not_depend_on_evidence(tmp_path):
    expression = simulate_expression()[GENES[:72]]
    expected = genewire.analyze(expression, regulators=FACTORS, subsamples=50)
    analysis = genewire.analyze(expression, organism="human", subsamples=50, output_directory=tmp_path)
    columns = [*ENDPOINTS, "support", "q_value", "selected"]
    pd.testing.assert_frame_equal(
        analysis.edges()[columns].sort_values(ENDPOINTS, ignore_index=True),
        expected.edges()[columns].sort_values(ENDPOINTS, ignore_index=True),
    )
    written_edges = pd.read_table(tmp_path / "edges.tsv").fillna({"evidence": ""})
    columns = [*ENDPOINTS, "evidence", "selected"]
    assert written_edges[columns].values.tolist() == analysis.edges()[columns].values.tolist()
    assert written_edges.selected.any()
    assert not analysis.new_targets().evidence.str.contains("literature").any()
    assert 'id="new-targets-by-regulator"' in (tmp_path / "report.html").read_text()


def test_selected_edges_beyond_top_are_kept():
    genes = ("A", "B", "C", "D")
    expression_scores = Scores(np.array([[0.0, 3, 2, 1]]), np.array([0]), genes, True, True)
    expression_edges = expression_scores.edges(2).assign(
        support=[1, 0.5], q_value=[0.01, 0.2], selected=[True, False], via=None
    )
    network = Scores(np.array([[0.0, 1, 2, 3]]), np.array([0]), genes, True, True)
    edges = rerank_edges(network, expression_edges, top=2)
    assert edges[["target", "support", "q_value", "selected"]].values.tolist() == [
        ["D", 0, 1, False],
        ["C", 0.5, 0.2, False],
        ["B", 1, 0.01, True],
    ]


def test_probable_edges_beyond_top_are_kept():
    genes = ("A", "B", "C", "D")
    network = Scores(np.array([[0.0, 1, 2, 3]]), np.array([0]), genes, True, False, calibrated=True)
    expression_edges = (
        network.rank_by_probability().edges().assign(support=1, q_value=0, selected=True, via=None)
    )
    prior = pd.DataFrame({"regulator": ["A"], "target": ["C"]})
    network = replace(network, prior=prior, probabilities=np.array([[0, 0.6, 0.4, 0.1]]))
    edges = rerank_edges(network, expression_edges, top=1)
    assert edges[["target", "probability", "selected"]].values.tolist() == [
        ["D", 0.1, False],
        ["B", 0.6, True],
    ]


def test_responsiveness_counts_shared_variance_and_not_noise():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 600))
    values[:, 1:21] += 2 * rng.normal(size=(400, 1))
    values[:, 0] *= np.sqrt(5)
    values += rng.uniform(0, 100, 600)
    dataset = Dataset(values, tuple(map(str, range(600))))
    responsiveness = compute_responsiveness(dataset, compute_gene_components(dataset))
    assert responsiveness[1:21] == pytest.approx(3 * (1 - 20 / 400) * np.log(20))
    assert responsiveness[0] < responsiveness[1:21].min() - 2
    small_dataset = Dataset(values[:12], dataset.genes)
    assert not compute_responsiveness(small_dataset, compute_gene_components(small_dataset)).any()


def test_row_surprisals_match_scipy_ranks():
    values = np.random.default_rng(0).integers(5, size=(3, 20)).astype(float)
    expected = -np.log((stats.rankdata(-values, axis=1) - 0.5) / 20)
    np.testing.assert_allclose(compute_row_surprisals(values), expected)


def test_target_similarity_leaves_the_gene_itself_out():
    rng = np.random.default_rng(0)
    embedding = rng.normal(size=(20, 4))
    embedding /= np.linalg.norm(embedding, axis=1, keepdims=True)
    library_scores = sparse.random(3, 20, 0.3, random_state=0).toarray()
    kernel = embedding @ embedding.T
    np.fill_diagonal(kernel, 0)
    expected = (library_scores - library_scores.mean(axis=1, keepdims=True)) @ kernel
    np.testing.assert_allclose(compute_target_similarities(library_scores, embedding), expected, atol=1e-12)


def test_dispersion_removes_the_trend_of_variance_with_mean():
    rng = np.random.default_rng(0)
    means = rng.uniform(1, 100, 2000)
    means[7] = 20
    standard_deviations = np.sqrt(means)
    standard_deviations[7] *= 2
    values = means + standard_deviations * stats.zscore(rng.normal(size=(10, 2000)))
    dispersions = compute_dispersions(Dataset(values, tuple(map(str, range(2000)))))
    assert dispersions.argmax() == 7
    assert dispersions[7] == pytest.approx(np.log(4), abs=0.01)
