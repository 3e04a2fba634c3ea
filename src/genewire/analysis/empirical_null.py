"""The empirical null distribution of a gene pair's correlation, from random pairs and reference genes.

pair_tests.py describes the arguments `standardized`, `gene_count` and `pairs`.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import rgamma

from genewire._util.arrays import Floats, Ints
from genewire.analysis.components import (
    compute_components,
    compute_noise_variance,
)
from genewire.stats.correlation import compute_correlation_p_values, compute_pair_products
from genewire.stats.sampling import get_evenly_spaced_indices
from genewire.stats.standardize import normalize_rows
from genewire.stats.variance import estimate_trimmed_variance

NULL_PAIR_COUNT = 20_000
REFERENCE_GENE_COUNT = 500  # the genes against which one gene's typical correlation is measured
SPECTRAL_BAND_COUNT = 4  # groups of consecutive principal components, with equal fractions of the variance
MIN_BAND_VARIANCE = 8  # in units of one gene's variance, so that a single linked pair cannot form a band
# The conservative tests multiply the null variance by this factor plus this many of its standard errors.
NULL_VARIANCE_FACTOR = 1.1
NULL_VARIANCE_STANDARD_ERRORS = 1.5
MAX_CORRELATION = 0.999999  # keeps t statistics finite
MIN_NULL_VARIANCE = 1e-9


class EmpiricalNull:
    """The correlations of genes, and the null distribution that random pairs of them show.

    Attributes:
        component_variances: The descending variances of the principal components.
        coordinates: Rows of `standardized` × components, of norm 1. Their dot products are the correlations.
        reference_genes: Evenly spaced gene indices.
        null_pairs: 2 × random pairs of distinct genes.
        degrees_of_freedom: The effective degrees of freedom of the null pairs' correlations.
    """

    def __init__(self, standardized: Floats, gene_count: int, rng: np.random.Generator, whiten: bool) -> None:
        """With `whiten`, a component of variance v is scaled by 1 / sqrt(v + the variance of noise)."""
        self.gene_count = gene_count
        self.sample_count = standardized.shape[1]
        self.component_variances, axes = compute_components(standardized)
        whitened_variances = self.component_variances if whiten else np.zeros_like(self.component_variances)
        divisors = np.sqrt(whitened_variances + compute_noise_variance(standardized))
        self.coordinates = standardized @ (axes / divisors[:, None]).T
        normalize_rows(self.coordinates, out=self.coordinates)
        self.reference_genes = select_reference_genes(gene_count)
        self.null_pairs = _draw_gene_pairs(gene_count, rng)
        # Fisher's z of a null correlation has the variance 1 / (degrees of freedom - 1).
        fisher_z = np.arctanh(self.compute_correlations(self.null_pairs))
        self.degrees_of_freedom = 1 / estimate_null_variance(fisher_z**2) + 1

    def compute_correlations(self, pairs: Ints) -> Floats:
        """Return the correlation of each of `pairs`, after any whitening."""
        return self._multiply_pairs(self.coordinates, pairs).clip(-MAX_CORRELATION, MAX_CORRELATION)

    def compute_conservative_p_values(
        self, correlations: Floats, spectral_overlaps: Floats, pair_variances: Floats
    ) -> Floats:
        """Return two-sided p-values with the fewest degrees of freedom that any estimate gives.

        Args:
            correlations: The statistic of each pair.
            spectral_overlaps: Per pair, from `compute_spectral_overlaps`.
            pair_variances: Per pair, from `estimate_pair_variances`.
        """
        degrees_of_freedom = np.minimum(
            self.degrees_of_freedom / np.maximum(spectral_overlaps, 1), 1 / pair_variances
        )
        relative_standard_error = 2 / np.sqrt(self.null_pairs.shape[1] / 2)
        degrees_of_freedom /= NULL_VARIANCE_FACTOR + NULL_VARIANCE_STANDARD_ERRORS * relative_standard_error
        # Two genes rank n samples in the same or the reverse order with probability 2 / n!.
        effective_sample_counts = np.minimum(degrees_of_freedom + 1, self.sample_count)
        same_order_probabilities = 2 * rgamma(effective_sample_counts + 1)
        return compute_correlation_p_values(correlations, degrees_of_freedom) + same_order_probabilities

    def compute_spectral_overlaps(self, pairs: Ints) -> Floats:
        """Return each pair's null variance relative to that of an average pair, from the genes' spectra.

        It is large if both genes vary in the same few components, such as those between replicate groups.
        """
        variances = self.component_variances
        band_variance = max(variances.sum() / SPECTRAL_BAND_COUNT, MIN_BAND_VARIANCE)
        bands = (np.cumsum(variances) - variances) // band_variance
        is_in_band = bands[:, None] == np.unique(bands)  # components × bands
        spectra = self.coordinates**2 @ (is_in_band / np.sqrt(is_in_band.sum(axis=0), dtype=np.float32))
        mean_overlap = max(self._multiply_pairs(spectra, self.null_pairs).mean(), MIN_NULL_VARIANCE)
        return self._multiply_pairs(spectra, pairs) / mean_overlap

    def estimate_pair_variances(self, pairs: Ints, average: Callable[..., Floats]) -> Floats:
        """Return each pair's null variance, from its genes' correlations with the reference genes.

        `average` reduces squared correlations along its `axis` keyword.
        """

        def estimate_gene_variances(genes: Floats, partners: Floats) -> Floats:
            correlations = genes @ partners[self.reference_genes].T
            correlations[self.reference_genes, np.arange(len(self.reference_genes))] = 0
            return average(compute_background_squares(correlations), axis=1) + MIN_NULL_VARIANCE

        earlier = self.coordinates[: self.gene_count]
        later = self.coordinates[-self.gene_count :]
        first_variances = estimate_gene_variances(earlier, later)
        second_variances = estimate_gene_variances(later, earlier)
        return combine_gene_variances(
            first_variances[pairs[0]], second_variances[pairs[1]], first_variances.mean()
        )

    def _multiply_pairs(self, matrix: Floats, pairs: Ints) -> Floats:
        """Return each pair's dot product, for a `matrix` with the rows of `standardized`."""
        return compute_pair_products(matrix, matrix[-self.gene_count :], pairs[0], pairs[1]).astype(float)


