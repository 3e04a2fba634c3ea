"""Weave against its documented formulas, and on simulated and degenerate data."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem, make_timeline
from scipy.linalg import sqrtm
from scipy.stats import kurtosis
from sklearn.linear_model import LinearRegression
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity

from genewire.core.dataset import Timeline
from genewire.methods.kernels.weave_evidence import compute_lagged_evidence, whiten


def simulate_programmes(sample_count, gene_count, strength=1.0, seed=0):
    rng = np.random.default_rng(seed)
    programme_signal = rng.normal(size=(sample_count, 2)) @ rng.normal(size=(2, gene_count))
    return rng.normal(size=(sample_count, gene_count)) + strength * programme_signal


def simulate_cascade(sample_count, gene_count, seed=0):
    """Return a time series in which each gene regulates the next, with a lag of one step."""
    values = np.random.default_rng(seed).normal(size=(sample_count, gene_count))
    for time in range(1, sample_count):
        values[time] += 0.4 * values[time - 1]
        values[time, 1:] += 0.5 * values[time - 1, :-1]
    return values


def compute_reference_scores(values, regulators, lagged=1, lag_weight=0, cells=0):
    """Apply the formulas of weave's module docstring to full matrices, without a PCA."""
    sample_count, gene_count = values.shape
    standardized = (values - values.mean(axis=0)) / values.std(axis=0) / sample_count**0.5
    if cells:
        clip_limit = max(0.1, 3 / sample_count**0.5) / cells
        standardized = standardized.clip(-clip_limit, clip_limit)
    variable_gene_count = round(np.sum(standardized**2))  # the number of genes, unless values were clipped
    mean_squared_correlation_sum = ((standardized.T @ standardized) ** 2).sum() / variable_gene_count - 1
    null_square = 1 / (sample_count - 1)
    excess = mean_squared_correlation_sum - (variable_gene_count - 1) * null_square
    redundancy = 1 + max(0, excess / (1 - null_square))
    sparsity = min(1, 8 / redundancy)
    bulk_weight = 1 - cells
    rank_fraction = min(variable_gene_count, sample_count - 1) / variable_gene_count
    strength = (bulk_weight * redundancy + cells * 7 - 1) / 30 * rank_fraction
    whitened = np.linalg.solve(
        sqrtm(np.eye(sample_count) + strength * standardized @ standardized.T), standardized
    )
    cosines = cosine_similarity(whitened.T)
    evidence = np.where(cosines < 0, 0.8**cells * cosines, cosines) ** 2
    np.fill_diagonal(evidence, 0)

    claims = (evidence[regulators] ** (1 - lag_weight) * lagged**lag_weight) ** 2
    null_maximum = (2 * np.log(gene_count) / sample_count) ** 2
    claims /= (claims.sum(axis=0) + null_maximum) ** ((1 + bulk_weight * sparsity) / 2)
    weights = np.maximum(evidence - np.sort(evidence)[:, [-min(21, gene_count)]], 0)
    pooled = claims + (2 * bulk_weight * (1 - sparsity) + cells) * claims @ weights.T
    pooled[range(len(regulators)), regulators] = 0
    totals = pooled.sum(axis=1, keepdims=True)
    return pooled * (totals / totals.mean()) ** (bulk_weight * (3 * sparsity - 1) / 2)


