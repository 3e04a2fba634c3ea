"""With real links among structured samples, q <= 0.05 must mean at most 5% false pairs."""

import numpy as np
import pytest
from scipy import stats

from genewire.analysis import permutation_null
from genewire.analysis.components import standardize_genes
from genewire.analysis.conditional_tests import (
    RIDGE_PENALTY,
    compute_partial_correlation_factors,
    compute_partial_p_values,
    compute_rank_scores,
    find_sample_clusters,
)
from genewire.analysis.links import compute_pair_q_values, find_distinct_pairs
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.inference.run import Inference

SAMPLE_COUNT = 60
GENE_COUNT = 100
LINK_COUNT = 15


def simulate_unlinked_genes(design, rng):
    rows = np.arange(SAMPLE_COUNT)
    noise = rng.normal(size=(SAMPLE_COUNT, GENE_COUNT))
    if design == "partial batch":
        return noise + np.outer(rows % 2, rng.normal(0, 3, GENE_COUNT) * (rng.random(GENE_COUNT) < 1 / 3))
    if design == "rhythm":
        phases = rows[:, None] * np.pi / 3 + rng.uniform(0, 2 * np.pi, GENE_COUNT)
        return noise + np.sin(phases) * rng.exponential(size=GENE_COUNT)
    return noise / 2 + rng.standard_t(2.5, noise.shape)[rows // 2]


def find_significant_pairs(values, method, seed=0, **parameters):
    dataset = Dataset(values, generate_gene_names(values.shape[1]))
    inference = Inference.from_settings(method, parameters, seed=seed, cores=1)
    [scores] = inference.fit([(dataset, seed)])
    ranked = scores.rank_edges()
    is_significant = permutation_null.compute_edge_q_values(inference, dataset, ranked) <= 0.05
    return set(map(frozenset, zip(ranked.rows[is_significant], ranked.columns[is_significant], strict=True)))


@pytest.fixture
def reduced_fit_count(monkeypatch):
    monkeypatch.setattr(permutation_null, "estimate_fit_count", lambda size: 20)


@pytest.mark.parametrize("method", ["weave", "correlation"])
def test_false_discovery_proportion_is_bounded_with_gene_specific_structure(reduced_fit_count, method):
    false_proportions = {}
    recalls = []
    for design in ("partial batch", "rhythm", "heavy tails"):
        for seed in range(4):
            rng = np.random.default_rng(seed)
            values = stats.zscore(simulate_unlinked_genes(design, rng))
            regulators, targets = rng.choice(GENE_COUNT, (2, LINK_COUNT), replace=False)
            values[:, targets] += 1.5 * values[:, regulators]
            links = set(map(frozenset, zip(regulators, targets, strict=True)))
            pairs = find_significant_pairs(values, method, seed)
            false_proportions.setdefault(design, []).append(len(pairs - links) / max(len(pairs), 1))
            recalls.append(len(pairs & links) / LINK_COUNT)
    design_means = np.mean(list(false_proportions.values()), axis=1)
    assert design_means.max() <= 0.12  # the bound for any one design; these three are the hardest
    assert np.mean(recalls) >= 0.85


def test_non_monotonic_links_are_significant(reduced_fit_count):
    values = np.random.default_rng(0).normal(size=(200, 40))
    values[:, 5:10] += 2 * values[:, :5] ** 2
    values[:, 11] += 2 * values[:, 10]
    pairs = find_significant_pairs(values, "aracne", estimator="empirical")
    assert pairs >= {frozenset((gene, gene + 5)) for gene in range(5)}


def test_a_regulon_passes_the_pair_test_and_an_equally_large_batch_fails():
    rng = np.random.default_rng(0)
    regulated = rng.normal(size=(100, GENE_COUNT))
    batched = regulated.copy()
    regulated[:, 1:25] += 1.5 * regulated[:, :1]
    batched[:50, :25] += 4
    pairs = np.array([np.zeros(24, int), np.arange(1, 25)])
    assert compute_pair_q_values(Dataset(regulated, generate_gene_names(GENE_COUNT)), pairs).max() <= 0.05
    assert compute_pair_q_values(Dataset(batched, generate_gene_names(GENE_COUNT)), pairs).min() > 0.05


def test_three_batches_are_clusters_and_a_continuous_factor_is_not():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(SAMPLE_COUNT, GENE_COUNT))
    batches = np.arange(SAMPLE_COUNT) % 3
    clusters = find_sample_clusters(standardize_genes(noise + rng.normal(size=(3, GENE_COUNT))[batches]))
    assert sorted(batches[rows].tolist() for rows in clusters) == [[batch] * 20 for batch in range(3)]
    assert len(find_sample_clusters(standardize_genes(noise + rng.normal(size=(SAMPLE_COUNT, 1))))) == 1


def test_rank_scores_equal_standardized_van_der_waerden_scores():
    values = np.random.default_rng(0).poisson(2, (30, 5)).astype(float)
    expected = stats.zscore(stats.norm.ppf(stats.rankdata(values, axis=0) / 31)).T / np.sqrt(30)
    assert compute_rank_scores(values) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("sample_count", "gene_count"), [(40, 10), (10, 40)])
def test_factors_give_the_partial_correlations_of_the_ridge_precision_matrix(sample_count, gene_count):
    standardized = compute_rank_scores(np.random.default_rng(0).normal(size=(sample_count, gene_count)))
    ridge = RIDGE_PENALTY * max(gene_count / sample_count, 1)
    precision = np.linalg.inv(np.corrcoef(standardized) + ridge * np.eye(gene_count))
    expected = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    factors = compute_partial_correlation_factors(standardized)
    pairs = np.triu_indices(gene_count, 1)
    assert (factors @ factors.T)[pairs] == pytest.approx(expected[pairs], abs=1e-5)


@pytest.mark.parametrize("replicate_count", [1, 3])
def test_partial_p_values_of_independent_genes_are_uniform(replicate_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, 120)).repeat(replicate_count, axis=0)
    standardized = compute_rank_scores(values + rng.normal(0, 0.2, values.shape))
    p_values = compute_partial_p_values(standardized, np.array(np.triu_indices(120, 1)), np.arange(120))
    assert stats.kstest(p_values, "uniform").statistic < 0.02


def test_cutoff_q_values_are_at_least_benjamini_hochberg_and_equal_it_for_a_constant_local_rate():
    p_values = np.sort(np.random.default_rng(0).beta(0.3, 1, 200))
    q_values = permutation_null.compute_cutoff_q_values(200 * p_values, np.zeros(200))
    assert (q_values >= stats.false_discovery_control(p_values) - 1e-12).all()
    assert permutation_null.compute_cutoff_q_values(0.03 * np.arange(1, 201), np.zeros(200)) == pytest.approx(
        0.03
    )


def test_strong_links_do_not_make_a_noise_pair_significant():
    # The false discovery rate of the last cutoff is 0.7 / 16 < 0.05, but its last pair is 68% noise.
    q_values = permutation_null.compute_cutoff_q_values(np.append(np.full(15, 0.02), 0.7), np.zeros(16))
    assert q_values[:15] == pytest.approx(0.02 / 15)
    assert q_values[15] == pytest.approx(0.68 / permutation_null.MAX_LOCAL_FDR_RATIO)


def test_both_directions_of_a_pair_share_one_index():
    first_indices, pair_indices = find_distinct_pairs(np.array([[5, 0, 2, 1, 3], [2, 1, 5, 0, 0]]))
    assert first_indices.tolist() == [0, 1, 4]
    assert pair_indices.tolist() == [0, 1, 0, 1, 2]
