"""Matrices that stay on disk and are read by slices of rows, whatever their storage order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from genewire._util.disk_array import DiskBackedArray
from genewire._util.progress import iterate_with_progress
from genewire.core.sparse_matrix import SparseRows, split_into_runs

CHUNK_ENTRY_COUNT = 2**24  # the number of stored entries that are converted from CSC to CSR at a time


def open_csr(group: Any, shape: tuple[int, int]) -> SparseRows:
    """Open an HDF5 or Zarr group's CSR matrix. anndata's reader loads package metadata for every slice."""
    indptr = group["indptr"][:].astype(np.int64)
    if len(indptr) != shape[0] + 1 or (np.diff(indptr) < 0).any() or indptr[-1] > group["data"].shape[0]:
        raise ValueError("its matrix does not fit its shape")
    return SparseRows(group["data"], group["indices"], indptr, shape)


def open_csc(group: Any, shape: tuple[int, int]) -> "ChunkedCsrMatrix":
    """Convert a group's CSC matrix to CSR on disk, since every slice of rows would read all of a CSC."""
    from scipy.sparse import coo_array

    transposed = open_csr(group, shape[::-1])

    def read_columns(columns: slice) -> Any:
        entries = transposed[columns].tocoo()
        return coo_array((entries.data, (entries.col, entries.row + columns.start)), shape)

    column_slices = iterate_with_progress("sorting by cell", transposed.split_rows(CHUNK_ENTRY_COUNT))
    return ChunkedCsrMatrix(map(read_columns, column_slices), shape)


def select_matrix_rows(values: Any, indices: list[int]) -> Any:
    """Return the rows of `values` with the ascending `indices`; for a matrix on disk, as a lazy view."""
    return values[indices] if _is_in_memory(values) else _RowSubsetView(values, np.array(indices))


def transpose_matrix(values: Any) -> Any:
    """Return the transpose of `values`; for a matrix on disk, as a lazy view."""
    return values.T if _is_in_memory(values) else _TransposedView(values)


def _is_in_memory(values: Any) -> bool:
    return hasattr(values, "T")


class ChunkedCsrMatrix:
    """The sum of sparse matrices of one `shape`, each of which is stored as CSR in temporary files.

    Only one of the `chunks` is in memory at a time. Slicing by rows returns a SciPy CSR array.
    """

    format = "csr"

    def __init__(self, chunks: Iterable[Any], shape: tuple[int, int]) -> None:
        self.shape = shape
        # For each chunk: the index of its first non-empty row, and its rows from there to the last such row.
        self._chunks: list[tuple[int, SparseRows]] = []
        data = None
        indices = DiskBackedArray(np.int32)
        for chunk in chunks:
            chunk = chunk.tocsr()
            non_empty_rows = np.flatnonzero(np.diff(chunk.indptr))
            if not len(non_empty_rows):
                continue
            if data is None:
                data = DiskBackedArray(chunk.dtype)
            indptr = DiskBackedArray(np.int64)
            indptr.append(chunk.indptr[non_empty_rows[0] : non_empty_rows[-1] + 2] + np.int64(len(data)))
            data.append(chunk.data)
            indices.append(chunk.indices)
            rows = SparseRows(data, indices, indptr, (len(indptr) - 1, shape[1]))
            self._chunks.append((non_empty_rows[0], rows))

    def __getitem__(self, rows: slice) -> Any:
        from scipy.sparse import coo_array

        start, stop, _ = rows.indices(self.shape[0])
        triplets = [(np.empty(0, np.int8), np.empty(0, np.int32), np.empty(0, np.int32))]
        for offset, chunk in self._chunks:
            if offset < stop and start < offset + chunk.shape[0]:
                entries = chunk[max(start - offset, 0) : stop - offset].tocoo()
                triplets.append((entries.data, entries.row + int(max(offset - start, 0)), entries.col))
        data, row_indices, column_indices = map(np.concatenate, zip(*triplets, strict=True))
        return coo_array((data, (row_indices, column_indices)), (stop - start, self.shape[1])).tocsr()


@dataclass(frozen=True)
class _RowSubsetView:
    """The rows of `matrix` with the ascending `indices`."""

    matrix: Any
    indices: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indices), self.matrix.shape[1]

    @property
    def format(self) -> str | None:
        return getattr(self.matrix, "format", None)

    def __getitem__(self, rows: slice) -> Any:
        from scipy.sparse import vstack

        runs = split_into_runs(self.indices[rows])
        blocks = [self.matrix[run[0] : run[-1] + 1][run - run[0]] for run in runs]
        return vstack(blocks, "csr") if self.format else np.vstack(blocks)


@dataclass(frozen=True)
class _TransposedView:
    """The transpose of the dense `matrix`."""

    matrix: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[::-1]

    def __getitem__(self, rows: slice) -> Any:
        return self.matrix[:, rows].T
