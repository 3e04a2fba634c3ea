"""Surrogate data, in which some genes are independent of the rest but the samples keep their covariance.

The permuted genes are whitened with the sample × sample covariance, permuted together, and recoloured with
it. That covariance is estimated from the genes, so replicates, batches, drift and outliers need not be
declared. It is cross-validated so that noise does not count as structure: its axes come from the genes that
stay fixed, and its variances from the permuted ones.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.analysis.components import (
    compute_components,
    compute_marchenko_pastur_edge,
    compute_parent_residuals,
    find_chow_liu_parents,
    standardize_genes,
)
from genewire.core.dataset import Dataset
from genewire.stats.standardize import compute_row_norms

# A dominant axis meets all three of these bounds.
# Of the total variance. Giving random signs to many weaker axes would make the null distribution too wide.
MIN_DOMINANT_VARIANCE_FRACTION = 0.08
MIN_DOMINANT_NOISE_EDGE_RATIO = 1.5  # to the largest variance of pure noise
MIN_DOMINANT_MEDIAN_RATIO = 0.3  # of the genes' median squared loading to their mean; 0.45 if they are normal
MIN_RELATIVE_VARIANCE = 1e-4  # of an axis, relative to white noise; bounds the whitening
GENES_PER_BLOCK = 512  # that one thread permutes


class SurrogateGenerator:
    """Generates surrogates of one data set.

    The standardized genes are split into their projection on the dominant axes and a remainder. A surrogate
    permutes the remainder, and only flips the sign of each dominant axis at random, so that every gene keeps
    the size of its loading on it.

    Attributes:
        dataset: The observed data, with a dense matrix.
        parents: Each gene's parent in the Chow-Liu forest of the likely links.
        dominant_axes: Axes × samples.
        dominant_loadings: Genes × axes.
        remainder: Genes × samples.
    """

    def __init__(self, dataset: Dataset, links: Ints) -> None:
        """`links` (2 × pairs gene indices) are regressed out wherever the covariance is estimated."""
        standardized = standardize_genes(dataset.values)
        self.dataset = dataset
        self.parents = find_chow_liu_parents(standardized, links)
        self.dominant_axes = _find_dominant_axes(compute_parent_residuals(standardized, self.parents))
        self.dominant_loadings = standardized @ self.dominant_axes.T
        standardized -= self.dominant_loadings @ self.dominant_axes
        self.remainder = standardized

    def generate_surrogate(self, is_permuted: Bools, rng: np.random.Generator, cores: int = 1) -> Dataset:
        """Return a copy of the data set in which the genes in the mask `is_permuted` are permuted.

        Each of them keeps the set of its values, and approximately its correlations with the others of them.
        At most `cores` threads are used.
        """
        axes, standard_deviations = self._estimate_sample_covariance(is_permuted)
        source_rows = draw_row_permutation(self.dataset, rng)
        signs = rng.choice(np.array([-1, 1], np.float32), len(self.dominant_axes))
        permuted_genes = np.flatnonzero(is_permuted)
        values = self.dataset.values.copy()

        def permute_block(block: slice) -> None:
            genes = permuted_genes[block]
            surrogate = self.remainder[genes]
            norms = compute_row_norms(surrogate)
            surrogate = _scale_along_axes(surrogate, axes, 1 / standard_deviations)
            surrogate = _scale_along_axes(surrogate.take(source_rows, axis=1), axes, standard_deviations)
            surrogate *= norms / compute_row_norms(surrogate)
            surrogate += (self.dominant_loadings[genes] * signs) @ self.dominant_axes
            values[:, genes] = reorder_values_by_rank(surrogate, values.T[genes]).T

        run_in_threads(permute_block, split_into_blocks(len(permuted_genes), GENES_PER_BLOCK), cores)
        return replace(self.dataset, values=values)

    def _estimate_sample_covariance(self, is_permuted: Bools) -> tuple[Floats, Floats]:
        """Return axes × samples, and descending standard deviations: one per axis, and one for the rest."""
        axes = compute_components(compute_parent_residuals(self.remainder, self.parents, ~is_permuted))[1]
        axis_count, sample_count = axes.shape
        held_out = compute_parent_residuals(self.remainder, self.parents, is_permuted)
        axis_variances = np.mean((held_out @ axes.T) ** 2, axis=0)

        complement_rank = sample_count - 1 - axis_count - len(self.dominant_axes)
        complement_total = np.mean(compute_row_norms(held_out) ** 2) - axis_variances.sum()
        complement_variance = complement_total / complement_rank if complement_rank > 0 else 0
        variances = isotonic_regression(
            np.append(axis_variances, complement_variance),
            weights=np.append(np.ones(axis_count), max(complement_rank, 1)),
            increasing=False,
        ).x
        return axes, np.sqrt(np.maximum(variances, MIN_RELATIVE_VARIANCE / sample_count), dtype=np.float32)


def _scale_along_axes(matrix: Floats, axes: Floats, factors: Floats) -> Floats:
    """Scale `matrix` (genes × samples) by one factor along each axis, and by the last in their complement."""
    complement_factor = factors[-1]
    return complement_factor * matrix + (matrix @ axes.T * (factors[:-1] - complement_factor)) @ axes


def draw_row_permutation(dataset: Dataset, rng: np.random.Generator) -> Ints:
    """Return, for each sample, the row from which it takes its values.

    A time series gets a block permutation, which preserves its autocorrelation. The block length is the
    square root of the number of time points.
    """
    if dataset.timeline is None:
        return rng.permutation(len(dataset.values))
    time_points = dataset.timeline.time_point_indices
    blocks = time_points // math.isqrt(time_points.max() + 1)
    source_rows = np.lexsort((time_points, rng.permutation(blocks.max() + 1)[blocks]))
    time_ranks = np.argsort(np.argsort(time_points, kind="stable"))
    return source_rows[time_ranks]


def reorder_values_by_rank(template: Floats, values: Floats) -> Floats:
    """Return each row of `values` in the rank order of that row of `template`; both are genes × samples.

    The order is reversed for a gene whose template and values have skewness of opposite signs.
    """

    def sum_cubes(centered: Floats) -> Floats:
        return np.vecdot(centered * centered, centered)

    sorted_values = np.sort(values)
    has_opposite_skew = sum_cubes(template) * sum_cubes(standardize_genes(sorted_values.T)) < 0
    signs = np.where(has_opposite_skew, np.float32(-1), np.float32(1))
    reordered = np.empty_like(sorted_values)
    np.put_along_axis(reordered, np.argsort(template * signs[:, None]), sorted_values, axis=1)
    return reordered


def _find_dominant_axes(standardized: Floats) -> Floats:
    """Return the principal axes (axes × samples) that are far above noise and affect most genes."""
    gene_count, sample_count = standardized.shape
    variances, axes = compute_components(standardized)
    is_strong = variances > max(
        MIN_DOMINANT_VARIANCE_FRACTION * gene_count,
        MIN_DOMINANT_NOISE_EDGE_RATIO * compute_marchenko_pastur_edge(gene_count, sample_count),
    )
    median_squared_loadings = np.median((standardized @ axes[is_strong].T) ** 2, axis=0)
    is_widespread = median_squared_loadings > MIN_DOMINANT_MEDIAN_RATIO * variances[is_strong] / gene_count
    return axes[is_strong][is_widespread]
