"""GENIE3 and GRNBoost2: their trees against scikit-learn's, and their invariances."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem
from scipy.stats import spearmanr
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from genewire.core.dataset import Dataset
from genewire.methods.kernels import tree_ensembles, tree_kernels

for_each_tree_method = pytest.mark.parametrize(
    ("method", "parameters"), [("genie3", {"trees": 30}), ("grnboost2", {})]
)


def simulate_regression(sample_count, regulator_count, seed=0, level_count=None):
    """Return ranks (samples × regulators), and a target with a decreasing coefficient for each regulator."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(sample_count, regulator_count))
    target = np.tanh(values) @ 0.75 ** np.arange(regulator_count) + 0.2 * rng.normal(size=sample_count)
    values = np.maximum(np.round(values * level_count), 0) if level_count else values
    return tree_ensembles.compute_dense_ranks(values, np.arange(regulator_count)).T, target


def simulate_network(sample_count=60, gene_count=12):
    return np.column_stack(simulate_regression(sample_count, gene_count - 1))


def make_rng_state():
    return np.array([1], np.uint64)


def grow_single_tree(ranks, target, weights, depth):
    """Return the importances and the node table of one tree whose splits test every regulator."""
    sample_count, regulator_count = ranks.shape
    packed = np.empty(sample_count, np.int64)
    importances = np.zeros(regulator_count)
    shift, _, step = tree_kernels._pack_targets(target, packed)
    rows = np.flatnonzero(weights).astype(np.uint32)
    workspace = tree_kernels._allocate_workspace(sample_count)
    arguments = (depth, rows, packed * weights, shift, step**2, make_rng_state(), workspace, importances)
    tree_kernels._grow_tree(ranks.T, np.arange(regulator_count), regulator_count, *arguments)
    return importances, workspace[0]


def run_boosting(ranks, residuals, max_features, in_bag_count, rate, window, trees):
    errors = np.empty(trees + 1)
    importances = np.zeros(ranks.shape[1])
    settings = (max_features, 3, in_bag_count, rate, window, errors, 0, trees, make_rng_state(), importances)
    tree_count, _ = tree_kernels.grow_boosted_trees(ranks.T, np.arange(ranks.shape[1]), residuals, *settings)
    return importances, -np.diff(errors[: tree_count + 1])


# The trees stop before nodes so small that two regulators give the same split.
@pytest.mark.parametrize(("sample_count", "depth"), [(24, 1), (25, 1), (64, 2), (600, 4), (70_000, 2)])
@pytest.mark.parametrize("regulator_count", [3, 16, 21])
@pytest.mark.parametrize("level_count", [None, 2], ids=["distinct", "ties and zeros"])
def test_weighted_tree_importances_match_scikit_learn(sample_count, depth, regulator_count, level_count):
    ranks, target = simulate_regression(sample_count, regulator_count, level_count=level_count)
    weights = np.random.default_rng(1).integers(0, 3, sample_count)
    reference_model = DecisionTreeRegressor(max_depth=depth, random_state=0).fit(
        ranks, target, sample_weight=weights
    )
    expected = reference_model.tree_.compute_feature_importances(normalize=False) * weights.sum()
    np.testing.assert_allclose(grow_single_tree(ranks, target, weights, depth)[0], expected, rtol=1e-6)


@pytest.mark.parametrize("level_count", [None, 2])
@pytest.mark.parametrize("seed", range(3))
def test_every_split_of_unpruned_tree_is_optimal(level_count, seed):
    ranks, target = simulate_regression(90, 19, seed, level_count)
    importances, nodes = grow_single_tree(ranks, target, np.ones(90, int), depth=90)

    def compute_split_error(rows, is_left):
        return sum(target[side].var() * len(side) for side in (rows[is_left], rows[~is_left]))

    queue = [(0, np.arange(90))]
    for node, rows in queue:
        regulator, threshold, left_child = nodes[node, tree_kernels.REGULATOR :]
        if left_child:
            is_left = ranks[rows, regulator] <= threshold
            min_error = min(
                compute_split_error(rows, x <= candidate_threshold)
                for x in ranks[rows].T
                for candidate_threshold in np.unique(x)[:-1]
            )
            assert compute_split_error(rows, is_left) == pytest.approx(min_error, abs=1e-6)
            queue += [(left_child, rows[is_left]), (left_child + 1, rows[~is_left])]
    assert importances.sum() == pytest.approx(90 * target.var())


def test_deterministic_boosting_matches_scikit_learn():
    ranks, target = simulate_regression(500, 6)
    reference_model = GradientBoostingRegressor(learning_rate=0.05, n_estimators=15, random_state=0).fit(
        ranks, target
    )
    residuals = target - target.mean()
    importances, _ = run_boosting(
        ranks, residuals, max_features=6, in_bag_count=500, rate=0.05, window=25, trees=15
    )
    np.testing.assert_allclose(target - residuals, reference_model.predict(ranks), atol=1e-7)
    np.testing.assert_allclose(
        importances / importances.sum(), reference_model.feature_importances_, atol=1e-7
    )


