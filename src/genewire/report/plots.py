"""The plots of an analysis, as SVG.

Margins are set explicitly, because Matplotlib's automatic layout doubles the time that a plot takes.
"""

from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from genewire.analysis.assessment import Assessment
from genewire.labels import get_label
from genewire.report.page import to_data_url
from genewire.report.prior_verdict import CALIBRATION_TOLERANCE
from genewire.studies.figures.style import GREY, build_line_styles, use_figure_style

FIGURE_WIDTH = 8.4  # inches
ROW_SPACING = 0.55  # inches between rows of panels, for tick labels and a title
MAX_SUPPORT_POINT_COUNT = 700
RANK_BIN_COUNT = 25
SELECTED_COLOUR = "#0072B2"
INSTABILITY_SOURCE_LABELS = {
    "seed": "Another seed",
    "samples": "A subsample",
    "normalization": "Another normalisation",
}


def render_analysis_plots(assessment: Assessment) -> dict[str, str]:
    """Return an SVG data URL by plot name, for each plot that `assessment` has data for."""
    plot_functions = {
        "support": (_plot_support, () if assessment.calibrated else assessment.edges),
        "calibration": (_plot_calibration, assessment.prior_check or ()),
        "instability": (_plot_instability, assessment.instability),
        "advice": (_plot_simulated_accuracy, assessment.advice),
    }
    # The salt fixes the SVG's identifiers, which are otherwise random.
    with use_figure_style(), rc_context({"svg.hashsalt": "genewire", "figure.constrained_layout.use": False}):
        return {
            name: _to_svg_url(draw(assessment)) for name, (draw, data) in plot_functions.items() if len(data)
        }


def _plot_support(assessment: Assessment) -> Figure:
    """Plot support against rank: log-spaced edges as points, and the mean of all edges as a line."""
    figure, grid = _create_grid(2.9, 1, 1, left_margin=0.65, top_margin=0.32, bottom_margin=0.45)
    axes = grid[0, 0]
    is_selected = assessment.edges_by_method_score.selected.to_numpy(bool)
    last_rank = max(20 * assessment.support_top, np.flatnonzero(is_selected).max(initial=0) + 1)
    support = assessment.edges_by_method_score.support.to_numpy(float)[:last_rank]
    ranks = np.arange(1, len(support) + 1)
    plotted_indices = np.unique(np.geomspace(1, len(ranks), MAX_SUPPORT_POINT_COUNT).round().astype(int)) - 1
    for rows, name, colour, fill_colour in (
        (plotted_indices[~is_selected[plotted_indices]], "Not selected", "#999999", "none"),
        (plotted_indices[is_selected[plotted_indices]], "Selected", SELECTED_COLOUR, SELECTED_COLOUR),
    ):
        if len(rows):
            axes.plot(
                ranks[rows], support[rows], "o", color=colour, mfc=fill_colour, ms=3, mew=0.6, label=name
            )
    bins = np.digitize(ranks, np.geomspace(1, len(ranks) + 1, RANK_BIN_COUNT))
    means = pd.DataFrame({"rank": ranks, "support": support}).groupby(bins).mean()
    axes.plot(means["rank"], means.support, color="black", label="Mean")
    axes.axhline(assessment.min_support, color=GREY, ls="--", lw=0.8, label="Support needed")
    axes.set(xscale="log", xlabel="Rank of the edge (1 is the strongest)", ylabel="Support")
    axes.set(xlim=(0.9, max(10, 1.1 * len(ranks))), ylim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="upper left", ncols=4)
    return figure


def _plot_calibration(assessment: Assessment) -> Figure:
    """Plot the reliability diagram: the observed fraction of known edges against the mean probability."""
    assert assessment.prior_check
    bins = assessment.prior_check.calibration
    figure = Figure(figsize=(3.6, 3.4))
    axes = figure.add_axes((0.15, 0.13, 0.81, 0.84))
    axes.fill_between(
        [0, 1],
        [-CALIBRATION_TOLERANCE, 1 - CALIBRATION_TOLERANCE],
        [CALIBRATION_TOLERANCE, 1 + CALIBRATION_TOLERANCE],
        color="#eeeeee",
        lw=0,
    )
    axes.plot([0, 1], [0, 1], color=GREY, ls="--", lw=0.8)
    axes.errorbar(bins.probability, bins.known, bins.two_sd, fmt="o", color=SELECTED_COLOUR, ms=4, lw=1)
    axes.set(
        xlim=(-0.02, 1.02),
        ylim=(-0.02, 1.03),
        xlabel="Probability given",
        ylabel="Share that was in the prior",
    )
    return figure


