from dataclasses import replace

import numpy as np
import pytest

from genewire._util.errors import GenewireError
from genewire.analysis.instability import compute_instability, compute_method_agreement
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.core.scores import Scores
from genewire.inference.run import Inference


def compute_instability_by_source(inference, dataset):
    return {row["source"]: row["instability"] for row in compute_instability(inference, dataset)}


def build_scores(edges, directed, genes="abcd"):
    matrix = np.zeros((4, 4))
    for row, column, score in edges:
        matrix[row, column] = score
    return Scores(matrix, np.arange(4), tuple(genes), directed, True)


def test_deterministic_method_varies_only_with_samples_and_normalization(linked_dataset):
    instability = compute_instability_by_source(Inference.from_settings("clr", {}, cores=1), linked_dataset)
    assert instability["seed"] == 0
    assert 0 < instability["samples"] < 1
    assert 0 < instability["normalization"] <= 1 / 3  # of the three others, only discretising changes ranks


def test_subsampled_targets_approximate_the_instability_of_all_genes(monkeypatch):
    rng = np.random.default_rng(0)
    regulators = rng.normal(size=(40, 20))
    values = np.hstack([regulators, regulators.repeat(100, axis=1) / 2 + rng.normal(size=(40, 2000))])
    dataset = Dataset(values, generate_gene_names(2020), regulators=np.arange(20))
    inference = Inference.from_settings("clr", {})
    expected = compute_instability_by_source(inference, dataset)
    monkeypatch.setattr("genewire.analysis.instability.SAMPLED_TARGET_COUNT", 500)
    subsampled = compute_instability_by_source(inference, dataset)
    assert subsampled != expected
    assert subsampled == pytest.approx(expected, abs=0.05)


def test_random_scores_vary_only_with_the_seed(linked_dataset):
    def draw_random_scores(problem, **parameters):
        return np.random.default_rng(problem.seed).random((12, 12)) * (1 - np.eye(12))

    inference = Inference.from_settings("clr", {}, cores=1)
    instability = compute_instability_by_source(
        replace(inference, method=replace(inference.method, fit=draw_random_scores, stochastic=True)),
        linked_dataset,
    )
    assert instability == {"seed": pytest.approx(0.75, abs=0.15), "samples": 0, "normalization": 0}


def test_agreement_uses_unordered_pairs_and_ignores_signs():
    networks = {
        "both ways": build_scores([(0, 1, 5), (1, 0, 4), (3, 2, -3), (0, 2, 1)], directed=True),
        "undirected": build_scores([(2, 3, 2), (3, 2, 2), (0, 3, 1), (3, 0, 1)], directed=False),
        "empty": build_scores([], directed=True),
    }
    assert compute_method_agreement(networks, 2).to_numpy().tolist() == [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]]
    with pytest.raises(GenewireError, match="same genes"):
        compute_method_agreement({**networks, "other": build_scores([], True, "abce")}, 2)
