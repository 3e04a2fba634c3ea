"""The order of edges where a prior's probabilities say more about the regulators than about their targets.

In a prior such as CollecTRI, a few much-studied regulators have a fifth of all genes as targets. Where
expression says little, each of their edges is more probable than any edge of the others. See docs/priors.md.
"""

from dataclasses import replace

import numpy as np

from genewire._util.arrays import Floats
from genewire.core.prior import find_edge_indices
from genewire.core.scores import Scores, ScoresT

# The fraction was 0.15 to 0.29 with CollecTRI, and 0.59 to 0.88 with priors of E. coli and yeast.
MIN_WITHIN_REGULATOR_FRACTION = 1 / 3
HALF_SCORE_RANK = 5  # an edge that this many of its regulator's edges precede has half of its probability
# Known targets respond to knock-downs more often than new ones. Factors from 1/5 to 1/50 were equally good.
NEW_EDGE_FACTOR = 0.2


def compute_within_regulator_fraction(scores: Scores) -> float:
    """Return the fraction of the variance of `scores.matrix` that lies within rows with a prior edge."""
    assert scores.prior is not None
    regulators, _ = find_edge_indices(scores.prior, scores.genes)
    rows = scores.regulators.searchsorted(np.unique(regulators))
    within_variance = np.mean([scores.matrix[row].var() for row in rows])
    between_variance = np.var([scores.matrix[row].mean() for row in rows])
    return float(within_variance / (within_variance + between_variance))


def damp_hubs(scores: ScoresT) -> ScoresT:
    """Return the calibrated `scores` with each probability damped by its rank within its regulator.

    Known and new edges are ranked separately, and the new ones are multiplied by NEW_EDGE_FACTOR. The order
    of a regulator's new edges is unchanged, and the result keeps the `probabilities`.
    """
    assert scores.prior is not None
    regulators, targets = find_edge_indices(scores.prior, scores.genes)
    matrix = np.empty(scores.matrix.shape, np.float32)
    for row, probabilities in enumerate(scores.matrix):
        is_known = np.zeros(len(probabilities), bool)
        is_known[targets[regulators == scores.regulators[row]]] = True
        matrix[row, is_known] = _damp_by_rank(probabilities[is_known])
        matrix[row, ~is_known] = NEW_EDGE_FACTOR * _damp_by_rank(probabilities[~is_known])
    return replace(scores, matrix=matrix, probabilities=scores.matrix)


def _damp_by_rank(probabilities: Floats) -> Floats:
    """Return each of `probabilities` divided by 1 + (the number of higher ones) / HALF_SCORE_RANK."""
    _, inverse, counts = np.unique(-probabilities, return_inverse=True, return_counts=True)
    higher_counts = (np.cumsum(counts) - counts)[inverse]
    return probabilities / (1 + higher_counts / HALF_SCORE_RANK)
