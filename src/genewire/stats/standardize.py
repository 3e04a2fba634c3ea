"""Centring and scaling. The dot product of two rows of mean 0 and norm 1 is their Pearson correlation."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from genewire._util.arrays import Floats
from genewire._util.parallel import split_into_blocks

MIN_NORM = 1e-15  # the divisor of a row of zeros, which therefore stays 0
CACHE_BLOCK_VALUE_COUNT = 2**17  # a block of this size in double precision stays in the CPU cache


def compute_row_norms(matrix: Floats, min_norm: float = MIN_NORM) -> Floats:
    """Return the Euclidean norm of each row of `matrix`, at least `min_norm`, with shape rows × 1."""
    return np.maximum(np.sqrt(np.vecdot(matrix, matrix)), min_norm)[..., None]


def normalize_rows(matrix: Floats, min_norm: float = MIN_NORM, *, out: Floats | None = None) -> Floats:
    """Return `matrix` with each row scaled to a Euclidean norm of 1.

    Args:
        matrix: Rows × columns.
        min_norm: A row with a smaller norm is divided by this value instead, so rounding error stays small.
        out: The array to write to, which may be `matrix` itself or have a lower precision.
    """
    return np.divide(matrix, compute_row_norms(matrix, min_norm), out=out)


def center_rows(matrix: Floats, dtype: DTypeLike = np.float64) -> Floats:
    """Return a C-contiguous copy of `matrix` in `dtype`, with each row centred and divided by its range.

    The first value is subtracted before the mean, so a constant row becomes exactly 0 and a large offset
    costs no precision. Dividing by the range keeps products from overflowing in any unit.
    """
    ranges = np.ptp(matrix, axis=1, keepdims=True)
    centered = np.empty(matrix.shape, dtype)
    np.divide(matrix - matrix[:, :1], np.where(ranges > 0, ranges, 1), out=centered)
    centered -= centered.mean(axis=1, keepdims=True)
    return centered


def standardize_rows(matrix: Floats, dtype: DTypeLike = np.float64) -> Floats:
    """Return a C-contiguous copy of `matrix` in `dtype` whose rows have mean 0 and norm 1.

    A constant row becomes 0. For samples × genes, pass the transpose.
    """
    centered = center_rows(matrix, dtype)
    return normalize_rows(centered, out=centered)


def compute_z_scores(values: Floats, ddof: int = 0) -> Floats:
    """Return `values` with mean 0 and standard deviation 1 along the first axis.

    This is `scipy.stats.zscore`, except that a constant column becomes 0 instead of NaN.

    Args:
        values: A vector, or samples × variables.
        ddof: The variance's divisor is the sample count minus this.
    """
    is_variable = np.ptp(values, axis=0) > 0
    standard_deviations = np.where(is_variable, values.std(axis=0, ddof=ddof), 1)
    return np.where(is_variable, (values - values.mean(axis=0)) / standard_deviations, 0.0)


def compute_column_scaling(row_blocks: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Return the `means` and `scales` for which `(values - means) * scales` has columns of mean 0 and norm 1.

    It takes one pass over the data, in double precision.

    Args:
        row_blocks: Consecutive blocks of rows of a samples × variables matrix; at least one.

    Returns:
        Two vectors with an entry per variable. The scale of a constant variable is 0.
    """
    sample_count = 0
    for row_block in row_blocks:
        variable_count = row_block.shape[1]
        if not sample_count:
            # Sums are taken around the first row, which avoids cancellation in the variance.
            origin = row_block[0].astype(float)
            sums = np.zeros(variable_count)
            sums_of_squares = np.zeros(variable_count)
        for rows in split_into_blocks(len(row_block), CACHE_BLOCK_VALUE_COUNT // variable_count):
            shifted = row_block[rows] - origin
            sums += shifted.sum(axis=0)
            sums_of_squares += np.einsum("sv,sv->v", shifted, shifted)
        sample_count += len(row_block)
    norms = np.sqrt(np.maximum(sums_of_squares - sums**2 / sample_count, 0))
    scales = np.divide(1, norms, out=np.zeros(len(norms)), where=norms > 0)
    return origin + sums / sample_count, scales
