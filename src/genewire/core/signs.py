"""Edge signs for methods whose scores have none: the sign of the two genes' Spearman correlation."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.core.sample_order import get_canonical_rows
from genewire.stats.correlation import compute_pair_products
from genewire.stats.ranks import compute_standardized_ranks

MAX_CORRELATION_SAMPLE_COUNT = 5000  # enough for the sign of any edge worth listing
MIN_T_STATISTIC = 2  # a correlation with a smaller absolute t statistic gives the sign 0
REGULATORS_PER_BLOCK = 512


class SpearmanSigns(NamedTuple):
    """Standardized ranks, from which signs are computed on demand, since all signs cost as much as a fit.

    Attributes:
        regulator_ranks: Genes × samples, with rows of mean 0 and norm 1.
        target_ranks: The same at the method's lag later. Without a lag, it is the same array.
    """

    regulator_ranks: Floats
    target_ranks: Floats

    @classmethod
    def from_dataset(cls, dataset: Dataset, lag: int, cores: int = 1) -> "SpearmanSigns":
        """Rank up to MAX_CORRELATION_SAMPLE_COUNT evenly spaced samples, or pairs `lag` time points apart."""
        values, earlier_rows, later_rows = dataset.get_lagged_values(lag, "a lag")
        if not lag:
            later_rows = get_canonical_rows(dataset)
        sample_count = min(len(later_rows), MAX_CORRELATION_SAMPLE_COUNT)
        indices = np.linspace(0, len(later_rows) - 1, sample_count).round().astype(int)
        target_ranks = _rank_genes(values, later_rows[indices], cores)
        regulator_ranks = _rank_genes(values, earlier_rows[indices], cores) if lag else target_ranks
        return cls(regulator_ranks, target_ranks)

    def select_genes(self, gene_mask: Bools) -> "SpearmanSigns":
        """Return the ranks of the genes in `gene_mask`."""
        return SpearmanSigns(self.regulator_ranks[gene_mask], self.target_ranks[gene_mask])

    def compute_sign_matrix(self, regulators: Ints) -> Ints:
        """Return the signs (-1, 0 or +1) of the genes with indices `regulators` × all genes."""
        signs = np.empty((len(regulators), len(self.target_ranks)), np.int8)
        for rows in split_into_blocks(len(regulators), REGULATORS_PER_BLOCK):
            signs[rows] = self._convert_to_signs(self.regulator_ranks[regulators[rows]] @ self.target_ranks.T)
        return signs

    def compute_edge_signs(self, regulators: Ints, targets: Ints) -> Ints:
        """Return the sign (-1, 0 or +1) of each edge from `regulators` to `targets`, as gene indices."""
        correlations = compute_pair_products(self.regulator_ranks, self.target_ranks, regulators, targets)
        return self._convert_to_signs(correlations)

    def _convert_to_signs(self, correlations: Floats) -> Ints:
        degrees_of_freedom = max(self.regulator_ranks.shape[1] - 2, 1)
        # The |r| at which t = r sqrt(df / (1 - r²)) reaches MIN_T_STATISTIC.
        threshold = np.float32(MIN_T_STATISTIC / np.sqrt(degrees_of_freedom + MIN_T_STATISTIC**2))
        return np.subtract(correlations > threshold, correlations < -threshold, dtype=np.int8)


def _rank_genes(values: storage.ExpressionMatrix, rows: Ints, cores: int) -> Floats:
    """Return the standardized ranks of `rows` of `values`, as genes × rows."""
    array, array_rows, _ = storage.load_for_column_access(values, rows)
    return compute_standardized_ranks(array, array_rows, cores)
