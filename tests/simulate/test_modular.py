import networkx as nx
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from genewire.simulate import motifs
from genewire.simulate.growing_graph import GrowingGraph
from genewire.simulate.modular import build_level


def fit_exponent(graph):
    """Return the maximum-likelihood exponent of a power law for the regulators' out-degrees."""
    log_degrees = np.log([degree for _, degree in graph.out_degree if degree])
    support = np.arange(1, len(graph))

    def compute_negative_log_likelihood(exponent):
        return exponent * log_degrees.mean() + np.log(np.sum(support**-exponent))

    return minimize_scalar(compute_negative_log_likelihood, bounds=(1, 6)).x


def draw_motifs(draw_motif, count=400, pool_size=50):
    rng = np.random.default_rng(0)
    return [draw_motif(pool_size, rng) for _ in range(count)]


@pytest.fixture(scope="module")
def large_graph(draw_graph):
    return draw_graph("modular", 1000)


@pytest.mark.parametrize("gene_count", [3, 4, 5, 12, 40])
def test_graph_is_connected_and_every_gene_is_regulated(draw_graph, gene_count):
    for seed in range(15):
        graph = draw_graph("modular", gene_count, seed)
        assert nx.is_weakly_connected(graph)
        assert all(1 <= degree <= 12 for _, degree in graph.in_degree)


def test_large_graph_has_netsim_properties(large_graph):
    undirected = large_graph.to_undirected()
    assert nx.is_connected(undirected)
    assert all(1 <= degree <= 12 for _, degree in large_graph.in_degree)
    assert 0.1 <= nx.average_clustering(undirected) <= 0.3
    assert fit_exponent(large_graph) == pytest.approx(2.2, abs=0.25)
    assert max(degree for _, degree in large_graph.out_degree) > 10
    assert not nx.is_directed_acyclic_graph(large_graph)


def test_modularity_exceeds_degree_preserving_rewiring(large_graph):
    def compute_modularity(graph):
        return nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))

    graph = nx.Graph(large_graph.edges)
    rewired = nx.double_edge_swap(graph.copy(), 3000, 30_000, seed=0)
    assert compute_modularity(graph) > compute_modularity(rewired) + 0.05


@pytest.mark.parametrize("max_regulators", [1, 2, 3])
def test_max_regulators_limits_in_degree(draw_graph, max_regulators):
    for seed in range(4):
        graph = draw_graph("modular", 50, seed, max_regulators=max_regulators, clustering=1)
        degrees = [degree for _, degree in graph.in_degree]
        assert (min(degrees), max(degrees)) == (1, max_regulators)


def test_exponent_and_clustering_parameters_take_effect(draw_graph):
    low_exponent = fit_exponent(draw_graph("modular", 200, exponent=1.5))
    high_exponent = fit_exponent(draw_graph("modular", 200, exponent=4))
    assert high_exponent > low_exponent + 0.3
    unclustered = draw_graph("modular", 200, clustering=0).to_undirected()
    clustered = draw_graph("modular", 200, clustering=0.8).to_undirected()
    assert nx.average_clustering(unclustered) < 0.2 < 0.4 < nx.average_clustering(clustered)


def test_build_level_partitions_pool_and_returns_hubs():
    growing_graph = GrowingGraph(100, 2.2, 12)
    hubs = set(build_level(growing_graph, np.arange(100), 0.4, np.random.default_rng(0)))
    modules = list(nx.connected_components(nx.Graph(growing_graph.edges)))
    assert sum(map(len, modules)) >= 99
    assert all(0 < len(module & hubs) < len(module) <= 10 for module in modules)


def test_add_edges_updates_degrees_and_clustering():
    growing_graph = GrowingGraph(8, 2.2, 12)
    graph = nx.empty_graph(8, create_using=nx.DiGraph)
    rng = np.random.default_rng(0)
    for _ in range(15):
        edges = [tuple(rng.choice(8, 2, replace=False)) for _ in range(2)]
        growing_graph.add_edges(edges)
        graph.add_edges_from(edges)
        assert list(growing_graph.out_degree) == [degree for _, degree in graph.out_degree]
        assert list(12 - growing_graph.in_degree_capacity) == [degree for _, degree in graph.in_degree]
        assert list(growing_graph.clustering) == pytest.approx(
            list(nx.clustering(graph.to_undirected()).values())
        )


def test_gain_equals_change_in_multinomial_log_likelihood():
    weights = np.arange(1, 10) ** -2.2

    def compute_log_likelihood(degrees):
        counts = np.bincount(degrees, minlength=10)[1:]
        return (
            gammaln(counts.sum() + 1) - gammaln(counts + 1).sum() + counts @ np.log(weights / weights.sum())
        )

    growing_graph = GrowingGraph(10, 2.2, 12)
    growing_graph.add_edges([(0, 1), (0, 2), (0, 3), (1, 2), (2, 3), (3, 4), (3, 5)])
    degrees = growing_graph.out_degree
    expected = [
        compute_log_likelihood(degrees + increments) - compute_log_likelihood(degrees)
        for increments in 2 * np.eye(10, dtype=int)
    ]
    assert growing_graph.compute_gains(growing_graph.count_out_degrees(), degrees, 2) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("draw_motif", "max_size"), [(motifs.draw_loop, 5), (motifs.draw_fan, 5), (motifs.draw_overlap, 10)]
)
def test_motifs_are_connected_and_cover_all_allowed_sizes(draw_motif, max_size):
    assert {motif.size for motif in draw_motifs(draw_motif)} == set(range(2, max_size + 1))
    assert {motif.size for motif in draw_motifs(draw_motif, pool_size=3)} == {2, 3}
    for motif in draw_motifs(draw_motif):
        graph = nx.Graph(motif.edges)
        assert sorted(graph) == list(range(motif.size))
        assert nx.is_connected(graph)


def test_feedback_and_feed_forward_loops_are_equally_likely():
    graphs = [nx.DiGraph(motif.edges) for motif in draw_motifs(motifs.draw_loop) if motif.size > 2]
    assert all(nx.is_path(graph, range(len(graph))) and graph.size() == len(graph) for graph in graphs)
    assert np.mean([nx.is_directed_acyclic_graph(graph) for graph in graphs]) == pytest.approx(0.5, abs=0.08)


def test_fan_and_overlap_edges_point_from_hubs_to_targets():
    assert {motif.hub_count for motif in draw_motifs(motifs.draw_fan)} == {1}
    assert max(motif.hub_count for motif in draw_motifs(motifs.draw_overlap)) > 5
    for motif in draw_motifs(motifs.draw_fan) + draw_motifs(motifs.draw_overlap):
        assert all(regulator < motif.hub_count <= target for regulator, target in motif.edges)


@pytest.mark.parametrize("clustering", [0, 0.4, 1])
def test_close_triangles_reaches_target_clustering_on_average(clustering):
    rng = np.random.default_rng(1)
    coefficients = []
    for motif in draw_motifs(motifs.draw_overlap):
        closed_motif = motifs.close_triangles(motif, clustering, rng)
        assert set(motif.edges) <= set(closed_motif.edges)
        assert nx.Graph(closed_motif.edges).size() == len(closed_motif.edges)
        if motif.size > 2:
            coefficients.append(nx.average_clustering(nx.Graph(closed_motif.edges)))
    assert np.mean(coefficients) == pytest.approx(clustering, abs=0.03)
