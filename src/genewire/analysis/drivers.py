"""Influence diagnostics: whether an edge is driven by one or two samples, by group differences, or neither.

The rule uses only the two genes' values, so it is the same for every method. Their Pearson correlation must
be significant to begin with. It is then recomputed without the most influential samples, or within the groups
of a column of the sample sheet. Those drive the edge if the correlation vanishes: less than half of it
remains, and the remainder is either not significant or less than a tenth of it.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.analysis.sample_groups import Grouping, find_condition_groupings
from genewire.analysis.subsampling import select_dense_rows
from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.stats.standardize import standardize_rows

# The t statistics above which a correlation is significant.
MIN_INITIAL_T = 3
MIN_REMAINING_T = 2.5
MIN_NONLINEAR_T = 4
MAX_REMAINING_FRACTION = 1 / 2
NEGLIGIBLE_FRACTION = 1 / 10  # needed because among 100,000 cells any trace of correlation is significant
# Two samples cannot give half of a correlation unless one of them gives a substantial fraction of it.
MIN_SAMPLE_CONTRIBUTION = 1 / 8
MAX_DRIVING_SAMPLE_COUNT = 2
CROSSED_COLUMN_COUNT = 5  # the columns with the fewest groups are also tested in pairs
MAX_REPORTED_COLUMN_COUNT = 3
MIN_VARIANCE_FRACTION = 1e-4  # a smaller fraction of a gene's variance is rounding error of long sums
BLOCK_VALUE_COUNT = 2**18
MIN_BLOCK_GENE_COUNT = 16


class Driver(NamedTuple):
    """What accounts for an edge's correlation."""

    # "samples", "groups", "neither" or "perturbation"; "untested" if the correlation is not significant.
    rests_on: str
    samples: tuple[int, ...] = ()  # row indices; with a lag, those in which the target was measured
    columns: tuple[str, ...] = ()  # of the sample sheet
    is_interaction: bool = False  # whether only the crossed `columns` account for it, instead of each one

    def format_names(self, dataset: Dataset) -> str:
        """Return the names of the columns or samples as text, which is empty if there are none."""
        names = self.columns or map(dataset.get_sample_name, self.samples)
        return (" × " if self.is_interaction else "; ").join(names)


class _EdgeExpression(NamedTuple):
    """The standardized expression of the edges' genes. Without a lag, both matrices are the same object."""

    regulators: Floats  # genes × samples
    targets: Floats  # genes × samples
    regulator_rows: Ints  # per edge, its row of `regulators`
    target_rows: Ints  # per edge, its row of `targets`
    samples: Ints  # per column, the row of the data set in which the target was measured


def find_drivers(dataset: Dataset, edges: pd.DataFrame, lag: int = 0) -> dict[int, Driver]:
    """Return the driver of each edge, by the index of `edges`.

    Args:
        dataset: The data. Above the dense limit, a random subset of its samples is used.
        edges: A table with the gene names in `regulator` and `target`.
        lag: The number of time points by which a regulator's values precede its target's.
    """
    values, earlier_rows, later_rows = dataset.get_lagged_values(lag, "a lag")
    is_subsampled = dataset.size.exceeds_dense_limit
    if is_subsampled:
        later_rows = select_dense_rows(dataset)
    gene_index = pd.Index(dataset.genes)
    endpoints = np.array([gene_index.get_indexer(pd.Index(edges[name])) for name in ("regulator", "target")])
    genes, inverse = np.unique(endpoints, return_inverse=True)
    regulator_rows, target_rows = inverse.reshape(2, -1)
    targets = _load_standardized_genes(values, later_rows, genes)
    regulators = _load_standardized_genes(values, earlier_rows, genes) if lag else targets
    expression = _EdgeExpression(regulators, targets, regulator_rows, target_rows, later_rows)

    correlations, drivers = _classify_by_samples(expression, is_subsampled)
    # A perturbed regulator's edge is expected to depend on the perturbed samples.
    for edge in np.flatnonzero(np.isin(endpoints[0], dataset.perturbations.columns)).tolist():
        drivers[edge] = Driver("perturbation")
    remaining_edges = np.flatnonzero([driver.rests_on == "neither" for driver in drivers])
    for names, grouping in _generate_groupings(find_condition_groupings(dataset.sheet)):
        is_interaction = len(names) > 1
        for edge in _find_group_driven_edges(expression, correlations, remaining_edges, grouping):
            columns = drivers[edge].columns
            if not columns or (not is_interaction and len(columns) < MAX_REPORTED_COLUMN_COUNT):
                drivers[edge] = Driver("groups", (), columns + names, is_interaction)
    return dict(zip(edges.index, drivers, strict=True))


