"""The style of all figures. Each method has the same colour and marker in every figure."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure

from genewire._util.files import write_atomically
from genewire.studies.study import Study

# Okabe and Ito's colours, then Paul Tol's muted ones; both sets are safe for colour-blind readers.
COLOUR_AND_MARKER = {
    "regnann": ("#D55E00", "o"),
    "aracne": ("#0072B2", "s"),
    "clr": ("#009E73", "^"),
    "keller": ("#CC79A7", "D"),
    "fuzzy_reveal": ("#E69F00", "P"),
    "reveal": ("#56B4E9", "p"),
    "weave": ("#000000", "*"),
    "mrnet": ("#332288", "v"),
    "genie3": ("#882255", "h"),
    "grnboost2": ("#999933", "<"),
    "correlation": ("#44AA99", ">"),
    "partial_correlation": ("#CC6677", "d"),
    "consensus": ("#DDCC77", "8"),
    "control_random": ("#BBBBBB", "|"),
    "control_degree": ("#777777", "x"),
    "control_regulator_targets": ("#8C510A", "+"),
    "control_z_score": ("#D8B365", "1"),
}
FALLBACK_COLOURS = ["#117733", "#AA4499", "#88CCEE"]
VARIANT_DASH_PATTERNS = ["-", "--", ":", "-."]
VARIANT_FILLS = ["full", "left", "top", "right"]  # never hollow, which marks a published value
GREY = "#555555"
FIGURE_WIDTH = 7.2  # inches
MAX_LEGEND_COLUMN_COUNT = 6
# In inches: a legend entry's line with its padding, and an average character of its label.
LEGEND_HANDLE_WIDTH = 0.55
LEGEND_CHARACTER_WIDTH = 0.066

RC_PARAMS = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#E5E5E5",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.parse_math": False,  # a user's name with $ in it stays text
}


def use_figure_style() -> AbstractContextManager[None]:
    """Return a context manager in which Matplotlib uses its defaults with RC_PARAMS."""
    return style.context(["default", RC_PARAMS])


def build_line_styles(methods: Iterable[tuple[str, str]]) -> dict[str, dict[str, Any]]:
    """Return Matplotlib line properties by name, for pairs of a name and its base method.

    Variants of one method have the same colour and marker, and differ in dash pattern and marker fill.
    """
    variant_counts: Counter[str] = Counter()
    line_styles = {}
    for name, method in methods:
        fallback_colour = FALLBACK_COLOURS[crc32(method.encode()) % len(FALLBACK_COLOURS)]
        colour, marker = COLOUR_AND_MARKER.get(method, (fallback_colour, "X"))
        dash_pattern = VARIANT_DASH_PATTERNS[variant_counts[method] % len(VARIANT_DASH_PATTERNS)]
        fill = VARIANT_FILLS[variant_counts[method] % len(VARIANT_FILLS)]
        line_styles[name] = {"color": colour, "marker": marker, "linestyle": dash_pattern, "fillstyle": fill}
        variant_counts[method] += 1
    return line_styles


def create_figure(
    study: Study, body_height: float, footnote: str, legend_handles: Sequence[Artist] = ()
) -> tuple[Figure, SubFigure]:
    """Return a figure of journal width with a title, legend and footnote, and its empty body.

    `body_height` is in inches.
    """
    subtitle_height = 0.2 if study.subtitle else 0
    column_count = _count_legend_columns([str(handle.get_label()) for handle in legend_handles])
    legend_height = 0.25 * math.ceil(len(legend_handles) / column_count)
    header_height = 0.3 + subtitle_height + legend_height
    figure = Figure(figsize=(FIGURE_WIDTH, header_height + body_height + 0.3))
    grid = figure.add_gridspec(2, 1, height_ratios=[header_height, body_height + 0.3])
    header = figure.add_subfigure(grid[0])
    body = figure.add_subfigure(grid[1])
    header.text(0.01, 1 - 0.08 / header_height, study.title, va="top", fontsize=11, fontweight="bold")
    header.text(0.01, 1 - 0.3 / header_height, study.subtitle, va="top", color=GREY)
    if legend_handles:
        header.legend(handles=legend_handles, loc="lower left", ncols=column_count, borderaxespad=0.1)
    figure.supxlabel(footnote, x=0.01, ha="left", fontsize=7.5, color=GREY, wrap=True)
    return figure, body


def _count_legend_columns(labels: list[str]) -> int:
    """Return the largest number of columns in which a legend with these `labels` fits the figure's width."""
    label_widths = [LEGEND_HANDLE_WIDTH + LEGEND_CHARACTER_WIDTH * len(label) for label in labels]
    for column_count in range(MAX_LEGEND_COLUMN_COUNT, 1, -1):
        columns = np.array_split(label_widths, column_count)  # as Matplotlib fills them
        if sum(column.max(initial=0) for column in columns) <= FIGURE_WIDTH:
            return column_count
    return 1


def save_figure(figure: Figure, png_path: str | Path, pdf_path: str | Path) -> None:
    """Write `figure` atomically as PNG and as PDF."""
    with write_atomically(png_path) as temporary_path:
        figure.savefig(temporary_path)
    with write_atomically(pdf_path) as temporary_path:
        figure.savefig(
            temporary_path, metadata={"CreationDate": None}
        )  # so that two runs give the same bytes
