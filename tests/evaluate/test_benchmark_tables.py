"""The controls of a benchmark, and its paired comparisons."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean, zscore

from genewire.core.dataset import Dataset
from genewire.evaluate.controls import build_control_edges
from genewire.evaluate.reference import CandidatePairs
from genewire.studies.study import Study
from genewire.studies.tables.benchmark import build_benchmark_table, build_pairs_table

GENES = ("d", "c", "b", "a")  # unsorted, unlike the candidates' genes
STUDY = Study("", methods=[("first", "first"), ("second", "second")])


@pytest.fixture
def score_control():
    """A function that returns a control's scores by regulator and target, and the data that it was given."""
    reference = pd.DataFrame({"regulator": list("aaab"), "target": list("bcdc"), "sign": 0, "is_edge": True})
    reference.attrs["notes"] = ()
    dataset = Dataset(np.random.default_rng(0).normal(size=(6, 4)), GENES)
    # Sample 0 has a knock-out of a, and sample 1 one of b.
    dataset = replace(dataset, perturbed=np.array([[-4], [-3], [0], [0], [0], [0]]))

    def score(name):
        edges = build_control_edges(name, CandidatePairs(reference), dataset, seed=0)
        return edges.set_index(["regulator", "target"]).score, dataset

    return score


def test_regulator_target_control_ranks_edges_between_regulators_first(score_control):
    scores, _ = score_control("control_regulator_targets")
    assert set(scores.nlargest(2).index) == {("a", "b"), ("b", "a")}
    assert scores.is_unique


def test_z_score_control_matches_scipy(score_control):
    scores, dataset = score_control("control_z_score")
    expected = pd.DataFrame(np.abs(zscore(dataset.values))[:2], ["a", "b"], GENES).stack()
    np.testing.assert_allclose(scores, expected[scores.index])


def make_runs(ratios, network_count=3):
    """Return runs with widely varying AUPRs, whose ratio between the methods is `ratios[benchmark]`."""
    rng = np.random.default_rng(0)
    rows = []
    for benchmark, ratio in ratios.items():
        for aupr in rng.uniform(0.1, 0.3, network_count):
            draws = aupr * rng.lognormal(0, 0.3, 300)
            for method, factor in ("first", ratio), ("second", 1):
                rows.append(
                    {"benchmark": benchmark, "method": method, "aupr": factor * aupr, "draws": factor * draws}
                )
    return pd.DataFrame(rows)


def test_paired_interval_detects_a_lead_that_separate_intervals_hide():
    runs = make_runs({"m3d": 1.05})
    leaderboard = build_benchmark_table(STUDY, runs).set_index("method")
    assert leaderboard.aupr_low["first"] < leaderboard.aupr["second"]
    [row] = build_pairs_table(STUDY, runs).itertuples()
    assert (row.ratio_low, row.ratio, row.ratio_high) == pytest.approx((1.05, 1.05, 1.05))
    assert (row.wins, row.losses) == (1, 0)


def test_summary_covers_all_benchmarks_and_those_with_and_without_tuning():
    table = build_pairs_table(STUDY, make_runs({"m3d": 2, "precise": 3, "beeline_gsd": 0.5}))
    summary = table.set_index("benchmark").loc[["all_benchmarks", "tuned_benchmarks", "untuned_benchmarks"]]
    assert list(summary.ratio) == pytest.approx([gmean([2, 3, 0.5]), gmean([2, 3]), 0.5])
    assert summary[["tuned", "wins", "losses", "benchmark_count"]].to_numpy().tolist() == [
        ["some", 2, 1, 3],
        ["yes", 2, 0, 2],
        ["no", 0, 1, 1],
    ]


@pytest.mark.parametrize("method", ["first", "second"])
def test_summary_is_missing_if_a_method_failed_on_one_of_its_benchmarks(method):
    runs = make_runs({"m3d": 2, "beeline_gsd": 0.5})
    runs.loc[runs.query("benchmark == 'beeline_gsd' and method == @method").index[0], "failed"] = 1
    ratios = build_pairs_table(STUDY, runs).set_index("benchmark").ratio
    assert list(ratios.dropna().index) == ["tuned_benchmarks", "m3d"]
