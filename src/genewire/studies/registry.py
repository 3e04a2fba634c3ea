"""The function that draws or tabulates each kind of study output.

Functions are imported on demand, so that an edit to one figure reruns no other.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple


class FunctionReference(NamedTuple):
    """The location of a function that has not been imported."""

    module: str
    name: str

    def load(self) -> Callable[..., Any]:
        return getattr(import_module(self.module), self.name)


# Each function takes a `Study` and its data, and returns a figure and the table of its numbers.
FIGURES = {
    "sweep": FunctionReference("genewire.studies.figures.sweep", "draw_sweep_figure"),
    "paired_sweep": FunctionReference("genewire.studies.figures.paired_sweep", "draw_paired_sweep_figure"),
    "paired": FunctionReference("genewire.studies.figures.paired", "draw_paired_figure"),
    "memberships": FunctionReference("genewire.studies.figures.memberships", "draw_memberships_figure"),
    "leaderboard": FunctionReference("genewire.studies.figures.leaderboard", "draw_leaderboard_figure"),
    "cost": FunctionReference("genewire.studies.figures.cost", "draw_cost_figure"),
    "curves": FunctionReference("genewire.studies.figures.curves", "draw_curves_figure"),
}
# Each function takes a `Study` and its data, and returns a table.
TABLES = {
    "ecoli": FunctionReference("genewire.studies.tables.ecoli", "build_ecoli_table"),
    "stability": FunctionReference("genewire.studies.tables.stability", "build_stability_table"),
    "variance": FunctionReference("genewire.studies.tables.variance", "build_variance_table"),
    "benchmark": FunctionReference("genewire.studies.tables.benchmark", "build_benchmark_table"),
    "pairs": FunctionReference("genewire.studies.tables.benchmark", "build_pairs_table"),
    "regulators": FunctionReference("genewire.studies.tables.validation", "build_regulators_table"),
    "validation": FunctionReference("genewire.studies.tables.validation", "build_validation_table"),
}
