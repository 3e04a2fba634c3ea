"""A scale-free tree, grown by preferential attachment (Barabási and Albert 1999).

Each new gene becomes the target of one older gene, chosen with probability proportional to

    out_degree^power + 1

This is igraph's model. `networkx.barabasi_albert_graph` weights by total degree and has no power.
"""

import numpy as np

from genewire.parameters import Parameter
from genewire.simulate.base import Graph, Topology
from genewire.simulate.graphs import SIGNED, build_signed_graph


def draw_graph(gene_count: int, rng: np.random.Generator, *, power: float, signed: bool) -> Graph:
    """Draw a tree whose edges point from older to newer genes.

    Args:
        gene_count: The number of nodes.
        rng: The source of randomness.
        power: The exponent of the out-degree in a gene's attachment weight.
        signed: Whether each edge inhibits with probability 1/2.
    """
    out_degrees = np.zeros(gene_count)
    attachment_weights = out_degrees**power + 1
    edges = []
    for child in range(1, gene_count):
        cumulative_weights = attachment_weights[:child].cumsum()
        parent = cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1])
        out_degrees[parent] += 1
        attachment_weights[parent] = out_degrees[parent] ** power + 1
        edges.append((parent, child))
    return build_signed_graph(gene_count, np.array(edges), rng, signed)


TOPOLOGY = Topology(
    draw=draw_graph,
    parameters={
        "power": Parameter(1.0, "how strongly new genes prefer hubs", float, at_least=0, at_most=10),
        "signed": SIGNED,
    },
)
