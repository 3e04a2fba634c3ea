"""Accuracy of a set of edges and of a ranking. The arrays have one entry per candidate pair."""

import math
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints


class ConfusionMatrix(NamedTuple):
    """The counts of a binary classification."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def from_masks(cls, is_true: Bools, is_selected: Bools) -> "ConfusionMatrix":
        """Count the entries of two masks of the same shape."""
        true_positives = int(np.count_nonzero(is_true & is_selected))
        false_positives = int(np.count_nonzero(is_selected)) - true_positives
        false_negatives = int(np.count_nonzero(is_true)) - true_positives
        true_negatives = is_true.size - true_positives - false_positives - false_negatives
        return cls(true_positives, false_positives, false_negatives, true_negatives)

    @property
    def precision(self) -> float:
        """The fraction of the selected pairs that are true; 0 if none is selected."""
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        """The fraction of the true pairs that are selected; 0 if none is true."""
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient; 0 if a row or column of the matrix is empty."""
        tp, fp, fn, tn = self
        margin_product = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
        return (tp * tn - fp * fn) / math.sqrt(margin_product) if margin_product else 0.0


class RankingCurve(NamedTuple):
    """The cumulative true and false positives at each distinct score, in descending order of score."""

    true_positives: Ints
    false_positives: Ints

    @classmethod
    def from_scores(cls, is_true: Bools, scores: Floats) -> "RankingCurve":
        """Rank the pairs by descending `scores`. Tied pairs enter the curve together."""
        order = np.argsort(scores)[::-1]
        sorted_scores = scores[order]
        tie_ends = np.flatnonzero(np.append(sorted_scores[1:] != sorted_scores[:-1], True))
        true_positives = np.cumsum(is_true[order], dtype=np.int64)[tie_ends]
        return cls(true_positives, tie_ends + 1 - true_positives)

    @property
    def precisions(self) -> Floats:
        """The precision at each distinct score."""
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def aupr(self) -> float:
        """The area under the precision-recall curve, as average precision; NaN if no pair is true."""
        true_count = self.true_positives[-1]
        if not true_count:
            return math.nan
        return float((np.diff(self.true_positives, prepend=0) * self.precisions).sum() / true_count)

    @property
    def auroc(self) -> float:
        """The area under the ROC curve; NaN unless there are both true and false pairs."""
        true_count = self.true_positives[-1]
        false_count = self.false_positives[-1]
        if not (true_count and false_count):
            return math.nan
        true_positive_rates = np.append(0, self.true_positives) / true_count
        false_positive_rates = np.append(0, self.false_positives) / false_count
        return float(np.trapezoid(true_positive_rates, false_positive_rates))


def compare_with_degree_baseline(
    is_true: Bools, scores: Floats, regulators: Ints, degrees: Floats
) -> dict[str, float]:
    """Return metrics that separate what `scores` show from what a prior's out-degrees alone would.

    Args:
        is_true: Whether each pair is a true edge.
        scores: Each pair's score.
        regulators: Each pair's regulator. The pairs of one regulator must be adjacent.
        degrees: The number of targets that each pair's regulator has in the prior.

    Returns:
        `aupr_degree`, the AUPR of ranking by `degrees`; `regulator_aupr`, the mean AUPR of `scores` within
        each regulator that has a true edge; and `regulator_aupr_degree`, the same for `degrees`, which
        within a regulator rank at random.
    """
    boundaries = np.flatnonzero(np.diff(regulators)) + 1
    regulator_auprs = []
    random_auprs = []
    for is_target, target_scores in zip(
        np.split(is_true, boundaries), np.split(scores, boundaries), strict=True
    ):
        if is_target.any():
            regulator_auprs.append(RankingCurve.from_scores(is_target, target_scores).aupr)
            random_auprs.append(compute_random_aupr(is_target.sum(), len(is_target)))
    return {
        "aupr_degree": RankingCurve.from_scores(is_true, degrees).aupr,
        "regulator_aupr": float(np.mean(regulator_auprs)),
        "regulator_aupr_degree": float(np.mean(random_auprs)),
    }


def compute_random_aupr(true_count: float, candidate_count: int) -> float:
    """Return the expected average precision of a random ranking.

    For k true pairs among n candidates, it is (k - 1 + (n - k) H(n) / n) / (n - 1), where H(n) is the n-th
    harmonic number. For small n, this exceeds the density k / n.
    """
    if candidate_count == 1:
        return 1.0
    # The asymptotic expansion of H(n).
    harmonic_number = (
        math.log(candidate_count) + np.euler_gamma + 1 / (2 * candidate_count) - 1 / (12 * candidate_count**2)
    )
    false_count = candidate_count - true_count
    return (true_count - 1 + false_count * harmonic_number / candidate_count) / (candidate_count - 1)
