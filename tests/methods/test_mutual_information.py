"""The mutual information matrix, and ARACNE, CLR and MRNET against plain loops of their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem, measure_peak_bytes
from scipy.stats import rankdata

from genewire.methods.kernels.mutual_information import compute_mutual_information
from genewire.methods.kernels.pairs import TILE_SIZE

METHODS = ["aracne", "clr", "mrnet"]
ESTIMATORS = ["spearman", "pearson", "empirical", "miller_madow"]


def simulate_modules(sample_count, gene_count, seed=0):
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(6, gene_count)) * (rng.random((6, gene_count)) < 0.4)
    return rng.normal(size=(sample_count, 6)) @ loadings + 0.5 * rng.normal(size=(sample_count, gene_count))


def compute_information_matrix(values, estimator="spearman", **fields):
    return compute_mutual_information(
        make_problem(values, **fields), estimator, "equal_frequency", progress_fraction=1
    ).matrix


def draw_gene_subset(gene_count, regulator_count):
    return np.sort(np.random.default_rng(regulator_count).choice(gene_count, regulator_count, replace=False))


def compute_reference_aracne(information, regulators, eps=0.0):
    indirect = np.array(
        [
            np.minimum(information[i, regulators, None], information[regulators]).max(axis=0)
            for i in regulators
        ]
    )
    return np.where(indirect - information[regulators] > eps, 0, information[regulators])


def compute_reference_clr(information, regulators):
    z_scores = np.zeros_like(information)
    for gene, row in enumerate(information):
        background = np.delete(row, gene) if gene in regulators else row[regulators]
        if len(background) > 1:
            z_scores[gene] = np.maximum(row - background.mean(), 0) / background.std(ddof=1)
    return np.hypot(z_scores, z_scores.T)[regulators]


def compute_reference_mrnet(information, regulators):
    scores = np.zeros_like(information)
    for target in range(len(information)):
        remaining = regulators[regulators != target]
        redundancy = np.zeros(len(information))
        selected_count = 0
        while len(remaining):
            candidate_scores = information[target, remaining] - redundancy[remaining] / max(selected_count, 1)
            if candidate_scores.max() < 0:
                break
            best_regulator = remaining[candidate_scores.argmax()]
            scores[best_regulator, target] = candidate_scores.max()
            remaining = remaining[remaining != best_regulator]
            redundancy = redundancy + information[best_regulator]
            selected_count = selected_count + 1
    return np.maximum(scores, scores.T)[regulators]


@pytest.mark.parametrize("sample_count", [368, 369, 370, 500])
def test_rank_correlations_are_exact_around_float32_sample_limit(sample_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(sample_count, 1)) + 0.01 * rng.normal(size=(sample_count, 20))
    ranks = rankdata(values, axis=0) - (sample_count + 1) / 2
    products = ranks.T @ ranks
    expected = products / products[0, 0] - np.eye(20)
    np.testing.assert_allclose(
        fit_raw_scores("correlation", make_problem(values)), expected, rtol=0, atol=1e-15
    )


def test_tiled_matrix_matches_numpy():
    values = simulate_modules(20, 2 * TILE_SIZE + 9)
    expected = -0.5 * np.log(1 - (np.corrcoef(values.T) - np.eye(values.shape[1])) ** 2)
    matrix = compute_information_matrix(values, "pearson")
    np.testing.assert_allclose(matrix, expected, rtol=0, atol=1e-11)
    np.testing.assert_array_equal(matrix, matrix.T)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_regulator_subset_matches_rows_of_full_matrix(estimator):
    values = simulate_modules(16, 2 * TILE_SIZE + 30)
    regulators = draw_gene_subset(2 * TILE_SIZE + 30, TILE_SIZE + 5)
    rows = compute_information_matrix(values, estimator, regulators=regulators)
    np.testing.assert_allclose(
        rows, compute_information_matrix(values, estimator)[regulators], rtol=0, atol=1e-12
    )


@pytest.mark.parametrize("regulator_count", [1, 2, 9, 120, 300])
@pytest.mark.parametrize(
    ("method", "compute_reference", "parameters"),
    [
        ("aracne", compute_reference_aracne, {}),
        ("aracne", compute_reference_aracne, {"eps": 0.1}),
        ("clr", compute_reference_clr, {}),
        ("mrnet", compute_reference_mrnet, {}),
    ],
)
def test_scores_match_reference(method, compute_reference, parameters, regulator_count):
    values = simulate_modules(40, 300)
    regulators = draw_gene_subset(300, regulator_count)
    scores = fit_raw_scores(
        method, make_problem(values, regulators=regulators), estimator="pearson", **parameters
    )
    expected = compute_reference(compute_information_matrix(values, "pearson"), regulators, **parameters)
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-8)
    np.testing.assert_array_equal(scores[:, regulators], scores[:, regulators].T)


@pytest.mark.parametrize("estimator", ["spearman", "empirical"])
@pytest.mark.parametrize("seed", range(4))
def test_aracne_is_exact_with_many_ties(estimator, seed):
    values = np.random.default_rng(seed).normal(size=(6 + seed, 120))
    expected = compute_reference_aracne(compute_information_matrix(values, estimator), np.arange(120))
    np.testing.assert_array_equal(
        fit_raw_scores("aracne", make_problem(values), estimator=estimator), expected
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("regulators", [np.arange(20), np.arange(8)], ids=["all", "listed"])
def test_constant_gene_scores_zero_and_affects_no_other(method, estimator, regulators):
    values = simulate_modules(50, 20)
    unpadded_scores = fit_raw_scores(method, make_problem(values, regulators=regulators), estimator=estimator)
    padded = np.column_stack([np.full(50, 0.1), values, np.zeros(50)])
    scores = fit_raw_scores(
        method, make_problem(padded, regulators=np.append(0, regulators + 1)), estimator=estimator
    )
    np.testing.assert_allclose(scores, np.pad(unpadded_scores, ((1, 0), (1, 1))), rtol=0, atol=1e-10)
    assert not scores[0].any()
    assert not scores[:, [0, -1]].any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_all_constant_genes_score_zero(method, estimator):
    assert not fit_raw_scores(method, make_problem(np.ones((9, 4))), estimator=estimator).any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scores_are_invariant_to_units(method, estimator):
    values = simulate_modules(50, 12)
    rescaled_values = (values + 7) * np.logspace(-200, 200, 12)
    scores = [
        fit_raw_scores(method, make_problem(matrix), estimator=estimator)
        for matrix in (values, rescaled_values)
    ]
    np.testing.assert_allclose(*scores, rtol=0, atol=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_scores_are_independent_of_core_count_and_progress_sums_to_one(method):
    values = simulate_modules(30, TILE_SIZE + 40)
    fractions = []
    scores = fit_raw_scores(
        method, make_problem(values, cores=3, progress=fractions.append), estimator="pearson"
    )
    np.testing.assert_array_equal(scores, fit_raw_scores(method, make_problem(values), estimator="pearson"))
    assert sum(fractions) == pytest.approx(1)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_float32_input_is_computed_in_float64_and_not_modified(estimator):
    values = simulate_modules(50, 12).astype(np.float32)
    float64_problem = make_problem(values)
    float32_problem = replace(float64_problem, expression=replace(float64_problem.expression, values=values))
    expected = fit_raw_scores("clr", float64_problem, estimator=estimator)
    np.testing.assert_array_equal(fit_raw_scores("clr", float32_problem, estimator=estimator), expected)
    np.testing.assert_array_equal(float64_problem.expression.values, values)


@pytest.mark.parametrize("method", METHODS)
def test_regulator_subset_does_not_allocate_full_matrix(method):
    problem = make_problem(simulate_modules(10, 4000), regulators=np.arange(20))
    peak_bytes = measure_peak_bytes(lambda: fit_raw_scores(method, problem))
    assert peak_bytes < 4000**2 * 8 / 10
