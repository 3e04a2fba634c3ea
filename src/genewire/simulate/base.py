"""The records of a graph, a topology and a simulator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire.core.dataset import Dataset
from genewire.parameters import Parameter

if TYPE_CHECKING:
    import networkx as nx


class Graph(NamedTuple):
    """A signed, directed graph as an edge list.

    Attributes:
        gene_count: The number of genes, which are numbered from 0.
        regulators: Each edge's source gene.
        targets: Each edge's target gene.
        signs: Each edge's sign: +1 for activation, -1 for inhibition.
    """

    gene_count: int
    regulators: Ints
    targets: Ints
    signs: Ints

    def to_networkx(self) -> "nx.DiGraph":
        """Return a DiGraph on all genes, whose edges have the attribute `sign`."""
        import networkx as nx

        graph = nx.empty_graph(self.gene_count, create_using=nx.DiGraph)
        signed_edges = np.column_stack([self.regulators, self.targets, self.signs])
        graph.add_weighted_edges_from(signed_edges.tolist(), weight="sign")
        return graph


def accept_all_parameters(*sizes: int, **parameters: object) -> None:
    """Do nothing. This is the default `check`, for parameters that cannot conflict."""


@dataclass(frozen=True)
class Topology:
    """A random graph model.

    Attributes:
        draw: `draw(gene_count, rng, **parameters)` returns a Graph.
        parameters: The declarations of the keyword arguments of `draw`.
        check: `check(gene_count, **parameters)` raises a GenewireError for conflicting parameters, without
            drawing. The message begins with the parameter's name and a colon. `draw` makes the same check.
    """

    draw: Callable[..., Graph]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    check: Callable[..., None] = accept_all_parameters


@dataclass(frozen=True)
class Simulator:
    """A model of expression on a given network.

    Attributes:
        run: `run(adjacency, profile_count, rng, **parameters)` returns a Dataset of profiles × genes.
            `adjacency[regulator, target]` is +1, -1 or 0.
        parameters: The declarations of the keyword arguments of `run`.
        check: `check(gene_count, profile_count, **parameters)` is the counterpart of `Topology.check`.
        timed: Whether the profiles form time series.
    """

    run: Callable[..., Dataset]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    check: Callable[..., None] = accept_all_parameters
    timed: bool = False


def adjacency_of(graph: Graph) -> Ints:
    """Return the adjacency matrix of `graph`: regulators × targets, with entries +1, -1 and 0."""
    adjacency = np.zeros((graph.gene_count, graph.gene_count), dtype=np.int8)
    adjacency[graph.regulators, graph.targets] = graph.signs
    return adjacency


def build_graph(adjacency: Ints) -> Graph:
    """Return the nonzero entries of `adjacency` (regulators × targets) as a Graph, in row-major order."""
    # This is many times faster than np.nonzero on a numeric matrix.
    regulators, targets = np.divmod(np.flatnonzero(adjacency != 0), len(adjacency))
    return Graph(len(adjacency), regulators, targets, adjacency[regulators, targets])
