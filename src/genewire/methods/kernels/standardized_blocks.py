"""Blocks of standardized expression values, in which rarely detected genes stay sparse.

Centring fills in the zeros of a gene, but all with one value, its offset. A rarely detected gene is therefore
kept as sparse differences from that offset, and a product with it costs in proportion to its detections. The
other genes are dense, because BLAS is about ten times as fast per value as SciPy's sparse product.
"""

from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.core import storage

# These affect only the speed and the rounding.
MAX_SPARSE_GENE_DENSITY = 0.1
PROBED_SAMPLE_COUNT = 1000  # for the densities
GENES_PER_CHUNK = 512  # of a product that one thread computes


class StandardizedBlock(NamedTuple):
    """The samples × genes matrix Z = [dense | sparse + offsets]."""

    dense: Floats  # samples × dense genes
    sparse: Any  # samples × sparse genes, as a SciPy matrix
    offsets: Floats  # per sparse gene

    def take_columns(self, columns: Ints) -> Floats:
        """Return `Z[:, columns]` as an array."""
        is_dense = columns < self.dense.shape[1]
        sparse_columns = columns[~is_dense] - self.dense.shape[1]
        result = np.empty((len(columns), len(self.dense)), self.dense.dtype)
        result[is_dense] = self.dense.take(columns[is_dense], axis=1).T
        result[~is_dense] = (self.sparse[:, sparse_columns].toarray() + self.offsets[sparse_columns]).T
        return result.T

    def multiply(self, directions: Floats) -> Floats:
        """Return `Z @ directions`, for genes × directions."""
        dense_rows, sparse_rows = np.split(directions, [self.dense.shape[1]])
        # In CSC format, the product reads `directions` in order, which is up to three times as fast.
        return self.dense @ dense_rows + self.sparse.tocsc() @ sparse_rows + self.offsets @ sparse_rows

    def split_columns(self) -> list[slice]:
        """Return consecutive slices of the columns of Z, none of which has both dense and sparse genes."""
        dense_count = self.dense.shape[1]
        return split_into_blocks(dense_count, GENES_PER_CHUNK) + [
            slice(dense_count + chunk.start, dense_count + chunk.stop)
            for chunk in split_into_blocks(len(self.offsets), GENES_PER_CHUNK)
        ]

    def multiply_columns(self, left: Floats, left_sums: Floats, columns: slice) -> tuple[Floats, Floats]:
        """Return `left.T @ Z[:, columns]`, and the sum of squares of each of those columns.

        Args:
            left: Samples × any number of columns.
            left_sums: `left.sum(axis=0)`.
            columns: One of `split_columns`. Slicing is fast if `sparse` is in CSC format.
        """
        dense_count = self.dense.shape[1]
        if columns.start < dense_count:
            dense = self.dense[:, columns]
            return left.T @ dense, np.einsum("sg,sg->g", dense, dense)
        sparse_columns = slice(columns.start - dense_count, columns.stop - dense_count)
        sparse = self.sparse[:, sparse_columns].T
        offsets = self.offsets[sparse_columns]
        products = sparse @ left
        products += np.outer(offsets, left_sums)
        squares = sparse.power(2).sum(axis=1) + offsets * (2 * sparse.sum(axis=1) + len(left) * offsets)
        return products.T, squares


class StandardizedReader:
    """Reads rows of `clip((values - means) * scales)` as `StandardizedBlock`s. It is thread-safe.

    Args:
        values: Samples × genes, in either storage format.
        means: Per gene.
        scales: Per gene.
        clip_limit: Standardized values are clipped to ± this.
        precision: The dtype of the blocks.

    Attributes:
        gene_order: The gene of each column of a block.
        dense_count: The number of dense genes, which come first.
        offsets: The standardized value of 0 for each sparse gene.
    """

    def __init__(
        self,
        values: storage.ExpressionMatrix,
        means: Floats,
        scales: Floats,
        clip_limit: float,
        precision: np.dtype,
    ) -> None:
        self._values = values
        self._clip_limit = clip_limit
        self._precision = precision
        self._is_sparse_gene = storage.find_sparse_columns(
            values, MAX_SPARSE_GENE_DENSITY, PROBED_SAMPLE_COUNT
        )
        self.gene_order = np.argsort(self._is_sparse_gene, kind="stable")
        self.dense_count = np.count_nonzero(~self._is_sparse_gene)
        scaling_dtype = np.result_type(values.dtype, precision)
        self._means = means[self.gene_order].astype(scaling_dtype)
        self._scales = scales[self.gene_order].astype(scaling_dtype)
        zeros = np.zeros(len(means) - self.dense_count, precision)
        self.offsets = self._standardize(zeros, slice(self.dense_count, None), out=zeros)

    def read_rows(self, rows: slice, out: Floats) -> StandardizedBlock:
        """Return the standardized `rows`, with `out` (rows × `dense_count`) as the block's dense part."""
        dense, sparse = storage.read_split_rows(self._values, rows, self._is_sparse_gene)
        sparse_columns = sparse.indices.astype(np.intp)
        entries = np.empty(sparse.nnz, self._precision)
        self._standardize(sparse.data, self.dense_count + sparse_columns, out=entries)
        sparse.data = entries - self.offsets[sparse_columns]
        return StandardizedBlock(self._standardize(dense, slice(self.dense_count), out), sparse, self.offsets)

    def _standardize(self, values: Floats, columns: Ints | slice, out: Floats) -> Floats:
        """Standardize `values`, whose last axis has the block's `columns`, into `out`."""
        np.multiply(values - self._means[columns], self._scales[columns], out=out)
        if self._clip_limit < 1:  # no value of a unit vector is larger
            np.clip(out, -self._clip_limit, self._clip_limit, out=out)
        return out
