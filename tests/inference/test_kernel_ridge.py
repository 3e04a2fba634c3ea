"""The kernel ridge smoother and the logistic model that prior learning is built from."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from genewire.core.dataset import Dataset, generate_gene_names
from genewire.inference import kernel_ridge
from genewire.inference.ceiling_logistic import CeilingLogisticModel
from genewire.inference.kernel_ridge import (
    KernelRidgeSmoother,
    compute_gene_embedding,
    evaluate_kernel,
    find_nearest_genes,
    normalize_embedding,
)


@pytest.mark.parametrize("is_linear", [True, False])
def test_closed_form_holdout_predictions_match_refitting(is_linear):
    rng = np.random.default_rng(0)
    labelled_count = 30
    embedding = normalize_embedding(rng.normal(size=(40, 8)))
    labels = rng.random((2, labelled_count)).astype(np.float32)
    neighbors = find_nearest_genes(embedding[:labelled_count], 3)
    if is_linear:
        smoother = KernelRidgeSmoother.from_linear_kernel(embedding, neighbors, 0.7)
        model = Ridge(0.7, fit_intercept=False)
    else:
        smoother = KernelRidgeSmoother.from_nonlinear_kernel(
            embedding, neighbors, 0.7, landmark_count=labelled_count
        )
        model = KernelRidge(alpha=0.7, kernel=lambda a, b: evaluate_kernel(a @ b))

    def predict_by_refitting(gene, excluded_genes):
        training_genes = np.setdiff1d(np.arange(labelled_count), excluded_genes)
        return model.fit(embedding[training_genes], labels[:, training_genes].T).predict(embedding[[gene]])[0]

    for gene in (0, 17, 35):
        assert smoother.predict(labels, held_out=False)[:, gene] == pytest.approx(
            predict_by_refitting(gene, [gene]), abs=2e-3
        )
    for gene in (0, 17):
        assert list(neighbors[gene]) == list(np.argsort(-embedding[:labelled_count] @ embedding[gene])[:4])
        expected = predict_by_refitting(gene, neighbors[gene])
        assert smoother.predict(labels, held_out=True)[:, gene] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("sample_count", "gene_count"), [(50, 60), (10, 60), (50, 10)])
def test_gene_embedding_matches_svd_for_each_solver(sample_count, gene_count, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MAX_COMPONENT_COUNT", 10)
    rng = np.random.default_rng(0)
    values = rng.normal(size=(sample_count, 10)) @ rng.normal(size=(10, gene_count))
    values += 0.01 * rng.normal(size=values.shape)
    loadings, singular_values, _ = np.linalg.svd(normalize_embedding((values - values.mean(axis=0)).T))
    variances = singular_values[:10] ** 2
    expected = normalize_embedding(loadings[:, :10] * np.sqrt(variances / (variances + variances.mean())))
    embedding = compute_gene_embedding(Dataset(values, generate_gene_names(gene_count)))
    assert embedding @ embedding.T == pytest.approx(expected @ expected.T, abs=1e-3)


def test_ceiling_logistic_recovers_parameters_and_respects_bounds():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2, 30_000))
    labels = rng.random(30_000) < 0.8 * expit(-1 + 3 * features[0] - features[1])
    model = CeilingLogisticModel.fit(features, labels, np.ones(30_000), [True, False])
    assert [model.intercept, *model.slopes] == pytest.approx([-1, 3, -1], abs=0.15)
    assert model.ceiling == pytest.approx(0.8, abs=0.02)
    assert 0 < CeilingLogisticModel.fit(features, labels, np.ones(30_000), [True, True]).slopes[1] < 0.02
