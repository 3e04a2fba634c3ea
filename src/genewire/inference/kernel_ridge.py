"""Kernel ridge regression over genes, which propagates a gene's label to genes with similar expression.

One factorization serves any number of label vectors. It also gives, in closed form, a gene's cross-validated
prediction: without its own label, or without its neighbours' labels too. Memory and time are linear in both
genes and samples.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire._util.progress import show_progress
from genewire.core.dataset import Dataset
from genewire.core.sample_order import sort_samples
from genewire.methods.base import Problem
from genewire.methods.kernels.spectrum import ROWS_PER_BLOCK, standardize_expression
from genewire.methods.kernels.streaming import compute_leading_components
from genewire.stats import standardize
from genewire.stats.pca import compute_leading_loadings
from genewire.stats.top_k import find_top_k

MAX_COMPONENT_COUNT = 500
MIN_DIVISOR = 1e-6  # for the variances and norms of constant genes
RELATIVE_JITTER = 1e-6  # added to the diagonal, because duplicate genes make the normal equations singular


class GeneComponents(NamedTuple):
    """At most MAX_COMPONENT_COUNT principal components of the standardized genes, the largest first."""

    variances: Floats
    coordinates: Floats  # genes × components; a squared entry is a fraction of the gene's variance

    def to_embedding(self) -> Floats:
        """Return the partially whitened coordinates, as float32 rows of norm 1.

        A component of variance d gets the variance d / (d + mean d), so the largest ones do not dominate.
        """
        scales = np.sqrt(self.variances + self.variances.mean() + MIN_DIVISOR)
        return normalize_embedding(self.coordinates / scales)


def compute_gene_components(dataset: Dataset, cores: int = 1) -> GeneComponents:
    """Return the PCA of the genes of `dataset`, using at most `cores` threads."""
    dataset = sort_samples(dataset)
    genes = np.arange(len(dataset.genes))
    if dataset.size.exceeds_dense_limit:
        with show_progress("principal components of the genes") as progress:
            problem = Problem(dataset, genes, genes, cores=cores, progress=progress)
            pca = compute_leading_components(problem, MAX_COMPONENT_COUNT, genes[:0], progress_fraction=1)
        return GeneComponents(pca.variances, pca.coordinates)
    problem = Problem(dataset.to_dense(), genes, genes, precision=np.float32)
    standardized = standardize_expression(problem, "pearson", progress_fraction=0)
    variances, loadings = compute_leading_loadings(standardized, MAX_COMPONENT_COUNT)
    return GeneComponents(variances, loadings * np.sqrt(variances))


def compute_gene_embedding(dataset: Dataset, cores: int = 1) -> Floats:
    """Return `GeneComponents.to_embedding` for `dataset`, as genes × components."""
    return compute_gene_components(dataset, cores).to_embedding()


def normalize_embedding(embedding: Floats) -> Floats:
    """Return `embedding` (genes × components) as float32 rows of norm 1. Constant genes stay near 0."""
    return standardize.normalize_rows(embedding, MIN_DIVISOR).astype(np.float32)


def find_nearest_genes(embedding: Floats, neighbor_count: int) -> Ints:
    """Return each gene's index, followed by those of its nearest neighbours by cosine similarity.

    Args:
        embedding: Genes × components, with rows of norm 1.
        neighbor_count: The result is genes × (1 + `neighbor_count`), in descending order of similarity.
    """

    def search_block(rows: slice) -> Ints:
        similarities = embedding[rows] @ embedding.T
        np.fill_diagonal(similarities[:, rows], np.inf)
        return find_top_k(similarities, neighbor_count + 1)

    return np.concatenate([search_block(rows) for rows in split_into_blocks(len(embedding), ROWS_PER_BLOCK)])


def evaluate_kernel(correlations: Floats) -> Floats:
    """Return the kernel's value for each of `correlations`.

    The constant term fits the mean label, the square lets anticorrelated genes contribute, and the
    exponential (a Gaussian kernel) gives close neighbours the most weight.
    """
    return 1 + 0.1 * correlations + 0.4 * correlations**2 + 0.5 * np.exp(3 * (correlations - 1))


class KernelRidgeSmoother(NamedTuple):
    """A factorized ridge regression in which the first genes have labels, one per row of `neighbors`.

    Attributes:
        basis: Genes × features. The fitted values are `labels @ basis[:labelled_count] @ basis.T`.
        leave_gene_out: Labelled × labelled genes. It maps training residuals to leave-one-out residuals.
        leave_neighbors_out: The same, leaving out each gene's neighbours as well.
    """

    basis: Floats
    leave_gene_out: sparse.csr_array
    leave_neighbors_out: sparse.csr_array

    @classmethod
    def from_linear_kernel(cls, embedding: Floats, neighbors: Ints, penalty: float) -> "KernelRidgeSmoother":
        """Return the ordinary ridge regression on `embedding`.

        Args:
            embedding: Genes × components, with the labelled genes first.
            neighbors: The result of `find_nearest_genes` for the labelled genes.
            penalty: The ridge penalty.
        """
        return cls._solve_ridge(embedding.copy(), penalty * np.eye(embedding.shape[1]), neighbors)

    @classmethod
    def from_nonlinear_kernel(
        cls, embedding: Floats, neighbors: Ints, penalty: float, landmark_count: int
    ) -> "KernelRidgeSmoother":
        """Return the regression with `evaluate_kernel`. The other parameters are as in `from_linear_kernel`.

        It is exact for up to `landmark_count` labelled genes. With more, it is the Nyström approximation
        from a fixed random subset of that size.
        """
        landmarks = np.random.default_rng(0).permutation(len(neighbors))[:landmark_count]
        landmark_embedding = embedding[landmarks]
        features = np.empty((len(embedding), len(landmarks)), np.float32)
        for rows in split_into_blocks(len(embedding), ROWS_PER_BLOCK):
            features[rows] = evaluate_kernel(embedding[rows] @ landmark_embedding.T)
        return cls._solve_ridge(features, penalty * features[landmarks].astype(float), neighbors)

    @classmethod
    def _solve_ridge(cls, features: Floats, penalty_matrix: Floats, neighbors: Ints) -> "KernelRidgeSmoother":
        """Solve the normal equations by Cholesky factorization, overwriting both matrices."""
        normal_matrix = penalty_matrix
        for rows in split_into_blocks(len(neighbors), 8 * ROWS_PER_BLOCK):
            block = features[rows].astype(float)
            normal_matrix += block.T @ block
        normal_matrix[np.diag_indices(len(normal_matrix))] *= 1 + RELATIVE_JITTER
        cholesky_factor = np.linalg.cholesky(normal_matrix).astype(np.float32)
        basis = linalg.solve_triangular(cholesky_factor, features.T, lower=True, overwrite_b=True).T
        return cls(
            basis, _build_holdout_matrix(basis, neighbors[:, :1]), _build_holdout_matrix(basis, neighbors)
        )

    def predict(self, labels: Floats, held_out: bool) -> Floats:
        """Return predictions in which no gene's own label is used.

        Args:
            labels: Label vectors × labelled genes.
            held_out: Whether to leave out the labels of each gene's neighbours too.

        Returns:
            Label vectors × genes; only the labelled genes if `held_out`.
        """
        labelled_count = labels.shape[1]
        labelled_basis = self.basis[:labelled_count]
        predictions = labels @ labelled_basis @ (labelled_basis if held_out else self.basis).T
        holdout_matrix = self.leave_neighbors_out if held_out else self.leave_gene_out
        residuals = labels - predictions[:, :labelled_count]
        predictions[:, :labelled_count] = labels - residuals @ holdout_matrix.T
        return predictions


def _build_holdout_matrix(basis: Floats, groups: Ints) -> sparse.csr_array:
    """Return the map from training residuals to each gene's residual when its group is left out.

    With H the hat matrix among a group (a row of `groups`), that is the first row of (I - H)⁻¹.
    """
    group_bases = (basis[groups[rows]] for rows in split_into_blocks(len(groups), ROWS_PER_BLOCK))
    hat_matrices = np.concatenate([block @ block.mT for block in group_bases])
    return build_neighbor_matrix(groups, np.linalg.inv(np.eye(groups.shape[1]) - hat_matrices)[:, 0])


def build_neighbor_matrix(neighbors: Ints, weights: Floats) -> sparse.csr_array:
    """Return the genes × genes matrix with `weights[i, k]` in row i and column `neighbors[i, k]`."""
    gene_count, neighbor_count = neighbors.shape
    row_starts = np.arange(gene_count + 1) * neighbor_count
    entries = weights.astype(np.float32).ravel()
    return sparse.csr_array((entries, neighbors.ravel(), row_starts), (gene_count, gene_count))
