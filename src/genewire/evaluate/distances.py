"""Distances between undirected networks on the same genes, as R's nettools defines them.

Hamming is the mean absolute difference of the weights. Ipsen–Mikhailov is the L2 distance between the
networks' spectral densities, over the square roots of the Laplacian's eigenvalues. HIM is
sqrt((Hamming² + Ipsen–Mikhailov²) / 2). Each is 0 for equal networks, and 1 between the empty and the
complete network (Jurman et al. 2015).
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.parameters import format_unknown_name

if TYPE_CHECKING:
    import pandas as pd

DISTANCE_MEASURES = ("hamming", "ipsen_mikhailov", "him")
MAX_ASYMMETRY = 1e-9  # of an adjacency matrix, as rounding error
# The bisection for the Lorentzian width.
WIDTH_BOUNDS = (0.2, 1.0)
BISECTION_STEP_COUNT = 45
# The composite Gauss–Legendre quadrature over frequencies.
PANEL_WIDTH = 0.5
NODES_PER_PANEL = 16
TAIL_SCALE = 3  # the panels extend this far beyond the highest frequency, and the tail has this scale


def compute_distance(first: Any, second: Any, measure: str = "him") -> float:
    """Return the distance between two networks, from 0 to 1.

    Args:
        first, second: Symmetric genes × genes adjacency matrices with weights from 0 to 1. Diagonals are
            ignored. Two DataFrames are aligned by their labels.
        measure: One of `DISTANCE_MEASURES`.

    Raises:
        GenewireError: The measure is unknown, or the matrices are invalid or have different genes.
    """
    if measure not in DISTANCE_MEASURES:
        raise GenewireError(format_unknown_name("distance", measure, DISTANCE_MEASURES))
    if hasattr(first, "columns") and hasattr(second, "columns"):
        genes = first.columns
        if any(set(labels) != set(genes) for labels in (first.index, second.index, second.columns)):
            raise GenewireError("the rows and columns of both networks must name the same genes")
        first = first.loc[genes]
        second = second.loc[genes, genes]
    first = _validate_adjacency(first, "first")
    second = _validate_adjacency(second, "second")
    if first.shape != second.shape:
        raise GenewireError(f"the networks differ in size: {len(first)} and {len(second)} genes")
    return SpectralGraph(first).compute_distance(SpectralGraph(second), measure)


def build_adjacency_frame(edges: "pd.DataFrame", genes: Sequence[str]) -> "pd.DataFrame":
    """Return a `genes` × `genes` DataFrame with 1 in both directions of each of the `edges`, and else 0."""
    import pandas as pd

    gene_index = pd.Index(genes)
    regulators = gene_index.get_indexer(pd.Index(edges.regulator))
    targets = gene_index.get_indexer(pd.Index(edges.target))
    adjacency = np.zeros((len(genes), len(genes)))
    adjacency[regulators, targets] = 1
    adjacency[targets, regulators] = 1
    return pd.DataFrame(adjacency, gene_index, gene_index, copy=False)


class SpectralGraph:
    """A symmetric adjacency matrix that caches its spectral density. Its diagonal is ignored."""

    def __init__(self, adjacency: np.ndarray) -> None:
        self.adjacency = adjacency

    def compute_distance(self, other: "SpectralGraph", measure: str) -> float:
        """Return the distance from `other` by one of `DISTANCE_MEASURES`."""
        if measure == "hamming":
            return self._compute_hamming_distance(other)
        ipsen_mikhailov_distance = float(np.linalg.norm(self.spectral_density - other.spectral_density))
        if measure == "ipsen_mikhailov":
            return ipsen_mikhailov_distance
        return math.hypot(self._compute_hamming_distance(other), ipsen_mikhailov_distance) / math.sqrt(2)

    @cached_property
    def spectral_density(self) -> Floats:
        """The density of the frequencies, as `_compute_spectral_density` returns it."""
        gene_count = len(self.adjacency)
        laplacian = np.subtract(0, self.adjacency, dtype=float)
        np.fill_diagonal(laplacian, 0)
        np.fill_diagonal(laplacian, -laplacian.sum(axis=0))
        eigenvalues = np.linalg.eigvalsh(laplacian)[1:]  # The smallest is always 0.
        frequencies = np.sqrt(eigenvalues.clip(0))
        return _compute_spectral_density(frequencies, compute_lorentzian_width(gene_count), gene_count)

    def _compute_hamming_distance(self, other: "SpectralGraph") -> float:
        differences = np.subtract(self.adjacency, other.adjacency, dtype=float)
        np.fill_diagonal(differences, 0)
        off_diagonal_count = differences.size - len(differences)
        return float(np.abs(differences, out=differences).sum() / off_diagonal_count)


@cache
def compute_lorentzian_width(gene_count: int) -> float:
    """Return the half-width γ at which the empty and the complete network are 1 apart, by bisection."""
    lower_bound, upper_bound = WIDTH_BOUNDS
    for _ in range(BISECTION_STEP_COUNT):
        width = (lower_bound + upper_bound) / 2
        empty_density = _compute_spectral_density(np.zeros(1), width, gene_count)
        complete_density = _compute_spectral_density(np.sqrt([gene_count]), width, gene_count)
        if np.linalg.norm(empty_density - complete_density) > 1:
            lower_bound = width
        else:
            upper_bound = width
    return width


def _compute_spectral_density(frequencies: Floats, width: float, gene_count: int) -> Floats:
    """Return a sum of Lorentzians centred on `frequencies`, with unit area on [0, ∞).

    The result has a value per quadrature point, times the root of its weight, so that the Euclidean norm of
    the vector is the L2 norm of the function.
    """
    points, weights = _build_quadrature(gene_count)
    density = (width / (np.subtract.outer(points, frequencies) ** 2 + width**2)).sum(axis=1)
    area = (np.pi / 2 + np.arctan(frequencies / width)).sum()
    return np.sqrt(weights) * density / area


@cache
def _build_quadrature(gene_count: int) -> tuple[Floats, Floats]:
    """Return points and weights on [0, ∞): panels beyond the highest frequency, sqrt(genes), and a tail."""
    nodes, weights = np.polynomial.legendre.leggauss(NODES_PER_PANEL)
    nodes = (nodes + 1) / 2  # from [-1, 1] to [0, 1]
    weights = weights / 2
    panel_starts = np.arange(0, math.sqrt(gene_count) + TAIL_SCALE, PANEL_WIDTH)
    panel_points = np.add.outer(panel_starts, PANEL_WIDTH * nodes)
    panel_weights = np.tile(PANEL_WIDTH * weights, len(panel_starts))
    # The substitution x / (1 - x) maps [0, 1) onto the tail.
    tail_points = panel_starts[-1] + PANEL_WIDTH + TAIL_SCALE * nodes / (1 - nodes)
    tail_weights = TAIL_SCALE * weights / (1 - nodes) ** 2
    return np.append(panel_points, tail_points), np.append(panel_weights, tail_weights)


def _validate_adjacency(network: Any, ordinal: str) -> Floats:
    """Return `network` as a new array with a zero diagonal. `ordinal` is "first" or "second", for errors."""
    try:
        adjacency = np.array(network, dtype=float)
    except (TypeError, ValueError):
        raise GenewireError(f"the {ordinal} network is not an array of numbers") from None
    if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1] or len(adjacency) < 2:
        raise GenewireError(
            f"the {ordinal} network must be square with 2 genes or more, not {adjacency.shape}"
        )
    np.fill_diagonal(adjacency, 0)
    if not 0 <= adjacency.min() <= adjacency.max() <= 1:
        raise GenewireError(f"the {ordinal} network has weights that are missing or outside [0, 1]")
    if (adjacency - adjacency.T).max() > MAX_ASYMMETRY:
        raise GenewireError(f"the {ordinal} network is not symmetric; make it so, as with np.maximum(a, a.T)")
    return adjacency
