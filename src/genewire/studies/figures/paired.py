"""Figure 4 of the FuzzyReveal paper, over many data sets: means, and paired differences."""

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import stdtrit

from genewire.labels import get_label
from genewire.studies.figures.style import GREY, build_line_styles, create_figure
from genewire.studies.study import Study
from genewire.studies.tables.metrics_table import compute_random_baseline

PAIRED_METRICS = ["precision", "recall", "aupr"]


def draw_paired_figure(study: Study, metrics: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Plot each method's mean metrics and its paired difference from the first method.

    `metrics` holds the rows of metrics.tsv for one setting. Return the figure and its numbers.
    """
    line_styles = build_line_styles(study.methods)
    table = compute_paired_means(metrics, list(line_styles))
    footnote = (
        f"{study.format_footnote(metrics)} Means with 95% confidence intervals, paired below. Dotted line: "
    )
    figure, body = create_figure(study, 1.6 + 0.45 * len(line_styles), footnote + "a random ranking.")
    grid = body.subplots(2, len(PAIRED_METRICS), sharey=True)
    for metric, (mean_axes, difference_axes) in zip(PAIRED_METRICS, grid.T, strict=True):
        rows = table[table.metric == metric].set_index("method")
        for position, (method, line_style) in enumerate(line_styles.items()):
            row = rows.loc[method]
            point_style = {**line_style, "linestyle": "", "capsize": 2}
            mean_axes.errorbar(row["mean"], position, xerr=row.ci95, **point_style)
            if position:
                difference_axes.errorbar(row.difference, position, xerr=row.difference_ci95, **point_style)
        if metric != "recall":
            mean_axes.axvline(
                compute_random_baseline(metrics, metric), color=GREY, linestyle=":", linewidth=1
            )
        mean_axes.set(xlabel=get_label(metric), xlim=(0, max(0.6, mean_axes.get_xlim()[1])))
        difference_axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5])
        difference_axes.axvline(0, color=GREY, linewidth=0.8)
        difference_axes.set_xlabel(f"{get_label(metric)} minus\n{get_label(next(iter(line_styles)))}'s")
    grid[0, 0].set_yticks(range(len(line_styles)), map(get_label, line_styles))
    grid[0, 0].set_ylim(len(line_styles) - 0.5, -0.5)
    return figure, table


def compute_paired_means(metrics: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """Compute each method's mean over the replicates of one setting, and its paired difference.

    Args:
        metrics: The rows of metrics.tsv for one setting.
        methods: The method names. Differences are relative to the first, and paired by replicate.

    Returns:
        A row per metric and method. `ci95` and `difference_ci95` are half-widths of Student's 95%
            intervals, and `chance` is the expected value for a random ranking.
    """

    def summarize_metric(metric: str) -> pd.DataFrame:
        runs = metrics[metrics.metric == metric].pivot(index="replicate", columns="method", values="value")
        runs = runs.reindex(columns=methods)
        differences = runs.sub(runs[methods[0]], axis=0)
        columns = {"mean": runs.mean(), "ci95": _compute_ci95_half_width(runs), "data_sets": runs.count()}
        return pd.DataFrame(
            columns
            | {"difference": differences.mean(), "difference_ci95": _compute_ci95_half_width(differences)}
        )

    summaries = {metric: summarize_metric(metric) for metric in [*PAIRED_METRICS, "edges"]}
    table = pd.concat(summaries, names=["metric"]).reset_index()
    return table.assign(chance=[compute_random_baseline(metrics, metric) for metric in table.metric])


def _compute_ci95_half_width(runs: pd.DataFrame) -> pd.Series:
    """Return the half-width of Student's 95% interval for the mean of each column."""
    return runs.sem() * stdtrit(runs.count().to_numpy() - 1, 0.975)
