"""The recommended method, by the best available evidence: the user's reference, benchmarks, or simulation.

The user's main method is recommended unless another has a much larger AUPR (area under the precision-recall
curve).
"""

from collections.abc import Callable, Mapping
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire.evaluate.reference import Accuracy
from genewire.labels import get_label

MIN_SWITCH_AUPR_RATIO = 1.2  # of another method's AUPR to the main method's
MIN_INFORMATIVE_AUPR_RATIO = 1.5  # to random guessing; a reference on which no method reaches it is ignored
MIN_BOOTSTRAP_WIN_FRACTION = 0.975  # of the bootstrap draws, in which the other method must be better
# The benchmarks of docs/measured/benchmark.tsv that have no times, and each method's AUPR on them.
STEADY_STATE_BENCHMARKS = ("dream4_multifactorial", "m3d", "precise", "yeast_stress", "beeline_gsd")
BENCHMARKS = {
    "weave": (0.238, 0.117, 0.072, 0.026, 0.323),
    "consensus": (0.188, 0.097, 0.045, 0.022, 0.337),
    "genie3": (0.192, 0.084, 0.039, 0.018, 0.319),
    "grnboost2": (0.162, 0.066, 0.032, 0.017, 0.325),
    "partial_correlation": (0.137, 0.084, 0.048, 0.022, 0.288),
    "clr": (0.153, 0.066, 0.029, 0.016, 0.360),
    "correlation": (0.149, 0.060, 0.027, 0.015, 0.390),
    "mrnet": (0.164, 0.059, 0.024, 0.015, 0.386),
    "aracne": (0.140, 0.050, 0.020, 0.014, 0.307),
}
BENCHMARK_MEANS = pd.Series({method: geometric_mean(auprs) for method, auprs in BENCHMARKS.items()})
BENCHMARK_CAVEAT = (
    "Those are three microbial compendia and two simulations, none with times, and weave was tuned on three "
    "of the five. Known edges in your own system, given as --reference, would be better evidence."
)


class Recommendation(NamedTuple):
    """A method, and why it is recommended."""

    method: str
    evidence: str  # "reference", "benchmarks" or "simulation"
    reason: str  # a few sentences for the report


def recommend_method(
    main_method: str,
    accuracy: Mapping[str, Accuracy],
    bootstrap_aupr: Callable[[str], Floats],
    simulated_accuracy: pd.DataFrame,
) -> Recommendation:
    """Return the recommendation from the first kind of evidence that applies.

    Args:
        main_method: The name of the user's method.
        accuracy: By method, against the user's reference; empty without one.
        bootstrap_aupr: Returns a method's AUPR in bootstrap draws of the reference, the same for all methods.
        simulated_accuracy: The rows of `compute_simulated_accuracy`, with a `method` column.
    """
    metrics = pd.DataFrame({method: result.directed for method, result in accuracy.items()}).T
    has_comparison = len(metrics) > 1
    if has_comparison and metrics.aupr_ratio.max() >= MIN_INFORMATIVE_AUPR_RATIO:
        return _recommend_by_reference(main_method, metrics.aupr, bootstrap_aupr)
    if main_method in BENCHMARKS:
        recommendation = _recommend_by_benchmarks(main_method)
    else:
        recommendation = _recommend_by_simulation(main_method, simulated_accuracy)
    if has_comparison:
        caveat = "Your reference does not decide: every method is near chance on it."
        return recommendation._replace(reason=f"{caveat} {recommendation.reason}")
    return recommendation


def _recommend_by_reference(
    main_method: str, auprs: pd.Series, bootstrap_aupr: Callable[[str], Floats]
) -> Recommendation:
    """Switch if the best other method's AUPR is much larger, and larger in a paired bootstrap test."""
    alternative = str(auprs.drop(main_method).idxmax())
    reason = (
        f"Against your reference, {get_label(main_method)} has an AUPR of {auprs[main_method]:.3f}, and the "
        f"best of the others, {get_label(alternative)}, has {auprs[alternative]:.3f}."
    )
    if auprs[alternative] >= MIN_SWITCH_AUPR_RATIO * auprs[main_method]:
        win_fraction = np.mean(bootstrap_aupr(alternative) > bootstrap_aupr(main_method))
        if win_fraction >= MIN_BOOTSTRAP_WIN_FRACTION:
            return Recommendation(alternative, "reference", f"{reason} That lead is wide, and beyond chance.")
    if auprs[alternative] > auprs[main_method]:
        reason += " That lead is too narrow or too uncertain to switch for."
    benchmark_leader = str(BENCHMARK_MEANS.idxmax())
    if benchmark_leader not in auprs:
        reason += (
            f" The leader of the public benchmarks was not run; --compare {benchmark_leader} would add it."
        )
    return Recommendation(main_method, "reference", reason)


def _recommend_by_benchmarks(main_method: str) -> Recommendation:
    """Switch if the best other method's geometric mean AUPR over `BENCHMARKS` is much larger."""
    alternative = str(BENCHMARK_MEANS.drop(main_method).idxmax())
    reason = (
        f"Over five public benchmarks and with default settings, {get_label(main_method)} has a geometric "
        f"mean AUPR of {BENCHMARK_MEANS[main_method]:.3f}, and the best of the others, "
        f"{get_label(alternative)}, has {BENCHMARK_MEANS[alternative]:.3f}. {BENCHMARK_CAVEAT}"
    )
    should_switch = BENCHMARK_MEANS[alternative] >= MIN_SWITCH_AUPR_RATIO * BENCHMARK_MEANS[main_method]
    return Recommendation(alternative if should_switch else main_method, "benchmarks", reason)


def _recommend_by_simulation(main_method: str, simulated_accuracy: pd.DataFrame) -> Recommendation:
    """Switch if another method's AUPR is much larger, also by two standard deviations, in every simulator."""
    leader = BENCHMARK_MEANS.idxmax()
    preamble = f"The public benchmarks, which {leader} leads, do not cover {get_label(main_method)}."
    if simulated_accuracy.empty or main_method not in set(simulated_accuracy.method):
        return Recommendation(main_method, "simulation", f"{preamble} Nor could it be run on simulated data.")
    rows = simulated_accuracy[simulated_accuracy.samples == simulated_accuracy.samples.min()]
    auprs = rows.pivot_table("aupr", "method", "simulator")
    main_auprs = auprs.loc[main_method]
    main_two_sds = rows.pivot_table("aupr_two_sd", "method", "simulator").loc[main_method]
    thresholds = np.maximum(MIN_SWITCH_AUPR_RATIO * main_auprs, main_auprs + main_two_sds)
    better_means = auprs[(auprs > thresholds).all(axis=1)].mean(axis=1).sort_values(ascending=False)
    if better_means.empty:
        reason = f"{preamble} No method leads it widely in every simulation."
        return Recommendation(main_method, "simulation", reason)
    # Among several such methods, the benchmarks decide.
    alternative = str(BENCHMARK_MEANS.reindex(better_means.index, fill_value=0).idxmax())
    reason = (
        f"{preamble} {get_label(alternative)} leads it widely in every simulation, with a mean AUPR of "
        f"{better_means[alternative]:.2f} against {main_auprs.mean():.2f}. That is weak evidence; a "
        "--reference would be better."
    )
    return Recommendation(alternative, "simulation", reason)
