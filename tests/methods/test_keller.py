"""KELLER on steady states and on time series."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem
from sklearn.linear_model import LogisticRegression

from genewire.core.dataset import Timeline
from genewire.methods import get_method
from genewire.methods.keller import compute_kernel_weights
from genewire.methods.normalization import NORMALIZATIONS

normalize = NORMALIZATIONS[get_method("keller").normalization]


def draw_signed_tree(gene_count, rng):
    """Return a signed adjacency in which each gene's one parent precedes it in a random order."""
    order = rng.permutation(gene_count)
    adjacency = np.zeros((gene_count, gene_count))
    for index in range(1, gene_count):
        adjacency[order[rng.integers(index)], order[index]] = rng.choice([-1, 1])
    return adjacency


def sample_tree_model(tree, sample_count, rng):
    """Return Gaussian samples whose conditional dependencies are exactly the tree's edges."""
    return rng.normal(size=(sample_count, len(tree))) @ np.linalg.inv(np.eye(len(tree)) - 0.7 * tree)


def compute_mcc(scores, tree):
    pairs = np.triu_indices(len(tree), 1)
    is_selected = np.maximum(np.abs(scores), np.abs(scores.T)) > 1e-3
    return np.corrcoef(is_selected[pairs], (tree + tree.T)[pairs] != 0)[0, 1]


def simulate_steady_state(sample_count, gene_count, seed=0):
    rng = np.random.default_rng(seed)
    tree = draw_signed_tree(gene_count, rng)
    return normalize(sample_tree_model(tree, sample_count, rng)), tree


