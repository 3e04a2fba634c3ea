from collections import Counter

import numpy as np
import pytest

from genewire.simulate.base import build_graph
from genewire.simulate.rules import CompiledRules, Forest, OperatorLayer, draw_forest, draw_rules


def to_nested_tuples(forest):
    """Return each tree as nested tuples (operator, left, right), whose leaves are node IDs."""
    operators = {node: fields for layer in forest.layers for node, *fields in zip(*layer, strict=True)}

    def build_tree(node):
        if node not in operators:
            return node
        left, right, is_and = operators[node]
        return "AND" if is_and else "OR", build_tree(left), build_tree(right)

    return [build_tree(root) for root in forest.roots]


def list_leaves(tree):
    return [*list_leaves(tree[1]), *list_leaves(tree[2])] if isinstance(tree, tuple) else [tree]


def list_operators(tree):
    return [tree, *list_operators(tree[1]), *list_operators(tree[2])] if isinstance(tree, tuple) else []


def evaluate_tree(tree, signs, values):
    if not isinstance(tree, tuple):
        return signs[tree], values[tree]
    left_sign, left_value = evaluate_tree(tree[1], signs, values)
    right_sign, right_value = evaluate_tree(tree[2], signs, values)
    is_and = tree[0] == "AND"
    if left_sign == right_sign:
        return left_sign, min(left_value, right_value) if is_and else min(1, left_value + right_value)
    activator = left_value if left_sign > 0 else right_value
    inhibitor = right_value if left_sign > 0 else left_value
    return 1, max(0, activator - inhibitor) if is_and else min(1, activator + 1 - inhibitor)


@pytest.mark.parametrize(
    ("operator", "signs", "expected"),
    [
        ("AND", (1, 1), 0.4),
        ("OR", (1, 1), 1),
        ("AND", (1, -1), 0.3),
        ("OR", (1, -1), 1),
        ("AND", (-1, 1), 0),
        ("OR", (-1, 1), 0.7),
        ("AND", (-1, -1), 0.6),
        ("OR", (-1, -1), 0),
    ],
)
def test_operators_match_netsim_table(operator, signs, expected):
    forest = Forest(
        np.array([2]), [OperatorLayer(*(np.array([value]) for value in (2, 0, 1, operator == "AND")))]
    )
    rules = CompiledRules(
        3, forest, targets=np.array([2]), regulators=np.array([0, 1]), signs=np.array(signs)
    )
    assert rules.evaluate(np.array([[0.7], [0.4], [0.9]])).ravel() == pytest.approx([0, 0, expected])


def test_rules_with_zero_or_one_regulator_in_each_copy():
    rules = draw_rules(build_graph(np.array([[0, 1, -1], [0, 0, 0], [0, 0, 0]])), 2, np.random.default_rng(0))
    levels = np.array([[0.7], [0.5], [0.5], [0.1], [0.5], [0.5]])
    assert rules.evaluate(levels).ravel() == pytest.approx([0, 0.7, 0.3, 0, 0.1, 0.9])


@pytest.mark.parametrize("seed", range(5))
def test_batched_evaluation_equals_recursion(seed):
    rng = np.random.default_rng(seed)
    gene_count = 50
    leaf_counts = rng.permutation([*rng.integers(1, 7, 38), 20, 45])
    targets = rng.choice(gene_count, len(leaf_counts), replace=False)
    forest = draw_forest(leaf_counts, rng)
    regulators = rng.integers(gene_count, size=leaf_counts.sum())
    signs = rng.choice([-1, 1], leaf_counts.sum())
    levels = rng.random((gene_count, 6))
    expected = np.zeros_like(levels)
    for target, tree in zip(targets, to_nested_tuples(forest), strict=True):
        for run in range(6):
            sign, value = evaluate_tree(tree, signs, levels[regulators, run])
            expected[target, run] = value if sign > 0 else 1 - value
    np.testing.assert_allclose(
        CompiledRules(gene_count, forest, targets, regulators, signs).evaluate(levels), expected, atol=1e-15
    )


def test_trees_use_each_leaf_once_and_descendants_of_and_are_and():
    leaf_counts = np.tile(np.arange(1, 30), 5)
    trees = to_nested_tuples(draw_forest(leaf_counts, np.random.default_rng(0)))
    assert [len(list_leaves(tree)) for tree in trees] == list(leaf_counts)
    assert [leaf for tree in trees for leaf in list_leaves(tree)] == list(range(leaf_counts.sum()))
    and_nodes = [node for tree in trees for node in list_operators(tree) if node[0] == "AND"]
    assert {descendant[0] for node in and_nodes for descendant in list_operators(node)} == {"AND"}


def test_operators_are_equally_likely_at_root_and_below_or():
    trees = to_nested_tuples(draw_forest(np.full(3000, 3), np.random.default_rng(0)))
    counts = Counter(tuple(node[0] for node in list_operators(tree)) for tree in trees)
    fractions = {operators: count / 3000 for operators, count in counts.items()}
    assert fractions == pytest.approx(
        {("AND", "AND"): 0.5, ("OR", "AND"): 0.25, ("OR", "OR"): 0.25}, abs=0.03
    )


def test_tree_shapes_match_random_leaf_splitting():
    rng = np.random.default_rng(0)
    count = 4000

    def draw_depths_by_splitting():
        depths = [0]
        while len(depths) < 5:
            index = rng.integers(len(depths))
            depths[index : index + 1] = [depths[index] + 1] * 2
        return tuple(depths)

    def list_leaf_depths(tree, depth=0):
        return (
            list_leaf_depths(tree[1], depth + 1) + list_leaf_depths(tree[2], depth + 1)
            if isinstance(tree, tuple)
            else (depth,)
        )

    shape_counts = Counter(map(list_leaf_depths, to_nested_tuples(draw_forest(np.full(count, 5), rng))))
    assert shape_counts == pytest.approx(
        Counter(draw_depths_by_splitting() for _ in range(count)), abs=0.025 * count
    )


def test_regulators_are_assigned_to_random_leaves_in_each_copy():
    adjacency = np.zeros((4, 4), dtype=int)
    adjacency[:3, 3] = 1
    rules = draw_rules(build_graph(adjacency), 3000, np.random.default_rng(0))
    values = rules.evaluate(np.tile([0.1, 0.2, 0.5, 0], 3000)[:, None])[3::4].ravel()
    fractions = {value: count / 3000 for value, count in Counter(values.round(9)).items()}
    # All ANDs, all ORs, or an OR of one regulator and the minimum of the other two.
    assert fractions == pytest.approx({0.1: 1 / 2, 0.8: 1 / 4, 0.3: 1 / 6, 0.6: 1 / 12}, abs=0.03)
