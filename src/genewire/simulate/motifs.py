"""The three motifs of netsim's modular topology, as edges between roles that are numbered from 0."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

# The maximum number of genes in each kind of motif.
MAX_LOOP_SIZE = 5
MAX_FAN_SIZE = 5
MAX_OVERLAP_SIZE = 10


class Motif(NamedTuple):
    """A small directed graph on `size` roles. The first `hub_count` roles enter the next hierarchy level."""

    size: int
    hub_count: int
    edges: list[tuple[int, int]]


def draw_loop(pool_size: int, rng: np.random.Generator) -> Motif:
    """Draw a chain of at most `pool_size` genes, closed at random as a feedback or feed-forward loop."""
    size = _draw_size(MAX_LOOP_SIZE, pool_size, rng)
    is_feedback = rng.random() < 0.5
    closing_edge = (size - 1, 0) if is_feedback else (0, size - 1)
    return Motif(size, 1, sorted({*pairwise(range(size)), closing_edge}))


def draw_fan(pool_size: int, rng: np.random.Generator) -> Motif:
    """Draw a single-input motif of at most `pool_size` genes: one regulator and its targets."""
    size = _draw_size(MAX_FAN_SIZE, pool_size, rng)
    return Motif(size, 1, [(0, target) for target in range(1, size)])


def draw_overlap(pool_size: int, rng: np.random.Generator) -> Motif:
    """Draw a random bipartite tree of at most `pool_size` genes: regulators with overlapping targets."""
    size = _draw_size(MAX_OVERLAP_SIZE, pool_size, rng)
    hub_count = int(rng.integers(1, size))
    regulators = [0]
    targets = [hub_count]
    edges = [(0, hub_count)]
    remaining_roles = [*range(1, hub_count), *range(hub_count + 1, size)]
    for role in rng.permutation(remaining_roles).tolist():
        if role < hub_count:
            edges.append((role, targets[rng.integers(len(targets))]))
            regulators.append(role)
        else:
            edges.append((regulators[rng.integers(len(regulators))], role))
            targets.append(role)
    return Motif(size, hub_count, edges)


MOTIF_GENERATORS = (draw_loop, draw_fan, draw_overlap)


def close_triangles(motif: Motif, target_clustering: float, rng: np.random.Generator) -> Motif:
    """Add edges that close random triangles until the mean clustering coefficient is `target_clustering`.

    One edge changes a small motif's clustering by a large step. The edge that overshoots the target is
    therefore kept with the probability that makes the expected clustering equal to the target.
    """
    edges = list(motif.edges)
    clustering, open_pairs = _measure_clustering(motif.size, motif.edges)
    while clustering < target_clustering and open_pairs:
        new_edge = open_pairs[rng.integers(len(open_pairs))]
        new_clustering, open_pairs = _measure_clustering(motif.size, [*edges, new_edge])
        overshoots = new_clustering > target_clustering
        if overshoots and rng.uniform(clustering, new_clustering) > target_clustering:
            break
        edges.append(new_edge)
        clustering = new_clustering
    return motif._replace(edges=edges)


def _measure_clustering(size: int, edges: list[tuple[int, int]]) -> tuple[float, list[tuple[int, int]]]:
    """Return the mean local clustering coefficient of the undirected graph, and its open pairs.

    An open pair has no edge but a common neighbour. Each is listed in both orders.
    """
    neighbor_sets: list[set[int]] = [set() for _ in range(size)]
    for source, target in edges:
        neighbor_sets[source].add(target)
        neighbor_sets[target].add(source)
    coefficients = []
    open_pairs = []
    for role, neighbors in enumerate(neighbor_sets):
        # The end points of all paths of length 2 from `role`, with repetition.
        path_ends = [end for neighbor in neighbors for end in neighbor_sets[neighbor] if end != role]
        closed_path_count = sum(end in neighbors for end in path_ends)
        degree = len(neighbors)
        coefficients.append(closed_path_count / (degree * (degree - 1)) if closed_path_count else 0.0)
        open_pairs += [(role, end) for end in sorted(set(path_ends) - neighbors)]
    return float(np.add.reduce(coefficients)) / size, open_pairs


def _draw_size(max_size: int, pool_size: int, rng: np.random.Generator) -> int:
    return int(rng.integers(2, min(max_size, pool_size) + 1))
