"""Operations on an expression matrix (samples × genes) in either storage format: dense or sparse.

This is the only module that tests the format. Both formats have `shape`, `size`, `dtype` and `len`, and
indexing either gives an array. A sparse matrix keeps the covariates that were regressed out beside its stored
entries, so "stored" values are those before that regression.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.core.sparse_matrix import SparseExpression, iterate_dense_blocks
from genewire.stats import residualize, standardize

ExpressionMatrix: TypeAlias = Floats | SparseExpression

CACHE_BLOCK_VALUE_COUNT = 2**18  # a block in double precision stays in the CPU cache
BLOCK_VALUE_COUNT = 2**19
MIN_VARIANCE = 1e-30  # avoids division by 0 for a constant gene


def is_sparse(values: object) -> TypeGuard[SparseExpression]:
    """Return whether `values` is in the sparse format, for serialization and the centered normalization."""
    return isinstance(values, SparseExpression)


def to_dense(values: ExpressionMatrix) -> Floats:
    """Return `values` as an array. An array is not copied."""
    return values[:] if isinstance(values, SparseExpression) else values


def select_rows(values: ExpressionMatrix, rows: Ints) -> ExpressionMatrix:
    """Return `rows` of `values` in the same format. An array is copied, and a sparse matrix is not read."""
    return values.select_rows(rows) if isinstance(values, SparseExpression) else values[rows]


def select_columns(values: ExpressionMatrix, columns: Ints) -> ExpressionMatrix:
    """Return a copy of the ascending `columns` of `values`, in the same format."""
    if isinstance(values, SparseExpression):
        return values.select_columns(columns)
    return values.take(columns, axis=1)


def load_for_column_access(
    values: ExpressionMatrix, rows: Ints, columns: Ints | None = None
) -> tuple[Floats, Ints, Ints]:
    """Return an array with `rows` × `columns` (by default, all) of `values`, and their indices in it.

    An array is returned as it is. A sparse matrix is read once, since each block of columns would otherwise
    read all of its rows.
    """
    if not isinstance(values, SparseExpression):
        return values, rows, np.arange(values.shape[1]) if columns is None else columns
    submatrix = values[rows] if columns is None else values[rows, columns]
    return submatrix, np.arange(len(rows)), np.arange(submatrix.shape[1])


def read_stored_rows(values: ExpressionMatrix, rows: Ints | slice) -> Floats:
    """Return the stored values of `rows` as an array."""
    return values.read_csr(rows).toarray() if isinstance(values, SparseExpression) else values[rows]


def read_representative_rows(values: ExpressionMatrix, row_count: int, order: Ints | None = None) -> Floats:
    """Return all of an array, or about `row_count` stored rows of a sparse matrix as an array.

    The rows are the first `row_count` of `order`. Without `order`, they are evenly spaced.
    """
    if not isinstance(values, SparseExpression):
        return values
    if order is not None:
        return read_stored_rows(values, order[:row_count])
    return read_stored_rows(values, slice(None, None, max(len(values) // row_count, 1)))


def find_sparse_columns(values: ExpressionMatrix, max_density: float, row_count: int) -> Bools:
    """Return a mask of the columns that are non-zero in under `max_density` of the first `row_count` rows.

    It is all false for an array, and for a sparse matrix whose deferred covariates fill in its zeros.
    """
    if not isinstance(values, SparseExpression) or values.covariates is not None:
        return np.zeros(values.shape[1], bool)
    block = values.read_csr(slice(row_count))
    return np.bincount(block.indices, minlength=block.shape[1]) < max_density * block.shape[0]


def read_split_rows(values: ExpressionMatrix, rows: slice, is_sparse_column: Bools) -> tuple[Floats, Any]:
    """Return `rows` as an array and a CSR matrix, which has the columns in a `find_sparse_columns` mask."""
    from scipy.sparse import csr_array

    if not (isinstance(values, SparseExpression) and is_sparse_column.any()):
        dense = values[rows]
        return dense, csr_array((len(dense), 0), dtype=values.dtype)
    block = values.read_csr(rows)
    return block[:, np.flatnonzero(~is_sparse_column)].toarray(), block[:, np.flatnonzero(is_sparse_column)]


def iterate_stored_blocks(
    values: ExpressionMatrix, block_values: int = BLOCK_VALUE_COUNT
) -> Iterator[tuple[slice, Any]]:
    """Yield row slices and their stored values: CSR copies, or array views of about `block_values` values."""
    if isinstance(values, SparseExpression):
        return values.iterate_csr_blocks()
    return iterate_dense_blocks(values, block_values)


def densify_block(block: Any) -> Floats:
    """Return an array or a SciPy sparse matrix as an array. An array is not copied."""
    return block if isinstance(block, np.ndarray) else block.toarray()


def find_lowest_positive_values(block: Any) -> Floats:
    """Return the lowest positive value in each row of an array or CSR block, or infinity if it has none."""
    if isinstance(block, np.ndarray):
        # As unsigned integers minus 1, positive floats keep their order and precede zeros and negative ones.
        # That is five times as fast as a masked minimum.
        lowest_bits = (block.view(f"u{block.itemsize}") - 1).min(axis=1) + 1
        lowest_values = lowest_bits.view(block.dtype)
        return np.where(lowest_values > 0, lowest_values, np.inf)
    lowest_values = np.full(block.shape[0], np.inf)
    has_entries = np.diff(block.indptr) > 0
    positive_values = np.where(block.data > 0, block.data, np.inf)
    lowest_values[has_entries] = np.minimum.reduceat(positive_values, block.indptr[:-1][has_entries])
    return lowest_values


def multiply_block(block: Any, weights: Floats) -> Floats:
    """Return `block @ weights` for an array or a CSR block, with rounding independent of the row index."""
    return np.einsum("sg,g->s", block, weights) if isinstance(block, np.ndarray) else block @ weights


def iterate_stored_arrays(values: ExpressionMatrix) -> Iterator[np.ndarray]:
    """Yield arrays that together determine `values`, for a checksum."""
    if not isinstance(values, SparseExpression):
        yield values
        return
    for _, block in values.iterate_csr_blocks():
        yield from (block.data, block.indices, block.indptr)
    yield from (array for array in (values.covariates, values.covariate_effects) if array is not None)


def count_detected_genes(values: ExpressionMatrix) -> Ints:
    """Return, per sample, the number of genes above their minimum. The minimum of a sparse matrix is 0."""
    if isinstance(values, SparseExpression):
        return np.concatenate([block.count_nonzero(axis=1) for _, block in values.iterate_csr_blocks()])
    minima = values.min(axis=0)
    return np.concatenate([(block > minima).sum(axis=1) for _, block in iterate_stored_blocks(values)])


def hash_rows(values: ExpressionMatrix) -> Iterator[int]:
    """Yield a hash of each row's stored values. Hashes are comparable only within one matrix."""
    if not isinstance(values, SparseExpression):
        yield from (hash(row.tobytes()) for row in values)
        return
    multipliers = np.random.default_rng(0).integers(2**63, size=values.shape[1])
    for _, block in values.iterate_csr_blocks():
        block.data = block.data.view(np.int32).astype(np.int64)
        yield from (block @ multipliers).tolist()  # integers overflow, but do not round


