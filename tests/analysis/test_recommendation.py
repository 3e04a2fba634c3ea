import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from genewire.analysis.recommendation import BENCHMARKS, STEADY_STATE_BENCHMARKS, recommend_method
from genewire.evaluate.reference import Accuracy


def recommend(main_method, reference=None, simulated=None, aupr_sd=0.01):
    """Return the recommended method and the kind of evidence.

    `reference` has an AUPR per method, where random guessing gives 0.1; `simulated` has one per simulator.
    """
    accuracy = {
        name: Accuracy({"aupr": aupr, "aupr_ratio": aupr / 0.1}, {}, ())
        for name, aupr in (reference or {}).items()
    }
    rows = [
        {"method": name, "simulator": simulator, "samples": 50, "aupr": aupr, "aupr_two_sd": aupr_sd}
        for name, auprs in (simulated or {}).items()
        for simulator, aupr in zip(("slc", "ges"), auprs, strict=True)
    ]
    rng = np.random.default_rng(0)
    return recommend_method(
        main_method, accuracy, lambda name: rng.normal(reference[name], aupr_sd, 300), pd.DataFrame(rows)
    )[:2]


def test_reference_takes_precedence_over_benchmarks_and_simulation():
    simulated = {"weave": (0.3, 0.3), "clr": (0.9, 0.9)}
    assert recommend("weave", {"weave": 0.35, "clr": 0.3}, simulated) == ("weave", "reference")
    assert recommend("weave", {"weave": 0.2, "clr": 0.3}) == ("clr", "reference")
    assert recommend("clr", {"weave": 0.2, "clr": 0.3}) == ("clr", "reference")


def test_small_or_uncertain_improvement_keeps_the_main_method():
    assert recommend("weave", {"weave": 0.3, "clr": 0.34}, aupr_sd=0.001) == ("weave", "reference")
    assert recommend("weave", {"weave": 0.2, "clr": 0.3}, aupr_sd=0.1) == ("weave", "reference")


def test_benchmarks_take_precedence_over_simulation_and_an_uninformative_reference():
    assert recommend("weave", simulated={"weave": (0.3, 0.3), "clr": (0.9, 0.9)}) == ("weave", "benchmarks")
    assert recommend("aracne") == ("weave", "benchmarks")
    assert recommend("weave", {"weave": 0.1, "clr": 0.13}, aupr_sd=0.001) == ("weave", "benchmarks")


@pytest.mark.parametrize(
    ("clr", "aupr_sd", "expected"),
    [((0.6, 0.6), 0.01, "clr"), ((0.9, 0.41), 0.01, "mine"), ((0.6, 0.6), 0.3, "mine")],
)
def test_simulation_decides_only_for_unbenchmarked_methods_and_large_differences(clr, aupr_sd, expected):
    assert recommend("mine", None, {"mine": (0.4, 0.4), "clr": clr}, aupr_sd) == (expected, "simulation")
    assert recommend("mine", None, {"clr": clr}) == ("mine", "simulation")


def test_benchmark_constants_match_the_measured_table():
    auprs = pd.read_table(ROOT / "docs/measured/benchmark.tsv", index_col=["method", "benchmark"]).aupr
    for method, expected in BENCHMARKS.items():
        assert tuple(auprs[method][list(STEADY_STATE_BENCHMARKS)].round(3)) == expected