def simulate_network_switch(seed, gene_count=20, time_count=40, series_count=10):
    """Return time series whose network changes halfway, and the two networks."""
    rng = np.random.default_rng(seed)
    trees = draw_signed_tree(gene_count, rng), draw_signed_tree(gene_count, rng)
    values = np.vstack([sample_tree_model(tree, time_count * series_count // 2, rng) for tree in trees])
    timeline = Timeline(
        np.repeat(np.arange(time_count, dtype=float), series_count),
        np.tile(np.arange(series_count), time_count),
    )
    return make_problem(normalize(values), timeline), trees


@pytest.mark.parametrize("seed", range(3))
def test_default_recovers_tree_and_signs(seed):
    values, tree = simulate_steady_state(200, 30, seed)
    scores = fit_raw_scores("keller", make_problem(values))
    assert compute_mcc(scores, tree) > 0.7
    assert np.all((scores + scores.T)[tree != 0] * tree[tree != 0] > 0)
    assert not scores.diagonal().any()


def test_default_selects_few_edges_in_noise():
    noise = normalize(np.random.default_rng(0).normal(size=(80, 100)))
    assert np.count_nonzero(fit_raw_scores("keller", make_problem(noise))) < 25  # of 9900


def test_default_recovers_strong_edges_from_few_samples():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(25, 20)), 5, axis=1) + 0.2 * rng.normal(size=(25, 100))
    scores = fit_raw_scores("keller", make_problem(normalize(values)))
    np.testing.assert_array_equal(scores.argmax(axis=0) // 5, np.arange(100) // 5)


def test_default_is_invariant_to_units():
    values, _ = simulate_steady_state(60, 15)
    rescaled_values = normalize((values + 5) * np.logspace(-6, 6, 15))
    expected = fit_raw_scores("keller", make_problem(values))
    np.testing.assert_allclose(fit_raw_scores("keller", make_problem(rescaled_values)), expected, atol=1e-7)


@pytest.mark.parametrize("penalty", [0.06, "bic"])
@pytest.mark.parametrize("sample_count", [12, 60])
def test_scores_are_independent_of_target_blocks_and_core_count(penalty, sample_count):
    fractions = []
    problem = make_problem(simulate_steady_state(sample_count, 80)[0], regulators=np.arange(0, 80, 2))
    expected = fit_raw_scores("keller", problem, penalty=penalty)
    threaded_scores = fit_raw_scores(
        "keller", replace(problem, cores=3, progress=fractions.append), penalty=penalty
    )
    np.testing.assert_array_equal(threaded_scores, expected)
    assert sum(fractions) == pytest.approx(1)
    block_scores = fit_raw_scores("keller", replace(problem, targets=np.arange(50, 71)), penalty=penalty)
    np.testing.assert_allclose(block_scores, expected[:, 50:71], rtol=0, atol=1e-10)
    np.testing.assert_array_equal(block_scores != 0, expected[:, 50:71] != 0)


@pytest.mark.parametrize("penalty", [0.06, "bic"])
def test_constant_gene_scores_zero_and_affects_no_other(penalty):
    values = np.sign(simulate_steady_state(60, 10)[0] + 0.5)
    scores = fit_raw_scores("keller", make_problem(np.column_stack([values, -np.ones(60)])), penalty=penalty)
    np.testing.assert_allclose(
        scores, np.pad(fit_raw_scores("keller", make_problem(values), penalty=penalty), (0, 1))
    )


@pytest.mark.parametrize("penalty", [0.06, "bic"])
def test_single_regulator_has_no_self_edge(penalty):
    values, tree = simulate_steady_state(100, 5)
    hub = np.abs(tree).sum(axis=1).argmax()
    scores = fit_raw_scores("keller", make_problem(values, regulators=np.array([hub])), penalty=penalty)
    assert scores[0, hub] == 0
    assert scores[0, tree[hub] != 0].all()


def test_kernel_weights_use_median_squared_distance_of_distinct_times():
    # Scaled, the distinct times are 0, 1/4 and 1: the squared distances are 1/16, 9/16 and 1.
    weights = compute_kernel_weights(np.array([18.0, 10, 12, 10]), "median")
    expected = np.exp(-np.array([[16, 0, 1, 0], [9, 1, 0, 1], [0, 16, 9, 16]]) / 9)
    np.testing.assert_allclose(weights, expected / expected.sum(axis=1, keepdims=True))


def test_each_time_matches_weighted_regression_over_all_series():
    rng = np.random.default_rng(0)
    values = np.sign(simulate_steady_state(90, 6)[0])
    times = rng.choice([0, 1, 2, 8, 20.0], 90)
    problem = make_problem(values, Timeline(times, rng.integers(3, size=90)))
    scores = fit_raw_scores("keller", problem, penalty=0.05, bandwidth=0.2)
    assert scores.shape == (5, 6, 6)
    for network, time in zip(scores, np.unique(times), strict=True):
        weights = np.exp(-(((times - time) / 20) ** 2) / 0.2)
        model = LogisticRegression(l1_ratio=1, C=1 / 0.05, solver="liblinear", fit_intercept=False, tol=1e-9)
        model.fit(2 * values[:, 1:], values[:, 0], sample_weight=weights / weights.sum())
        np.testing.assert_allclose(network[1:, 0], model.coef_[0], atol=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_time_varying_scores_track_network_switch(seed):
    problem, (early_tree, late_tree) = simulate_network_switch(seed)
    networks = fit_raw_scores("keller", problem)
    pooled_scores = fit_raw_scores("keller", problem, pool_times=True)
    for time, current_tree, other_tree in [
        (0, early_tree, late_tree),
        (5, early_tree, late_tree),
        (34, late_tree, early_tree),
        (39, late_tree, early_tree),
    ]:
        assert compute_mcc(networks[time], current_tree) > max(0.6, compute_mcc(pooled_scores, current_tree))
        assert compute_mcc(networks[time], other_tree) < 0.3
    matches_early_tree = [
        np.vdot(network, early_tree + early_tree.T - late_tree - late_tree.T) > 0 for network in networks
    ]
    assert all(matches_early_tree[:15])
    assert not any(matches_early_tree[25:])


def test_pooling_wide_kernel_and_single_time_match_steady_state():
    problem, _ = simulate_network_switch(0, gene_count=8, time_count=4, series_count=20)
    expected = fit_raw_scores("keller", make_problem(problem.expression.values))
    np.testing.assert_array_equal(fit_raw_scores("keller", problem, pool_times=True), expected)
    np.testing.assert_allclose(fit_raw_scores("keller", problem, bandwidth=1e12), [expected] * 4, atol=1e-7)
    single_time_problem = make_problem(problem.expression.values, Timeline(np.zeros(80), np.arange(80)))
    np.testing.assert_array_equal(fit_raw_scores("keller", single_time_problem), [expected])


@pytest.mark.parametrize("penalty", [0.06, "bic"])
def test_single_sample_kernel_converges(penalty):
    problem, _ = simulate_network_switch(0, gene_count=8, time_count=10, series_count=1)
    assert np.isfinite(fit_raw_scores("keller", problem, penalty=penalty, bandwidth=1e-9)).all()
