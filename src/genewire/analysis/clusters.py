"""Clusters of samples that are well separated, such as cell types or batches.

A continuum, such as the activity of a regulon, is not divided. Ward's hierarchical clustering proposes
subtrees. The subtree with the largest Mahalanobis distance from the other samples is split off if that
distance is large enough, and both sides are then divided recursively.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.cluster.vq import vq

from genewire._util.arrays import Bools, Floats, Ints
from genewire.core.dataset import MAX_DENSE_SAMPLE_COUNT
from genewire.stats.grouping import group_indices_by_label
from genewire.stats.sampling import sample_indices

MAX_LEAF_COUNT = 150  # the tree is cut into this many leaves, which are never divided
# In standard deviations. A half of a normal distribution is 2.7 from the rest, and its last thousandth 3.4.
MIN_CLUSTER_DISTANCE = 4
MIN_CLUSTER_SIZE = 10  # samples on each side of a split
MIN_SAMPLES_PER_COMPONENT = 3  # with fewer, any subset is linearly separable by chance
EPSILON = 1e-9


def find_clusters(embedding: Floats, min_distance: float = MIN_CLUSTER_DISTANCE) -> list[Ints]:
    """Return the ascending row indices of each cluster.

    Args:
        embedding: Samples × components, such as principal component scores.
        min_distance: The Mahalanobis distance, in standard deviations, that a split must exceed.
    """
    sample_leaves, subtrees = _build_subtrees(embedding)

    def split_recursively(rows: Ints) -> list[Ints]:
        if len(rows) < MIN_SAMPLES_PER_COMPONENT * embedding.shape[1]:
            return [rows]
        distances = _compute_mahalanobis_distances(embedding[rows], sample_leaves[rows], subtrees)
        if not distances.max() > min_distance:
            return [rows]
        is_inside = subtrees[distances.argmax()][sample_leaves[rows]]
        return split_recursively(rows[is_inside]) + split_recursively(rows[~is_inside])

    return split_recursively(np.arange(len(embedding)))


def _build_subtrees(embedding: Floats) -> tuple[Ints, Bools]:
    """Return each sample's leaf in Ward's tree, and the subtrees × leaves membership matrix.

    The tree is built on a subset of the samples, and every sample joins the leaf with the nearest centroid.
    """
    subset = embedding[sample_indices(len(embedding), MAX_DENSE_SAMPLE_COUNT)]
    tree = ward(subset)
    leaves = group_indices_by_label(fcluster(tree, MAX_LEAF_COUNT, "maxclust"))
    centroids = np.array([subset[rows].mean(axis=0) for rows in leaves])
    sample_leaves = vq(embedding, centroids)[0]

    node_leaves = np.zeros((2 * len(subset) - 1, len(leaves)), bool)
    node_leaves[[rows[0] for rows in leaves], np.arange(len(leaves))] = True
    children = tree[:, :2].astype(int)
    for node, (left, right) in enumerate(children, len(subset)):
        node_leaves[node] = node_leaves[left] | node_leaves[right]
    # The subtrees are the children of the last merges, which lie above the leaves.
    merge_count = max(len(leaves) - 1, 1)
    return sample_leaves, np.unique(node_leaves[children[-merge_count:].ravel()], axis=0)


def _compute_mahalanobis_distances(embedding: Floats, sample_leaves: Ints, subtrees: Bools) -> Floats:
    """Return the Mahalanobis distance between each subtree's samples and the remaining samples.

    It follows from the adjusted R² of regressing the subtree's indicator on `embedding` (samples ×
    components). It is 0 if either side has fewer than `MIN_CLUSTER_SIZE` samples.
    """
    sample_count, component_count = embedding.shape
    leaf_count = subtrees.shape[1]
    basis = np.linalg.qr(embedding - embedding.mean(axis=0)).Q
    leaf_sums = np.zeros((leaf_count, component_count))
    np.add.at(leaf_sums, sample_leaves, basis)

    inside_counts = subtrees @ np.bincount(sample_leaves, minlength=leaf_count)
    outside_counts = sample_count - inside_counts
    indicator_squares = np.maximum(inside_counts * outside_counts / sample_count, EPSILON)
    r_squared = np.sum((subtrees @ leaf_sums) ** 2, axis=1) / indicator_squares
    unexplained_fractions = (1 - r_squared) * (sample_count - 1) / (sample_count - component_count - 1)
    squared_distances = (1 / unexplained_fractions.clip(EPSILON, 1) - 1) * sample_count / indicator_squares
    meets_min_size = np.minimum(inside_counts, outside_counts) >= MIN_CLUSTER_SIZE
    return np.where(meets_min_size, np.sqrt(squared_distances), 0)
