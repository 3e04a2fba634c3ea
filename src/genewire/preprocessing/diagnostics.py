"""The stage that measures the samples before covariates are removed: outliers, order and dropout."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.formatting import format_truncated_list
from genewire.core import storage
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.preprocessing.sample_statistics import estimate_dropout, rank_samples
from genewire.stats.variance import estimate_robust_sd

OUTLIER_SD_COUNT = 5  # robust standard deviations of the samples' distances from the mean


class SampleDiagnostics(NamedTuple):
    """The fields of a `Dataset` that are measured on the values before --regress-out."""

    sample_ranks: Ints  # per sample, its index in the canonical order
    dropout: float
    notes: list[Note]


def diagnose_samples(values: storage.ExpressionMatrix, sample_names: list[str]) -> SampleDiagnostics:
    """Return the canonical order and the dropout of `values` (samples × genes), and a note on outliers."""
    notes = []
    if outliers := [sample_names[row] for row in _find_outliers(values)]:
        notes.append(Note(NoteKind.OUTLIERS, samples=format_truncated_list(outliers, 8)))
    sample_ranks = rank_samples(values, sample_names)
    return SampleDiagnostics(sample_ranks, estimate_dropout(values, sample_ranks), notes)


def _find_outliers(values: storage.ExpressionMatrix) -> Ints:
    """Return the rows that are far from the mean, by Euclidean distance over standardized genes.

    An outlier's distance is over twice the median, and more than `OUTLIER_SD_COUNT` above it.
    """
    distances = np.sqrt(storage.compute_squared_distances(values))
    median_distance = np.median(distances)
    min_excess = max(median_distance, OUTLIER_SD_COUNT * estimate_robust_sd(distances))
    return np.flatnonzero(distances > median_distance + min_excess)
