"""The common layout of the benchmark figures: one panel per benchmark."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genewire.io.public.catalog import BENCHMARKS
from genewire.labels import get_label
from genewire.studies.figures.style import build_line_styles, create_figure
from genewire.studies.study import Study


def create_benchmark_panels(
    study: Study,
    table: pd.DataFrame,
    footnote: str,
    *,
    row_height: float,
    legend_style: dict[str, str] | None,
) -> tuple[Figure, dict[str, Axes]]:
    """Return a figure and, by benchmark name, its empty panels.

    Args:
        study: The title and methods.
        table: A table with the column `benchmark`.
        footnote: The text below the panels.
        row_height: The height of a row of panels, in inches.
        legend_style: Line properties to override in the legend, or None for no legend.
    """
    benchmarks = table.benchmark.unique()
    column_count = 2 if len(benchmarks) in (2, 4) or legend_style is None else 3
    column_count = min(column_count, len(benchmarks))
    row_count = math.ceil(len(benchmarks) / column_count)
    line_styles = {} if legend_style is None else build_line_styles(study.methods)
    handles = [
        Line2D([], [], label=get_label(name), **{**line_style, **(legend_style or {})})
        for name, line_style in line_styles.items()
    ]
    if any(BENCHMARKS[name].is_tuned for name in benchmarks):
        footnote += " †: genewire was tuned on this benchmark."
    figure, body = create_figure(study, row_count * row_height, footnote, handles)
    panels = {
        name: body.add_subplot(row_count, column_count, panel_number)
        for panel_number, name in enumerate(benchmarks, 1)
    }
    for name, axes in panels.items():
        tuning_marker = " †" if BENCHMARKS[name].is_tuned else ""
        axes.set_title(get_label(name) + tuning_marker, loc="left")
    return figure, panels
