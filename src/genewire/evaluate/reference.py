"""Scoring of ranked edges against a real reference network, as DREAM5 and BEELINE do.

An ordered pair of genes is encoded as one integer, its key: regulator index × gene count + target index.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints, Strings
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.scores import Scores, select_stronger_direction
from genewire.evaluate.metrics import (
    ConfusionMatrix,
    RankingCurve,
    compare_with_degree_baseline,
    compute_random_aupr,
)

BOOTSTRAP_DRAW_COUNT = 300
RECALL_LEVELS = np.geomspace(0.01, 1, 81)  # at which the precision-recall curve is stored
UNLISTED_SCORE = -np.inf  # pairs that a method does not list tie for last
UNKNOWN_KEY = -1  # of a pair with a gene that the reference does not have


class Accuracy(NamedTuple):
    """Metrics by name, with edges as ordered pairs and as unordered ones; docs/metrics.md defines them."""

    directed: dict[str, float]
    undirected: dict[str, float]
    notes: tuple[Note, ...]


class MotifMasks(NamedTuple):
    """For each candidate pair (a, c), the paths through a third gene b that the reference has."""

    has_cascade: Bools  # a → b → c
    has_common_regulator: Bools  # b → a and b → c


class CandidatePairs:
    """The ordered pairs that a reference classifies as edges or non-edges.

    They join each regulator that has an edge to every other gene of the reference. If the reference lists
    non-edges, they are the pairs that it lists.

    Args:
        reference: The result of `match_reference`.
        prior: Edges that the method was given. They are no candidates, since it need not infer them.

    Attributes:
        genes: The sorted genes of the reference, which define the keys.
        pairs: The ascending keys of the candidates.
        is_true_edge: Whether each candidate is an edge.
        true_pairs: The keys of all edges of the reference, including those in the prior.
        true_signs: The sign of each of `true_pairs`, or 0 if it is unknown.
        prior_pairs: The keys of the prior's edges.
        prior_degrees: Each gene's number of targets in the prior, or None without a prior.
        notes: On the matching of the reference, and lastly on the candidates.
    """

    def __init__(self, reference: pd.DataFrame, prior: pd.DataFrame | None = None) -> None:
        self.genes = pd.Index(sorted({*reference.regulator.unique(), *reference.target.unique()}))
        gene_count = len(self.genes)
        listed_pairs = self.encode_pairs(reference)
        is_edge = reference.is_edge.to_numpy()
        self.true_pairs = listed_pairs[is_edge]
        self.true_signs = reference.sign.to_numpy()[is_edge]
        if is_edge.all():
            regulators = np.unique(self.true_pairs // gene_count)
            pairs = np.add.outer(regulators * gene_count, np.arange(gene_count)).ravel()
            is_self_loop = pairs == self.reverse_pairs(pairs)
            self.pairs = pairs[~is_self_loop]
            note = Note(NoteKind.CANDIDATES_ALL_PAIRS, regulator_count=len(regulators), gene_count=gene_count)
        else:
            self.pairs = np.sort(listed_pairs)
            note = Note(NoteKind.CANDIDATES_LISTED_PAIRS)

        self.prior_pairs = np.empty(0, int)
        self.prior_degrees: Ints | None = None
        if prior is not None:
            self.prior_pairs = np.setdiff1d(self.encode_pairs(prior), UNKNOWN_KEY)
            self.prior_degrees = prior.regulator.value_counts().reindex(self.genes, fill_value=0).to_numpy()
            self.pairs = np.setdiff1d(self.pairs, self.prior_pairs)
            is_in_prior = np.isin(self.true_pairs, self.prior_pairs)
            note = note.replace_fields(
                has_prior=True,
                prior_edge_count=is_in_prior.sum(),
                edge_count=len(is_in_prior),
                is_reference_in_prior=is_in_prior.all(),
            )
        self.is_true_edge = np.isin(self.pairs, self.true_pairs)
        self.notes: tuple[Note, ...] = (*reference.attrs["notes"], note)

    def encode_pairs(self, edges: pd.DataFrame) -> Ints:
        """Return the key of each row's regulator and target, or `UNKNOWN_KEY`."""
        regulators = self.genes.get_indexer(pd.Index(edges.regulator))
        targets = self.genes.get_indexer(pd.Index(edges.target))
        return np.where((regulators < 0) | (targets < 0), UNKNOWN_KEY, regulators * len(self.genes) + targets)

    def reverse_pairs(self, keys: Ints) -> Ints:
        """Return the keys of the same pairs with regulator and target exchanged."""
        gene_count = len(self.genes)
        regulators = keys // gene_count
        targets = keys - regulators * gene_count
        return targets * gene_count + regulators

    def classify_edges(self, edges: pd.DataFrame) -> Strings:
        """Return "yes" for each edge in the reference, "no" for any other candidate, and else "unknown".

        An edge whose column `directed` is false counts in either direction.
        """
        keys = self.encode_pairs(edges)
        alternative_keys = np.where(edges.directed | (keys == UNKNOWN_KEY), keys, self.reverse_pairs(keys))
        classes = np.full(len(keys), "unknown", object)
        classes[np.isin(keys, self.pairs) | np.isin(alternative_keys, self.pairs)] = "no"
        classes[np.isin(keys, self.true_pairs) | np.isin(alternative_keys, self.true_pairs)] = "yes"
        return classes

    @cached_property
    def motifs(self) -> MotifMasks:
        """The two-edge motifs of the reference that connect each candidate pair."""
        gene_count = len(self.genes)
        edge_regulators, edge_targets = np.divmod(self.true_pairs, gene_count)
        regulators, edge_rows = np.unique(edge_regulators, return_inverse=True)
        adjacency = np.zeros((len(regulators), gene_count), dtype=np.float32)
        adjacency[edge_rows, edge_targets] = 1

        # Path counts are computed only from the sources: the genes that are first in some candidate pair.
        pair_regulators, pair_targets = np.divmod(self.pairs, gene_count)
        sources, pair_rows = np.unique(pair_regulators, return_inverse=True)
        source_to_regulator = np.zeros((len(sources), len(regulators)), dtype=np.float32)
        source_to_regulator[np.isin(sources, regulators)] = adjacency[:, regulators]
        regulator_to_source = adjacency[:, sources]
        return MotifMasks(
            has_cascade=(source_to_regulator @ adjacency)[pair_rows, pair_targets] > 0,
            has_common_regulator=(regulator_to_source.T @ adjacency)[pair_rows, pair_targets] > 0,
        )


