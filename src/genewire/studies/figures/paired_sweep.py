"""Methods on the same data sets as one condition or parameter varies: means, and paired differences."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genewire.labels import get_label
from genewire.studies.figures.paired import PAIRED_METRICS, compute_paired_means
from genewire.studies.figures.style import GREY, build_line_styles, create_figure
from genewire.studies.figures.sweep_axis import (
    SweepAxis,
    create_baseline_legend_handle,
    set_y_limits_from_zero,
)
from genewire.studies.study import Study


def draw_paired_sweep_figure(study: Study, metrics: pd.DataFrame, vary: str) -> tuple[Figure, pd.DataFrame]:
    """Plot means and paired differences against the swept variable. Return the figure and its numbers.

    `metrics` comes from `Study.select_metrics` with the sweep's runs, and `vary` names the swept variable.
    """
    line_styles = build_line_styles(study.methods)
    panels = metrics.panel.unique()
    table = _summarize_sweep(metrics, list(line_styles))
    sweep_axis = SweepAxis.from_metrics(vary, metrics, list(line_styles))
    first_method = next(iter(line_styles))
    handles = [
        Line2D([], [], label=get_label(method_name), **line_style)
        for method_name, line_style in line_styles.items()
    ]
    footnote = (
        f"{study.format_footnote(metrics)} Means with 95% confidence intervals; below, paired differences."
    )
    figure, body = create_figure(
        study, 0.3 + 3.8 * len(panels), footnote, [*handles, create_baseline_legend_handle()]
    )
    grid = body.subplots(2 * len(panels), len(PAIRED_METRICS), sharex=True, squeeze=False)
    for panel, mean_row, difference_row in zip(panels, grid[::2], grid[1::2], strict=True):
        for metric, mean_axes, difference_axes in zip(PAIRED_METRICS, mean_row, difference_row, strict=True):
            panel_rows = table[(table.simulator == panel) & (table.metric == metric)]
            sweep_axis.set_scale_and_ticks(mean_axes)
            sweep_axis.set_scale_and_ticks(difference_axes)
            for method, line_style in line_styles.items():
                rows = panel_rows[panel_rows.method == method]
                sweep_axis.plot_means(mean_axes, method, rows, ["mean", "ci95"], **line_style)
                if method != first_method:
                    sweep_axis.plot_means(
                        difference_axes, method, rows, ["difference", "difference_ci95"], **line_style
                    )
            sweep_axis.plot_baseline(mean_axes, panel_rows.groupby("level", sort=False).chance.first())
            set_y_limits_from_zero(mean_axes)
            title_suffix = f", {get_label(panel)} data" if len(panels) > 1 else ""
            mean_axes.set_title(get_label(metric) + title_suffix, loc="left")
            difference_axes.axhline(0, color=GREY, linewidth=0.8)
        mean_row[0].set_ylabel("Mean")
        difference_row[0].set_ylabel(f"Minus {get_label(first_method)}")
    sweep_axis.set_label(grid[-1, 1])
    return figure, table.rename(columns={"level": vary})


def _summarize_sweep(metrics: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """Return the result of `compute_paired_means` for each simulator and level."""
    tables = []
    for (panel, level), rows in metrics.groupby(["panel", "level"], sort=False):
        means = compute_paired_means(rows.assign(method=rows.line), methods)
        means.insert(0, "level", pd.Series([level] * len(means), dtype=object))
        means.insert(0, "simulator", str(panel))
        tables.append(means)
    return pd.concat(tables, ignore_index=True)