def _draw_gene_pairs(gene_count: int, rng: np.random.Generator) -> Ints:
    """Return 2 × up to `NULL_PAIR_COUNT` distinct ordered pairs of distinct genes."""
    pair_count = gene_count * (gene_count - 1)
    pair_indices = rng.choice(pair_count, min(pair_count, NULL_PAIR_COUNT), replace=False)
    first_genes, offsets = np.divmod(pair_indices, gene_count - 1)
    return np.array([first_genes, (first_genes + offsets + 1) % gene_count])


def to_row_pairs(pairs: Ints, row_count: int, gene_count: int) -> Ints:
    """Return `pairs` as row indices of a matrix whose last `gene_count` rows hold the second genes."""
    return pairs + np.array([[0], [row_count - gene_count]])


def select_reference_genes(gene_count: int) -> Ints:
    """Return up to `REFERENCE_GENE_COUNT` evenly spaced indices below `gene_count`."""
    return get_evenly_spaced_indices(gene_count, REFERENCE_GENE_COUNT)


def build_group_indicators(module_scores: Floats) -> Floats:
    """Return the indicators of `module_scores` > 0 (pairs × samples), with rows of mean 0 and norm 1."""
    indicators = (module_scores > 0).astype(np.float32)
    indicators -= indicators.mean(axis=1, keepdims=True)
    return normalize_rows(indicators, out=indicators)


def compute_background_squares(correlations: Floats) -> Floats:
    """Return the sorted squares of each row of `correlations` without its largest, which may be a link."""
    return np.sort(correlations**2)[:, :-1]


def combine_gene_variances(first: Floats, second: Floats, mean_variance: float) -> Floats:
    """Return a pair's null variance from those of its genes: the largest of each and their scaled product.

    The product applies if both genes load on a shared factor more than the average gene does.
    """
    return np.max([first, second, first * second / mean_variance], axis=0)


def estimate_null_variance(squares: Floats, axis: int | None = None) -> Floats:
    """Return the positive trimmed mean of `squares` along `axis`, in which links are outliers."""
    return estimate_trimmed_variance(squares, axis) + MIN_NULL_VARIANCE
