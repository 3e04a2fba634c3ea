"""Figures 2 and 3 of the FuzzyReveal paper, drawn by the function that the method uses."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genewire.methods.kernels.memberships import FUZZY_LABELS, compute_membership_degrees
from genewire.studies.figures.style import COLOUR_AND_MARKER, create_figure
from genewire.studies.study import Study


def draw_memberships_figure(study: Study, s0: float, s1: float) -> tuple[Figure, pd.DataFrame]:
    """Plot the fuzzy membership functions of expression level and slope. Return the figure and its
    numbers.

    `s0` and `s1` are the slope thresholds, in units of a gene's mean absolute slope.
    """
    level = np.linspace(0, 1, 201)
    slope = np.linspace(-2, 2, 201) * max(s0, s1)
    table = pd.DataFrame(compute_membership_degrees(level, slope, s0, s1), columns=FUZZY_LABELS).assign(
        level=level, slope=slope
    )
    footnote = (
        f"The same at every scale. S0 = {s0:g} and S1 = {s1:g}, in units of the gene's mean absolute slope."
    )
    figure, body = create_figure(study, 2.5, footnote)
    panels = [
        ("level", "Expression / the gene's maximum", FUZZY_LABELS[:2]),
        ("slope", "Slope", FUZZY_LABELS[2:]),
    ]
    for axes, (column, title, labels) in zip(body.subplots(1, 2, sharey=True), panels, strict=True):
        for fuzzy_label, dash_pattern in zip(labels, ["-", "--"], strict=True):
            axes.plot(
                table[column],
                table[fuzzy_label],
                dash_pattern,
                color=COLOUR_AND_MARKER["fuzzy_reveal"][0],
                linewidth=2,
                label=fuzzy_label,
            )
        axes.set_xlabel(title)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    body.axes[0].set_ylabel("Membership")
    return figure, table[["level", *FUZZY_LABELS[:2], "slope", *FUZZY_LABELS[2:]]]
