"""Regressing out covariates by ordinary least squares.

With an orthonormal `basis` (samples × rank) of the covariates, the coefficients of `values` (samples ×
variables) are `basis.T @ values`, and the residuals are `values - basis @ coefficients`. Both can be computed
from blocks of rows, dense or sparse.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import split_into_blocks

BLOCK_VALUE_COUNT = 2**19  # bounds the temporary arrays of `regress_out`

RowBlocks = Iterable[tuple[slice, Any]]  # row slices with their values, as arrays or SciPy sparse matrices


class BasisFit(NamedTuple):
    """A least-squares fit of each variable on an orthonormal basis, in double precision."""

    coefficients: Floats  # rank × variables
    total_squares: Floats  # per variable, the sum of squared values
    residual_squares: Floats  # per variable; rounding can make it slightly negative


def compute_orthonormal_basis(
    design: Floats, *, absolute_tolerance: float = 0.0, relative_tolerance: float = 0.0
) -> Floats:
    """Return an orthonormal basis (samples × rank) of the columns of `design`, which may be collinear.

    This is `scipy.linalg.orth` with an additional absolute tolerance, which a centred design needs because
    all of its columns may be rounding error.

    Args:
        design: Samples × terms.
        absolute_tolerance: Directions with a singular value up to this are dropped.
        relative_tolerance: So are those up to this fraction of the largest singular value.
    """
    left_vectors, singular_values, _ = np.linalg.svd(design, full_matrices=False)
    tolerance = max(absolute_tolerance, relative_tolerance * singular_values.max(initial=0))
    return left_vectors[:, singular_values > tolerance]


def compute_coefficients(basis: Floats, row_blocks: RowBlocks) -> Floats:
    """Return `basis.T @ values` (rank × variables) from `row_blocks` of the values, in their precision."""
    return np.asarray(sum(basis[rows].T @ block for rows, block in row_blocks))


def fit_basis(basis: Floats, row_blocks: RowBlocks) -> BasisFit:
    """Fit each variable on the orthonormal `basis` (samples × rank), in one pass over `row_blocks`."""
    coefficients: Any = 0.0
    total_squares: Any = 0.0
    for rows, block in row_blocks:
        coefficients += np.asarray(basis[rows].T @ block, float)
        if isinstance(block, np.ndarray):
            total_squares += np.einsum("sv,sv->v", block, block).astype(float)
        else:
            total_squares += np.ones(block.shape[0]) @ block**2
    return BasisFit(coefficients, total_squares, total_squares - np.sum(coefficients**2, axis=0))


def regress_out(values: Floats, basis: Floats, block_value_count: int = BLOCK_VALUE_COUNT) -> Floats:
    """Replace `values` (samples × variables) in place by its residuals on the orthonormal `basis`.

    A centred basis leaves each variable's mean unchanged. At most `block_value_count` values are copied at a
    time.

    Returns:
        The coefficients that were removed, rank × variables.
    """
    row_slices = split_into_blocks(len(values), block_value_count // values.shape[1])
    coefficients = compute_coefficients(basis, ((rows, values[rows]) for rows in row_slices))
    for rows in row_slices:
        values[rows] -= basis[rows] @ coefficients
    return coefficients


def fit_least_squares(design: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Regress `values` (samples × variables) on any `design` (samples × terms).

    Returns:
        The minimum-norm coefficients (terms × variables) and the residuals (samples × variables).
    """
    coefficients = np.linalg.pinv(design) @ values
    return coefficients, values - design @ coefficients


def residualize_rows(matrix: Floats, unit_covariates: Floats) -> Floats:
    """Return each row of `matrix` minus its projection onto the same row of `unit_covariates`.

    Both are variables × samples, and each row of `unit_covariates` has norm 1 or 0.
    """
    return matrix - np.vecdot(matrix, unit_covariates)[:, None] * unit_covariates
