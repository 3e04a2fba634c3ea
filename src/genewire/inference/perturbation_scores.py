"""A method's scores, combined with the responses to perturbations.

With m the method's score after a quantile transform to the half-normal distribution,

    score(i, j) = evidence(i, j) · sqrt(1 + m(i, j))

For a perturbed regulator i, the evidence is the response of the target j, minus the part that is mediated by
other perturbed genes, and raised if i has many targets. For any other regulator it is ASSOCIATION_WEIGHT · m.

If i was not measured, the method saw only which samples perturb it, so m measures the response too. Weave's m
also discounts a programme that many perturbations share, which no chain through unmeasured genes can explain.
The exponents are then exchanged, which keeps both kinds of regulator on one scale:

    score(i, j) = sqrt(evidence(i, j)) · (1 + m(i, j))

For example, if knocking out A lowers B by half as much as B's own knock-out does, half of B's effects should
follow. Three quarters of that prediction is subtracted from A's effects.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.core.dataset import Dataset
from genewire.core.scores import ENTRIES_PER_BLOCK, ResponseColumns, Scores
from genewire.inference.fold_changes import compute_log2_fold_changes
from genewire.inference.responses import MIN_RESPONSE_Z, Responses, compute_responses
from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT
from genewire.stats.quantiles import compute_tail_knots

CHAIN_DISCOUNT = 0.75  # this fraction of the response that chains i → k → j predict is subtracted
MAX_DIRECT_CHAIN_FRACTION = 0.5  # a response is flagged as direct if chains predict a smaller fraction of it
# A regulator's evidence is multiplied by (1 + its relative target count) to this power. A target adds its
# evidence above MIN_TARGET_EVIDENCE to that count, up to MAX_TARGET_CONTRIBUTION.
HUB_POWER = 0.2
MIN_TARGET_EVIDENCE = 2.5
MAX_TARGET_CONTRIBUTION = 2
ASSOCIATION_WEIGHT = 0.6  # the evidence of an association, relative to a response with the same z-score
# A gene that responds to a perturbed one is correlated with it without regulating it. Its edge to that gene
# is divided by 1 + (z / REVERSE_EDGE_Z) ** REVERSE_EDGE_POWER.
REVERSE_EDGE_Z = 3
REVERSE_EDGE_POWER = 4
MIN_LISTED_Z = 3  # a larger response may be significant, so it must be among the analysed edges
ORDER_PRESERVING_FACTOR = 1e-3  # raised scores exceed the cutoff by this fraction of their previous value


def combine_with_perturbations(
    scores: Scores, dataset: Dataset, rescore: bool = True, is_refit: bool = False
) -> Scores:
    """Return `scores` combined with the responses to the perturbations of `dataset`.

    Args:
        scores: A method's scores for `dataset`.
        dataset: A data set with `perturbed`.
        rescore: Whether to replace the matrix by the module's formula, which makes the scores directed.
        is_refit: Whether to skip `Scores.responses`. `Scores.effects` is always set.
    """
    effects = np.zeros(scores.matrix.shape, np.int8)
    if not len(dataset.perturbations.rows):  # a subsample of controls
        return replace(scores, effects=effects)
    responses = compute_responses(dataset)
    rows = scores.regulators.searchsorted(responses.genes)
    effects[rows] = np.sign(responses.z_scores) * (np.abs(responses.z_scores) > MIN_RESPONSE_Z)
    evidence, is_direct = _discount_chains(responses)
    scores = replace(scores, effects=effects)
    if rescore:
        matrix = _combine_scores(scores, responses, rows, evidence)
        matrix[:, dataset.unmeasured_indices] = 0
        scores = replace(scores, matrix=matrix, directed=True, signed=False)
    if is_refit:
        return scores
    if rescore and scores.matrix.size > DEFAULT_TOP_EDGE_COUNT:
        _raise_responses_above_cutoff(scores, rows, responses.z_scores)
    is_direct &= effects[rows] != 0
    return replace(scores, responses=ResponseColumns(rows, compute_log2_fold_changes(dataset), is_direct))


def _combine_scores(scores: Scores, responses: Responses, rows: Ints, evidence: Floats) -> Floats:
    """Return the module's formula, regulators × genes. `evidence` is that of `rows`, and is overwritten."""
    strength_knots, z_knots = _fit_half_normal_transform(scores)
    matrix = np.empty_like(scores.matrix)
    columns = np.arange(len(scores.genes))
    block_size = ENTRIES_PER_BLOCK // len(columns)
    for block in split_into_blocks(len(matrix), block_size):
        strengths = scores.get_strengths(np.arange(block.start, block.stop)[:, None], columns)
        matrix[block] = np.interp(strengths, strength_knots, z_knots) * (strengths != 0)
    for row, row_evidence, self_z_score in zip(rows, evidence, responses.self_z_scores, strict=True):
        if np.isnan(self_z_score):  # the regulator was not measured
            row_evidence[:] = np.sqrt(row_evidence) * (1 + matrix[row])
        else:
            row_evidence *= np.sqrt(1 + matrix[row])
    for row_scores in matrix:
        row_scores *= ASSOCIATION_WEIGHT * np.sqrt(1 + row_scores)
    for block in split_into_blocks(len(rows), block_size):
        reverse_z_scores = responses.z_scores[block][:, scores.regulators].T
        matrix[:, responses.genes[block]] /= 1 + (reverse_z_scores / REVERSE_EDGE_Z) ** REVERSE_EDGE_POWER
    matrix[rows] = evidence
    return matrix


