"""The pairs of genes that a contrast tests: those that are an edge in one group, or in all groups pooled.

`pairs` is always 2 × pairs gene indices: the regulators, and then the targets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import ProgressCallback, split_into_blocks
from genewire.differential.group_expression import GroupExpression
from genewire.stats.sampling import get_evenly_spaced_indices

MAX_REGULATORS_PER_TARGET = 10  # in each group
NULL_EDGES_PER_TARGET = 0.1  # the expected number of false candidates, which sets the z threshold
MAX_PAIR_COUNT = 200_000  # beside those of a prior
BLOCK_SCORE_COUNT = 2**25
REFERENCE_GENE_COUNT = 200  # against which each gene's typical difference between groups is measured
MIN_HUB_TARGET_COUNT = 3  # the best regulator of this many genes is taken to be the cause in all its edges


class CandidateEdges(NamedTuple):
    """The edges to test. Each mask has one entry per edge."""

    pairs: Ints  # two regulators make one pair, with the larger hub first
    is_pooled_edge: Bools  # an edge in the pooled groups, which is uninformative about their difference
    is_prior_edge: Bools
    is_anchor: Bools  # the strongest pooled edge of its target
    is_undirected: Bools  # nothing suggests which gene is the cause
    # Per gene: the number of possible pairs with it as the regulator. A pair of two regulators counts half.
    possible_pair_counts: Floats
    dropped_count: int  # edges beyond `MAX_PAIR_COUNT`
    reference_genes: Ints
    reference_correlations: Floats  # groups × genes × reference genes, in half precision


class _ScoredPairs(NamedTuple):
    pairs: Ints
    z_scores: Floats  # |correlation| × sqrt(degrees of freedom)


def find_candidate_edges(
    groups: Sequence[GroupExpression], regulators: Ints, prior_pairs: Ints, progress: ProgressCallback
) -> CandidateEdges:
    """Screen all regulator × gene correlations in every group, and return the edges to test.

    Args:
        groups: The expression of each group.
        regulators: The ascending indices of the candidate regulators.
        prior_pairs: Known edges, which are always tested and keep their direction.
        progress: Called with the fraction of the work that each step has finished.
    """
    gene_count = groups[0].gene_count
    reference_genes = get_evenly_spaced_indices(gene_count, REFERENCE_GENE_COUNT)
    pooled, screened, reference_correlations = _screen_pairs(groups, regulators, reference_genes, progress)

    # Hubs are ranked by the number of genes whose best regulator they are, and then by their sum of z².
    best_regulators = screened.pairs[0, find_best_edge_per_target(*screened)]
    best_target_counts = np.bincount(best_regulators, minlength=gene_count)
    squared_z_sums = np.bincount(screened.pairs[0], screened.z_scores**2, gene_count)
    hub_ranks = np.argsort(np.lexsort((squared_z_sums, best_target_counts)))
    is_regulator = np.isin(np.arange(gene_count), regulators)
    prior_keys = prior_pairs[0] * gene_count + prior_pairs[1]

    def encode_oriented(pairs: Ints) -> Ints:
        """Return an integer key per pair, oriented by the prior if it has one direction, else by hub rank."""
        forward_keys = pairs[0] * gene_count + pairs[1]
        reverse_keys = pairs[1] * gene_count + pairs[0]
        is_forward_known, is_reverse_known = np.isin([forward_keys, reverse_keys], prior_keys)
        is_target_larger_hub = is_regulator[pairs[1]] & (hub_ranks[pairs[1]] > hub_ranks[pairs[0]])
        should_reverse = np.where(
            is_forward_known == is_reverse_known, is_target_larger_hub, is_reverse_known
        )
        return np.where(should_reverse, reverse_keys, forward_keys)

    screened_keys = encode_oriented(screened.pairs)[np.argsort(-screened.z_scores, kind="stable")]
    ranked_keys = np.append(encode_oriented(prior_pairs), screened_keys)
    distinct_keys = ranked_keys[np.sort(np.unique(ranked_keys, return_index=True)[1])]
    keys = np.sort(distinct_keys[: MAX_PAIR_COUNT + len(prior_keys)])
    pairs = np.array(np.divmod(keys, gene_count))
    return CandidateEdges(
        pairs=pairs,
        is_pooled_edge=np.isin(keys, encode_oriented(pooled.pairs)),
        is_prior_edge=np.isin(keys, encode_oriented(prior_pairs)),
        is_anchor=np.isin(keys, encode_oriented(pooled.pairs[:, find_best_edge_per_target(*pooled)])),
        is_undirected=is_regulator[pairs[1]] & (best_target_counts[pairs[0]] < MIN_HUB_TARGET_COUNT),
        possible_pair_counts=is_regulator * (gene_count - len(regulators) + (len(regulators) - 1) / 2),
        dropped_count=len(distinct_keys) - len(keys),
        reference_genes=reference_genes,
        reference_correlations=reference_correlations,
    )


def find_best_edge_per_target(pairs: Ints, strengths: Floats) -> Ints:
    """Return, for each distinct target in ascending order, the index of its strongest pair."""
    order = np.argsort(-strengths, kind="stable")
    return order[np.unique(pairs[1, order], return_index=True)[1]]


def _screen_pairs(
    groups: Sequence[GroupExpression], regulators: Ints, reference_genes: Ints, progress: ProgressCallback
) -> tuple[_ScoredPairs, _ScoredPairs, Floats]:
    """Compute the correlations in blocks of targets, and keep the strongest.

    Returns:
        The edges of the pooled groups; those followed by each group's edges, with repeats; and
        `CandidateEdges.reference_correlations`.
    """
    gene_count = groups[0].gene_count
    column_genes = np.concatenate([regulators, np.setdiff1d(reference_genes, regulators)])
    order = np.argsort(column_genes)
    reference_columns = order[np.searchsorted(column_genes, reference_genes, sorter=order)]
    reference_correlations = np.empty((len(groups), gene_count, len(reference_genes)), np.float16)
    total_degrees_of_freedom = sum(group.degrees_of_freedom for group in groups)

    pooled_edges = []
    group_edges = []
    target_slices = split_into_blocks(gene_count, BLOCK_SCORE_COUNT // len(column_genes))
    for targets in target_slices:
        self_columns = np.flatnonzero((targets.start <= column_genes) & (column_genes < targets.stop))
        pooled_matrix = np.zeros((targets.stop - targets.start, len(regulators)), np.float32)
        for index, group in enumerate(groups):
            weight = group.degrees_of_freedom / total_degrees_of_freedom
            matrix = group.compute_correlation_matrix(targets, column_genes)
            matrix[column_genes[self_columns] - targets.start, self_columns] = 0
            reference_correlations[index, targets] = matrix[:, reference_columns]
            matrix = matrix[:, : len(regulators)]
            pooled_matrix += matrix * np.float32(weight)
            group_edges.append(_select_strongest(matrix, group.degrees_of_freedom, regulators, targets))
            progress(weight / len(target_slices))
        pooled_edges.append(_select_strongest(pooled_matrix, total_degrees_of_freedom, regulators, targets))
    return _concatenate(pooled_edges), _concatenate(pooled_edges + group_edges), reference_correlations


def _select_strongest(
    correlations: Floats, degrees_of_freedom: float, regulators: Ints, targets: slice
) -> _ScoredPairs:
    """Return each target's best regulators that pass Fisher's z-test, from `targets` × `regulators`."""
    magnitudes = np.abs(correlations)
    min_z = -ndtri(NULL_EDGES_PER_TARGET / len(regulators) / 2)
    regulator_count = min(MAX_REGULATORS_PER_TARGET, len(regulators))
    thresholds = np.maximum(
        np.partition(magnitudes, -regulator_count, axis=1)[:, -regulator_count],
        np.tanh(min_z / np.sqrt(degrees_of_freedom)),
    )
    rows, columns = np.nonzero(magnitudes >= thresholds[:, None])
    pairs = np.array([regulators[columns], targets.start + rows])
    return _ScoredPairs(pairs, magnitudes[rows, columns] * np.sqrt(degrees_of_freedom))


def _concatenate(blocks: list[_ScoredPairs]) -> _ScoredPairs:
    return _ScoredPairs(
        np.hstack([block.pairs for block in blocks]), np.concatenate([block.z_scores for block in blocks])
    )