def _plot_instability(assessment: Assessment) -> Figure:
    """Plot each method's instability, with a panel per source of variation."""
    table = assessment.instability
    methods = list(table.method.unique())
    sources = list(table.source.unique())
    figure, grid = _create_grid(
        0.9 + 0.28 * len(methods),
        1,
        len(sources),
        left_margin=_measure_label_width(methods),
        top_margin=0.27,
        bottom_margin=0.45,
    )
    for axes, source in zip(grid[0], sources, strict=True):
        _plot_intervals(axes, methods, table[table.source == source], "instability", "two_sd")
        axes.set(title=INSTABILITY_SOURCE_LABELS.get(source, source), xlabel="Instability")
    return figure


def _plot_simulated_accuracy(assessment: Assessment) -> Figure:
    """Plot each method's accuracy at each sample count, with a panel per simulator and metric."""
    table = assessment.advice
    methods = list(table.method.unique())
    simulators = list(table.simulator.unique())
    sample_counts = sorted(table.samples.unique())
    height = 0.4 + len(simulators) * (0.6 + 0.3 * len(methods))
    figure, grid = _create_grid(
        height,
        len(simulators),
        3,
        left_margin=_measure_label_width(methods),
        top_margin=0.55,
        bottom_margin=0.27,
    )
    for panels, simulator in zip(grid, simulators, strict=True):
        for axes, metric in zip(panels, ("precision", "recall", "aupr"), strict=True):
            for size_index, samples in enumerate(sample_counts):
                rows = table[(table.simulator == simulator) & (table.samples == samples)]
                y_offset = 0.34 * size_index - 0.17
                _plot_intervals(
                    axes, methods, rows, metric, f"{metric}_two_sd", y_offset, is_hollow=size_index > 0
                )
            axes.set_title(f"{get_label(metric)}, {get_label(simulator)} simulator")
    legend_handles = [
        Line2D(
            [],
            [],
            ls="",
            marker="o",
            color=GREY,
            mfc="white" if size_index else GREY,
            label=f"{sample_count:,} samples",
        )
        for size_index, sample_count in enumerate(sample_counts)
    ]
    figure.legend(handles=legend_handles, loc="upper left", ncols=len(legend_handles))
    return figure


def _create_grid(
    height: float,
    row_count: int,
    column_count: int,
    *,
    left_margin: float,
    top_margin: float,
    bottom_margin: float,
) -> tuple[Figure, np.ndarray]:
    """Return a figure and its rows × columns array of axes with a common y axis. Lengths are in inches."""
    figure = Figure(figsize=(FIGURE_WIDTH, height))
    panel_height = (height - top_margin - bottom_margin - ROW_SPACING * (row_count - 1)) / row_count
    margins = {
        "left": left_margin / FIGURE_WIDTH,
        "right": 0.98,
        "top": 1 - top_margin / height,
        "bottom": bottom_margin / height,
        "hspace": ROW_SPACING / panel_height,
        "wspace": 0.06,
    }
    return figure, figure.subplots(row_count, column_count, sharey=True, squeeze=False, gridspec_kw=margins)


def _measure_label_width(methods: list[str]) -> float:
    """Return the margin in inches that the longest method label needs, at most half of the figure."""
    widths_in_points = [
        text_to_path.get_text_width_height_descent(get_label(method), FontProperties(), ismath=False)[0]
        for method in methods
    ]
    return min(max(widths_in_points) / 72 + 0.15, FIGURE_WIDTH / 2)


def _plot_intervals(
    axes: Axes,
    methods: list[str],
    rows: pd.DataFrame,
    value_column: str,
    two_sd_column: str,
    y_offset: float = 0,
    is_hollow: bool = False,
) -> None:
    """Plot one row per method with its value ± two SD, on an x axis from 0 to 1."""
    line_styles = build_line_styles((method, method) for method in methods)
    for row in rows.to_dict("records"):
        colour = line_styles[row["method"]]["color"]
        y = methods.index(row["method"]) + y_offset
        interval = np.clip(
            [row[value_column] - row[two_sd_column], row[value_column] + row[two_sd_column]], 0, 1
        )
        axes.plot(interval, [y, y], color=colour, lw=0.9)
        axes.plot(row[value_column], y, "o", color=colour, mfc="white" if is_hollow else colour, ms=5.5)
    axes.set_yticks(range(len(methods)), [get_label(method) for method in methods])
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.set(xlim=(-0.04, 1.04), ylim=(len(methods) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)


def _to_svg_url(figure: Figure) -> str:
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return to_data_url(buffer.getvalue(), "image/svg+xml")
