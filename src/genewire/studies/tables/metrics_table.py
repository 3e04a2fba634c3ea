"""Read and summarize metrics.tsv, which has one row per run and metric."""

import math
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from genewire.evaluate.metric_rows import NO_SECOND_RUN, MetricRow
from genewire.evaluate.metrics import compute_random_aupr
from genewire.io import store

CONDITION_COLUMNS = ["topology", "simulator", "genes", "profiles", "normalization"]
COLUMNS = ["setting", "design", *CONDITION_COLUMNS, "method", "replicate", "versus", "metric", "value"]


def concatenate_metric_files(paths: Iterable[str]) -> pd.DataFrame:
    """Return the rows of the HDF5 metric files at `paths` as one table with COLUMNS."""
    table = pd.concat(
        pd.DataFrame(
            {name: arrays[name] for name in ("method", *MetricRow._fields)} | header.settings["labels"]
        )
        for header, replicates in (store.read_file(path, "metrics") for path in paths)
        for arrays in replicates.values()
    )
    return table.assign(versus=table.versus.astype("Int64").mask(table.versus == NO_SECOND_RUN))[COLUMNS]


def read_metrics(path: str | Path) -> pd.DataFrame:
    """Read metrics.tsv. Only `versus` and `value` can be missing, so a method may be named "NA"."""
    na_values = {"versus": ["NA"], "value": ["NA"]}
    return pd.read_table(
        path,
        dtype=dict.fromkeys(["method", "topology", "simulator"], str),
        keep_default_na=False,
        na_values=na_values,
    )


def summarize_metrics(metrics: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the `mean`, `two_sd` and number of `runs` of the values in each group of the columns `by`.

    `two_sd` is twice the sample standard deviation, and NaN for a single run.
    """
    summary = metrics.groupby(by).value.agg(mean="mean", two_sd="std", runs="count")
    return summary.assign(two_sd=2 * summary.two_sd).reset_index()


def compute_random_baseline(metrics: pd.DataFrame, metric: str) -> float:
    """Return the expected value of `metric` for a random ranking of the gene pairs.

    `metrics` holds the rows of one setting. The result is NaN for metrics other than AUPR, MCC and
    precision.
    """
    true_edge_rows = metrics[metrics.metric == "true_edges"].drop_duplicates("replicate")
    pair_count = math.comb(true_edge_rows.genes.iloc[0], 2)
    edge_counts = true_edge_rows.value
    if metric == "aupr":  # undefined for a network without edges
        return compute_random_aupr(edge_counts[edge_counts > 0].mean(), pair_count)
    return {"mcc": 0.0, "precision": edge_counts.mean() / pair_count}.get(metric, math.nan)
