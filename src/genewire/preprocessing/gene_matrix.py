"""A view of a raw table with its genes sorted by name, which is read in blocks so that it is never copied."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire._util.parallel import iterate_in_threads, split_into_blocks
from genewire._util.progress import iterate_with_progress
from genewire.io.readers.disk_matrices import select_matrix_rows
from genewire.io.readers.errors import wrap_parser_errors
from genewire.stats.sampling import sample_evenly

BLOCK_VALUE_COUNT = 2**19
# Each read from disk has a fixed cost, so a wider table gets blocks as tall as a table of this width.
MAX_DENSE_BLOCK_WIDTH = 8192
MAX_SPARSE_BLOCK_WIDTH = 1024
TILE_VALUE_COUNT = 2**14  # a tile stays in the CPU cache, which makes transposing three times as fast
PROBED_BLOCK_COUNT = 8  # for `integer_fraction`


def read_block(values: Any, rows: slice, columns: Ints) -> Floats:
    """Return `rows` × `columns` of any raw matrix as a new float64 array, with NaN for infinite values."""
    with wrap_parser_errors("a matrix of numbers"):
        block = values[rows]
        if hasattr(block, "toarray"):
            block.check_format()
            block = block[:, columns].toarray()
        else:
            block = _take_columns(np.asarray(block), columns)
        block = np.ascontiguousarray(block, dtype=np.float64)
    is_infinite = np.isinf(block)
    if is_infinite.any():
        block[is_infinite] = np.nan
    return block


def _take_columns(block: np.ndarray, columns: Ints) -> np.ndarray:
    """Return a row-major copy of `columns` of `block`. A column-major block is transposed in tiles."""
    if block.flags.c_contiguous:
        return block.take(columns, axis=1)
    result = np.empty((len(block), len(columns)), block.dtype)
    for tile in split_into_blocks(len(columns), TILE_VALUE_COUNT // max(len(block), 1)):
        result[:, tile] = block[:, columns[tile]]
    return result


class GeneMatrix:
    """Samples × distinct genes, over a raw matrix in memory or on disk. NaN marks a missing value.

    Args:
        values: The raw matrix, samples × columns. It is never modified.
        column_names: The name of each column.
        gene_columns: The indices of the columns that are genes.
        duplicate_rule: "mean", "sum" or "first" merges the columns of one name; "stop" refuses them.

    Attributes:
        genes: The distinct gene names, sorted.
        repeated_genes: The names that have several columns.
        sample_count: The number of rows.
        is_sparse: Whether the raw matrix is in CSR format.
        cores: The maximum number of threads that convert sparse blocks.
    """

    def __init__(
        self, values: Any, column_names: Sequence[str], gene_columns: Sequence[int], duplicate_rule: str
    ) -> None:
        column_counts = Counter(column_names[column] for column in gene_columns)
        self.repeated_genes = [gene for gene, count in column_counts.items() if count > 1]
        if self.repeated_genes and duplicate_rule == "stop":
            raise GenewireError(
                f"repeats {format_count(len(self.repeated_genes), 'gene name')} "
                f"({format_truncated_list(self.repeated_genes)}); "
                "rename them, or merge them with --duplicates mean, sum or first"
            )
        self.genes = sorted(column_counts)
        self.sample_count: int = values.shape[0]
        self.is_sparse = getattr(values, "format", None) == "csr"
        self.cores = 1
        self._values = values
        self._duplicate_rule = duplicate_rule
        self._sorted_columns = np.array(sorted(gene_columns, key=column_names.__getitem__), dtype=np.intp)
        self._column_counts = np.array([column_counts[gene] for gene in self.genes], dtype=np.intp)

    def select_samples(self, rows: list[int]) -> "GeneMatrix":
        """Return the matrix of the samples with these ascending indices. Values on disk stay there."""
        selected = copy(self)
        selected._values = select_matrix_rows(self._values, rows)
        selected.sample_count = len(rows)
        return selected

    def with_cores(self, cores: int) -> "GeneMatrix":
        """Return the same matrix, to be read by at most `cores` threads."""
        matrix = copy(self)
        matrix.cores = cores
        return matrix

    def iterate_blocks(
        self, gene_indices: Ints | None = None, max_block_count: int | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield row slices and their values, as new float64 arrays.

        Args:
            gene_indices: Ascending indices into `genes`; by default, all genes.
            max_block_count: If given, at most this many evenly spaced blocks are read.
        """
        columns, gene_starts = self._locate_columns(gene_indices)
        row_slices = self._split_rows(min(len(self.genes), MAX_DENSE_BLOCK_WIDTH))
        if max_block_count is not None:
            row_slices = sample_evenly(row_slices, max_block_count)
        for rows in iterate_with_progress("reading", row_slices):
            yield rows, self._merge_dense_columns(read_block(self._values, rows, columns), gene_starts)

    def iterate_sparse_blocks(
        self,
        gene_indices: Ints | None = None,
        transform: Callable[[slice, Any], Any] = lambda rows, block: block,
    ) -> Iterator[tuple[slice, Any]]:
        """Yield row slices and their values, as new CSC matrices without stored zeros.

        Args:
            gene_indices: As for `iterate_blocks`.
            transform: Its result replaces each block. It may be called from several threads at once.
        """
        from scipy.sparse import csc_array

        if not self.is_sparse:
            for rows, dense_block in self.iterate_blocks(gene_indices):
                yield rows, transform(rows, csc_array(dense_block))
            return
        columns, gene_starts = self._locate_columns(gene_indices)
        row_slices = self._split_rows(min(len(self.genes), MAX_SPARSE_BLOCK_WIDTH))
        yield from iterate_in_threads(
            lambda rows: (rows, transform(rows, self._read_sparse_block(rows, columns, gene_starts))),
            iterate_with_progress("reading", row_slices),
            self.cores,
        )

    def _read_sparse_block(self, rows: slice, columns: Ints, gene_starts: Ints) -> Any:
        """Return `rows` of a sparse raw matrix as CSC. Only a block with missing values is densified."""
        from scipy.sparse import csc_array, csr_array

        with wrap_parser_errors("a matrix of numbers"):
            raw = self._values[rows]
            # Entries are moved faster in single precision, if that holds them exactly.
            entries = raw.data.astype(np.result_type(raw.dtype, np.float32), copy=False)
            raw = csr_array((entries, raw.indices, raw.indptr), raw.shape)
            raw.check_format()  # A corrupt index would crash SciPy.
            block = raw.tocsc()[:, columns]
            block.data = block.data.astype(float, copy=False)
        if not np.isfinite(block.data).all():
            dense_block = read_block(raw.astype(float), slice(None), columns)
            block = csc_array(self._merge_dense_columns(dense_block, gene_starts))
        elif len(gene_starts) < len(columns):
            block = self._merge_sparse_columns(block, gene_starts)
        block.sum_duplicates()
        if not block.data.all():
            block.eliminate_zeros()
        return block

    def iterate_blocks_without_nan(self) -> Iterator[tuple[slice, Any]]:
        """Yield row slices and their values with 0 for NaN: CSC if the raw matrix is sparse, else arrays."""
        for rows, block in self.iterate_sparse_blocks() if self.is_sparse else self.iterate_blocks():
            np.nan_to_num(block.data if self.is_sparse else block, copy=False)
            yield rows, block

    @cached_property
    def integer_fraction(self) -> float:
        """The fraction of the non-zero values that are integers before merging, from a few blocks."""
        row_slices = self._split_rows(len(self._sorted_columns))
        integer_count = 0
        nonzero_count = 0
        for rows in sample_evenly(row_slices, PROBED_BLOCK_COUNT):
            block = read_block(self._values, rows, self._sorted_columns)
            is_nonzero = np.abs(block) > 0  # false for NaN
            integer_count += int(np.count_nonzero(is_nonzero & (block == np.rint(block))))
            nonzero_count += int(np.count_nonzero(is_nonzero))
        return integer_count / max(nonzero_count, 1)

    def _split_rows(self, block_width: int) -> list[slice]:
        return split_into_blocks(self.sample_count, BLOCK_VALUE_COUNT // block_width)

    def _locate_columns(self, gene_indices: Ints | None) -> tuple[Ints, Ints]:
        """Return the raw columns to read for these genes, and the index of each gene's first among them."""
        is_selected = np.zeros(len(self.genes), bool)
        is_selected[slice(None) if gene_indices is None else gene_indices] = True
        columns = self._sorted_columns[np.repeat(is_selected, self._column_counts)]
        column_counts = self._column_counts[is_selected]
        gene_starts = np.cumsum(column_counts) - column_counts
        if self._duplicate_rule == "first":
            return columns[gene_starts], np.arange(len(gene_starts))
        return columns, gene_starts

    def _merge_dense_columns(self, block: Floats, gene_starts: Ints) -> Floats:
        """Return one column per gene: the sum or mean of its present values, or NaN if it has none."""
        if len(gene_starts) == block.shape[1]:
            return block
        present_counts = np.add.reduceat(~np.isnan(block), gene_starts, axis=1, dtype=np.intp)
        merged = np.add.reduceat(np.nan_to_num(block), gene_starts, axis=1)
        if self._duplicate_rule == "mean":
            merged /= np.maximum(present_counts, 1)
        return np.where(present_counts > 0, merged, np.nan)

    def _merge_sparse_columns(self, block: Any, gene_starts: Ints) -> Any:
        """Return one column per gene, the sum or mean of its columns, from a CSC `block` without NaN."""
        from scipy.sparse import csc_array

        column_bounds = np.append(gene_starts, block.shape[1])
        shape = (block.shape[0], len(gene_starts))
        merged = csc_array((block.data, block.indices, block.indptr[column_bounds]), shape)
        merged.sum_duplicates()
        if self._duplicate_rule == "mean":
            merged.data /= np.diff(column_bounds).repeat(np.diff(merged.indptr))
        return merged
