"""The sparse storage format, for expression matrices that are too large for an array, such as single cells.

The entries stay in compressed sparse row (CSR) form, in memory or on disk, and are densified in blocks. Code
that accepts either format uses `storage.py`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.disk_array import DiskBackedArray
from genewire._util.parallel import split_into_blocks
from genewire.stats import residualize

BLOCK_VALUE_COUNT = 2**24  # per dense block
BLOCK_ENTRIES = 2**20  # stored entries per CSR block
MAX_IN_MEMORY_ENTRIES = 2**25  # a matrix with more stored entries stays on disk
MAX_ROW_GAP = 4  # rows whose indices differ by at most this are fetched with one read


@dataclass(frozen=True, eq=False)
class SparseRows:
    """The three arrays of a CSR matrix, and its shape. Each array may be on disk if it supports slicing."""

    data: Any
    indices: Any
    indptr: Any
    shape: tuple[int, int]
    format = "csr"

    @classmethod
    def from_csr(cls, matrix: Any) -> "SparseRows":
        """Wrap a SciPy CSR matrix without copying it."""
        return cls(matrix.data, matrix.indices, matrix.indptr, matrix.shape)

    @classmethod
    def from_blocks(cls, csr_blocks: Iterable[Any], column_count: int) -> "SparseRows":
        """Stack `csr_blocks` vertically in single precision, in temporary files if the result is large."""
        index_dtype = get_index_dtype(column_count)
        data: Any = [np.empty(0, np.float32)]
        indices: Any = [np.empty(0, index_dtype)]
        row_entry_counts = [np.zeros(1, np.int64)]
        entry_count = 0
        for block in csr_blocks:
            if entry_count <= MAX_IN_MEMORY_ENTRIES < entry_count + block.nnz:
                data = DiskBackedArray.from_chunks(data)
                indices = DiskBackedArray.from_chunks(indices)
            data.append(block.data.astype(np.float32, copy=False))
            indices.append(block.indices.astype(index_dtype))
            row_entry_counts.append(np.diff(block.indptr))
            entry_count += block.nnz
        if entry_count <= MAX_IN_MEMORY_ENTRIES:
            data = np.concatenate(data)
            indices = np.concatenate(indices)
        indptr = np.concatenate(row_entry_counts).cumsum()
        return cls(data, indices, indptr, (len(indptr) - 1, column_count))

    def count_rows_per_block(self, block_entries: int) -> int:
        """Return how many rows hold `block_entries` stored entries on average."""
        return block_entries * self.shape[0] // max(int(self.indptr[-1]), 1)

    def split_rows(self, block_entries: int) -> list[slice]:
        """Return consecutive row slices that hold `block_entries` stored entries on average."""
        return split_into_blocks(self.shape[0], self.count_rows_per_block(block_entries))

    def __getitem__(self, rows: slice) -> Any:
        """Return the consecutive `rows` as a SciPy CSR matrix."""
        start, stop, _ = rows.indices(self.shape[0])
        offsets = self.indptr[start : stop + 1]
        return self._read_spans([slice(int(offsets[0]), int(offsets[-1]))], np.diff(offsets))

    def take(self, rows: Ints) -> Any:
        """Return `rows`, which may be unordered and repeated, as a SciPy CSR matrix."""
        if not len(rows):
            return self[:0]
        if (np.diff(rows) == 1).all():
            return self[rows[0] : rows[-1] + 1]
        return self._read_scattered_rows(rows)

    def _read_scattered_rows(self, rows: Ints) -> Any:
        """Return `rows` as CSR, with one read per run of nearby rows."""
        distinct_rows = np.unique(rows)
        is_run_start = np.append(True, np.diff(distinct_rows) > MAX_ROW_GAP)
        starts = distinct_rows[is_run_start]
        stops = distinct_rows[np.roll(is_run_start, -1)] + 1
        run_lengths = stops - starts
        fetched_rows = np.arange(run_lengths.sum()) + np.repeat(stops - run_lengths.cumsum(), run_lengths)
        offsets = self._offsets
        spans = list(map(slice, offsets[starts].tolist(), offsets[stops].tolist()))
        block = self._read_spans(spans, offsets[fetched_rows + 1] - offsets[fetched_rows])
        return block[fetched_rows.searchsorted(rows)]

    @cached_property
    def _offsets(self) -> Ints:
        """`indptr` as an array in memory."""
        return np.asarray(self.indptr[:])

    def _read_spans(self, spans: list[slice], entry_counts: Ints) -> Any:
        """Return a copy of the entries in `spans`, as CSR rows with `entry_counts` entries each."""
        from scipy.sparse import csr_array

        indptr = np.append(0, entry_counts).cumsum()
        index_dtype = np.int32 if indptr[-1] < 2**31 else np.int64
        data = np.concatenate([self.data[span] for span in spans])
        indices = np.concatenate([self.indices[span] for span in spans], dtype=index_dtype, casting="unsafe")
        return csr_array((data, indices, indptr.astype(index_dtype)), (len(indptr) - 1, self.shape[1]))

    def __reduce__(self) -> Any:
        """Pickle the contents, because an open file cannot be pickled."""
        return SparseRows, (self.data[:], self.indices[:], self.indptr[:], self.shape)


@dataclass(frozen=True, eq=False)
class SparseExpression:
    """A samples × genes matrix in single precision: `stored_rows - covariates @ covariate_effects`.

    Indexing it returns an array, as indexing an array would, and `np.asarray` returns all of it.

    Attributes:
        stored_rows: The values before any covariates are regressed out.
        row_indices: For each sample, its row in `stored_rows`.
        covariates: Stored rows × rank: the basis that --regress-out removes, or None.
        covariate_effects: Rank × genes: the coefficients of `covariates`, or None.
    """

    stored_rows: SparseRows
    row_indices: Ints
    covariates: Floats | None = None
    covariate_effects: Floats | None = None
    dtype = np.dtype(np.float32)
    ndim = 2

    @classmethod
    def from_values(cls, values: Any) -> "SparseExpression":
        """Wrap `SparseRows`, or convert an array or a SciPy sparse matrix."""
        from scipy.sparse import csr_array

        if not isinstance(values, SparseRows):
            values = SparseRows.from_csr(csr_array(values, dtype=np.float32))
        return cls(values, np.arange(values.shape[0]))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of samples and genes."""
        return len(self.row_indices), self.stored_rows.shape[1]

    @property
    def size(self) -> int:
        """The number of values, including zeros."""
        return self.shape[0] * self.shape[1]

    def __len__(self) -> int:
        return len(self.row_indices)

    def select_rows(self, rows: Ints | slice) -> "SparseExpression":
        """Return a view of `rows`, without reading or copying any entries."""
        return replace(self, row_indices=self.row_indices[rows])

    def read_csr(self, rows: Ints | slice) -> Any:
        """Return a copy of `rows` as a SciPy CSR matrix, with the covariates not regressed out."""
        return self.stored_rows.take(self.row_indices[rows])

    def iterate_csr_blocks(self) -> Iterator[tuple[slice, Any]]:
        """Yield consecutive row slices and the result of `read_csr` for each."""
        block_size = self.stored_rows.count_rows_per_block(BLOCK_ENTRIES)
        return ((rows, self.read_csr(rows)) for rows in split_into_blocks(len(self), block_size))

    def select_columns(self, columns: Ints) -> "SparseExpression":
        """Return a copy with only the ascending `columns`."""
        csr_blocks = (block[:, columns] for _, block in self.iterate_csr_blocks())
        stored_rows = SparseRows.from_blocks(csr_blocks, len(columns))
        if self.covariates is None or self.covariate_effects is None:
            return SparseExpression.from_values(stored_rows)
        covariates = self.covariates[self.row_indices]
        effects = self.covariate_effects[:, columns]
        return SparseExpression(stored_rows, np.arange(len(self)), covariates, effects)

    def standardize_columns(self, standard_deviation: float) -> "SparseExpression":
        """Return a sparse copy whose genes have mean 0 and the sample `standard_deviation`, or are 0.

        The means are the effects of a constant covariate, and so are subtracted when the copy is indexed.
        """
        scales = standard_deviation * np.sqrt(len(self) - 1) * self.compute_inverse_norms()
        csr_blocks = (block.multiply(scales).tocsr() for _, block in self.iterate_csr_blocks())
        stored_rows = SparseRows.from_blocks(csr_blocks, self.shape[1])
        covariates: Floats = np.ones((len(self), 1))
        effects = self.moments[0][None]
        if self.covariates is not None and self.covariate_effects is not None:
            covariates = np.hstack([covariates, self.covariates[self.row_indices]])
            effects = np.vstack([effects, self.covariate_effects])
        return SparseExpression(stored_rows, np.arange(len(self)), covariates, effects * scales)

    def compute_inverse_norms(self) -> Floats:
        """Return 1 / the Euclidean norm of each centred gene, or 0 if it varies only by rounding error."""
        means, variances = self.moments
        is_variable = variances > np.square(np.finfo(self.dtype).resolution * means)
        return 1 / np.sqrt(np.where(is_variable, variances * len(self), np.inf))

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """Each gene's mean and population variance, with the covariates regressed out."""
        sample_count = len(self)
        design: Floats = np.ones((sample_count, 1))
        if self.covariates is not None:
            design = np.hstack([design, self.covariates[self.row_indices]])
        products = np.zeros((design.shape[1], self.shape[1]))
        sums_of_squares = np.zeros(self.shape[1])
        for rows, block in self.iterate_csr_blocks():
            block.data = block.data.astype(float)
            products += design[rows].T @ block
            block.data **= 2
            sums_of_squares += np.ones(block.shape[0]) @ block
        sums = products[0]
        if self.covariate_effects is not None:
            # For stored values x and covariates C with effects b: |x - Cb|² = |x|² + bᵀ(CᵀC b - 2 Cᵀx).
            effects = self.covariate_effects
            gram = design.T @ design[:, 1:]
            sums = sums - gram[0] @ effects
            sums_of_squares += np.sum(effects * (gram[1:] @ effects - 2 * products[1:]), axis=0)
        means = sums / sample_count
        return means, (sums_of_squares / sample_count - means**2).clip(0)

    def compute_coefficients(self, basis: Floats) -> Floats:
        """Return `basis.T @ self` (rank × genes) for a samples × rank `basis`."""
        coefficients = residualize.compute_coefficients(basis, self.iterate_csr_blocks())
        if self.covariates is not None and self.covariate_effects is not None:
            coefficients -= basis.T @ self.covariates[self.row_indices] @ self.covariate_effects
        return coefficients

    def compute_squared_distances(self, gene_weights: Floats) -> Floats:
        """Return the weighted squared distance of each sample's stored values from the gene means."""
        means = self.moments[0]
        weighted_means = means * gene_weights
        squared_distances = np.full(len(self), means @ weighted_means)
        for rows, block in self.iterate_csr_blocks():
            block.data = block.data.astype(float)
            squared_distances[rows] += block.power(2) @ gene_weights - block @ (2 * weighted_means)
        return squared_distances.clip(0)

    def __getitem__(self, key: Any) -> Floats:
        """Return `[rows]` or `[rows, columns]` as an array. Two index arrays are crossed, as by `np.ix_`."""
        row_key, column_key = key if isinstance(key, tuple) else (key, slice(None))
        rows = self.row_indices[row_key]
        columns = np.arange(self.shape[1])[column_key]
        has_all_columns = isinstance(column_key, slice) and column_key == slice(None)
        result = self._read_dense(np.ravel(rows), None if has_all_columns else np.ravel(columns))
        # A scalar index drops its axis.
        return result[slice(None) if np.ndim(rows) else 0, slice(None) if np.ndim(columns) else 0]

    def _read_dense(self, stored_indices: Ints, columns: Ints | None) -> Floats:
        """Return the stored rows `stored_indices` × `columns` (None for all), minus the covariates' fit."""
        column_count = self.shape[1] if columns is None else len(columns)
        result = np.empty((len(stored_indices), column_count), self.dtype)
        for rows in split_into_blocks(len(result), BLOCK_VALUE_COUNT // self.shape[1]):
            block = self.stored_rows.take(stored_indices[rows])
            if columns is not None:
                block = block[:, columns]
            block.toarray(out=result[rows])
            if self.covariates is not None and self.covariate_effects is not None:
                effects = self.covariate_effects if columns is None else self.covariate_effects[:, columns]
                result[rows] -= self.covariates[stored_indices[rows]] @ effects
        return result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return self[:].astype(dtype or self.dtype, copy=False)


def split_into_runs(rows: Ints) -> list[Ints]:
    """Split the ascending `rows` into runs of nearby rows, each of which is best fetched with one read."""
    return np.split(rows, np.flatnonzero(np.diff(rows) > MAX_ROW_GAP) + 1)


def get_index_dtype(column_count: int) -> type:
    """Return the smallest supported integer type for the column indices of `column_count` columns."""
    return np.uint16 if column_count <= 2**16 else np.int32


def split_row_blocks(values: Floats | SparseExpression, block_values: int = BLOCK_VALUE_COUNT) -> list[slice]:
    """Return consecutive row slices of `values` that hold at most `block_values` values, or else one row."""
    return split_into_blocks(values.shape[0], block_values // values.shape[1])


def iterate_dense_blocks(
    values: Floats | SparseExpression, block_values: int = BLOCK_VALUE_COUNT
) -> Iterator[tuple[slice, Floats]]:
    """Yield row slices and their values as arrays. Blocks of an array are views, and must not be modified."""
    return ((rows, values[rows]) for rows in split_row_blocks(values, block_values))
