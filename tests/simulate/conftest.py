"""Fixtures that run topologies and simulators by name, with default parameters."""

import networkx as nx
import numpy as np
import pytest

from genewire.parameters import resolve
from genewire.simulate import get_simulator, get_topology


@pytest.fixture(scope="session")
def draw_graph():
    def draw_networkx_graph(name, gene_count, seed=0, **overrides):
        topology = get_topology(name)
        parameters = resolve(topology.parameters, overrides, name)
        edge_list = topology.draw(gene_count, np.random.default_rng(seed), **parameters)
        graph = edge_list.to_networkx()
        assert graph.size() == len(edge_list.signs)
        return graph

    return draw_networkx_graph


@pytest.fixture(scope="session")
def simulate():
    def run_simulator(name, adjacency, profile_count, seed=0, **overrides):
        simulator = get_simulator(name)
        parameters = resolve(simulator.parameters, overrides, name)
        return simulator.run(np.array(adjacency), profile_count, np.random.default_rng(seed), **parameters)

    return run_simulator


@pytest.fixture(scope="session")
def modular_adjacency(draw_graph):
    """A signed adjacency matrix of 20 genes, with loops and shared targets."""
    return nx.to_numpy_array(draw_graph("modular", 20), weight="sign", dtype=np.int8)
