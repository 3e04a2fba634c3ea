"""The tables of a benchmark study: the leaderboard, and paired comparisons with confidence intervals."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire._util.seeds import derive_seed
from genewire.io.public.catalog import BENCHMARKS
from genewire.stats.bootstrap import INTERVAL_QUANTILES
from genewire.studies.study import Study

MEAN_METRICS = [
    *["aupr_random", "aupr_ratio", "auroc", "early_precision_ratio", "mcc", "undirected_aupr"],
    *["undirected_auroc", "sign_accuracy", "false_positive_rate", "cascade_error", "fan_out_error"],
    *["feed_forward_missed", "regulator_aupr", "cpu_seconds", "peak_mb"],
]
COLUMNS = ["benchmark", "tuned", "method", "status", "aupr", "aupr_low", "aupr_high", *MEAN_METRICS]
PAIR_COLUMNS = [
    *["benchmark", "tuned", "method", "versus", "ratio", "ratio_low", "ratio_high"],
    *["wins", "losses", "benchmark_count"],
]


class Estimate(NamedTuple):
    """A statistic, and its value in each bootstrap resample; NaN in a resample without a true edge."""

    value: float
    draws: Floats

    @property
    def interval(self) -> Floats:
        """The lower and upper end of the 95% percentile interval."""
        return np.nanquantile(self.draws, INTERVAL_QUANTILES)


def build_benchmark_table(study: Study, runs: pd.DataFrame) -> pd.DataFrame:
    """Return a row per benchmark and method, sorted by AUPR within each benchmark.

    `runs` has a row per network and method, with its metrics, its cost and the bootstrap `draws` of its
    AUPR.
    """
    rows = [
        _summarize_networks(networks) for _, networks in runs.groupby(["benchmark", "method"], sort=False)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    benchmark_order = table.benchmark.factorize()[0]
    return table.assign(order=benchmark_order).sort_values(["order", "aupr"], ascending=[True, False])[
        COLUMNS
    ]


def build_pairs_table(study: Study, runs: pd.DataFrame) -> pd.DataFrame:
    """Return the ratio of the first method's AUPR to that of each other method and control.

    Each benchmark has a row per pair. With several benchmarks, rows of geometric means come first: over all
    of them, and, if only some were tuned on, over those and over the others. A mean is NaN unless both
    methods have a result on each of its benchmarks. `runs` is as for `build_benchmark_table`.
    """
    first_method, *other_methods = (name for name, _ in study.methods)
    auprs = {
        key: _estimate_aupr(networks)
        for key, networks in runs.groupby(["benchmark", "method"])
        if not _count_failures(networks)
    }
    rows = []
    for group_name, benchmarks in _group_benchmarks(list(runs.benchmark.unique())).items():
        row_keys = {"benchmark": group_name, "tuned": _format_tuning(benchmarks), "method": first_method}
        for other_method in other_methods:
            row = row_keys | {"versus": other_method, "benchmark_count": len(benchmarks)}
            if all((name, method) in auprs for name in benchmarks for method in (first_method, other_method)):
                row |= _compare_auprs(
                    [(auprs[name, first_method], auprs[name, other_method]) for name in benchmarks]
                )
            rows.append(row)
    return pd.DataFrame(rows, columns=PAIR_COLUMNS).astype({"wins": "Int64", "losses": "Int64"})


def _group_benchmarks(benchmarks: list[str]) -> dict[str, list[str]]:
    """Return the benchmarks of each row of paired comparisons, by the row's name."""
    groups = {"all_benchmarks": benchmarks} if len(benchmarks) > 1 else {}
    tuned = [name for name in benchmarks if BENCHMARKS[name].is_tuned]
    if 0 < len(tuned) < len(benchmarks):
        groups["tuned_benchmarks"] = tuned
        groups["untuned_benchmarks"] = [name for name in benchmarks if name not in tuned]
    return groups | {name: [name] for name in benchmarks}


def _format_tuning(benchmarks: list[str]) -> str:
    """Return whether genewire was tuned on `benchmarks`: "yes", "no" or "some"."""
    is_tuned = [BENCHMARKS[name].is_tuned for name in benchmarks]
    if all(is_tuned):
        return "yes"
    return "some" if any(is_tuned) else "no"


def _compare_auprs(pairs: list[tuple[Estimate, Estimate]]) -> dict[str, Any]:
    """Return the geometric mean of the AUPR ratios of `pairs`, which has one pair per benchmark.

    Both methods' draws come from the same resamples, so their ratio is a paired bootstrap.
    """
    log_ratios = [
        Estimate(np.log(first.value / second.value), np.log(first.draws / second.draws))
        for first, second in pairs
    ]
    values, draws = zip(*log_ratios, strict=True)
    mean_ratio = Estimate(np.exp(np.mean(values)), np.exp(np.mean(draws, axis=0)))
    low, high = mean_ratio.interval
    return {
        "ratio": mean_ratio.value,
        "ratio_low": low,
        "ratio_high": high,
        "wins": sum(log_ratio.interval[0] > 0 for log_ratio in log_ratios),
        "losses": sum(log_ratio.interval[1] < 0 for log_ratio in log_ratios),
    }


def _summarize_networks(networks: pd.DataFrame) -> dict[Any, Any]:
    """Return one method's mean metrics over a benchmark's networks, with a 95% interval of the AUPR.

    If any fit failed, only the status is returned, because the mean of the remaining networks would be
    biased upwards.
    """
    row_keys = networks[["benchmark", "method"]].iloc[0].to_dict()
    row_keys["tuned"] = _format_tuning([row_keys["benchmark"]])
    if failure_count := _count_failures(networks):
        return row_keys | {"status": f"failed on {failure_count} of {len(networks)}"}
    low, high = _estimate_aupr(networks).interval
    means = networks.reindex(columns=["aupr", *MEAN_METRICS]).mean().to_dict()
    return row_keys | means | {"status": "ok", "aupr_low": low, "aupr_high": high}


def _count_failures(networks: pd.DataFrame) -> int:
    return int(networks.failed.count()) if "failed" in networks else 0


def _estimate_aupr(networks: pd.DataFrame) -> Estimate:
    """Return the mean AUPR over a benchmark's networks, with a bootstrap over networks and target genes."""
    bootstrap_auprs = np.stack(networks.draws.tolist())  # networks × resamples of the target genes
    # The seed depends only on the benchmark, so that all methods get the same resampled networks.
    rng = np.random.default_rng(derive_seed(0, networks.benchmark.iloc[0]))
    network_indices = rng.integers(len(bootstrap_auprs), size=bootstrap_auprs.shape)
    draws = np.take_along_axis(bootstrap_auprs, network_indices, axis=0).mean(axis=0)
    return Estimate(networks.aupr.mean(), draws)