def add_driver_columns(edges: pd.DataFrame, drivers: Mapping[int, Driver], dataset: Dataset) -> pd.DataFrame:
    """Return `edges` with the columns `rests_on` and `driven_by`, which are NaN where they do not apply."""
    kinds = {edge: driver.rests_on for edge, driver in drivers.items()}
    names = {edge: driver.format_names(dataset) or np.nan for edge, driver in drivers.items()}
    return edges.assign(rests_on=pd.Series(kinds, dtype=object), driven_by=pd.Series(names, dtype=object))


def _is_significant(correlations: Floats, degrees_of_freedom: float | Floats, min_t: float) -> Bools:
    """Return whether |t| = |r| sqrt(degrees_of_freedom / (1 - r²)) exceeds `min_t`, without dividing."""
    return correlations**2 * (degrees_of_freedom + min_t**2) > min_t**2


def _is_correlation_explained(
    initial: Floats, remaining: Floats, degrees_of_freedom: float | Floats
) -> Bools:
    """Return whether `remaining` is much weaker than `initial`, and negligible or not significant."""
    is_reduced = remaining * initial < MAX_REMAINING_FRACTION * initial**2
    is_negligible = np.abs(remaining) < NEGLIGIBLE_FRACTION * np.abs(initial)
    return is_reduced & (is_negligible | ~_is_significant(remaining, degrees_of_freedom, MIN_REMAINING_T))


