"""Accuracy against cost on each benchmark."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from genewire.studies.figures.panels import create_benchmark_panels
from genewire.studies.figures.style import build_line_styles
from genewire.studies.study import Study


def draw_cost_figure(study: Study, leaderboard: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Plot AUPR against CPU seconds from the `leaderboard` table. Return the figure and its numbers."""
    table = leaderboard[["benchmark", "method", "aupr", "cpu_seconds", "peak_mb"]]
    footnote = "Time is that of one fit, without starting Python or reading the data. Lines: controls."
    figure, panels = create_benchmark_panels(study, table, footnote, row_height=2.3, legend_style={})
    line_styles = build_line_styles(study.methods)
    for row in table.dropna(subset="aupr").to_dict("records"):
        axes = panels[row["benchmark"]]
        line_style = line_styles[row["method"]]
        if pd.isna(row["cpu_seconds"]):
            axes.axhline(row["aupr"], **line_style)
        else:
            axes.plot(row["cpu_seconds"], row["aupr"], **line_style, markersize=6)
    for axes in panels.values():
        axes.set(xscale="log", xlabel="CPU seconds", ylabel="AUPR")
        low, high = np.log10(axes.get_xlim())
        axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))  # so that two ticks have labels
        axes.set_ylim(0, 1.08 * axes.dataLim.ymax)
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    return figure, table
