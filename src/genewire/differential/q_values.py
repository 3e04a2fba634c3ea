"""Hierarchical false discovery rate control: first the regulators in each comparison, and then their edges.

A regulator that stops acting changes many edges at once, so each needs less evidence of its own. In an
unchanged network, nothing is selected unless some regulator passes the first stage, which bounds the error
rate. Both stages use the weighted Benjamini-Hochberg procedure.
"""

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire.differential.candidates import CandidateEdges
from genewire.stats.fdr import compute_q_values


def compute_hierarchical_q_values(p_values: Floats, candidates: CandidateEdges) -> tuple[Floats, Floats]:
    """Return the q-values of edges (comparisons × candidates) and of regulators (comparisons × genes).

    An edge's is the larger of its q-value among its regulator's edges, and that regulator's q-value.
    Every possible pair that is no candidate counts as tested, with a p-value of 1. The error rate is split
    evenly between up to three sets: all possible pairs, the pooled edges and the prior's edges. An edge that
    is a candidate only for its strength in one group is thus corrected for all possible pairs.

    Args:
        p_values: Comparisons × candidates.
        candidates: The edges that were tested.
    """
    regulators = candidates.pairs[0]
    pair_counts = candidates.possible_pair_counts
    priority_masks = [mask for mask in (candidates.is_pooled_edge, candidates.is_prior_edge) if mask.any()]
    set_count = len(priority_masks) + 1
    base_weight = 1 / pair_counts.sum() / set_count
    priority_weights = np.zeros(len(regulators))
    for mask in priority_masks:
        priority_weights += mask / mask.sum() / set_count
    # Per gene. These sum to 1, as do the edge weights of all possible pairs of one regulator.
    regulator_weights = base_weight * pair_counts + np.bincount(
        regulators, priority_weights, len(pair_counts)
    )
    edge_weights = (base_weight + priority_weights) / regulator_weights[regulators]

    edge_q_values = np.array(
        [compute_q_values(row, 1 / edge_weights, families=regulators) for row in p_values]
    )
    # The smallest q-value of a regulator's edges is Simes's p-value for the regulator.
    simes_table = pd.DataFrame(edge_q_values.T).groupby(regulators).min()
    tested_regulators = simes_table.index.to_numpy()
    weighted_p_values = simes_table.to_numpy().T / regulator_weights[tested_regulators]
    tested_q_values = compute_q_values(weighted_p_values.ravel(), len(p_values))
    regulator_q_values = np.ones((len(p_values), len(pair_counts)))
    regulator_q_values[:, tested_regulators] = tested_q_values.reshape(weighted_p_values.shape)
    return np.maximum(edge_q_values, regulator_q_values[:, regulators]), regulator_q_values