class ReferenceComparison:
    """Scored edges, aligned with the candidate pairs. A pair that is listed twice takes its higher score.

    Args:
        edges: The columns regulator, target and score; and optionally sign and directed. An edge that is not
            directed counts in both directions.
        candidates: The pairs that the reference classifies.

    Attributes:
        candidate_scores: The score of each of `candidates.pairs`, or `UNLISTED_SCORE`.
    """

    def __init__(self, edges: pd.DataFrame, candidates: CandidatePairs) -> None:
        edge_keys = candidates.encode_pairs(edges)
        matched_rows = np.flatnonzero(edge_keys != UNKNOWN_KEY)
        undirected_rows = matched_rows[:0]
        if "directed" in edges:
            undirected_rows = matched_rows[~edges.directed.to_numpy()[matched_rows]]
        keys = np.append(edge_keys[matched_rows], candidates.reverse_pairs(edge_keys[undirected_rows]))
        rows = np.append(matched_rows, undirected_rows)
        scores = edges.score.to_numpy(float)

        self._keys, best_indices = _find_highest_score_per_key(keys, scores[rows])
        rows = rows[best_indices]
        self._scores = scores[rows]
        self._signs = edges.sign.to_numpy()[rows] if "sign" in edges else np.zeros(len(rows), np.int8)
        self.candidates = candidates
        self.candidate_scores = self._look_up_values(candidates.pairs, self._scores, UNLISTED_SCORE)

    @classmethod
    def from_network(cls, network: Scores, candidates: CandidatePairs) -> "ReferenceComparison":
        """Compare all edges of `network` between genes of the reference, by probability if it has any."""
        return cls(network.rank_by_probability().select_genes(candidates.genes).edges(), candidates)

    def compute_accuracy(self) -> Accuracy:
        """Return the metrics of the ranking, with and without direction."""
        candidates = self.candidates
        metrics = _compute_ranking_metrics(candidates.is_true_edge, self.candidate_scores)
        if not candidates.is_true_edge.any():
            return Accuracy(metrics, metrics, candidates.notes)
        metrics |= self._compute_top_edge_metrics()
        if candidates.prior_degrees is not None:
            regulators = candidates.pairs // len(candidates.genes)
            metrics |= compare_with_degree_baseline(
                candidates.is_true_edge,
                self.candidate_scores,
                regulators,
                candidates.prior_degrees[regulators],
            )
        return Accuracy(metrics, _compute_ranking_metrics(*self._merge_directions()), candidates.notes)

    def compute_selection_metrics(self, directed: bool = True) -> dict[str, float]:
        """Return the metrics of all listed edges as one set, whatever their scores.

        Returns:
            `precision` and `recall`; `chance`, the precision of a random set; and the numbers of listed true
            edges (`confirmed`), of listed candidates (`judged`) and of `true_edges`.
        """
        is_true = self.candidates.is_true_edge
        scores = self.candidate_scores
        if not directed:
            is_true, scores = self._merge_directions()
        confusion_matrix = ConfusionMatrix.from_masks(is_true, scores > UNLISTED_SCORE)
        return {
            "precision": confusion_matrix.precision,
            "recall": confusion_matrix.recall,
            "chance": float(is_true.mean()),
            "confirmed": confusion_matrix.true_positives,
            "judged": confusion_matrix.true_positives + confusion_matrix.false_positives,
            "true_edges": int(is_true.sum()),
        }

    def compute_bootstrap_and_curve(self, seed: int) -> dict[str, Floats]:
        """Return the uncertainty and the shape of the directed precision-recall curve.

        Returns:
            `aupr_draws`, the AUPR in each bootstrap resample of the target genes; `recall`, which is
            `RECALL_LEVELS`; and the `precision` where each of these levels is first reached.
        """
        curve = RankingCurve.from_scores(self.candidates.is_true_edge, self.candidate_scores)
        required_true_positives = RECALL_LEVELS * curve.true_positives[-1] - 1e-9
        precisions = curve.precisions[np.searchsorted(curve.true_positives, required_true_positives)]
        return {"aupr_draws": self._bootstrap_aupr(seed), "recall": RECALL_LEVELS, "precision": precisions}

    def _bootstrap_aupr(self, seed: int) -> Floats:
        """Return the AUPR of each resample of the target genes, or NaN if it has no true edge."""
        is_true = self.candidates.is_true_edge
        gene_count = len(self.candidates.genes)
        # The AUPR changes only at the scores of true edges, so each pair is binned at the highest of those
        # that it reaches. The last bin has the pairs below all of them.
        thresholds = np.unique(self.candidate_scores[is_true])
        bin_count = len(thresholds) + 1
        bins = len(thresholds) - np.searchsorted(thresholds, self.candidate_scores, side="right")
        true_bins = bins[is_true]
        false_bins = bins[~is_true]
        true_targets = self.candidates.pairs[is_true] % gene_count
        false_targets = self.candidates.pairs[~is_true] % gene_count

        rng = np.random.default_rng(seed)
        resamples = rng.multinomial(gene_count, np.full(gene_count, 1 / gene_count), BOOTSTRAP_DRAW_COUNT)
        auprs = np.full(BOOTSTRAP_DRAW_COUNT, np.nan)
        for draw, gene_weights in enumerate(resamples.astype(float)):
            true_positives = np.bincount(true_bins, gene_weights[true_targets], bin_count).cumsum()
            false_positives = np.bincount(false_bins, gene_weights[false_targets], bin_count).cumsum()
            has_recall = true_positives > 0
            if has_recall.any():
                auprs[draw] = RankingCurve(true_positives[has_recall], false_positives[has_recall]).aupr
        return auprs

    def _compute_top_edge_metrics(self) -> dict[str, float]:
        """Return the sign accuracy and the error rates by motif, of as many top pairs as there are edges."""
        candidates = self.candidates
        is_true = candidates.is_true_edge
        is_top = _select_top_pairs(self.candidate_scores, int(is_true.sum()))
        motifs = candidates.motifs
        signs = self._look_up_values(candidates.true_pairs, self._signs, 0)
        has_both_signs = (signs != 0) & (candidates.true_signs != 0)
        is_sign_tested = has_both_signs & np.isin(candidates.true_pairs, candidates.pairs[is_top])
        return {
            "sign_accuracy": _compute_rate(signs == candidates.true_signs, is_sign_tested),
            "false_positive_rate": _compute_rate(is_top, ~is_true),
            "cascade_error": _compute_rate(is_top, motifs.has_cascade & ~is_true),
            "fan_out_error": _compute_rate(is_top, motifs.has_common_regulator & ~is_true),
            "feed_forward_missed": _compute_rate(~is_top, motifs.has_cascade & is_true),
        }

    def _merge_directions(self) -> tuple[Bools, Floats]:
        """Return whether each unordered candidate pair is an edge either way, and its stronger score."""
        candidates = self.candidates
        reversed_pairs = candidates.reverse_pairs(candidates.pairs)
        # Keep one direction of each pair, unless the prior has the other.
        is_selected = (candidates.pairs < reversed_pairs) | ~np.isin(reversed_pairs, candidates.pairs)
        is_selected &= ~np.isin(reversed_pairs, candidates.prior_pairs)
        is_true = candidates.is_true_edge | np.isin(reversed_pairs, candidates.true_pairs)
        reversed_scores = self._look_up_values(reversed_pairs, self._scores, UNLISTED_SCORE)
        scores = select_stronger_direction(self.candidate_scores, reversed_scores)
        return is_true[is_selected], scores[is_selected]

    def _look_up_values(self, keys: Ints, values: np.ndarray, default: float) -> np.ndarray:
        """Return the entry of `values`, which has one per listed pair, for each of `keys`; or `default`."""
        indices = self._keys.searchsorted(keys)
        is_listed = np.append(self._keys, UNKNOWN_KEY)[indices] == keys
        return np.append(values, [default])[np.where(is_listed, indices, len(values))]


