"""Conversion of a method's score matrices to an undirected, unweighted network."""

import math
from collections.abc import Mapping

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.core.scores import select_stronger_direction

Threshold = float | Mapping[str, float]  # a fixed strength, or {"top_per_gene": pairs per gene}


def compute_pair_strengths(scores: Floats, signed: bool) -> Floats:
    """Return the stronger of each pair's two directions, as symmetric matrices.

    Args:
        scores: Any leading axes × genes × genes.
        signed: Whether the scores have signs, so that a strength is an absolute value.
    """
    strengths = np.abs(scores) if signed else scores
    return select_stronger_direction(strengths, strengths.mT)


def compute_vote_strengths(strengths: Floats, agreement: float) -> Floats:
    """Return the largest strength that more than the fraction `agreement` of the fits reach.

    `strengths` is fits × genes × genes. The result, an order statistic, exceeds a threshold exactly if that
    many fits do, so a majority vote remains a continuous score.
    """
    # Rounding removes floating-point error: 0.29 * 100 is slightly less than 29.
    required_vote_count = math.floor(round(agreement * len(strengths), 9)) + 1
    return np.sort(strengths, axis=0)[-required_vote_count]


def apply_threshold(strengths: Floats, threshold: Threshold) -> Bools:
    """Return the adjacency matrix, without self-loops, of symmetric genes × genes `strengths`.

    A number selects the pairs above it. A mapping selects the `top_per_gene` × genes strongest pairs, with
    their ties, of those above 0.
    """
    if isinstance(threshold, Mapping):
        sorted_strengths = np.sort(get_upper_triangle(strengths))
        requested_count = round(threshold["top_per_gene"] * len(strengths))
        pair_count = min(max(requested_count, 1), len(sorted_strengths))
        adjacency = (strengths >= sorted_strengths[-pair_count]) & (strengths > 0)
    else:
        adjacency = strengths > threshold
    np.fill_diagonal(adjacency, False)
    return adjacency


def get_upper_triangle(matrix: np.ndarray) -> np.ndarray:
    """Return the entries above the diagonal of a square `matrix` as a vector: one per unordered pair."""
    return matrix[~np.tri(len(matrix), dtype=bool)]