@pytest.mark.parametrize(
    ("sample_count", "gene_count", "strength", "regulator_step"),
    [(30, 300, 1, 1), (30, 300, 1, 7), (80, 40, 2, 1), (50, 12, 0.3, 1), (40, 18, 9, 2)],
)
def test_scores_match_reference(sample_count, gene_count, strength, regulator_step):
    values = simulate_programmes(sample_count, gene_count, strength)
    regulators = np.arange(0, gene_count, regulator_step)
    scores = fit_raw_scores("weave", make_problem(values, regulators=regulators))
    np.testing.assert_allclose(scores, compute_reference_scores(values, regulators), rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize(("undetected_count", "cells"), [(2, 0), (3, 0.5), (4, 1), (60, 1)])
@pytest.mark.parametrize(("gene_count", "regulator_step"), [(30, 1), (150, 7)])
def test_dropout_selects_single_cell_formulas(undetected_count, cells, gene_count, regulator_step):
    values = simulate_programmes(100, gene_count)
    regulators = np.arange(0, gene_count, regulator_step)
    values = np.maximum(values, np.sort(values, axis=0)[undetected_count - 1])
    scores = fit_raw_scores("weave", make_problem(values, regulators=regulators))
    np.testing.assert_allclose(
        scores, compute_reference_scores(values, regulators, cells=cells), rtol=1e-7, atol=1e-12
    )
    bulk_scores = fit_raw_scores("weave", make_problem(values, regulators=regulators), cells=0)
    np.testing.assert_allclose(
        bulk_scores, compute_reference_scores(values, regulators), rtol=1e-7, atol=1e-12
    )


def test_time_series_includes_lagged_partial_correlation():
    values = simulate_cascade(60, 6) ** 3
    regulators = np.array([0, 2, 3])
    earlier = values[:-1]
    later = values[1:]
    lagged = np.zeros((3, 6))
    for row, target in np.ndindex(lagged.shape):
        if regulators[row] != target:
            gene_pair = np.c_[earlier[:, regulators[row]], later[:, target]]
            covariate = earlier[:, [target]]
            residuals = gene_pair - LinearRegression().fit(covariate, gene_pair).predict(covariate)
            lagged[row, target] = np.corrcoef(residuals.T)[0, 1] ** 2
    kurtosis_product = kurtosis(earlier[:, regulators]).clip(0).sum() * kurtosis(later).clip(0).sum()
    lag_weight = 1 - (15 * 3 / (59 * 57) + kurtosis_product / 59**3) / np.sum(lagged**2)
    assert 0.2 < lag_weight < 1
    scores = fit_raw_scores("weave", make_problem(values, make_timeline(60), regulators=regulators))
    np.testing.assert_allclose(
        scores, compute_reference_scores(values, regulators, lagged, lag_weight), rtol=1e-3, atol=1e-9
    )


@pytest.mark.parametrize("redundancy", [1, 5, 20])
def test_redundancy_equals_number_of_gene_duplicates(redundancy):
    values = np.repeat(np.random.default_rng(0).normal(size=(400, 200 // redundancy)), redundancy, axis=1)
    assert whiten(make_problem(values), 30, progress_fraction=1).redundancy == pytest.approx(
        redundancy, rel=0.1
    )


def test_edges_are_recovered_despite_strong_programmes():
    values = simulate_programmes(150, 200, strength=3)
    regulators = np.arange(20)
    regulator_signal = np.random.default_rng(1).normal(size=(150, 20))
    adjacency = regulators[:, None] == np.arange(180) % 20
    values += regulator_signal @ np.c_[np.eye(20), adjacency]
    weave, correlation = (
        average_precision_score(
            adjacency.ravel(),
            np.abs(fit_raw_scores(name, make_problem(values, regulators=regulators)))[:, 20:].ravel(),
        )
        for name in ("weave", "correlation")
    )
    assert weave > 0.7
    assert correlation < 0.2


def test_top_edges_point_from_hub_to_targets():
    values = np.random.default_rng(0).normal(size=(300, 30))
    values[:, 1:9] += 0.7 * values[:, [0]]
    scores = fit_raw_scores("weave", make_problem(values))
    assert set(np.argsort(-scores, axis=None)[:8]) == set(range(1, 9))


def test_time_series_orients_cascade_in_any_sample_order():
    values = simulate_cascade(300, 10)
    timeline = make_timeline(300)
    scores = fit_raw_scores("weave", make_problem(values, timeline))
    assert average_precision_score(np.eye(10, k=1).ravel(), scores.ravel()) > 0.95
    order = np.random.default_rng(0).permutation(300)
    shuffled_problem = make_problem(values[order], Timeline(timeline.times[order], timeline.series))
    np.testing.assert_allclose(fit_raw_scores("weave", shuffled_problem), scores, atol=1e-9)


@pytest.mark.parametrize("power", [1, 3])
def test_uninformative_time_order_has_low_reliability(power):
    problem = make_problem(np.random.default_rng(0).normal(size=(100, 100)) ** power, make_timeline(100))
    assert compute_lagged_evidence(problem, np.empty((100, 100)), progress_fraction=1) < 0.2


@pytest.mark.parametrize(
    ("times", "series", "lagged"),
    [
        (np.arange(12) // 3, np.zeros(12), True),
        (np.zeros(12), np.arange(12), True),
        (np.arange(12), np.arange(12).clip(3), True),
        (np.arange(12), np.zeros(12), False),
    ],
    ids=["four time points", "no steps", "three steps", "turned off"],
)
def test_insufficient_or_disabled_lag_matches_steady_state(times, series, lagged):
    values = simulate_cascade(12, 5)
    scores = fit_raw_scores("weave", make_problem(values, Timeline(times, series)), lagged=lagged)
    np.testing.assert_array_equal(scores, fit_raw_scores("weave", make_problem(values)))


def test_single_regulator_ranks_its_targets():
    values = np.random.default_rng(0).normal(size=(200, 4))
    values += values[:, [0]] * [0, 0.3, 2, 0.8]
    scores = fit_raw_scores("weave", make_problem(values, regulators=np.array([0])))
    assert list(np.argsort(scores[0])) == [0, 1, 3, 2]


DEGENERATE_TRANSFORMS = {
    "unchanged": lambda values: values,
    "duplicates": lambda values: values[:, np.arange(values.shape[1]) // 2],
    "rank one": lambda values: np.outer(values[:, 0], values[0]),
    "zeros and ties": lambda values: (values > 1) * 1.0,
    "a constant gene": lambda values: values * (np.arange(values.shape[1]) > 0),
    "all constant": np.zeros_like,
    "straight lines": lambda values: np.outer(np.arange(len(values)), values[0]),
}


@pytest.mark.parametrize("transform", DEGENERATE_TRANSFORMS)
@pytest.mark.parametrize("shape", [(3, 2), (3, 3), (3, 60), (40, 2), (8, 60), (70, 40)])
@pytest.mark.parametrize("is_time_series", [False, True])
def test_degenerate_data_gives_finite_scores_invariant_to_units_and_gene_order(
    transform, shape, is_time_series
):
    values = DEGENERATE_TRANSFORMS[transform](simulate_programmes(*shape))
    timeline = make_timeline(shape[0]) if is_time_series else None
    scores = fit_raw_scores("weave", make_problem(values, timeline))
    assert np.isfinite(scores).all()
    assert scores.min() >= 0
    assert not np.diag(scores).any()
    rescaled_values = (values * np.geomspace(1e-100, 1e100, shape[1]))[:, ::-1]
    np.testing.assert_allclose(
        fit_raw_scores("weave", make_problem(rescaled_values, timeline))[::-1, ::-1], scores, atol=1e-6
    )


def test_float32_input_is_computed_in_float64():
    problem = make_problem(simulate_programmes(30, 50).astype(np.float32))
    float32_dataset = replace(problem.expression, values=problem.expression.values.astype(np.float32))
    np.testing.assert_array_equal(
        fit_raw_scores("weave", replace(problem, expression=float32_dataset)),
        fit_raw_scores("weave", problem),
    )


@pytest.mark.parametrize("timeline", [None, make_timeline(30)])
@pytest.mark.parametrize("strength", [0, 1])
def test_scores_are_independent_of_core_count_and_progress_sums_to_one(timeline, strength):
    values = simulate_programmes(30, 600, strength)
    fractions = []
    scores = fit_raw_scores("weave", make_problem(values, timeline, cores=3, progress=fractions.append))
    np.testing.assert_array_equal(scores, fit_raw_scores("weave", make_problem(values, timeline)))
    assert sum(fractions) == pytest.approx(1)
