"""The horizontal axis of a sweep, and the plotting of means along it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from genewire.labels import format_parameter_label
from genewire.studies.figures.style import GREY

AXIS_LABELS = {"genes": "Genes", "profiles": "Profiles", "normalization": "Normalisation"}
DODGE_POINTS = 5  # between the outermost methods on a numeric axis, so that error bars do not overlap
CATEGORICAL_DODGE = 0.55  # the same on a categorical axis, as a fraction of the distance between levels
MIN_LOG_SCALE_RATIO = 8  # of the largest to the smallest value
BASELINE_STYLE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1}


@dataclass(frozen=True)
class SweepAxis:
    """The name and values of a swept variable, and the methods that are plotted at each value."""

    variable: str
    values: list[Any]
    methods: list[str]

    @classmethod
    def from_metrics(cls, variable: str, metrics: pd.DataFrame, methods: list[str]) -> "SweepAxis":
        """Return the axis for the `level` column of `metrics`. Numeric levels are sorted."""
        axis = cls(variable, list(metrics.level.unique()), methods)
        return cls(variable, sorted(axis.values), methods) if axis.is_numeric else axis

    @property
    def is_numeric(self) -> bool:
        """Whether the axis is continuous. Text, booleans and a single value get a categorical axis."""
        return len(self.values) > 1 and not any(isinstance(value, str | bool) for value in self.values)

    def set_scale_and_ticks(self, axes: Axes) -> None:
        """Put a tick at each value. The scale is logarithmic if their ratio reaches MIN_LOG_SCALE_RATIO."""
        if not self.is_numeric:
            axes.set_xlim(-0.5, len(self.values) - 0.5)
        elif self.values[0] > 0 and self.values[-1] >= MIN_LOG_SCALE_RATIO * self.values[0]:
            axes.set_xscale("log")
            axes.minorticks_off()
        tick_labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in self.values]
        axes.set_xticks(self._positions, tick_labels)
        axes.set_xmargin(0.06)

    def set_label(self, axes: Axes) -> None:
        text = AXIS_LABELS.get(self.variable) or format_parameter_label(self.variable)
        suffix = ", log scale" if axes.get_xscale() == "log" else ""
        axes.set_xlabel(text[0].upper() + text[1:] + suffix)

    def plot_means(
        self, axes: Axes, method: str, rows: pd.DataFrame, columns: list[str], **line_style: Any
    ) -> None:
        """Plot the means of `method` with error bars, offset horizontally from the other methods.

        `rows` has at most one row per level. `columns` names the mean and the half-width of its error bar.
        """
        x = self._positions
        y, half_widths = rows.set_index("level").reindex(self.values)[columns].to_numpy(float).T
        relative_offset = (self.methods.index(method) - (len(self.methods) - 1) / 2) / max(
            len(self.methods) - 1, 3
        )
        figure = axes.get_figure().figure  # type: ignore[union-attr]
        transform = offset_copy(axes.transData, figure, DODGE_POINTS * relative_offset, units="points")
        if not self.is_numeric:
            x = x + CATEGORICAL_DODGE * relative_offset
            transform = axes.transData
            line_style = line_style | {"linestyle": ""}
        line_style.setdefault("elinewidth", 0.8)
        bars = axes.errorbar(x, y, half_widths, **line_style)
        for artist in bars.get_children():  # after plotting, so that autoscaling uses the data coordinates
            artist.set_transform(transform)

    def plot_baseline(self, axes: Axes, values: pd.Series) -> None:
        """Plot the expected score of a random ranking. `values` is indexed by level."""
        y = values.reindex(self.values).to_numpy(float)
        if self.is_numeric:
            axes.plot(self._positions, y, **BASELINE_STYLE)
        else:
            axes.plot(np.add.outer([-0.5, 0.5], self._positions), [y, y], **BASELINE_STYLE)

    @property
    def _positions(self) -> np.ndarray:
        return np.array(self.values if self.is_numeric else range(len(self.values)), dtype=float)


def create_baseline_legend_handle() -> Line2D:
    return Line2D([], [], label="chance", **BASELINE_STYLE)


def set_y_limits_from_zero(axes: Axes) -> None:
    """Set y limits that include zero and the data, with a margin that keeps a zero baseline visible."""
    y_values = [0, 0.1, *filter(np.isfinite, axes.dataLim.intervaly)]
    margin = 0.04 * (max(y_values) - min(y_values))
    axes.set_ylim(min(y_values) - margin, max(y_values) + margin)
