"""netsim's fuzzy regulatory rules (Di Camillo, Toffolo and Cobelli 2009), vectorised over genes.

A gene's rule is a binary tree with one leaf per regulator. A leaf has the edge's sign and the
regulator's level.

    operator   equal signs              activator a, inhibitor b
    AND        (sign, min(a, b))        (+, max(0, a - b))
    OR         (sign, min(1, a + b))    (+, min(1, a + 1 - b))

The rule's value is the root's value if its sign is +, one minus that if it is -, and 0 for a gene without
regulators. Signs do not depend on levels, so they are computed once, when the trees are compiled. An
evaluation then costs a few array operations per tree depth, for any number of trees.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire.simulate.base import Graph

# Keyed by (is AND, signs differ). Where the signs differ, the activator is the first operand.
OPERATORS: dict[tuple[bool, bool], Callable[[Floats, Floats], Floats]] = {
    (True, False): np.minimum,
    (True, True): lambda a, b: np.maximum(0, a - b),
    (False, False): lambda a, b: np.minimum(1, a + b),
    (False, True): lambda a, b: np.minimum(1, a + 1 - b),
}


class OperatorLayer(NamedTuple):
    """The operator nodes at one depth of all trees: their IDs, their children's IDs, and their types."""

    nodes: Ints
    left: Ints
    right: Ints
    is_and: Bools


class Forest(NamedTuple):
    """Binary trees with shared node IDs. The leaves have the lowest IDs, tree by tree; operators follow."""

    roots: Ints
    layers: list[OperatorLayer]  # from the roots down


def draw_forest(leaf_counts: Ints, rng: np.random.Generator) -> Forest:
    """Draw one random tree per entry of `leaf_counts`, with that many leaves (at least 1).

    netsim splits a random leaf until there are enough. That is a Pólya urn, in which the number of leaves in
    a node's left subtree is uniformly distributed, so all nodes of one depth can be drawn at once. An
    operator is AND if its parent is AND, and otherwise with probability 1/2.
    """
    first_leaves = leaf_counts.cumsum() - leaf_counts
    next_node_id = int(leaf_counts.sum())
    roots = _assign_node_ids(first_leaves, leaf_counts, next_node_id)
    nodes = roots
    parent_is_and = np.zeros(len(leaf_counts), dtype=bool)
    layers = []
    while (is_operator := leaf_counts > 1).any():
        nodes = nodes[is_operator]
        first_leaves = first_leaves[is_operator]
        leaf_counts = leaf_counts[is_operator]
        next_node_id += len(nodes)
        is_and = parent_is_and[is_operator] | (rng.random(len(nodes)) < 0.5)
        left_leaf_counts = rng.integers(1, leaf_counts)
        # The next depth lists all left children, then all right children.
        first_leaves = np.concatenate([first_leaves, first_leaves + left_leaf_counts])
        leaf_counts = np.concatenate([left_leaf_counts, leaf_counts - left_leaf_counts])
        children = _assign_node_ids(first_leaves, leaf_counts, next_node_id)
        layers.append(OperatorLayer(nodes, children[: len(nodes)], children[len(nodes) :], is_and))
        nodes = children
        parent_is_and = np.tile(is_and, 2)
    return Forest(roots, layers)


def _assign_node_ids(first_leaves: Ints, leaf_counts: Ints, next_node_id: int) -> Ints:
    """Return each subtree's root ID: its leaf's if it has only one, else a new one from `next_node_id` on."""
    is_operator = leaf_counts > 1
    return np.where(is_operator, next_node_id + is_operator.cumsum() - 1, first_leaves)


class CompiledRules:
    """A forest compiled into array operations on a table whose rows are the genes, a zero and the operators.

    Args:
        gene_count: The number of genes.
        forest: The rules' trees.
        targets: The gene that each tree regulates.
        regulators: The gene that each leaf reads.
        signs: Each leaf's sign, +1 or -1.
    """

    def __init__(self, gene_count: int, forest: Forest, targets: Ints, regulators: Ints, signs: Ints) -> None:
        operator_count = len(regulators) - len(targets)
        # Both arrays are indexed by node ID. The operators' entries are filled in from the leaves up.
        row_by_node = np.pad(regulators, (0, operator_count))
        is_inhibitory = np.pad(signs < 0, (0, operator_count))
        zero_row = gene_count
        self.gene_count = gene_count
        self.row_count = gene_count + 1
        self.operations = []
        for nodes, left, right, is_and in reversed(forest.layers):
            is_inhibitory[nodes] = is_inhibitory[left] & is_inhibitory[right]
            signs_differ = is_inhibitory[left] != is_inhibitory[right]
            first_operands = np.where(is_inhibitory[left], right, left)
            second_operands = np.where(is_inhibitory[left], left, right)
            for (for_and, for_different_signs), operator in OPERATORS.items():
                mask = (is_and == for_and) & (signs_differ == for_different_signs)
                if not mask.any():
                    continue
                output_rows = slice(self.row_count, self.row_count + mask.sum())
                row_by_node[nodes[mask]] = np.arange(output_rows.start, output_rows.stop)
                first_rows = row_by_node[first_operands[mask]]
                second_rows = row_by_node[second_operands[mask]]
                self.operations.append((output_rows, operator, first_rows, second_rows))
                self.row_count = output_rows.stop
        self.root_rows = np.full(gene_count, zero_row)
        self.root_rows[targets] = row_by_node[forest.roots]
        self.inhibited_genes = targets[is_inhibitory[forest.roots]]

    def evaluate(self, levels: Floats) -> Floats:
        """Return the value of every gene's rule at `levels`. Both are genes × runs."""
        table = np.empty((self.row_count, levels.shape[1]))
        table[: self.gene_count] = levels
        table[self.gene_count] = 0
        for output_rows, operator, first_rows, second_rows in self.operations:
            table[output_rows] = operator(table.take(first_rows, axis=0), table.take(second_rows, axis=0))
        values = table.take(self.root_rows, axis=0)
        values[self.inhibited_genes] = 1 - values[self.inhibited_genes]
        return values


def draw_rules(graph: Graph, copy_count: int, rng: np.random.Generator) -> CompiledRules:
    """Draw independent rules for `copy_count` copies of `graph`. Gene g of copy c has index c × genes + g."""
    offsets = graph.gene_count * np.arange(copy_count)[:, None]
    regulators = (offsets + graph.regulators).ravel()
    targets = (offsets + graph.targets).ravel()
    signs = np.tile(graph.signs, copy_count)
    # The leaves are the edges, grouped by target and in random order within each target.
    shuffled_edges = rng.permutation(len(targets))
    edge_by_leaf = shuffled_edges[targets[shuffled_edges].argsort(kind="stable")]
    regulated_genes, in_degrees = np.unique(targets, return_counts=True)
    forest = draw_forest(in_degrees, rng)
    return CompiledRules(
        graph.gene_count * copy_count, forest, regulated_genes, regulators[edge_by_leaf], signs[edge_by_leaf]
    )
