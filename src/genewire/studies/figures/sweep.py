"""Figures 2 to 7 of the RegnANN paper, and any like them: accuracy as one condition or parameter varies."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genewire.labels import get_label
from genewire.studies.figures.style import GREY, build_line_styles, create_figure
from genewire.studies.figures.sweep_axis import (
    SweepAxis,
    create_baseline_legend_handle,
    set_y_limits_from_zero,
)
from genewire.studies.study import Study
from genewire.studies.tables.metrics_table import compute_random_baseline, summarize_metrics
from genewire.studies.tables.scorecard import SCORECARD_KEYS

METRIC_LABELS = {"mcc": "MCC at the fixed cut", "aupr": "AUPR"}
PUBLISHED_STYLE: dict[str, Any] = {"linestyle": "", "mfc": "none", "markersize": 7.5, "fillstyle": "full"}
POINT_COLUMNS = ["panel", "level", "line"]


def draw_sweep_figure(
    study: Study, metrics: pd.DataFrame, published: pd.DataFrame, vary: str
) -> tuple[Figure, pd.DataFrame]:
    """Plot mean MCC and AUPR against the swept variable. Return the figure and its numbers.

    Args:
        study: The title and methods.
        metrics: The result of `Study.select_metrics` with the sweep's runs.
        published: The paper's MCC values that are comparable with these runs.
        vary: The name of the swept condition or parameter.
    """
    table = _summarize_sweep(metrics, published)
    line_styles = build_line_styles(study.methods)
    sweep_axis = SweepAxis.from_metrics(vary, metrics, list(line_styles))
    panels = metrics.panel.unique()
    handles = [
        Line2D([], [], label=get_label(name), **line_style) for name, line_style in line_styles.items()
    ]
    footnote = f"{study.format_footnote(metrics)} Means ± 2 SD."
    if table.paper.notna().any():
        handles.append(Line2D([], [], label="published", color=GREY, marker="o", **PUBLISHED_STYLE))
        footnote += " Hollow markers with capped bars: Grimaldi et al. (2010) at the same setting."
    figure, body = create_figure(
        study, 0.4 + 2.1 * len(panels), footnote, [*handles, create_baseline_legend_handle()]
    )
    grid = body.subplots(len(panels), len(METRIC_LABELS), sharex=True, squeeze=False)
    for axes_row, panel in zip(grid, panels, strict=True):
        for axes, (metric, metric_label) in zip(axes_row, METRIC_LABELS.items(), strict=True):
            sweep_axis.set_scale_and_ticks(axes)
            panel_rows = table[(table.panel == panel) & (table.metric == metric)]
            for method, line_style in line_styles.items():
                rows = panel_rows[panel_rows.line == method]
                sweep_axis.plot_means(axes, method, rows, ["mean", "two_sd"], **line_style)
                published_style = (
                    line_style
                    | PUBLISHED_STYLE
                    | {"capsize": 2.5, "elinewidth": 0.4, "mew": 0.9, "zorder": 3}
                )
                sweep_axis.plot_means(axes, method, rows, ["paper", "paper_two_sd"], **published_style)
            if metric == "aupr":
                sweep_axis.plot_baseline(axes, panel_rows.groupby("level", sort=False).chance.first())
            set_y_limits_from_zero(axes)
            axes.set_title(f"{get_label(panel)} data", loc="left")
            axes.set_ylabel(metric_label)
    for axes in grid[-1]:
        sweep_axis.set_label(axes)
    swept_column = {} if vary in table else {vary: table.level}
    output_table = table.assign(**swept_column, simulator=table.panel, method=table.line)
    value_columns = ["mean", "two_sd", "runs", "paper", "paper_two_sd", "chance"]
    return figure, output_table[[*SCORECARD_KEYS, *swept_column, "metric", *value_columns]]


def _summarize_sweep(metrics: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Return the mean, two SD, random baseline and published value of each plotted point."""
    runs = metrics.drop_duplicates(POINT_COLUMNS)[[*POINT_COLUMNS, "reading_of", "setting", *SCORECARD_KEYS]]
    scores = metrics[metrics.metric.isin(METRIC_LABELS)].drop_duplicates(
        ["setting", "method", "replicate", "metric"]
    )
    table = runs.merge(summarize_metrics(scores, ["setting", "method", "metric"]))
    metrics_by_setting = dict(iter(metrics.groupby("setting")))
    table["chance"] = [
        compute_random_baseline(metrics_by_setting[setting], metric)
        for setting, metric in zip(table.setting, table.metric, strict=True)
    ]
    column_renames = {"simulator": "reading_of", "mcc": "paper", "two_sd": "paper_two_sd"}
    published_values = published.drop(columns="figure").rename(columns=column_renames).assign(metric="mcc")
    return table.merge(
        published_values, on=[*(column_renames.get(key, key) for key in SCORECARD_KEYS), "metric"], how="left"
    )
