"""Weave on data that is read in blocks of samples."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem

from genewire.core.sparse_matrix import SparseExpression
from genewire.methods.kernels import streaming, weave_evidence


@pytest.fixture
def enable_streaming(monkeypatch):
    """Return a function that lowers the size limits, so that small data takes the streaming paths."""

    def lower_limits():
        monkeypatch.setattr(weave_evidence, "MAX_FULL_PCA_RANK", 100)
        monkeypatch.setattr(weave_evidence, "LEADING_COMPONENT_COUNT", 64)
        monkeypatch.setattr(streaming, "SAMPLES_PER_BLOCK", 300)
        monkeypatch.setattr(streaming, "INITIAL_SAMPLE_COUNT", 100)

    return lower_limits


def simulate_cells(sample_count, gene_count):
    """Return log counts with four strong programmes, regulons of every 40th gene, and a constant gene."""
    rng = np.random.default_rng(0)
    regulon_signal = rng.normal(0, 0.7, (sample_count, 40))[:, np.arange(gene_count) % 40]
    counts = rng.poisson(
        np.exp(regulon_signal + rng.normal(size=(sample_count, 4)) @ rng.normal(0, 0.5, (4, gene_count)))
    )
    counts[:, -1] = 0
    return np.log2(1 + counts, dtype=np.float32)


def to_sparse_problem(problem):
    sparse_values = SparseExpression.from_values(problem.expression.values)
    return replace(problem, expression=replace(problem.expression, values=sparse_values))


@pytest.mark.parametrize("shape", [(60, 300), (700, 60), (700, 300)])
def test_scores_are_independent_of_storage_and_core_count(enable_streaming, shape):
    enable_streaming()
    problem = make_problem(simulate_cells(*shape), regulators=np.arange(10))
    fractions = []
    dense_scores = fit_raw_scores("weave", problem)
    sparse_scores = fit_raw_scores("weave", to_sparse_problem(problem))
    np.testing.assert_allclose(sparse_scores, dense_scores, rtol=1e-3, atol=1e-5 * dense_scores.max())
    threaded_scores = fit_raw_scores(
        "weave", to_sparse_problem(replace(problem, cores=3, progress=fractions.append))
    )
    np.testing.assert_array_equal(threaded_scores, sparse_scores)
    assert sum(fractions) == pytest.approx(1)


def test_streamed_full_pca_matches_in_memory_scores(enable_streaming):
    problem = make_problem(simulate_cells(700, 60))
    exact_scores = fit_raw_scores("weave", problem)
    enable_streaming()
    np.testing.assert_allclose(fit_raw_scores("weave", problem), exact_scores, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("sparsity", ["auto", 1])
def test_truncated_pca_approximates_full_pca(enable_streaming, sparsity):
    problem = make_problem(simulate_cells(700, 400), regulators=np.arange(10))
    exact_scores = fit_raw_scores("weave", problem, sparsity=sparsity)
    enable_streaming()
    scores = fit_raw_scores("weave", problem, sparsity=sparsity)
    assert np.corrcoef(scores.ravel(), exact_scores.ravel())[0, 1] > 0.99


@pytest.mark.parametrize(("gene_count", "is_streamed"), [(60, False), (60, True), (120, True)])
def test_outlier_cell_gives_no_strong_edge(enable_streaming, gene_count, is_streamed):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.02, (2000, gene_count))
    counts[:, [0, 2]] += rng.poisson(0.3 * np.exp(rng.normal(0, 0.7, (2000, 1))), (2000, 2))
    counts[0, [1, 3]] = 100
    problem = make_problem(np.log2(1 + counts), regulators=np.arange(2))
    if is_streamed:
        enable_streaming()
    bulk_scores, cell_scores = (fit_raw_scores("weave", problem, cells=cells) for cells in (0, "auto"))
    assert bulk_scores[1, 3] > bulk_scores[0, 2] / 2
    assert cell_scores[1, 3] < cell_scores[0, 2] / 10


@pytest.mark.parametrize("gene_count", [60, 120])
@pytest.mark.parametrize("variable_count", [0, 1, 3])
def test_constant_genes_score_zero(enable_streaming, gene_count, variable_count):
    enable_streaming()
    values = np.full((150, gene_count), 0.1)
    values[:, :variable_count] = simulate_cells(150, 4)[:, :variable_count]
    scores = fit_raw_scores("weave", make_problem(values))
    assert np.isfinite(scores).all()
    assert not scores[variable_count:].any()
    assert not scores[:, variable_count:].any()


@pytest.mark.parametrize("original_sample_count, component_count", [(100, 89), (101, 64)])
def test_refit_of_truncated_data_keeps_regulator_correlations(
    enable_streaming, original_sample_count, component_count
):
    enable_streaming()
    problem = make_problem(simulate_cells(90, 300), regulators=np.arange(10))
    exact = weave_evidence.whiten(problem, 30, 0).embedding
    refit = replace(problem, original_sample_count=original_sample_count)
    embedding, _, residual_correlations = weave_evidence.whiten(refit, 30, 0)
    assert embedding.shape[1] == component_count
    correlations = embedding[:10] @ embedding.T + (
        0 if residual_correlations is None else residual_correlations
    )
    np.testing.assert_allclose(correlations, exact[:10] @ exact.T, atol=1e-12)
