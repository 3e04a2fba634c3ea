"""Accuracy metrics and thresholds, against scikit-learn and worked examples."""

from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics

from genewire.evaluate.metrics import ConfusionMatrix, RankingCurve, compute_random_aupr
from genewire.evaluate.run_metrics import score_runs
from genewire.evaluate.thresholding import apply_threshold, compute_pair_strengths, compute_vote_strengths


@pytest.mark.parametrize("seed", range(20))
def test_metrics_match_scikit_learn_with_and_without_ties(seed):
    rng = np.random.default_rng(seed)
    is_true = rng.random(200) < 0.2
    pair_scores = (rng.normal(size=200) + is_true).round(seed % 4)
    selected = pair_scores > 0.5
    confusion_matrix = ConfusionMatrix.from_masks(is_true, selected)
    curve = RankingCurve.from_scores(is_true, pair_scores)
    assert confusion_matrix.mcc == pytest.approx(metrics.matthews_corrcoef(is_true, selected))
    assert confusion_matrix.precision == pytest.approx(metrics.precision_score(is_true, selected))
    assert confusion_matrix.recall == pytest.approx(metrics.recall_score(is_true, selected))
    assert curve.aupr == pytest.approx(metrics.average_precision_score(is_true, pair_scores))
    assert curve.auroc == pytest.approx(metrics.roc_auc_score(is_true, pair_scores))


def test_metrics_of_empty_classes():
    one_true = np.array([True, False])
    all_false = np.zeros(2, dtype=bool)
    assert (
        ConfusionMatrix.from_masks(one_true, all_false).mcc
        == ConfusionMatrix.from_masks(one_true, ~all_false).mcc
        == 0
    )
    assert np.isnan(RankingCurve.from_scores(all_false, np.array([1.0, 2])).aupr)


@pytest.mark.parametrize(
    ("fit_count", "agreement", "required_vote_count"),
    [(10, 0.7, 8), (3, 0.7, 3), (1, 0.5, 1), (100, 0.29, 30)],
)
def test_thresholded_vote_equals_vote_of_thresholded_fits(fit_count, agreement, required_vote_count):
    strengths = np.random.default_rng(0).random((fit_count, 30, 30)) + (agreement - 0.5)
    np.testing.assert_array_equal(
        compute_vote_strengths(strengths, agreement) > 0.5,
        (strengths > 0.5).sum(axis=0) >= required_vote_count,
    )


def test_top_pairs_include_ties_and_exclude_zeros():
    pair_scores = compute_pair_strengths(
        np.array([[0, 3, 2, 2], [0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0.0]]), False
    )
    assert apply_threshold(pair_scores, {"top_per_gene": 0.5}).sum() == 2 * 3
    assert apply_threshold(pair_scores, {"top_per_gene": 9}).sum() == 2 * 4


def test_all_entry_mcc_and_stability_on_worked_example():
    true_adjacency = np.zeros((4, 4), dtype=int)
    true_adjacency[[0, 2], 1] = 1
    scores = np.zeros((2, 1, 4, 4))
    scores[:, 0, 1, 0] = -0.9
    scores[1, 0, 2, 3] = 0.6
    rows = score_runs(
        {0: true_adjacency}, dict(enumerate(scores, 1)), threshold=0.5, signed=True, design="fixed"
    )
    values = {(row.metric, row.replicate): row.value for row in rows}
    # 16 entries: 2 true positives, 2 false negatives, 12 true negatives.
    assert values["mcc", 1] == values["stability", 1] == pytest.approx(2 * 12 / np.sqrt(2 * 4 * 12 * 14))
    assert (values["precision", 2], values["recall", 2], values["edges", 2]) == (0.5, 0.5, 2)


def test_random_aupr_is_mean_over_all_rankings():
    is_true = np.arange(6) < 2
    auprs = [RankingCurve.from_scores(is_true, np.array(order)).aupr for order in permutations(range(6))]
    assert compute_random_aupr(2, 6) == pytest.approx(np.mean(auprs), abs=1e-5)
