"""Differential edges that are indirect: they change only because an edge with a third gene does.

When a regulator stops acting, its targets also lose their correlations with each other, and with any gene
that correlates with the regulator.
"""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.differential.candidates import find_best_edge_per_target
from genewire.differential.group_expression import GroupExpression
from genewire.stats.correlation import compute_partial_covariances

# A third gene explains an edge if it leaves less than this fraction of its correlation, or fewer than this
# many standard errors.
MAX_REMAINING_FRACTION = 0.25
MAX_REMAINING_Z = 2
NO_INTERMEDIATE = -1


def find_intermediate_genes(
    group: GroupExpression, pairs: Ints, correlations: Floats, edges: Ints, regulators: Ints
) -> Ints:
    """Return the index of the gene that explains each of `edges`, or `NO_INTERMEDIATE`.

    The target's best regulator is tried, and the regulator's too if the target is a regulator itself. It must
    correlate more strongly with both genes than they do with each other. It must also explain their partial
    covariance, or be the best regulator of both.

    Args:
        group: The group in which the edges are strongest.
        pairs: All candidates, as 2 × candidates gene indices.
        correlations: Of all candidates, in `group`.
        edges: The indices of the candidates to examine.
        regulators: The indices of the genes that may be regulators.
    """
    is_reversible = np.isin(pairs[1], regulators)
    directed_pairs = np.hstack([pairs, pairs[::-1, is_reversible]])
    strengths = np.abs(np.append(correlations, correlations[is_reversible]))
    sources, targets = directed_pairs[:, find_best_edge_per_target(directed_pairs, strengths)]
    best_regulators = np.arange(group.gene_count)  # a gene without an edge is its own
    best_regulators[targets] = sources

    endpoints = pairs[:, edges]
    third_genes = best_regulators[np.where(is_reversible[edges], endpoints, endpoints[1])]  # 2 × edges
    has_common_regulator = is_reversible[edges] & (third_genes[0] == third_genes[1])
    # One pass over the samples gives all correlations: 2 third genes × 2 endpoints × edges.
    path_pairs = np.hstack([np.array([third, endpoint]) for third in third_genes for endpoint in endpoints])
    path_correlations = group.compute_correlations(path_pairs).reshape(2, 2, -1)

    r_xy = correlations[edges]
    standard_errors = (1 - r_xy**2) / np.sqrt(group.degrees_of_freedom)
    thresholds = np.maximum(MAX_REMAINING_FRACTION * np.abs(r_xy), MAX_REMAINING_Z * standard_errors)
    intermediates = np.full(len(edges), NO_INTERMEDIATE)
    for third, (r_xz, r_yz) in zip(third_genes, path_correlations, strict=True):
        is_distinct = (third != endpoints).all(axis=0)
        is_stronger = np.minimum(np.abs(r_xz), np.abs(r_yz)) > np.abs(r_xy)
        is_explained = np.sign(r_xy) * compute_partial_covariances(r_xy, r_xz, r_yz) < thresholds
        is_intermediate = is_distinct & is_stronger & (is_explained | has_common_regulator)
        intermediates = np.where(is_intermediate, third, intermediates)
    return intermediates
