"""Methods in order of AUPR on each benchmark, with confidence intervals."""

import pandas as pd
from matplotlib.figure import Figure

from genewire.labels import get_label
from genewire.studies.figures.panels import create_benchmark_panels
from genewire.studies.figures.style import GREY, build_line_styles
from genewire.studies.study import Study


def draw_leaderboard_figure(study: Study, leaderboard: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Plot each method's AUPR and its interval from `leaderboard`. Return the figure and its numbers."""
    columns = ["benchmark", "tuned", "method", "status", "aupr", "aupr_low", "aupr_high", "aupr_random"]
    table = leaderboard[columns]
    line_styles = build_line_styles(study.methods)
    footnote = "Bars: 95% bootstrap intervals over networks and target genes. Dotted line: chance."
    figure, panels = create_benchmark_panels(
        study, table, footnote, row_height=0.8 + 0.15 * len(line_styles), legend_style=None
    )
    for benchmark, axes in panels.items():
        rows = table[table.benchmark == benchmark].to_dict("records")
        for position, row in enumerate(rows):
            line_style = line_styles[row["method"]]
            axes.plot([row["aupr_low"], row["aupr_high"]], [position] * 2, color=line_style["color"])
            axes.plot(row["aupr"], position, **line_style)
            if row["status"] != "ok":
                axes.text(0, position, f" {row['status']}", va="center", color=GREY, style="italic")
        axes.axvline(rows[0]["aupr_random"], color=GREY, linestyle=":", linewidth=1)
        axes.set_yticks(range(len(rows)), [get_label(row["method"]) for row in rows], fontsize=8)
        axes.set(xlabel="AUPR", xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
    return figure, table