def compute_column_means(values: ExpressionMatrix) -> Floats:
    """Return each gene's mean in double precision."""
    return values.moments[0] if isinstance(values, SparseExpression) else values.mean(axis=0, dtype=float)


def compute_column_variances(values: ExpressionMatrix) -> Floats:
    """Return each gene's population variance in double precision, without copying `values`."""
    if isinstance(values, SparseExpression):
        return values.moments[1]
    means = values.mean(axis=0, dtype=float)
    variances = np.zeros(values.shape[1])
    for _, block in iterate_dense_blocks(values, CACHE_BLOCK_VALUE_COUNT):
        variances += np.square(block - means).sum(axis=0) / len(values)
    return variances


def compute_column_scaling(values: ExpressionMatrix) -> tuple[Floats, Floats]:
    """Return the `means` and `scales` for which `(values - means) * scales` has genes of mean 0 and norm 1.

    The scale of a constant gene is 0.
    """
    if isinstance(values, SparseExpression):
        return values.moments[0], values.compute_inverse_norms()
    return standardize.compute_column_scaling(block for _, block in iterate_dense_blocks(values))


def compute_column_dispersions(values: ExpressionMatrix) -> Floats:
    """Return a measure of each gene's variation in the units of `values`, for detecting constant genes.

    It is the cheapest one for the format: the range of an array, or a sparse matrix's standard deviation.
    """
    return np.sqrt(values.moments[1]) if isinstance(values, SparseExpression) else np.ptp(values, axis=0)


def compute_squared_distances(values: ExpressionMatrix) -> Floats:
    """Return each sample's squared Euclidean distance from the mean, with genes scaled to unit variance."""
    if isinstance(values, SparseExpression):
        return values.compute_squared_distances(1 / np.maximum(values.moments[1], MIN_VARIANCE))
    squared_distances = np.zeros(len(values))
    for columns in split_into_blocks(values.shape[1], BLOCK_VALUE_COUNT // len(values)):
        squares = np.square(values[:, columns] - values[:, columns].mean(axis=0))
        squared_distances += squares @ (1 / np.maximum(squares.mean(axis=0), MIN_VARIANCE))
    return squared_distances


def compute_column_coefficients(values: ExpressionMatrix, basis: Floats) -> Floats:
    """Return `basis.T @ values` (rank × genes) in the precision of `values`, for a samples × rank `basis`."""
    if isinstance(values, SparseExpression):
        return values.compute_coefficients(basis).astype(values.dtype)
    return residualize.compute_coefficients(basis, iterate_dense_blocks(values))


def regress_out(values: ExpressionMatrix, basis: Floats) -> tuple[ExpressionMatrix, Floats | None]:
    """Remove the covariates in `basis` (samples × rank, centred and orthonormal) from `values`.

    An array is overwritten. A sparse matrix stays sparse, and subtracts the fit whenever it is indexed.

    Returns:
        The residuals plus each gene's mean, and the coefficients (rank × genes) that restore the input. The
        coefficients are None for a sparse matrix, which keeps them itself.
    """
    if isinstance(values, SparseExpression):
        return replace(values, covariates=basis, covariate_effects=values.compute_coefficients(basis)), None
    return values, residualize.regress_out(values, basis)


def get_deferred_covariates(values: ExpressionMatrix) -> Floats | None:
    """Return the basis (samples × rank) that indexing removes from the stored values, or None."""
    if isinstance(values, SparseExpression) and values.covariates is not None:
        return values.covariates[values.row_indices]
    return None


def get_result_dtype(values: ExpressionMatrix) -> np.dtype:
    """Return the precision for per-sample results: single for a sparse matrix, whose samples are many."""
    return values.dtype if isinstance(values, SparseExpression) else np.dtype(float)
