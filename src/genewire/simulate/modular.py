"""netsim's modular topology (MTM; Di Camillo, Toffolo and Cobelli 2009): a hierarchy of motifs.

A pool of genes is partitioned into motifs. Their hubs form the pool of the next level, until one gene is
left. At each step one motif of each kind is drawn. The genes for its roles, and the motif that is added, are
sampled by their gain: the change in the log likelihood of the out-degrees under a power law. The construction
is netsim's; the gain is ours.

The motifs are a feedback or feed-forward loop of 2 to 5 genes, one regulator over 1 to 4 targets, and several
regulators over shared targets, with up to 10 genes. While the mean clustering is below `clustering`,
triangles are closed inside each new motif. Last, every gene without a regulator is given one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.parameters import Parameter
from genewire.simulate.base import Graph, Topology
from genewire.simulate.graphs import SIGNED, build_signed_graph
from genewire.simulate.growing_graph import GrowingGraph
from genewire.simulate.motifs import MOTIF_GENERATORS, Motif, close_triangles

# Of the softmax over gains. A lower value fits the power law worse, and a higher one fits it no better.
INVERSE_TEMPERATURE = 8.0
# Roles are filled from a random sample of the pool of this size, so that thousands of genes take seconds.
POOL_SAMPLE_SIZE = 64


class RoleAssignment(NamedTuple):
    """A motif with a gene for each role, and the gain in log likelihood from adding its edges."""

    motif: Motif
    gene_by_role: list[int]
    gain: float


def draw_graph(
    gene_count: int,
    rng: np.random.Generator,
    *,
    exponent: float,
    clustering: float,
    max_regulators: int,
    signed: bool,
) -> Graph:
    """Draw a weakly connected modular graph in which every gene has a regulator.

    Args:
        gene_count: The number of nodes.
        rng: The source of randomness.
        exponent: The out-degrees k are steered towards a distribution proportional to k^-exponent.
        clustering: The target for the mean local clustering coefficient.
        max_regulators: The maximum in-degree.
        signed: Whether each edge inhibits with probability 1/2.
    """
    graph = GrowingGraph(gene_count, exponent, max_regulators)
    all_genes = np.arange(gene_count)
    pool: Ints = all_genes
    while len(pool) > 1:
        pool = build_level(graph, pool, clustering, rng)
    unregulated_genes = all_genes[graph.in_degree_capacity == max_regulators]
    for target in unregulated_genes.tolist():
        candidates = np.delete(all_genes, target)
        gains = graph.compute_gains(graph.count_out_degrees(), graph.out_degree[candidates], 1)
        regulator = int(candidates[_sample_softmax(gains, rng)])
        graph.add_edges([(regulator, target)])
    return build_signed_graph(gene_count, np.array(sorted(graph.edges)), rng, signed)


def build_level(graph: GrowingGraph, pool: Ints, clustering: float, rng: np.random.Generator) -> Ints:
    """Partition the genes of `pool` into motifs, and add their edges to `graph`.

    Returns:
        The pool of the next level: the motifs' hubs, and a gene that was left over. Genes at the maximum
        in-degree are excluded, so a motif of two genes can always be assigned.
    """
    hubs = []
    is_unassigned = np.ones(graph.gene_count, dtype=bool)
    while len(pool) > 1:
        motifs = [draw_motif(len(pool), rng) for draw_motif in MOTIF_GENERATORS]
        if graph.clustering.mean() < clustering:
            motifs = [close_triangles(motif, clustering, rng) for motif in motifs]
        attempts = [_assign_roles(motif, graph, pool, rng) for motif in motifs]
        assignments = [assignment for assignment in attempts if assignment is not None]
        if not assignments:
            continue
        gains = np.array([assignment.gain for assignment in assignments])
        motif, gene_by_role, _ = assignments[_sample_softmax(gains, rng)]
        graph.add_edges([(gene_by_role[source], gene_by_role[target]) for source, target in motif.edges])
        hubs += gene_by_role[: motif.hub_count]
        is_unassigned[gene_by_role] = False
        pool = pool[is_unassigned[pool]]
    return np.array([gene for gene in [*hubs, *pool] if graph.in_degree_capacity[gene] > 0])


def _assign_roles(
    motif: Motif, graph: GrowingGraph, pool: Ints, rng: np.random.Generator
) -> RoleAssignment | None:
    """Sample a gene of `pool` for each role. Return None if no gene can take some role's in-degree."""
    role_out_degrees = [0] * motif.size
    role_in_degrees = [0] * motif.size
    for source, target in motif.edges:
        role_out_degrees[source] += 1
        role_in_degrees[target] += 1
    candidates = pool[rng.choice(len(pool), min(len(pool), POOL_SAMPLE_SIZE), replace=False)]
    capacities = graph.in_degree_capacity[candidates]
    out_degrees = graph.out_degree[candidates]
    histogram = graph.count_out_degrees()
    gene_by_role = []
    total_gain = 0.0
    for role_out_degree, role_in_degree in zip(role_out_degrees, role_in_degrees, strict=True):
        [eligible_indices] = (capacities >= role_in_degree).nonzero()
        if not len(eligible_indices):
            return None
        if role_out_degree:
            gains = graph.compute_gains(histogram, out_degrees[eligible_indices], role_out_degree)
            sampled_position = _sample_softmax(gains, rng)
            index = eligible_indices[sampled_position]
            histogram[out_degrees[index]] -= 1
            histogram[out_degrees[index] + role_out_degree] += 1
            total_gain += gains[sampled_position]
        else:
            # No out-degree changes, so this is `_sample_softmax` with all gains zero.
            index = eligible_indices[rng.gumbel(size=len(eligible_indices)).argmax()]
        gene_by_role.append(int(candidates[index]))
        capacities[index] = -1  # makes the gene ineligible for the remaining roles
    return RoleAssignment(motif, gene_by_role, total_gain)


def _sample_softmax(gains: Floats, rng: np.random.Generator) -> int:
    """Sample an index with probability proportional to exp(INVERSE_TEMPERATURE × gain), by Gumbel-max."""
    return int((INVERSE_TEMPERATURE * gains + rng.gumbel(size=len(gains))).argmax())


TOPOLOGY = Topology(
    draw=draw_graph,
    parameters={
        "exponent": Parameter(2.2, "out-degrees are steered towards k^-exponent", float, above=1, at_most=5),
        "clustering": Parameter(0.4, "the clustering that motifs aim for", float, at_least=0, at_most=1),
        "max_regulators": Parameter(12, "the most regulators that a gene can have", int, at_least=1),
        "signed": replace(SIGNED, default=True),
    },
)
