"""The single-precision linear algebra that the pair tests and the surrogates share.

`standardized` is always a genes × samples matrix with rows of mean 0 and norm 1, so that the dot product of
two rows is their Pearson correlation.
"""

import numpy as np
from scipy.sparse import csgraph, csr_array

from genewire._util.arrays import Bools, Floats, Ints
from genewire.stats.pca import compute_principal_axes
from genewire.stats.standardize import compute_row_norms, normalize_rows, standardize_rows

PCA_TOLERANCE = 1e-5  # relative to the largest variance; smaller ones are single-precision rounding error
MIN_RESIDUAL_NORM = 1e-3  # a smaller residual of a standardized gene is rounding error


def standardize_genes(values: Floats) -> Floats:
    """Return `values` (samples × genes) as `standardized` in single precision. A constant gene becomes 0."""
    return standardize_rows(values.T, np.float32)


def compute_components(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the PCA of the rows of `matrix`: descending variances, and orthonormal axes × columns."""
    return compute_principal_axes(matrix, PCA_TOLERANCE)


def compute_marchenko_pastur_edge(gene_count: int, sample_count: int) -> float:
    """Return the largest variance that a principal component of independent standardized genes reaches."""
    return float((1 + np.sqrt(gene_count / sample_count)) ** 2)


def compute_noise_variance(standardized: Floats) -> float:
    """Return the mean variance of the non-zero principal components, if the genes are independent."""
    gene_count, sample_count = standardized.shape
    return max(gene_count / sample_count, 1)


def find_chow_liu_parents(standardized: Floats, links: Ints) -> Ints:
    """Return each gene's parent in the Chow-Liu forest of `links` (2 × pairs). A root is its own parent.

    That is the spanning forest with the largest absolute correlations.
    """
    gene_count = len(standardized)
    # The offset keeps every weight positive, since 0 would mean no link.
    weights = [2.0 - abs(float(standardized[first] @ standardized[second])) for first, second in links.T]
    graph = csr_array((weights, tuple(links.astype(np.int32))), shape=(gene_count, gene_count))
    forest = csgraph.minimum_spanning_tree(graph)
    tree_labels = csgraph.connected_components(forest, directed=False)[1]
    roots = np.unique(tree_labels, return_index=True)[1]
    parents = csgraph.dijkstra(forest, False, roots, return_predecessors=True, min_only=True)[1]
    return np.where(parents < 0, np.arange(gene_count), parents)


def compute_parent_residuals(expression: Floats, parents: Ints, gene_mask: Bools | None = None) -> Floats:
    """Regress each gene on its parent, so that a link does not look like structure of the samples.

    Args:
        expression: Genes × samples, with centred rows.
        parents: From `find_chow_liu_parents`. A root is only normalized.
        gene_mask: The genes to return; by default, all.

    Returns:
        The residuals, masked genes × samples, with rows of norm 1. A copy of its parent stays near 0.
    """
    genes = np.arange(len(expression)) if gene_mask is None else np.flatnonzero(gene_mask)
    residuals = expression[genes]
    fitted = expression[parents[genes]]
    has_parent = parents[genes] != genes
    fitted *= (has_parent * np.vecdot(residuals, fitted))[:, None] / compute_row_norms(fitted) ** 2
    residuals -= fitted
    return normalize_rows(residuals, MIN_RESIDUAL_NORM, out=residuals)
