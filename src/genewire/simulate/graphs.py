"""The handling of edge signs and directions that topologies and simulators share."""

import numpy as np

from genewire._util.arrays import Ints
from genewire.parameters import Parameter
from genewire.simulate.base import Graph, build_graph

SIGNED = Parameter(False, "make each edge an inhibition with probability 1/2; otherwise all activate", bool)
DIRECTED = Parameter(False, "edges act from regulator to target only; otherwise both ways", bool)


def build_signed_graph(gene_count: int, edges: Ints, rng: np.random.Generator, signed: bool) -> Graph:
    """Return the graph of `edges`, whose rows are (regulator, target), with random signs if `signed`.

    The signs are drawn after the edges, so a seed gives the same edges with and without `signed`.
    """
    signs = rng.choice([-1, 1], len(edges)) if signed else np.ones(len(edges), dtype=int)
    return Graph(gene_count, edges[:, 0], edges[:, 1], signs)


def build_effective_graph(adjacency: Ints, directed: bool) -> Graph:
    """Return the edges that drive expression, in row-major order.

    Unless `directed`, each edge of `adjacency` (regulators × targets) gains its reverse, with the same sign.
    Where both directions exist already, each keeps its own sign.
    """
    graph = build_graph(adjacency)
    if directed:
        return graph
    forward_indices = graph.regulators * graph.gene_count + graph.targets
    reverse_indices = graph.targets * graph.gene_count + graph.regulators
    flat_indices, first_positions = np.unique(
        np.concatenate([forward_indices, reverse_indices]), return_index=True
    )
    regulators, targets = np.divmod(flat_indices, graph.gene_count)
    return Graph(graph.gene_count, regulators, targets, np.tile(graph.signs, 2)[first_positions])
