"""The stage that turns the columns of --regress-out into an orthonormal basis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.text_patterns import is_mostly_text, normalize_heading
from genewire.preprocessing.sample_metadata import SampleMetadata, encode_categories
from genewire.stats.residualize import compute_orthonormal_basis
from genewire.stats.standardize import compute_z_scores

MAX_BATCH_COUNT = 500
# A column of integers holds batch numbers if it has few distinct values, each with several samples.
MAX_NUMBERED_BATCH_COUNT = 20
MIN_MEAN_BATCH_SIZE = 3
MIN_RESIDUAL_DIMENSION = 3  # the sample count minus the rank of the centred covariates
MIN_SINGULAR_VALUE = 1e-8  # a smaller one is the rounding error of collinear terms


class Covariates(NamedTuple):
    """The batches and linear covariates to regress out."""

    basis: Floats | None  # samples × rank, centred and orthonormal; None without covariates
    notes: list[Note]


def build_covariates(metadata: SampleMetadata, columns: Sequence[Any]) -> Covariates:
    """Return an orthonormal basis of the centred design matrix of `columns`.

    A categorical column contributes an indicator per level, and a numeric column one linear term.

    Args:
        metadata: The columns that describe the samples.
        columns: The values of --regress-out, each as for `SampleMetadata.get_column`.

    Raises:
        GenewireError: A column is unknown, incomplete or has too many levels, or too few samples remain.
    """
    if not columns:
        return Covariates(None, [])
    terms, descriptions = zip(*(_build_terms(metadata, column) for column in columns), strict=True)
    description = ", ".join(descriptions)
    design = np.hstack(terms)
    basis = compute_orthonormal_basis(design - design.mean(axis=0), absolute_tolerance=MIN_SINGULAR_VALUE)
    sample_count, rank = basis.shape
    if sample_count - rank < MIN_RESIDUAL_DIMENSION:
        raise GenewireError(
            f"--regress-out {description} has rank {rank} for {sample_count} samples; the sample count must "
            f"exceed the rank by at least {MIN_RESIDUAL_DIMENSION}. Remove a covariate"
        )
    return Covariates(basis, [Note(NoteKind.COVARIATES_REGRESSED_OUT, covariates=description)])


def _build_terms(metadata: SampleMetadata, column: Any) -> tuple[Floats, str]:
    """Return the design matrix (samples × terms) of one column, and its description."""
    fields = metadata.get_group_labels("--regress-out", column)
    levels = encode_categories(fields)
    level_count = levels.max() + 1
    max_numbered_count = min(MAX_NUMBERED_BATCH_COUNT, len(fields) / MIN_MEAN_BATCH_SIZE)
    has_batch_numbers = all(map(str.isdigit, fields)) and level_count <= max_numbered_count
    is_categorical = is_mostly_text(fields) or has_batch_numbers or "batch" in normalize_heading(str(column))
    if not is_categorical:
        numbers = metadata.parse_numbers(f"--regress-out {column}", fields)
        return compute_z_scores(numbers)[:, None], f"{column} (linear)"
    if level_count > MAX_BATCH_COUNT:
        raise GenewireError(
            f"--regress-out {column} has {level_count:,} different values, too many for batches"
        )
    return np.eye(level_count)[levels], f"{column} ({format_count(level_count, 'level')})"
