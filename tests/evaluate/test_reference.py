"""Scoring against a reference network."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import genewire
from genewire.evaluate.reference import CandidatePairs, ReferenceComparison

GENES = [f"g{number}" for number in range(15)]


def build_edge_table(rows, *extra_columns):
    return pd.DataFrame(rows, columns=["regulator", "target", *extra_columns])


@pytest.mark.parametrize("seed", range(6))
def test_metrics_match_scikit_learn_on_dream5_candidates(seed):
    rng = np.random.default_rng(seed)
    pairs = list(permutations(GENES, 2))
    true_pairs = {pair for pair in pairs if pair[0] in GENES[:5] and pair[1] != "g14" and rng.random() < 0.25}
    scores = {pair: round(rng.normal(pair in true_pairs), 1) for pair in pairs if rng.random() < 0.8}
    upper_case_pairs = [(regulator.upper(), target) for regulator, target in sorted(true_pairs)]
    accuracy = genewire.score(
        build_edge_table([(*pair, score) for pair, score in scores.items()], "score"),
        build_edge_table(upper_case_pairs * 2),
    )

    regulators = {pair[0] for pair in true_pairs}
    reference_genes = {gene for pair in true_pairs for gene in pair}
    candidates = [pair for pair in pairs if pair[0] in regulators and pair[1] in reference_genes]
    unordered_candidates = [(pair, pair[::-1]) for pair in {tuple(sorted(pair)) for pair in candidates}]
    for actual, groups in [
        (accuracy.directed, [[pair] for pair in candidates]),
        (accuracy.undirected, unordered_candidates),
    ]:
        is_true = np.array([any(pair in true_pairs for pair in group) for group in groups])
        pair_scores = np.array([max(scores.get(pair, -99) for pair in group) for group in groups])
        is_top = pair_scores >= np.sort(pair_scores)[-is_true.sum()]
        assert actual["candidates"] == len(groups)
        assert actual["aupr"] == pytest.approx(metrics.average_precision_score(is_true, pair_scores))
        assert actual["auroc"] == pytest.approx(metrics.roc_auc_score(is_true, pair_scores))
        assert actual["mcc"] == pytest.approx(metrics.matthews_corrcoef(is_true, is_top))
        assert actual["early_precision_ratio"] == pytest.approx(
            metrics.precision_score(is_true, is_top) / is_true.mean()
        )


def test_sign_and_motif_metrics_on_worked_example():
    # A feed-forward loop a → b → c, a → c; a cascade a → b → d; b fans out to c and d; c → e.
    reference = build_edge_table(
        [("a", "b", "+"), ("b", "c", "-"), ("a", "c", "+"), ("b", "d", "+"), ("c", "e", "+")], "sign"
    )
    signed_edges = [("a", "b", 1), ("b", "c", 1), ("b", "d", 0), ("a", "d", 1), ("c", "d", 1), ("a", "c", 1)]
    actual = genewire.score(
        build_edge_table(signed_edges, "sign").assign(score=range(6, 0, -1)), reference
    ).directed
    assert actual["sign_accuracy"] == 1 / 2
    assert actual["feed_forward_missed"] == 1
    assert actual["cascade_error"] == 1 / 3  # a → d of a → d, a → e, b → e
    assert actual["fan_out_error"] == 1 / 2  # c → d of c → d, c → b
    assert actual["false_positive_rate"] == 2 / 7


def test_undirected_edge_counts_in_both_directions():
    edges = build_edge_table([("a", "b", 1.0, False)], "score", "directed")
    reference = build_edge_table([("b", "a"), ("b", "c")])
    assert genewire.score(edges, reference).directed["early_precision"] == 1
    assert genewire.score(edges.assign(directed=True), reference).directed["early_precision"] == 0


def test_listed_non_edges_and_measured_only_define_candidates():
    edges = build_edge_table([("a", "b", 1.0)], "score")
    reference = build_edge_table([("a", "b", 1), ("c", "d", 1), ("a", "c", 0)], "label")
    assert genewire.score(edges, reference).directed["candidates"] == 3
    assert genewire.score(edges, reference, measured_only=True).directed["true_edges"] == 1


@pytest.mark.parametrize("directed", [True, False])
def test_edge_classes_agree_with_selection_counts(directed):
    reference = build_edge_table([("a", "b"), ("b", "c"), ("a", "d")]).assign(is_edge=True, sign=0)
    reference.attrs["notes"] = ()
    edges = build_edge_table([("a", "b"), ("c", "b"), ("a", "c"), ("c", "d"), ("a", "x")]).assign(
        score=1, directed=directed
    )
    candidates = CandidatePairs(reference)
    classes = list(candidates.classify_edges(edges))
    assert classes == ["yes", "unknown" if directed else "yes", "no", "unknown", "unknown"]
    actual = ReferenceComparison(edges, candidates).compute_selection_metrics(directed)
    assert (actual["confirmed"], actual["judged"]) == (
        classes.count("yes"),
        len(classes) - classes.count("unknown"),
    )
