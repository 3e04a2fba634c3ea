"""The driver of GENIE3 and GRNBoost2: one tree ensemble per target, with the targets in parallel threads."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import ProgressCallback, ProgressReporter, run_cancellable_in_threads
from genewire._util.seeds import derive_seed
from genewire.core.dataset import Size
from genewire.methods.base import Problem

# Samples × regulators per split × trees in one compiled call, which Ctrl-C cannot interrupt.
MAX_WORK_PER_CALL = 2**22


class TargetRegression(NamedTuple):
    """One target's regression. Growing trees modifies `candidates`, `rng_state` and `importances`."""

    ranks: Ints  # regulators × samples, from `compute_dense_ranks`
    candidates: Ints  # the rows of `ranks` that a split may use
    target: Floats  # per sample, scaled to [0, 1]
    rng_state: Ints  # one uint64
    importances: Floats  # per row of `ranks`
    progress: ProgressCallback  # takes fractions of this target's work

    def count_trees_per_call(self, max_features: int) -> int:
        """Return how many trees one compiled call may grow if a split tests `max_features` regulators."""
        return max(MAX_WORK_PER_CALL // (len(self.target) * max_features), 1)


def compute_dense_ranks(values: Floats, columns: Ints) -> Ints:
    """Return the dense ranks from 0 of `columns` of `values` (samples × genes), as columns × samples."""
    ranks = np.empty((len(columns), len(values)), np.uint32)
    for row, column in enumerate(columns):
        ranks[row] = np.unique(values[:, column], return_inverse=True)[1]
    return ranks


def compute_importances(problem: Problem, grow_ensemble: Callable[[TargetRegression], None]) -> Floats:
    """Return the feature importances as regulators × targets, with 0 for constant genes and self-edges.

    Args:
        problem: The data. Each target's random numbers are seeded from `problem.seed` and its name.
        grow_ensemble: Fits one target, and writes the result into its argument's `importances`.
    """
    values = problem.expression.values
    gene_names = problem.expression.genes
    regulators = problem.regulators
    ranks = compute_dense_ranks(values, regulators)
    # Candidates are drawn in order of name, so that the order of the genes has no effect.
    rows_by_name = np.argsort([gene_names[regulator] for regulator in regulators], kind="stable")
    variable_rows = rows_by_name[ranks.max(axis=1)[rows_by_name] > 0]
    importances = np.zeros((len(problem.targets), len(regulators)))

    def fit_target(index: int, report_or_cancel: ProgressReporter) -> None:
        def report_progress(fraction: float) -> None:
            report_or_cancel(problem.progress, fraction / len(problem.targets))

        gene = problem.targets[index]
        candidates = variable_rows[regulators[variable_rows] != gene]
        target = values[:, gene].astype(np.float64)
        if not (len(candidates) and np.ptp(target)):
            report_progress(1)
            return
        rng_state = np.array([derive_seed(problem.seed, "trees", gene_names[gene])], np.uint64)
        scaled_target = (target - target.min()) / np.ptp(target)
        grow_ensemble(
            TargetRegression(ranks, candidates, scaled_target, rng_state, importances[index], report_progress)
        )

    run_cancellable_in_threads(fit_target, range(len(problem.targets)), problem.cores)
    return importances.T


def rescale_importances(importances: Floats, total: float) -> None:
    """Scale `importances` in place to sum to `total`. The sum is exact, so gene order has no effect."""
    if importances.any():
        importances *= total / math.fsum(importances)


def estimate_memory_mb(size: Size) -> float:
    """Return the memory of numba, the expression values, the ranks and the importances."""
    value_bytes = 8 * size.sample_count * size.gene_count
    bytes_per_regulator = 4 * size.sample_count + 8 * size.gene_count
    return 120 + (value_bytes + size.regulator_count * bytes_per_regulator) / 1e6
