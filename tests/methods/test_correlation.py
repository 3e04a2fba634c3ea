"""Correlation and partial correlation, against NumPy and the published formulas."""

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem
from scipy.stats import rankdata


def simulate_two_factor_values(sample_count, gene_count):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(sample_count, gene_count))
    return noise + rng.normal(size=(sample_count, 2)) @ rng.normal(size=(2, gene_count))


def compute_reference_partial_correlation(values, regulators):
    """Apply Schäfer and Strimmer's formulas pair by pair, with one matrix inversion per gene."""
    sample_count, gene_count = values.shape
    z_scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    correlation = np.corrcoef(values.T)
    pairs = {tuple(sorted((i, j))) for i in regulators for j in range(gene_count) if i != j}
    product_variance = sum(np.var(z_scores[:, i] * z_scores[:, j]) for i, j in pairs)
    correlation_variance = product_variance * sample_count**2 / (sample_count - 1) ** 3
    shrinkage = min(1, correlation_variance / sum(correlation[pair] ** 2 for pair in pairs))
    shrunk_correlation = (1 - shrinkage) * correlation + shrinkage * np.eye(gene_count)
    scores = np.zeros((len(regulators), gene_count))
    for gene in range(gene_count):
        members = [*regulators, gene] if gene not in regulators else list(regulators)
        precision = np.linalg.inv(shrunk_correlation[np.ix_(members, members)])
        index = members.index(gene)
        scales = np.sqrt(np.diag(precision))
        scores[:, gene] = (-precision[index] / scales[index] / scales)[: len(regulators)]
    scores[range(len(regulators)), regulators] = 0
    return scores


@pytest.mark.parametrize("estimator", ["pearson", "spearman"])
def test_correlation_matches_numpy_with_ties_and_multiple_tiles(estimator):
    values = simulate_two_factor_values(40, 300).round(1)
    regulators = np.arange(5, 295)
    expected = np.corrcoef((rankdata(values, axis=0) if estimator == "spearman" else values).T)
    np.fill_diagonal(expected, 0)
    scores = fit_raw_scores("correlation", make_problem(values, regulators=regulators), estimator=estimator)
    np.testing.assert_allclose(scores, expected[regulators], atol=1e-12)


@pytest.mark.parametrize("estimator", ["pearson", "spearman"])
@pytest.mark.parametrize(
    ("sample_count", "gene_count", "regulators"),
    [(60, 8, range(8)), (10, 25, range(25)), (30, 20, [1, 4, 9]), (8, 30, range(3, 18)), (20, 5, [2])],
)
def test_partial_correlation_matches_reference(sample_count, gene_count, regulators, estimator):
    values = simulate_two_factor_values(sample_count, gene_count)
    transformed_values = rankdata(values, axis=0) if estimator == "spearman" else values
    expected = compute_reference_partial_correlation(transformed_values, list(regulators))
    problem = make_problem(values, regulators=np.array(regulators))
    scores = fit_raw_scores("partial_correlation", problem, estimator=estimator)
    assert np.abs(expected).max() > 0.05
    np.testing.assert_allclose(scores, expected, atol=1e-10)


def test_chain_endpoints_have_zero_partial_correlation():
    problem = make_problem(np.random.default_rng(0).normal(size=(5000, 3)).cumsum(axis=1) * [1, -1, 1])
    assert fit_raw_scores("correlation", problem)[0, 2] > 0.5
    scores = fit_raw_scores("partial_correlation", problem)
    np.testing.assert_allclose(scores[[0, 1, 0], [1, 2, 2]], [-0.5, -(0.5**0.5), 0], atol=0.04)


@pytest.mark.parametrize("method", ["correlation", "partial_correlation"])
@pytest.mark.parametrize("sample_count", [3, 4, 50])
def test_collinear_and_constant_genes_give_finite_symmetric_scores(method, sample_count):
    values = simulate_two_factor_values(sample_count, 6)
    values[:, 1] = -2 * values[:, 0]
    values[:, 2] = 7
    scores = fit_raw_scores(method, make_problem(values))
    assert np.abs(scores).max() <= 1
    assert not scores[2].any()
    np.testing.assert_allclose(scores, scores.T, atol=1e-9)


@pytest.mark.parametrize("method", ["correlation", "partial_correlation"])
def test_scores_are_independent_of_core_count_and_progress_sums_to_one(method):
    values = simulate_two_factor_values(30, 600)
    fractions = []
    scores = fit_raw_scores(method, make_problem(values, cores=3, progress=fractions.append))
    np.testing.assert_array_equal(scores, fit_raw_scores(method, make_problem(values)))
    assert sum(fractions) == pytest.approx(1)
