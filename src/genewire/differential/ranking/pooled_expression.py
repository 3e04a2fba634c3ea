"""The expression of pools of samples or cells (pseudobulk), computed in one pass of bounded memory."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.core import storage
from genewire.core.dataset import MAX_LOG_VALUE, Dataset
from genewire.core.expression_thresholds import MIN_EXPRESSED_BULK_MEAN, MIN_EXPRESSED_CELL_MEAN
from genewire.differential.ranking.design import RankingDesign

MIN_TESTED_READ_COUNT = 5  # the logarithm of fewer reads depends on sequencing depth
# A gene is tested if it has those reads in this many pools, or in a third of all pools if that is fewer.
MIN_TESTED_POOL_COUNT = 3
BLOCK_VALUE_COUNT = 2**22
UNIT_VARIANCE_TOLERANCE = 0.02  # for z-scores that were saved with two decimals


class PooledExpression(NamedTuple):
    """Sums over each pool. The counts of cells are summed; any other values are averaged as they are."""

    sums: Floats  # pools × genes
    totals: Floats  # per pool: the sum of the size factors if counts were summed, or else the sample count
    has_cells: bool
    has_counts: bool
    is_linear: bool  # whether `sums` are of counts or of values such as TPM, and not of logarithms
    is_standardized: bool  # whether genes were scaled, so that differences are not log fold changes

    @classmethod
    def from_dataset(cls, dataset: Dataset, design: RankingDesign) -> "PooledExpression":
        """Sum the rows of each pool of `design`."""
        from scipy.sparse import csc_array

        rows = np.concatenate([pool.rows for pool in design.pools])
        pool_indices = np.repeat(np.arange(len(design.pools)), [len(pool.rows) for pool in design.pools])
        size_factors = dataset.size_factors if design.has_cells else None
        weights = np.ones(len(rows)) if size_factors is None else size_factors[rows]
        membership = csc_array((weights, (pool_indices, rows)), (len(design.pools), len(dataset.values)))
        sums = np.zeros((len(design.pools), len(dataset.genes)))
        for block_rows, block in storage.iterate_stored_blocks(dataset.values, BLOCK_VALUE_COUNT):
            if size_factors is not None:
                block = block * np.log(2)
                block = np.expm1(block) if isinstance(block, np.ndarray) else block.expm1()
            sums += storage.densify_block(membership[:, block_rows].tocsr() @ block)
        totals = membership.sum(axis=1)
        is_linear = size_factors is not None or (
            sums.min() >= 0 and (sums / totals[:, None]).max() > MAX_LOG_VALUE
        )
        has_counts = dataset.size_factors is not None
        # Log counts are never negative. Scaled cells need not have unit variance, since scanpy clips them.
        is_standardized = sums.min() < 0 and (design.has_cells or _has_unit_variances(dataset))
        return cls(sums, totals, design.has_cells, has_counts, bool(is_linear), bool(is_standardized))

    def merge(self, units: list[list[int]]) -> "PooledExpression":
        """Return the expression of `units`, each of which is a list of pool indices."""
        return self._replace(
            sums=np.array([self.sums[unit].sum(axis=0) for unit in units]),
            totals=np.array([self.totals[unit].sum() for unit in units]),
        )

    def compute_log_expression(self) -> Floats:
        """Return pools × genes. Summed counts become log2(1 + count), at the depth of the median pool."""
        means = self.sums / self.totals[:, None]
        if not self.is_linear:
            return means
        return np.log2(1 + means * (np.median(self.totals) if self.has_counts else 1))

    def compute_mean_expression(self, pool_mask: Bools) -> Floats:
        """Return each gene's level in a typical sample or cell of the pools, on a logarithmic scale."""
        means = self.sums[pool_mask].sum(axis=0) / self.totals[pool_mask].sum()
        return np.log2(1 + means) if self.is_linear else means

    def find_expressed_genes(self, pool_mask: Bools) -> Bools:
        """Return whether each gene is expressed in the pools. In centred data, every gene counts as such."""
        means = self.compute_mean_expression(pool_mask)
        if (self.sums < 0).any():
            return np.ones(len(means), bool)
        is_bulk_counts = self.has_counts and not self.has_cells
        return means >= np.log2(1 + (MIN_EXPRESSED_BULK_MEAN if is_bulk_counts else MIN_EXPRESSED_CELL_MEAN))

    def find_testable_genes(self, log_expression: Floats) -> Bools:
        """Return whether each gene of `log_expression` (pools × genes) varies, and has enough reads."""
        is_testable = np.ptp(log_expression, axis=0) > 0
        if self.has_counts:
            passing_pool_counts = (log_expression >= np.log2(1 + MIN_TESTED_READ_COUNT)).sum(axis=0)
            is_testable &= passing_pool_counts >= min(len(log_expression) / 3, MIN_TESTED_POOL_COUNT)
        return is_testable


def _has_unit_variances(dataset: Dataset) -> bool:
    """Return whether most genes have a variance of 1, with n or n - 1 as its denominator."""
    variances = storage.compute_column_variances(dataset.values)
    expected_variances = (1, 1 - 1 / len(dataset.values))
    deviation = min(np.median(np.abs(variances - expected)) for expected in expected_variances)
    return bool(deviation < UNIT_VARIANCE_TOLERANCE)
