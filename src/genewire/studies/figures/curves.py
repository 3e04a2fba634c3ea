"""Precision against recall on each benchmark."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from genewire.studies.figures.panels import create_benchmark_panels
from genewire.studies.figures.style import build_line_styles
from genewire.studies.study import Study


def draw_curves_figure(study: Study, points: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Plot each method's mean precision-recall curve. Return the figure and its numbers.

    `points` has the columns benchmark, method, recall and precision for each network, with NaN where a fit
    failed. A method that failed on any network of a benchmark is omitted from that panel.
    """
    group_columns = ["benchmark", "method"]
    is_complete = points.groupby(group_columns).recall.transform(lambda recall: recall.notna().all())
    table = (
        points[is_complete.astype(bool)]
        .groupby([*group_columns, "recall"], sort=False, as_index=False)
        .mean()
    )

    footnote = "Precision at each recall, without interpolation, averaged over a benchmark's networks."
    figure, panels = create_benchmark_panels(
        study, table, footnote, row_height=2.3, legend_style={"marker": ""}
    )
    line_styles = build_line_styles(study.methods)
    for (benchmark, method), rows in table.groupby(group_columns, sort=False):
        line_style: dict[str, Any] = line_styles[str(method)] | {"marker": "", "linewidth": 1.1}
        panels[str(benchmark)].plot(rows.recall, rows.precision, **line_style)
    for axes in panels.values():
        axes.set(
            xscale="log", xlabel="Recall", ylabel="Precision", xlim=(table.recall.min(), 1), ylim=(0, 1.02)
        )
        axes.set_xticks([0.01, 0.1, 1], ["0.01", "0.1", "1"])
    return figure, table
