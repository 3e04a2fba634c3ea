import zlib
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from genewire._util.errors import GenewireError
from genewire.simulate import TOPOLOGIES, get_topology


@pytest.mark.parametrize("name", TOPOLOGIES)
@pytest.mark.parametrize("gene_count", [3, 4, 12, 60])
def test_topology_is_simple_signed_digraph_on_all_genes(draw_graph, name, gene_count):
    for seed in range(5):
        graph = draw_graph(name, gene_count, seed)
        assert isinstance(graph, nx.DiGraph)
        assert list(graph) == list(range(gene_count))
        assert nx.number_of_selfloops(graph) == 0
        assert {sign for *_, sign in graph.edges(data="sign")} <= ({1, -1} if name == "modular" else {1})


@pytest.mark.parametrize("name", TOPOLOGIES)
def test_seed_determines_graph(draw_graph, name):
    edge_lists = [list(draw_graph(name, 40, seed, signed=True).edges(data="sign")) for seed in (1, 1, 2)]
    assert edge_lists[0] == edge_lists[1] != edge_lists[2]


@pytest.mark.parametrize("name", TOPOLOGIES)
def test_signs_are_equally_likely_and_do_not_change_edges(draw_graph, name):
    signed = draw_graph(name, 300, signed=True)
    unsigned = draw_graph(name, 300, signed=False)
    assert list(signed.edges) == list(unsigned.edges)
    assert unsigned.size("sign") == unsigned.size()
    assert abs(signed.size("sign")) < 3 * np.sqrt(signed.size())


def test_barabasi_is_a_tree_from_older_to_newer_genes(draw_graph):
    graph = draw_graph("barabasi", 200)
    assert nx.is_arborescence(graph)
    assert all(parent < child for parent, child in graph.edges)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_barabasi_attachment_probabilities(draw_graph, power):
    run_count = 2000
    parent_counts = Counter(
        tuple(next(graph.predecessors(child)) for child in (2, 3))
        for graph in (draw_graph("barabasi", 4, seed, power=power) for seed in range(run_count))
    )
    weights = [out_degree**power + 1 for out_degree in range(3)]
    star_probability = weights[1] / (weights[1] + weights[0]) * weights[2] / (weights[2] + 2 * weights[0])
    chain_probability = weights[0] / (weights[1] + weights[0]) * weights[0] / (2 * weights[1] + weights[0])
    assert [parent_counts[0, 0] / run_count, parent_counts[1, 2] / run_count] == pytest.approx(
        [star_probability, chain_probability], abs=0.03
    )


@pytest.mark.parametrize("mean_degree", [1, 4])
def test_erdos_renyi_has_poisson_degrees_and_random_directions(draw_graph, mean_degree):
    graph = draw_graph("erdos_renyi", 4000, mean_degree=mean_degree)
    degrees = [degree for _, degree in graph.degree]
    assert [np.mean(degrees), np.var(degrees)] == pytest.approx([mean_degree] * 2, rel=0.1)
    assert nx.reciprocity(graph) == 0
    assert np.mean([regulator < target for regulator, target in graph.edges]) == pytest.approx(0.5, abs=0.04)


def test_erdos_renyi_ranges_from_empty_to_complete(draw_graph):
    assert draw_graph("erdos_renyi", 6, mean_degree=1e-9).size() == 0
    assert draw_graph("erdos_renyi", 6, mean_degree=5).size() == 15


def test_excessive_mean_degree_raises(draw_graph):
    with pytest.raises(GenewireError, match=r"^mean_degree: 6 genes .* at most 5"):
        get_topology("erdos_renyi").check(6, mean_degree=5.5, signed=False)
    with pytest.raises(GenewireError, match=r"^mean_degree: "):
        draw_graph("erdos_renyi", 6, mean_degree=5.5)


@pytest.mark.parametrize(
    ("name", "parameters", "checksum"),
    [
        ("barabasi", {}, 1058294824),
        ("barabasi", {"power": 1.7}, 3625555627),
        ("erdos_renyi", {}, 245252421),
        ("erdos_renyi", {"mean_degree": 6}, 92403450),
        ("modular", {}, 4215978948),
    ],
)
def test_seeded_graph_matches_first_release(draw_graph, name, parameters, checksum):
    graph = draw_graph(name, 200, 1, signed=True, **parameters)
    assert zlib.crc32(repr(sorted(graph.edges(data="sign"))).encode()) == checksum
