"""Sparse indicator matrices, which select or reorder the rows or columns of other sparse matrices."""

from typing import Any

import numpy as np

from genewire._util.arrays import Ints


def build_selector(indices: Ints, size: int) -> Any:
    """Return the CSR array (len(indices) × size) with a 1 at each of `indices`, and no entry for -1."""
    from scipy.sparse import csr_array

    is_present = indices >= 0
    row_starts = np.append(0, np.cumsum(is_present)).astype(np.int32)
    entries = np.ones(is_present.sum(), np.float32)
    return csr_array((entries, indices[is_present].astype(np.int32), row_starts), (len(indices), size))


def select_rows(matrix: Any, indices: Ints) -> Any:
    """Return the rows `indices` of the CSR array `matrix`, with an empty row for -1."""
    return build_selector(indices, matrix.shape[0]) @ matrix