def _find_highest_score_per_key(keys: Ints, scores: Floats) -> tuple[Ints, Ints]:
    """Return the distinct `keys` in ascending order, and the index of each one's highest score."""
    order = np.argsort(-scores, kind="stable")
    # Sorting each key together with its rank is much faster than a stable sort of the keys.
    entry_count = len(order)
    sorted_keys, ranks = np.divmod(np.sort(keys[order] * entry_count + np.arange(entry_count)), entry_count)
    is_first = np.diff(sorted_keys, prepend=-1) != 0
    return sorted_keys[is_first], order[ranks[is_first]]


def _compute_ranking_metrics(is_true: Bools, scores: Floats) -> dict[str, float]:
    """Return the areas under the curves, and the metrics of as many top pairs as there are true edges."""
    candidate_count = len(is_true)
    true_count = int(is_true.sum())
    if not true_count:
        return {"candidates": candidate_count, "true_edges": 0, "aupr": math.nan}
    curve = RankingCurve.from_scores(is_true, scores)
    top_confusion_matrix = ConfusionMatrix.from_masks(is_true, _select_top_pairs(scores, true_count))
    random_aupr = compute_random_aupr(true_count, candidate_count)
    return {
        "candidates": candidate_count,
        "true_edges": true_count,
        "aupr": curve.aupr,
        "aupr_random": random_aupr,
        "aupr_ratio": curve.aupr / random_aupr,
        "auroc": curve.auroc,
        "early_precision": top_confusion_matrix.precision,
        "early_precision_ratio": top_confusion_matrix.precision * candidate_count / true_count,
        "mcc": top_confusion_matrix.mcc,
    }


def _select_top_pairs(scores: Floats, count: int) -> Bools:
    """Return a mask of the `count` listed pairs with the highest scores, and their ties."""
    return (scores >= np.partition(scores, -count)[-count]) & (scores > UNLISTED_SCORE)


def _compute_rate(has_outcome: Bools, is_eligible: Bools) -> float:
    """Return the fraction of the eligible entries that have the outcome, or NaN if none is eligible."""
    return float(has_outcome[is_eligible].mean()) if is_eligible.any() else math.nan
