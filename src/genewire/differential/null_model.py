"""The null hypothesis of a contrast: the network is unchanged between two sides, each of one or more groups.

Noise and shallow sequencing attenuate a correlation without changing the network. So the null hypothesis is
an interval: the ratio of an edge's two correlations lies in a range. The range holds every ratio at which the
edge keeps its correlation, its covariance or its regression slope (the "invariants"), each with and without
the global attenuation that the median edge shows.

`edges` is always a vector of indices into the candidate edges.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.differential.candidates import CandidateEdges
from genewire.differential.expression_levels import ExpressionLevels
from genewire.differential.group_expression import GroupExpression
from genewire.stats.correlation import compute_partial_correlations
from genewire.stats.sampling import sample_evenly
from genewire.stats.variance import estimate_trimmed_variance

RATIO_TOLERANCE = 1.2  # widens the range: no model is exact, and many cells make any error significant
MIN_PRESENT_Z = 2  # an edge is present on a side if its correlation is this many standard errors from 0

# The anchors are the edges from which the global attenuation is estimated.
MAX_ANCHOR_COUNT = 2000
MIN_ANCHOR_COUNT = 3
MIN_PRESENT_ANCHOR_FRACTION = 0.2  # if fewer are present on both sides, edges are lost and not attenuated

# The variance that undeclared batches add.
MIN_UNRELATED_GENE_FRACTION = 0.4  # at least this fraction of the genes is taken to be unrelated to any one
TRIMMING_ITERATION_COUNT = 10
EXCESS_STANDARD_ERRORS = 2  # a gene's variance must exceed the sampling variance by this many
MAX_EXCESS_RATIO = 10  # to the mean gene. A larger excess is a real change and not a batch effect
MIN_RESIDUAL_VARIANCE_PRODUCT = 1e-3

MIN_GAIN = 1e-9
UNMEASURED_CORRELATION = 1e-30  # the relative correlation that is expected if a gene is constant


class Side(NamedTuple):
    """One side of a comparison: a group, or several groups pooled by their degrees of freedom."""

    groups: list[int]
    weights: Floats  # per group; they sum to 1
    degrees_of_freedom: float


class UnchangedNetworkNull:
    """The candidates' correlations in every group, and how far they may differ in an unchanged network.

    Attributes:
        groups: The expression of each group.
        candidates: The edges that are tested.
        correlations: Groups × candidates.
        anchors: The indices of up to `MAX_ANCHOR_COUNT` candidates that are their target's best pooled edge.
        is_unexpressed: Groups × genes.
    """

    def __init__(
        self, groups: Sequence[GroupExpression], candidates: CandidateEdges, levels: ExpressionLevels
    ) -> None:
        self.groups = groups
        self.candidates = candidates
        self.is_unexpressed = levels.is_unexpressed
        self.correlations = np.array([group.compute_correlations(candidates.pairs) for group in groups])
        anchors = np.flatnonzero(candidates.is_anchor)
        self.anchors = sample_evenly(anchors, MAX_ANCHOR_COUNT)
        # Gain models × groups × genes: each gene's standard deviation, in units of its true log level.
        deviations = np.array([group.standard_deviations for group in groups])
        self._gain_corrected_sds = deviations / np.maximum(levels.gains, MIN_GAIN)
        self._is_variable = np.array([group.is_variable for group in groups])
        self._strongest_groups = np.abs(self.correlations).argmax(axis=0)

    def create_side(self, groups: list[int]) -> Side:
        """Return the side that pools the groups with these indices."""
        degrees_of_freedom = np.array([self.groups[index].degrees_of_freedom for index in groups])
        return Side(groups, degrees_of_freedom / degrees_of_freedom.sum(), degrees_of_freedom.sum())

    def get_group_correlations(self, side: Side, edges: Ints) -> Floats:
        """Return the correlations as the groups of `side` × `edges`."""
        return self.correlations[np.ix_(np.array(side.groups), edges)]

    def pool_correlations(self, side: Side, edges: Ints) -> Floats:
        """Return the weighted mean correlation of each of `edges` over the groups of `side`."""
        return side.weights @ self.get_group_correlations(side, edges)

    def compute_ratio_bounds(self, first: Side, second: Side, edges: Ints) -> tuple[Floats, Floats]:
        """Return each edge's lower and upper null bound of its correlation ratio, `first` / `second`."""
        ratios = self._compute_invariant_ratios(first, second, edges)
        attenuated_ratios = ratios * self._estimate_global_attenuation(first, second)[:, None]
        all_ratios = np.vstack([ratios, attenuated_ratios])
        return all_ratios.min(axis=0) / RATIO_TOLERANCE, all_ratios.max(axis=0) * RATIO_TOLERANCE

    def estimate_excess_variances(self, first: Side, second: Side, edges: Ints) -> Floats:
        """Return, per edge, the variance that undeclared batches add to the difference of its correlations.

        This is an empirical null. Batches affect most genes and a regulator few, so their size shows in the
        bulk of a gene's differences in correlation with the reference genes. In a small panel a regulator
        may affect most genes too, so there the target's partial correlations given its regulator are used.
        """
        first_correlations = self._pool_reference_correlations(first)
        second_correlations = self._pool_reference_correlations(second)
        pairs = self.candidates.pairs[:, edges]
        # The side with the stronger correlations is scaled down by the global attenuation.
        attenuation = self._estimate_global_attenuation(first, second)[0]
        scales = np.minimum([1 / attenuation, attenuation], 1).astype(np.float32)
        sampling_variance = scales**2 @ [1 / first.degrees_of_freedom, 1 / second.degrees_of_freedom]

        def estimate_relative_excess(first_rows: Floats, second_rows: Floats) -> Floats:
            """Return each row's variance of differences beyond `sampling_variance`, as a multiple of it."""
            squared_z_scores = (scales[0] * first_rows - scales[1] * second_rows) ** 2
            squared_z_scores /= np.float32(sampling_variance)
            standard_error = np.sqrt(2 / first_rows.shape[1])
            return np.maximum(
                _estimate_inflation(squared_z_scores) - 1 - EXCESS_STANDARD_ERRORS * standard_error, 0
            )

        is_small_panel = 2 < len(first_correlations) == len(self.candidates.reference_genes)
        if is_small_panel:
            return sampling_variance * estimate_relative_excess(
                _regress_out_regulator(first_correlations, pairs),
                _regress_out_regulator(second_correlations, pairs),
            )
        gene_excess = estimate_relative_excess(first_correlations, second_correlations)
        mean_excess = gene_excess.mean()
        regulator_excess, target_excess = np.minimum(gene_excess[pairs], MAX_EXCESS_RATIO * mean_excess)
        pair_excess = np.maximum(
            np.minimum(regulator_excess, target_excess), regulator_excess * target_excess / (1 + mean_excess)
        )
        return sampling_variance * pair_excess.clip(np.median(gene_excess))

    def _compute_invariant_ratios(self, first: Side, second: Side, edges: Ints) -> Floats:
        """Return invariants × `edges`: the ratio of the correlations if that invariant is unchanged."""
        return self._predict_correlations(first, edges) / self._predict_correlations(second, edges)

    def _predict_correlations(self, side: Side, edges: Ints) -> Floats:
        """Return invariants × `edges`: the correlation on `side` if that invariant has the value 1.

        The first row is for the correlation itself. The others exist once per gain model.
        """
        regulators, targets = self.candidates.pairs[:, edges]
        # For an unexpressed regulator, predict from the edge's strongest group, so the edge tests as lost.
        groups = np.array(side.groups)[:, None]
        groups = np.where(self.is_unexpressed[groups, regulators], self._strongest_groups[edges], groups)
        regulator_sds = self._gain_corrected_sds[:, groups, regulators]  # gain models × groups × edges
        target_sds = self._gain_corrected_sds[:, groups, targets]

        by_correlation = np.ones_like(regulator_sds[:1])
        by_covariance = 1 / (regulator_sds * target_sds)
        by_slope = regulator_sds / target_sds
        by_reverse_slope = np.where(
            self.candidates.is_undirected[edges], target_sds / regulator_sds, by_slope
        )
        predictions = np.concatenate([by_correlation, by_covariance, by_slope, by_reverse_slope])
        is_measured = self._is_variable[groups, regulators] & self._is_variable[groups, targets]
        return side.weights @ np.where(is_measured, predictions, UNMEASURED_CORRELATION)

    def _estimate_global_attenuation(self, first: Side, second: Side) -> Floats:
        """Return, per invariant, the median ratio of `first` to `second` over the anchors present on both."""
        first_correlations = self.pool_correlations(first, self.anchors)
        second_correlations = self.pool_correlations(second, self.anchors)
        is_present = (
            (first_correlations * second_correlations > 0)
            & (first_correlations**2 * first.degrees_of_freedom > MIN_PRESENT_Z**2)
            & (second_correlations**2 * second.degrees_of_freedom > MIN_PRESENT_Z**2)
        )
        expected_ratios = self._compute_invariant_ratios(first, second, self.anchors[is_present])
        if is_present.sum() < max(MIN_ANCHOR_COUNT, MIN_PRESENT_ANCHOR_FRACTION * len(is_present)):
            return np.ones(len(expected_ratios))
        observed_ratios = first_correlations[is_present] / second_correlations[is_present]
        return np.exp(np.median(np.log(observed_ratios / expected_ratios), axis=1))

    def _pool_reference_correlations(self, side: Side) -> Floats:
        """Return the weighted mean correlations of genes × reference genes over the groups of `side`."""
        pooled = np.zeros(self.candidates.reference_correlations.shape[1:], np.float32)
        for group, weight in zip(side.groups, side.weights, strict=True):
            pooled += np.float32(weight) * self.candidates.reference_correlations[group]
        return pooled


def _regress_out_regulator(correlations: Floats, pairs: Ints) -> Floats:
    """Return pairs × other genes: the target's partial correlations given the regulator.

    `correlations` is genes × genes.
    """
    regulator_rows, target_rows = correlations[pairs]
    pair_correlations = correlations[pairs[0], pairs[1]][:, None]
    partial_correlations = compute_partial_correlations(
        target_rows, pair_correlations, regulator_rows, MIN_RESIDUAL_VARIANCE_PRODUCT
    )
    is_third_gene = (np.arange(len(correlations)) != pairs[..., None]).all(axis=0)
    return partial_correlations[is_third_gene].reshape(-1, len(correlations) - 2)


def _estimate_inflation(squared_z_scores: Floats) -> Floats:
    """Return each row's trimmed variance, at least 1. It starts low, so that outliers cannot raise it."""
    initial_variances = np.quantile(squared_z_scores, MIN_UNRELATED_GENE_FRACTION, axis=1, keepdims=True) / 2
    return estimate_trimmed_variance(
        squared_z_scores,
        axis=1,
        initial_variance=initial_variances,
        iteration_count=TRIMMING_ITERATION_COUNT,
        min_variance=1,
    )