def test_boosting_stops_at_first_window_with_negative_out_of_bag_gain():
    ranks, target = simulate_regression(200, 10)
    _, gains = run_boosting(ranks, target - target.mean(), 10, 100, 0.02, window=25, trees=5000)
    windows = np.convolve(gains, np.ones(25), "valid")
    assert windows[-1] < 0 <= windows[:-1].min()


@pytest.mark.parametrize("method", ["genie3", "grnboost2"])
def test_ensemble_importances_match_scikit_learn(method):
    ranks, target = simulate_regression(150, 20)
    problem = make_problem(np.column_stack([ranks, target]), regulators=np.arange(20), targets=np.array([20]))
    seeds = range(1 if method == "genie3" else 20)  # one boosted ensemble is too small to compare
    scores = np.mean([fit_raw_scores(method, replace(problem, seed=seed))[:, 0] for seed in seeds], axis=0)
    if method == "genie3":
        assert scores.sum() == pytest.approx(1)
        reference_model = RandomForestRegressor(300, max_features="sqrt")
    else:
        trees = round(scores.sum())
        reference_model = GradientBoostingRegressor(
            learning_rate=0.01, n_estimators=trees, max_features=0.1, subsample=0.9
        )
    reference_importances = (
        reference_model.set_params(random_state=seed).fit(ranks, target).feature_importances_
        for seed in seeds
    )
    expected = sum(reference_importances) / len(seeds)
    np.testing.assert_allclose(scores / scores.sum(), expected, atol=0.025)
    assert spearmanr(scores, expected).statistic > 0.9


def test_duplicate_regulators_get_equal_importance():
    ranks, target = simulate_regression(40, 1)
    problem = make_problem(
        np.column_stack([ranks, ranks, 40 - ranks, 40 - ranks, target]), targets=np.array([4])
    )
    np.testing.assert_allclose(fit_raw_scores("genie3", problem, trees=5000)[:4, 0], 0.25, atol=0.02)


@for_each_tree_method
def test_scores_depend_only_on_seed_and_gene_names(method, parameters, monkeypatch):
    problem = make_problem(simulate_network())
    expected = fit_raw_scores(method, problem, **parameters)
    assert not np.diag(expected).any()
    assert not np.array_equal(fit_raw_scores(method, replace(problem, seed=1), **parameters), expected)
    block_problem = replace(problem, targets=np.array([3, 11]), cores=2)
    np.testing.assert_array_equal(fit_raw_scores(method, block_problem, **parameters), expected[:, [3, 11]])
    reversed_dataset = Dataset(problem.expression.values[:, ::-1], problem.expression.genes[::-1])
    scores = fit_raw_scores(method, replace(problem, expression=reversed_dataset), **parameters)
    np.testing.assert_array_equal(scores[::-1, ::-1], expected)

    fractions = []
    monkeypatch.setattr(tree_ensembles, "MAX_WORK_PER_CALL", 1300)
    scores = fit_raw_scores(method, replace(problem, cores=2, progress=fractions.append), **parameters)
    np.testing.assert_array_equal(scores, expected)
    assert len(fractions) >= 24
    assert min(fractions) >= 0
    assert sum(fractions) == pytest.approx(1)


@for_each_tree_method
def test_scores_are_invariant_to_dtype_and_units(method, parameters):
    counts = np.random.default_rng(0).poisson(0.6, size=(80, 8))
    problem = make_problem(counts)
    expected = fit_raw_scores(method, problem, **parameters)
    for values in (counts.astype(np.float32), counts * 0.37 - 11, counts * 1e-200):
        converted_problem = replace(problem, expression=replace(problem.expression, values=values))
        np.testing.assert_allclose(
            fit_raw_scores(method, converted_problem, **parameters), expected, atol=1e-6
        )


@for_each_tree_method
def test_constant_gene_scores_zero_and_affects_no_other(method, parameters):
    problem = make_problem(np.column_stack([simulate_network(), np.zeros(60)]))
    unpadded_dataset = Dataset(simulate_network(), problem.expression.genes[:-1])
    expected = fit_raw_scores(
        method, replace(make_problem(simulate_network()), expression=unpadded_dataset), **parameters
    )
    np.testing.assert_array_equal(fit_raw_scores(method, problem, **parameters), np.pad(expected, (0, 1)))


@for_each_tree_method
@pytest.mark.parametrize("sample_count", [3, 60])
def test_single_regulator_gets_all_importance(method, parameters, sample_count):
    scores = fit_raw_scores(
        method, make_problem(simulate_network(sample_count), regulators=np.array([2])), **parameters
    )[0]
    assert scores[2] == 0
    other_scores = np.delete(scores, 2)
    assert np.allclose(other_scores, 1) if method == "genie3" else (other_scores > 24.99).all()


def test_interrupt_stops_fit_within_one_compiled_call():
    def interrupt(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_raw_scores("genie3", make_problem(simulate_network(), progress=interrupt), trees=10**12)
