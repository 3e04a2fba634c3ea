"""`genewire.distance`."""

from dataclasses import replace
from typing import Any, Literal

from genewire.api.analysis import Analysis
from genewire.evaluate.distances import build_adjacency_frame, compute_distance
from genewire.inference.network import Network


def distance(
    a: Any, b: Any, measure: Literal["hamming", "ipsen_mikhailov", "him"] = "him", *, top: int | None = None
) -> float:
    """Compute the distance between two undirected networks on the same genes.

    Args:
        a: A Network, an analysis, or a symmetric adjacency matrix with weights in [0, 1]. Self-loops are
            ignored. An analysis counts as its selected edges.
        b: The other network, likewise. DataFrames and networks are matched by gene name.
        measure: The Hamming distance (edges), the Ipsen–Mikhailov distance (Laplacian spectra), or "him",
            which combines the two.
        top: A Network's scores have no common scale, so it counts as its `top` strongest pairs of genes.
            The default is its number of genes.

    Returns:
        The distance, from 0 for equal networks to 1.
    """
    return compute_distance(_to_adjacency(a, top), _to_adjacency(b, top), measure)


def _to_adjacency(network: Any, top: int | None) -> Any:
    if isinstance(network, Analysis):
        selected_edges = network.assessment.edges.query("selected")
        return build_adjacency_frame(selected_edges, network.network.gene_order)
    if isinstance(network, Network):
        pair_count = len(network.genes) if top is None else top
        strongest_pairs = replace(network, directed=False).edges(pair_count)
        return build_adjacency_frame(strongest_pairs, network.gene_order)
    return network
