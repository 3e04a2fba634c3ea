"""Count in how many settings of a study each method has the best mean score."""

from typing import NamedTuple

import pandas as pd

from genewire.studies.study import Study
from genewire.studies.tables.metrics_table import compute_random_baseline, summarize_metrics

MIN_AUPR_ABOVE_BASELINE = 0.05  # the criterion that config/paper.yaml states
COMPARISON_COLUMNS = ["comparison", "method", "metric", "mean", "chance", "exceeds_baseline"]
RANKED_METRICS = ["mcc", "aupr"]
PAIRED_KINDS = ("paired", "paired_sweep")


class WinCounts(NamedTuple):
    by_method: pd.Series  # in descending order; a tie counts for each tied method
    comparison_count: int
    no_winner_count: int  # comparisons in which no method exceeds the random baseline


def build_comparison_table(
    kind: str, study: Study, table: pd.DataFrame, metrics: pd.DataFrame
) -> pd.DataFrame:
    """Return the mean MCC and AUPR of each method in each setting of a figure or table.

    Args:
        kind: The kind of study. One that does not rank methods gives an empty table.
        study: The study's settings and methods.
        table: The study's table, or the numbers of its figure.
        metrics: The contents of metrics.tsv.

    Returns:
        A table with COMPARISON_COLUMNS. Rows with the same `comparison` key compete with each other.
    """
    if kind in ("ecoli", "stability"):
        runs = study.select_metrics(metrics).query("design != 'subsampled'")
        table = summarize_metrics(runs[runs.metric.isin(RANKED_METRICS)], ["setting", "method", "metric"])
        table["chance"] = [
            compute_random_baseline(runs[runs.setting == setting], metric)
            for setting, metric in table[["setting", "metric"]].values
        ]
    elif kind != "sweep" and kind not in PAIRED_KINDS:
        return pd.DataFrame(columns=COMPARISON_COLUMNS)
    rows = table[table.metric.isin(RANKED_METRICS)]
    exceeds_baseline = is_clearly_above_baseline(rows) if kind in PAIRED_KINDS else rows["mean"] > rows.chance
    rows = rows.assign(comparison=_build_comparison_keys(rows), exceeds_baseline=exceeds_baseline)
    return rows[COMPARISON_COLUMNS]


def _build_comparison_keys(rows: pd.DataFrame) -> pd.Series:
    """Return a key per row that identifies its setting.

    A swept parameter, whose column name is a dotted path, is represented by the scores that it produced.
    Values of the parameter that give identical scores therefore count as one comparison.
    """
    condition_columns = rows.loc[:, :"metric"].columns.difference(["method", "metric"])
    setting_keys = _format_row_keys(rows[condition_columns])
    unswept_keys = _format_row_keys(rows[[column for column in condition_columns if "." not in column]])
    score_keys = rows["mean"].groupby(setting_keys).agg(lambda means: str(sorted(means.dropna())))
    return unswept_keys + setting_keys.map(score_keys)


def _format_row_keys(table: pd.DataFrame) -> pd.Series:
    return pd.Series([str(list(row)) for row in table.values], table.index, dtype=object)


def is_clearly_above_baseline(paired_means: pd.DataFrame) -> pd.Series:
    """Return, per row, whether the 95% interval lies MIN_AUPR_ABOVE_BASELINE above the random baseline."""
    return paired_means["mean"] - paired_means.ci95 >= paired_means.chance + MIN_AUPR_ABOVE_BASELINE


def count_wins(comparisons: pd.DataFrame) -> WinCounts:
    """Count the comparisons in which each method has the highest mean and exceeds the random baseline.

    Wins are counted because a mean over settings would favour a method that failed on the hard ones.

    Args:
        comparisons: The rows of one metric from `build_comparison_table`.
    """
    eligible = comparisons[comparisons.exceeds_baseline.astype(bool)]
    winners = eligible[eligible["mean"] == eligible.groupby("comparison")["mean"].transform("max")]
    win_counts = winners.method.value_counts().reindex(comparisons.method.unique(), fill_value=0)
    comparison_count = comparisons.comparison.nunique()
    return WinCounts(
        by_method=win_counts.sort_values(ascending=False, kind="stable"),
        comparison_count=comparison_count,
        no_winner_count=comparison_count - eligible.comparison.nunique(),
    )


def compare_with_first_method(paired_means: pd.DataFrame, other_method: str, metric: str) -> pd.Series:
    """Return the sign of the first method's advantage over `other_method` in `metric`, per setting.

    The sign is 0 if the 95% interval of the paired difference contains zero. Settings in which neither
    method's AUPR is clearly above the random baseline are omitted.
    """
    aupr_rows = paired_means[paired_means.metric == "aupr"]
    first_aupr = aupr_rows[aupr_rows.method == paired_means.method.iloc[0]]
    other_aupr = aupr_rows[aupr_rows.method == other_method]
    is_informative = (
        is_clearly_above_baseline(first_aupr).to_numpy() | is_clearly_above_baseline(other_aupr).to_numpy()
    )
    rows = paired_means[(paired_means.method == other_method) & (paired_means.metric == metric)]
    rows = rows[is_informative]
    is_first_higher = rows.difference < -rows.difference_ci95
    is_first_lower = rows.difference > rows.difference_ci95
    return is_first_higher.astype(int) - is_first_lower
