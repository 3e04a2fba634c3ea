"""Inference of the independent units of a contrast from clusters of similar samples.

Samples of one study, culture or time course are not independent. If such clusters are confounded with the
groups, a perturbation in one cluster looks like a change of the group's network. The clusters then become the
units of the cluster-robust test that `--replicate` otherwise selects.
"""

import math

import numpy as np
from scipy.special import chdtrc

from genewire._util.arrays import Floats, Ints
from genewire._util.formatting import format_truncated_list
from genewire._util.parallel import split_into_blocks
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.sample_order import get_canonical_rows
from genewire.differential.design import ContrastDesign, SampleGroup
from genewire.preprocessing.sample_metadata import encode_categories
from genewire.stats.residualize import fit_least_squares
from genewire.stats.sampling import sample_evenly
from genewire.stats.standardize import normalize_rows

MAX_CLUSTER_DISTANCE = 0.5  # mean cosine distance: samples of one cluster share half of their variance
# Of nearest-neighbour distances to those of unclustered samples with the same covariance. Compendia of
# E. coli and yeast have 0.2 to 0.6; independent samples and single cells have 0.9 or more.
MAX_DISTANCE_RATIO = 0.75
DISTANCE_QUANTILE = 0.25  # so that clusters are detected even if most samples belong to none
MAX_CONFOUNDING_P_VALUE = 0.05
MIN_GENE_COUNT = 10  # with fewer, skewed or discrete values alone make neighbours close
MAX_GENE_COUNT = 1000  # the most variable ones
MAX_UNIT_COUNT = 1000  # clustering is quadratic; other units join their nearest clustered unit
MIN_GROUP_UNIT_COUNT = 20  # of those, from each group that has as many
VARIANCE_UNIT_COUNT = 200  # from which the most variable genes are chosen
MIN_RELATIVE_SD = 1e-9  # of the largest gene's; a gene below it is constant


def infer_units(dataset: Dataset, design: ContrastDesign) -> ContrastDesign:
    """Return `design` with clusters as its units, if its units form clusters that are confounded with groups.

    A unit is a sample or the mean of declared replicates. Donors, and samples declared to be one unit
    each, are not clustered. Clusters exist if nearest neighbours are closer than after a random rotation of
    each group's units, which preserves its gene covariance. They are found by average linkage, and are
    confounded if Pearson's chi-squared test rejects their independence of the groups.
    """
    is_declared_independent = dataset.groups is not None and len(set(dataset.groups)) == len(dataset.groups)
    if design.groups[0].within_units or is_declared_independent or len(dataset.genes) < MIN_GENE_COUNT:
        return design
    units_by_group, genes = _select_units_and_genes(dataset, design.groups)
    design_matrices = []
    coefficients_by_group = []
    residuals_by_group = []
    for group, units in zip(design.groups, units_by_group, strict=True):
        design_matrix, expression = _compute_unit_means(dataset, group, units, genes)
        coefficients, group_residuals = fit_least_squares(design_matrix, expression)
        design_matrices.append(design_matrix)
        coefficients_by_group.append(coefficients)
        residuals_by_group.append(group_residuals)
    residuals = np.vstack(residuals_by_group)
    gene_sds = residuals.std(axis=0)
    gene_sds[gene_sds <= MIN_RELATIVE_SD * gene_sds.max()] = np.inf
    residuals /= gene_sds

    distances = _compute_cosine_distances(residuals)
    neighbor_distance = _measure_neighbor_distance(distances)
    if neighbor_distance > MAX_CLUSTER_DISTANCE:
        return design
    surrogate = np.vstack(list(map(_rotate_samples, residuals_by_group, design_matrices))) / gene_sds
    null_neighbor_distance = _measure_neighbor_distance(_compute_cosine_distances(surrogate))
    if neighbor_distance >= MAX_DISTANCE_RATIO * null_neighbor_distance:
        return design
    clusters = _cluster_samples(distances)
    group_boundaries = np.cumsum([len(units) for units in units_by_group])[:-1]
    if _compute_confounding_p_value(np.split(clusters, group_boundaries)) > MAX_CONFOUNDING_P_VALUE:
        return design

    directions = normalize_rows(residuals)
    groups = []
    for group, coefficients in zip(design.groups, coefficients_by_group, strict=True):
        nearest_units = _find_nearest_units(dataset, group, genes, coefficients, gene_sds, directions)
        groups.append(_merge_units(group, clusters[nearest_units]))
    note = Note(
        NoteKind.CONFOUNDED_CLUSTERS, column=design.by, groups=format_truncated_list(map(str, groups), 12)
    )
    return design._replace(groups=groups, has_inferred_units=True, notes=[*design.notes, note])


