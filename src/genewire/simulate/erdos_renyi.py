"""A random graph (Erdős and Rényi 1959): each pair is linked with probability mean_degree / (genes - 1).

That gives genes × mean_degree / 2 edges on average. Each edge has a random direction.
"""

import numpy as np

from genewire._util.errors import GenewireError
from genewire.parameters import Parameter
from genewire.simulate.base import Graph, Topology
from genewire.simulate.graphs import SIGNED, build_signed_graph


def check_parameters(gene_count: int, *, mean_degree: float, **_: object) -> None:
    """Raise a GenewireError if `mean_degree` exceeds that of the complete graph."""
    max_degree = gene_count - 1
    if mean_degree > max_degree:
        raise GenewireError(
            f"mean_degree: {gene_count} genes allow a mean degree of at most {max_degree}, "
            f"got {mean_degree:g}"
        )


def draw_graph(gene_count: int, rng: np.random.Generator, *, mean_degree: float, signed: bool) -> Graph:
    """Draw a G(n, p) graph and orient each edge at random.

    Args:
        gene_count: The number of nodes.
        rng: The source of randomness.
        mean_degree: The expected number of neighbours of a gene.
        signed: Whether each edge inhibits with probability 1/2.
    """
    import networkx as nx

    check_parameters(gene_count, mean_degree=mean_degree)
    edge_probability = mean_degree / (gene_count - 1)
    undirected_graph = nx.fast_gnp_random_graph(gene_count, edge_probability, seed=rng)
    pairs = np.array(undirected_graph.edges, dtype=int).reshape(-1, 2)
    directed_edges = rng.permuted(pairs, axis=1)
    return build_signed_graph(gene_count, directed_edges, rng, signed)


TOPOLOGY = Topology(
    draw=draw_graph,
    parameters={
        "mean_degree": Parameter(1.0, "the mean number of neighbours of a gene", float, above=0),
        "signed": SIGNED,
    },
    check=check_parameters,
)