def _discount_chains(responses: Responses) -> tuple[Floats, Bools]:
    """Return each response's evidence for a direct edge, and whether it is direct; perturbed genes × genes.

    If perturbing i changes k by a fraction of what perturbing k does, that fraction of k's effects is
    predicted to follow.
    """
    z_scores = responses.ranking_z_scores
    perturbed_count, gene_count = z_scores.shape
    significant_z_scores = sparse.csr_array(np.where(np.abs(z_scores) > MIN_RESPONSE_Z, z_scores, 0))
    self_changes = responses.changes[np.arange(perturbed_count), responses.genes]
    sources, mediators = significant_z_scores[:, responses.genes].nonzero()
    fractions = responses.changes[sources, responses.genes[mediators]]
    fractions /= np.where(self_changes > 0, self_changes, np.inf)[mediators]
    # A z-score grows with the square root of its perturbation's sample count.
    size_ratios = responses.sample_counts[sources] / responses.sample_counts[mediators]
    weights = fractions.clip(-1, 1) * np.sqrt(size_ratios)
    mediation = sparse.csr_array((weights, (sources, mediators)), (perturbed_count, perturbed_count))

    evidence = np.abs(z_scores)
    is_direct = np.empty(z_scores.shape, bool)
    target_counts = np.empty((perturbed_count, 1))
    for rows in split_into_blocks(perturbed_count, ENTRIES_PER_BLOCK // gene_count):
        predicted_z_scores = (mediation[rows] @ significant_z_scores).toarray()
        mediated = (np.sign(z_scores[rows]) * predicted_z_scores).clip(0, evidence[rows])
        is_direct[rows] = mediated < MAX_DIRECT_CHAIN_FRACTION * evidence[rows]
        evidence[rows] -= CHAIN_DISCOUNT * mediated
        contributions = (evidence[rows] - MIN_TARGET_EVIDENCE).clip(0, MAX_TARGET_CONTRIBUTION)
        target_counts[rows, 0] = contributions.sum(axis=1)
    evidence *= (1 + target_counts / max(target_counts.mean(), 1)) ** HUB_POWER
    return evidence, is_direct


def _raise_responses_above_cutoff(scores: Scores, rows: Ints, z_scores: Floats) -> None:
    """Raise the scores of large responses in place, in order, into the top DEFAULT_TOP_EDGE_COUNT edges.

    Only those edges are written and analysed, and a discounted response could otherwise be left out.
    """
    response_rows, columns = np.nonzero(np.abs(z_scores) > MIN_LISTED_Z)
    entries = (rows[response_rows], columns)
    ranked = scores.rank_edges(max(DEFAULT_TOP_EDGE_COUNT - len(columns), DEFAULT_TOP_EDGE_COUNT // 10))
    if ranked.total_count > DEFAULT_TOP_EDGE_COUNT:
        strengths = scores.matrix[entries]
        cutoff = ranked.strengths[-1]
        scores.matrix[entries] = np.maximum(strengths, cutoff + ORDER_PRESERVING_FACTOR * strengths)


def _fit_half_normal_transform(scores: Scores) -> tuple[Floats, Floats]:
    """Return knots for `np.interp`: strengths, and the |z| with the same upper-tail probability.

    This puts the scores of every method on one scale.
    """
    rows = np.arange(0, len(scores.matrix), scores.matrix.size // ENTRIES_PER_BLOCK + 1)
    sample = scores.get_strengths(rows[:, None], np.arange(len(scores.genes)))
    # Evenly spaced in -log(probability), from nearly the minimum to the sample's resolution.
    tail_probabilities = np.exp(-np.append(0.001, np.arange(0.25, np.log(sample.size), 0.5)))
    strength_knots, indices = compute_tail_knots(sample, tail_probabilities, scores.max_magnitude)
    knot_probabilities = np.append(tail_probabilities[indices], 0.5 / scores.matrix.size)
    return strength_knots, -ndtri(knot_probabilities / 2)