def _select_units_and_genes(dataset: Dataset, groups: list[SampleGroup]) -> tuple[list[Ints], Ints]:
    """Return each group's units to cluster, independently of the sample order, and the genes to use."""
    sample_ranks = np.argsort(get_canonical_rows(dataset))
    max_units_per_group = max(MAX_UNIT_COUNT // len(groups), MIN_GROUP_UNIT_COUNT)
    units_by_group = []
    representative_rows = []
    for group in groups:
        order = np.argsort(sample_ranks[group.rows])
        first_samples = order[np.sort(np.unique(group.unit_indices[order], return_index=True)[1])]
        first_samples = first_samples[:: math.ceil(len(first_samples) / max_units_per_group)]
        units_by_group.append(group.unit_indices[first_samples])
        representative_rows.append(group.rows[first_samples])
    rows = np.concatenate(representative_rows)
    variances = dataset.values[sample_evenly(rows, VARIANCE_UNIT_COUNT)].var(axis=0)
    return units_by_group, np.sort(np.argsort(-variances, kind="stable")[:MAX_GENE_COUNT])


def _compute_unit_means(
    dataset: Dataset, group: SampleGroup, units: Ints, genes: Ints
) -> tuple[Floats, Floats]:
    """Return the design matrix (intercept and covariates) and the expression of `units`, as their means."""
    indices = np.flatnonzero(np.isin(group.unit_indices, units))
    _, starts, sizes = np.unique(group.unit_indices[indices], return_index=True, return_counts=True)
    expression = dataset.values[np.ix_(group.rows[indices], genes)]
    means = np.add.reduceat(np.hstack([group.covariates[indices], expression]), starts) / sizes[:, None]
    covariates, expression = np.hsplit(means[units.argsort().argsort()], [group.covariates.shape[1]])
    return np.column_stack([np.ones(len(units)), covariates]), expression


def _find_nearest_units(
    dataset: Dataset,
    group: SampleGroup,
    genes: Ints,
    coefficients: Floats,
    gene_sds: Floats,
    directions: Floats,
) -> Ints:
    """Return, for each unit of `group`, the row of `directions` that is most similar to its residuals.

    Args:
        dataset: The expression values.
        group: The samples and their units.
        genes: The indices of the genes that were clustered on.
        coefficients: Terms × `genes`: the fit of the group's intercept and covariates.
        gene_sds: The standard deviations by which the residuals are divided.
        directions: Clustered units × `genes`, with rows of norm 1.
    """
    units = np.arange(group.unit_count)
    nearest_units = np.empty_like(units)
    for block in split_into_blocks(len(units), MAX_UNIT_COUNT):
        design_matrix, expression = _compute_unit_means(dataset, group, units[block], genes)
        similarities = (expression - design_matrix @ coefficients) / gene_sds @ directions.T
        nearest_units[block] = similarities.argmax(axis=1)
    return nearest_units


def _compute_cosine_distances(values: Floats) -> Floats:
    """Return the rows × rows cosine distances of `values`, in single precision."""
    directions = normalize_rows(values).astype(np.float32)
    return (1 - directions @ directions.T).clip(0)


def _measure_neighbor_distance(distances: Floats) -> float:
    """Return the `DISTANCE_QUANTILE` of the distances from each sample to its nearest other sample."""
    return float(np.quantile(np.partition(distances, 1, axis=1)[:, 1], DISTANCE_QUANTILE))


def _rotate_samples(residuals: Floats, design_matrix: Floats) -> Floats:
    """Return `residuals` (samples × genes) randomly rotated around the column space of `design_matrix`."""
    complement = np.linalg.svd(design_matrix)[0][:, np.linalg.matrix_rank(design_matrix) :]
    rotation = np.linalg.qr(complement.T @ np.random.default_rng(0).normal(size=complement.shape))[0]
    return complement @ (rotation @ (complement.T @ residuals))


def _cluster_samples(distances: Floats) -> Ints:
    """Return each sample's cluster, from 0, by average linkage up to `MAX_CLUSTER_DISTANCE`."""
    from scipy.cluster.hierarchy import fcluster, linkage

    tree = linkage(distances[np.triu_indices(len(distances), 1)], "average")
    return fcluster(tree, MAX_CLUSTER_DISTANCE, "distance") - 1


def _compute_confounding_p_value(clusters_by_group: list[Ints]) -> float:
    """Return the chi-squared p-value for independence of group and cluster, without singleton clusters."""
    cluster_count = max(clusters.max() for clusters in clusters_by_group) + 1
    observed = np.array([np.bincount(clusters, minlength=cluster_count) for clusters in clusters_by_group])
    fractions = observed.sum(axis=1, keepdims=True) / observed.sum()
    observed = observed[:, observed.sum(axis=0) > 1]
    expected = fractions * observed.sum(axis=0)
    degrees_of_freedom = max(observed.shape[1] * (len(observed) - 1), 1)
    return float(chdtrc(degrees_of_freedom, np.sum((observed - expected) ** 2 / expected)))


def _merge_units(group: SampleGroup, unit_clusters: Ints) -> SampleGroup:
    """Return `group` with its units merged by cluster. A single cluster has no variance, and is ignored."""
    units = unit_clusters[group.unit_indices] if np.ptp(unit_clusters) else group.unit_indices
    order = np.argsort(units, kind="stable")
    return SampleGroup(
        name=group.name,
        rows=group.rows[order],
        units=encode_categories(units[order]),
        within_units=False,
        covariates=group.covariates[order],
    )