def _split_genes(gene_count: int, sample_count: int) -> list[slice]:
    return split_into_blocks(gene_count, max(MIN_BLOCK_GENE_COUNT, BLOCK_VALUE_COUNT // sample_count))


def _load_standardized_genes(values: storage.ExpressionMatrix, rows: Ints, genes: Ints) -> Floats:
    """Return `genes` × `rows` of `values` in single precision, with rows of mean 0 and norm 1."""
    array, rows, genes = storage.load_for_column_access(values, rows, genes)
    standardized = np.empty((len(genes), len(rows)), dtype=np.float32)
    for block in _split_genes(len(genes), len(rows)):
        standardized[block] = standardize_rows(array[np.ix_(rows, genes[block])].T.astype(float, order="C"))
    return standardized


def _classify_by_samples(expression: _EdgeExpression, is_subsampled: bool) -> tuple[Floats, list[Driver]]:
    """Return each edge's correlation, and its driver: "samples", "neither" or "untested".

    If the samples are a subset, an edge with driving samples is untested, since the others hold more such.
    """
    edge_count = len(expression.target_rows)
    sample_count = len(expression.samples)
    correlations = np.empty(edge_count)
    drivers = [Driver("untested")] * edge_count
    for block in split_into_blocks(edge_count, BLOCK_VALUE_COUNT // sample_count):
        correlations[block], driving_columns = _find_driving_samples(
            expression.regulators[expression.regulator_rows[block]],
            expression.targets[expression.target_rows[block]],
        )
        is_significant = _is_significant(correlations[block], sample_count - 2, MIN_INITIAL_T)
        for offset in np.flatnonzero(is_significant).tolist():
            if offset not in driving_columns:
                drivers[block.start + offset] = Driver("neither")
            elif not is_subsampled:
                rows = expression.samples[driving_columns[offset]]
                drivers[block.start + offset] = Driver("samples", tuple(rows.tolist()))
    return correlations, drivers


def _find_driving_samples(first: Floats, second: Floats) -> tuple[Floats, dict[int, Ints]]:
    """Remove the samples that contribute most to each correlation, one at a time, until it vanishes.

    Args:
        first: Pairs × samples, standardized: each pair's first gene.
        second: The same for its second gene.

    Returns:
        Each pair's correlation; and by pair, for those in which it vanished, the removed sample indices.
    """
    sample_count = first.shape[1]
    contributions = first * second
    correlations = contributions.sum(axis=1, dtype=float)
    contributions *= np.sign(correlations, dtype=np.float32)[:, None]
    pairs = np.flatnonzero(contributions.max(axis=1) > MIN_SAMPLE_CONTRIBUTION * np.abs(correlations))
    keep_mask = np.ones((len(pairs), sample_count), dtype=bool)
    driving_samples: dict[int, Ints] = {}
    for removed_count in range(1, MAX_DRIVING_SAMPLE_COUNT + 1):
        largest_contributors = np.where(keep_mask, contributions[pairs], -1).argmax(axis=1)
        keep_mask[np.arange(len(pairs)), largest_contributors] = False
        shape = (len(pairs), sample_count - removed_count)
        first_remaining = standardize_rows(first[pairs][keep_mask].reshape(shape), first.dtype)
        second_remaining = standardize_rows(second[pairs][keep_mask].reshape(shape), second.dtype)
        is_driven = _is_correlation_explained(
            correlations[pairs], np.vecdot(first_remaining, second_remaining), shape[1] - 2
        )
        is_driven[is_driven] = ~_is_u_shaped(first_remaining[is_driven], second_remaining[is_driven])
        for index in np.flatnonzero(is_driven):
            driving_samples[pairs[index]] = np.flatnonzero(~keep_mask[index])
        pairs = pairs[~is_driven]
        keep_mask = keep_mask[~is_driven]
    return correlations, driving_samples


def _is_u_shaped(first: Floats, second: Floats) -> Bools:
    """Return whether either gene of a pair correlates with the absolute value of the other.

    Such a dependence holds in all samples, although its linear correlation comes from a few extreme ones.
    """

    def is_dependent(predictor: Floats, response: Floats) -> Bools:
        correlations = np.vecdot(standardize_rows(np.abs(predictor), predictor.dtype), response)
        return _is_significant(correlations, predictor.shape[1] - 2, MIN_NONLINEAR_T)

    return is_dependent(first, second) | is_dependent(second, first)


def _generate_groupings(columns: Mapping[str, Grouping]) -> Iterator[tuple[tuple[str, ...], Grouping]]:
    """Yield column names with their grouping: each of `columns`, and then crossed pairs of the first ones."""
    for name, grouping in columns.items():
        yield (name,), grouping
    for first, second in combinations(islice(columns, CROSSED_COLUMN_COUNT), 2):
        crossed = columns[first].cross_with(columns[second])
        if crossed.has_valid_groups() and not crossed.is_replicates:
            yield (first, second), crossed


def _find_group_driven_edges(
    expression: _EdgeExpression, correlations: Floats, edges: Ints, grouping: Grouping
) -> Iterator[int]:
    """Yield those of the indices `edges` whose correlation vanishes within the groups of `grouping`."""
    codes = np.unique(grouping.codes[expression.samples], return_inverse=True)[1]
    target_moments = _compute_group_moments(expression.targets, codes)
    regulator_moments = target_moments
    if expression.regulators is not expression.targets:
        regulator_moments = _compute_group_moments(expression.regulators, codes)
    for block in split_into_blocks(len(edges), BLOCK_VALUE_COUNT // len(grouping.labels)):
        block_edges = edges[block]
        within_correlations, degrees_of_freedom = _compute_within_group_correlations(
            correlations[block_edges],
            regulator_moments[:, expression.regulator_rows[block_edges]],
            target_moments[:, expression.target_rows[block_edges]],
            np.bincount(codes),
        )
        yield from block_edges[
            _is_correlation_explained(correlations[block_edges], within_correlations, degrees_of_freedom)
        ]


def _compute_group_moments(standardized: Floats, codes: Ints) -> Floats:
    """Return the sums and the sums of squares by group, as 2 × genes × groups."""
    indicators = np.eye(codes.max() + 1, dtype=np.float32)[codes]
    moments = np.empty((2, len(standardized), indicators.shape[1]))
    for block in _split_genes(len(standardized), len(codes)):
        moments[0, block] = standardized[block] @ indicators
        moments[1, block] = standardized[block] ** 2 @ indicators
    return moments


def _compute_within_group_correlations(
    correlations: Floats, first_moments: Floats, second_moments: Floats, group_sizes: Ints
) -> tuple[Floats, Floats]:
    """Return each pair's pooled within-group correlation, and its effective degrees of freedom.

    Those follow from its variance under permutation within groups, which is larger if both genes vary mostly
    in one group, as the markers of a cell type do.

    Args:
        correlations: Each pair's overall correlation.
        first_moments: 2 × pairs × groups, from `_compute_group_moments`, for each pair's first gene.
        second_moments: The same for its second gene.
        group_sizes: The sample count of each group.
    """
    first_sums, first_squares = first_moments
    second_sums, second_squares = second_moments
    first_within = first_squares - first_sums**2 / group_sizes
    second_within = second_squares - second_sums**2 / group_sizes
    variance_products = np.maximum(first_within.sum(axis=1), MIN_VARIANCE_FRACTION)
    variance_products *= np.maximum(second_within.sum(axis=1), MIN_VARIANCE_FRACTION)

    between_covariances = (first_sums * second_sums / group_sizes).sum(axis=1)
    within_correlations = (correlations - between_covariances) / np.sqrt(variance_products)
    null_variances = (first_within * second_within / np.maximum(group_sizes - 1, 1)).sum(axis=1)
    null_variances /= variance_products
    degrees_of_freedom = 1 / np.clip(null_variances, 1 / (group_sizes - 1).sum(), 1) - 1
    return within_correlations, degrees_of_freedom
