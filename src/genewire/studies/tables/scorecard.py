"""The RegnANN paper's published MCC values beside ours."""

import pandas as pd

from genewire.studies.tables.metrics_table import CONDITION_COLUMNS, summarize_metrics

SCORECARD_KEYS = [*CONDITION_COLUMNS, "method"]


def select_comparable_rows(table: pd.DataFrame, as_published: list[str]) -> pd.DataFrame:
    """Return the rows whose method and topology are both in `as_published`, the unmodified ones."""
    return table[table.method.isin(as_published) & table.topology.isin(as_published)]


def build_scorecard(metrics: pd.DataFrame, published: pd.DataFrame, as_published: list[str]) -> pd.DataFrame:
    """Return `published` with this run's mean MCC (`ours`) and two SD, or NaN where no run matches."""
    runs = select_comparable_rows(metrics.query("metric == 'mcc' and design == 'independent'"), as_published)
    summary = (
        summarize_metrics(runs, SCORECARD_KEYS)
        .drop(columns="runs")
        .rename(columns={"mean": "ours", "two_sd": "ours_two_sd"})
    )
    return published.merge(summary, on=SCORECARD_KEYS, how="left")
