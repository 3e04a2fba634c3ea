"""One group's weighted, residualized and standardized expression, which is read in blocks of samples.

Each gene has norm 1 over the group's samples, so the dot product of two genes is their weighted partial
correlation given the covariates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.core.dataset import Dataset
from genewire.core.sparse_matrix import BLOCK_VALUE_COUNT
from genewire.differential.design import RANK_TOLERANCE, SampleGroup
from genewire.preprocessing.counts import SMALL_PANEL_GENE_COUNT
from genewire.stats.residualize import compute_orthonormal_basis, fit_basis
from genewire.stats.sampling import sample_evenly

# A sample is down-weighted beyond this multiple of the median squared distance from the mean.
OUTLIER_DISTANCE_RATIO = 4
MAX_SPARSE_DETECTION_RATE = 0.9  # above this fraction of non-zero values, depth is not regressed out
INTRACLASS_GENE_COUNT = 200  # the genes from which the intraclass correlation is estimated
INTRACLASS_QUANTILE = 0.9  # over those genes
MIN_DEGREES_OF_FREEDOM = 2.0
ROUNDING_ERROR_FACTOR = 200  # a relative residual variance under this many machine epsilons counts as 0
CACHE_BLOCK_VALUE_COUNT = 2**17


class InfluenceMoments(NamedTuple):
    """The sums that give the variance of each pair's correlation, without assuming normal values.

    For standardized genes x and y, a sample's influence on their correlation r is xy - rs, with
    s = (x² + y²) / 2. The sandwich estimate of the variance is the sum of the squared influences.
    """

    sums: Floats  # 3 × pairs: the sums over samples of (xy)², xys and s²
    cluster_variances: Floats  # per pair: the cluster-robust variance, from each unit's summed influence

    def select_pairs(self, indices: Ints) -> "InfluenceMoments":
        """Return the moments of the pairs at `indices`."""
        return InfluenceMoments(self.sums[:, indices], self.cluster_variances[indices])

    def compute_variances(self, correlations: Floats) -> Floats:
        """Return the variance for independent samples, if `correlations` are the true values."""
        return self.sums[0] - 2 * correlations * self.sums[1] + correlations**2 * self.sums[2]


class GroupExpression:
    """The samples of one group, weighted so that large units and outlying samples do not dominate.

    Attributes:
        group: The samples and their units.
        size_factors: Per sample, if counts were read; otherwise None.
        minima: Per gene, of the raw values.
        maxima: Per gene, of the raw values.
        weights: Per sample; they sum to 1.
        standard_deviations: Per gene, of the weighted residuals; 1 for a constant gene.
        is_depth_adjusted: Whether sequencing depth is regressed out.
        is_variable: Per gene, whether it is neither constant nor excluded.
        effective_unit_count: The number of equally weighted units with the same precision (Kish's formula).
        degrees_of_freedom: The effective sample count, less the number of regression terms.
    """

    def __init__(self, dataset: Dataset, group: SampleGroup) -> None:
        self.group = group
        self.size_factors = None if dataset.size_factors is None else dataset.size_factors[group.rows]
        self._values = dataset.values
        self._units = group.unit_indices
        self.minima, self.maxima, detected_counts = self._summarize_raw_values()
        depth_covariates = self._build_depth_covariates(detected_counts)
        self.is_depth_adjusted = depth_covariates.size > 0
        self._covariates = np.hstack([group.covariates, depth_covariates])

        # No unit weighs more than one of the median size.
        unit_sizes = np.bincount(self._units)
        weights = (np.minimum(unit_sizes, np.median(unit_sizes)) / unit_sizes)[self._units]
        self._fit_covariates(weights)
        squared_norms = [np.vecdot(block, block) for _, block in self._iterate_standardized_blocks()]
        squared_distances = np.concatenate(squared_norms) / self.weights
        outlier_threshold = OUTLIER_DISTANCE_RATIO * np.median(squared_distances)
        if squared_distances.max() > outlier_threshold > 0:
            robustness_weights = (outlier_threshold / np.maximum(squared_distances, outlier_threshold)) ** 2
            self._fit_covariates(weights * robustness_weights)

        self._unit_weights = np.bincount(self._units, self.weights)
        self.effective_unit_count = 1 / np.sum(self._unit_weights**2)
        # The products of two genes correlate within a unit as the square of the genes' own values do.
        product_correlation = 0.0
        if not group.within_units and unit_sizes.max() > 1:
            product_correlation = self._estimate_intraclass_correlation() ** 2
        effective_sample_count = 1 / (
            product_correlation / self.effective_unit_count
            + (1 - product_correlation) * np.sum(self.weights**2)
        )
        self.degrees_of_freedom = max(effective_sample_count - self._basis.shape[1], MIN_DEGREES_OF_FREEDOM)

    @property
    def gene_count(self) -> int:
        return self._values.shape[1]

    def exclude_genes(self, gene_mask: Bools) -> None:
        """Give the genes in `gene_mask` a correlation of 0 with every gene."""
        self._scales[gene_mask] = 0
        self.is_variable[gene_mask] = False

    def iterate_raw_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield slices of the group's samples, each with a copy of its values (samples × genes)."""
        rows = self.group.rows
        for samples in split_into_blocks(len(rows), BLOCK_VALUE_COUNT // self.gene_count):
            yield samples, self._values[rows[samples]]

    def compute_correlation_matrix(self, row_genes: slice, column_genes: Ints) -> Floats:
        """Return the correlations of `row_genes` × `column_genes`, in single precision."""
        matrix = np.zeros((row_genes.stop - row_genes.start, len(column_genes)), np.float32)
        for _, block in self._iterate_standardized_blocks():
            matrix += block[:, row_genes].T @ block.take(column_genes, axis=1)
        return matrix

    def compute_correlations(self, pairs: Ints) -> Floats:
        """Return the correlation of each of `pairs` (2 × pairs gene indices)."""
        correlations = np.zeros(pairs.shape[1])
        for _, pair_slice, first, second in self._iterate_pair_blocks(pairs):
            correlations[pair_slice] += np.vecdot(first, second)
        return correlations.clip(-1, 1)

    def compute_influence_moments(self, pairs: Ints, correlations: Floats) -> InfluenceMoments:
        """Return the moments of `pairs` (2 × pairs gene indices), given their `correlations`."""
        sums = np.zeros((3, pairs.shape[1]))
        cluster_variances = np.zeros(pairs.shape[1])
        # The samples are sorted by unit, so only a block's last unit can continue in the next block.
        is_last_of_unit = np.append(np.diff(self._units) > 0, True)
        carried_influences = np.zeros(pairs.shape[1])
        for samples, pair_slice, first, second in self._iterate_pair_blocks(pairs):
            products = first * second
            mean_squares = (first * first + second * second) / 2
            sums[0, pair_slice] += np.vecdot(products, products)
            sums[1, pair_slice] += np.vecdot(products, mean_squares)
            sums[2, pair_slice] += np.vecdot(mean_squares, mean_squares)
            if self.group.units is None:
                continue
            units, unit_starts = np.unique(self._units[samples], return_index=True)
            influences = products - correlations[pair_slice, None].astype(np.float32) * mean_squares
            unit_influences = np.add.reduceat(influences, unit_starts, axis=1)
            unit_influences[:, 0] += carried_influences[pair_slice]
            carried_influences[pair_slice] = 0 if is_last_of_unit[samples][-1] else unit_influences[:, -1]
            unit_influences[:, -1] -= carried_influences[pair_slice]
            # The divisor corrects for each unit's leverage, as in the CR2 estimator.
            cluster_variances[pair_slice] += unit_influences**2 @ (1 / (1 - self._unit_weights[units]))
        return InfluenceMoments(sums, cluster_variances)

    def _summarize_raw_values(self) -> tuple[Floats, Floats, Ints]:
        """Return each gene's minimum and maximum, and each sample's number of non-zero values."""
        minima = []
        maxima = []
        detected_counts = []
        for _, block in self.iterate_raw_blocks():
            minima.append(block.min(axis=0))
            maxima.append(block.max(axis=0))
            detected_counts.append(np.count_nonzero(block, axis=1))
        return np.min(minima, axis=0), np.max(maxima, axis=0), np.concatenate(detected_counts)

    def _build_depth_covariates(self, detected_counts: Ints) -> Floats:
        """Return log depth and its square (samples × 2) for low counts, and otherwise no columns.

        At low counts, normalizing does not remove the effect of sequencing depth.
        """
        is_mostly_detected = detected_counts.mean() > MAX_SPARSE_DETECTION_RATE * self.gene_count
        if self.minima.min() < 0 or is_mostly_detected or self.gene_count < SMALL_PANEL_GENE_COUNT:
            return np.empty((len(detected_counts), 0))
        log_depths = np.log(
            np.maximum(detected_counts, 1) if self.size_factors is None else self.size_factors
        )
        return (log_depths - log_depths.mean())[:, None] ** [1, 2]

    def _fit_covariates(self, weights: Floats) -> None:
        """Regress every gene on the covariates by weighted least squares, and store what standardizes it.

        The design has one intercept, or one per unit if correlations are taken within units.
        """
        dtype = self._values.dtype
        self.weights = weights / weights.sum()
        sqrt_weights = np.sqrt(self.weights)[:, None]
        strata = self._units if self.group.within_units else np.zeros_like(self._units)
        design = np.hstack([np.eye(strata.max() + 1)[strata], self._covariates]) * sqrt_weights
        self._sqrt_weights = sqrt_weights.astype(dtype)
        self._basis = compute_orthonormal_basis(design, relative_tolerance=RANK_TOLERANCE).astype(dtype)

        fit = fit_basis(self._basis, self._iterate_weighted_blocks())
        self.is_variable = (
            fit.residual_squares > ROUNDING_ERROR_FACTOR * np.finfo(dtype).eps * fit.total_squares
        )
        self.standard_deviations = np.sqrt(np.where(self.is_variable, fit.residual_squares, 1))
        self._coefficients = fit.coefficients.astype(dtype)
        self._scales = (self.is_variable / self.standard_deviations).astype(dtype)

    def _estimate_intraclass_correlation(self) -> float:
        """Return the correlation of two samples of one unit, at the `INTRACLASS_QUANTILE` of the genes."""
        genes = np.flatnonzero(self.is_variable)
        if not len(genes):
            return 1.0
        genes = sample_evenly(genes, INTRACLASS_GENE_COUNT)
        unit_sums = np.zeros((len(self._unit_weights), len(genes)))
        for samples, block in self._iterate_standardized_blocks(genes):
            np.add.at(unit_sums, self._units[samples], block * self._sqrt_weights[samples])
        # Of a gene's variance, the fraction between units; and its expectation for independent samples.
        between_fraction = np.quantile((1 / self._unit_weights) @ unit_sums**2, INTRACLASS_QUANTILE)
        null_fraction = (len(self._unit_weights) - 1) / (len(self._units) - 1)
        return float(np.clip((between_fraction - null_fraction) / (1 - null_fraction), 0, 1))

    def _iterate_weighted_blocks(self, genes: Ints | None = None) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks (samples × `genes`, by default all) times the square roots of the sample weights."""
        for samples, block in self.iterate_raw_blocks():
            if genes is not None:
                block = block.take(genes, axis=1)
            block *= self._sqrt_weights[samples]
            yield samples, block

    def _iterate_standardized_blocks(self, genes: Ints | None = None) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks (samples × `genes`, by default all) of standardized residuals in single precision."""
        columns = slice(None) if genes is None else genes
        coefficients = self._coefficients[:, columns]
        scales = self._scales[columns]
        for samples, block in self._iterate_weighted_blocks(genes):
            block -= self._basis[samples] @ coefficients
            block *= scales
            yield samples, block.astype(np.float32, copy=False)

    def _iterate_pair_blocks(self, pairs: Ints) -> Iterator[tuple[slice, slice, Floats, Floats]]:
        """Yield slices of samples and of `pairs`, and the first and second genes as pairs × samples."""
        if not pairs.size:
            return
        genes, inverse = np.unique(pairs, return_inverse=True)
        first_rows, second_rows = inverse.reshape(pairs.shape)
        for samples, block in self._iterate_standardized_blocks(genes):
            block = np.ascontiguousarray(block.T)
            for pair_slice in split_into_blocks(len(first_rows), CACHE_BLOCK_VALUE_COUNT // block.shape[1]):
                yield samples, pair_slice, block[first_rows[pair_slice]], block[second_rows[pair_slice]]
