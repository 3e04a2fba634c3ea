"""The p-value of each edge against the interval null hypothesis of null_model.py.

An edge whose ratio of correlations lies within the null range has the p-value 1. Any other is tested against
the nearer bound of the range, by a likelihood ratio test for two bivariate normal correlations. The statistic
is deflated for heavy tails, undeclared batches and errors of the bound. If the samples have units (donors or
replicates), the edge must also pass Welch's t-test with cluster-robust variances.

An array of shape 2 × edges has a row for the tested group, and one for the baseline that it is compared with.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from genewire._util.arrays import Bools, Floats, Ints
from genewire.differential.group_expression import InfluenceMoments
from genewire.differential.null_model import Side, UnchangedNetworkNull

MIN_SCREENING_Z = 1.5  # a difference of fewer standard errors gets the p-value 1 without a test
BOUND_LOG_STANDARD_ERROR = 0.08  # of the null ratio, which is itself estimated
MAX_CORRELATION = 0.995
LIKELIHOOD_GRID = np.linspace(0, 1, 33)[:, None]  # from one side's estimate to the other's
MIN_DEGREES_OF_FREEDOM = 0.5
MIN_NORMAL_VARIANCE = 1e-4
# An edge's between-unit variance is shrunk towards that of the anchor edges, with this many degrees of
# freedom if there are `FULL_PRIOR_ANCHOR_COUNT` anchors, and proportionally fewer below that.
PRIOR_DEGREES_OF_FREEDOM = 3
FULL_PRIOR_ANCHOR_COUNT = 50
EPSILON = 1e-30


class NullBound(NamedTuple):
    """The nearer bound of each edge's null range, as a line in the plane of its two correlations."""

    distances: Floats  # per edge: signed, from the observed correlations to the line; 0 within the range
    directions: Floats  # 2 × edges: the line's unit vector, whose ratio is the bound


def find_nearer_bound(null: UnchangedNetworkNull, first: Side, second: Side, edges: Ints) -> NullBound:
    """Return the bound that is fewer standard errors from the correlations of `edges` on the two sides."""
    angles = np.arctan(null.compute_ratio_bounds(first, second, edges))  # 2 bounds × edges
    cosines = np.cos(angles)
    sines = np.sin(angles)
    distances = cosines * null.pool_correlations(first, edges) - sines * null.pool_correlations(second, edges)
    variances = cosines**2 / first.degrees_of_freedom + sines**2 / second.degrees_of_freedom
    nearer = (np.argmin(distances**2 / variances, axis=0), np.arange(len(edges)))
    is_outside = distances[0] * distances[1] > 0
    return NullBound(np.where(is_outside, distances[nearer], 0), np.array([sines[nearer], cosines[nearer]]))


def fit_null_correlations(
    observed: Floats, directions: Floats, degrees_of_freedom: Floats
) -> tuple[Floats, Floats]:
    """Return the maximum likelihood correlations under the null ratio, by a grid search, and their deviance.

    Args:
        observed: The sample correlations, 2 × edges.
        directions: 2 × edges. An edge's two true correlations are constrained to a multiple of its column.
        degrees_of_freedom: Of each side, 2 × edges or 2 × 1.

    Returns:
        The correlations (2 × edges), and twice the log likelihood ratio of each edge.
    """
    max_multiples = MAX_CORRELATION / directions.max(axis=0)
    side_multiples = (observed / np.maximum(directions, EPSILON)).clip(-max_multiples, max_multiples)
    multiples = side_multiples[0] + LIKELIHOOD_GRID * (side_multiples[1] - side_multiples[0])
    fitted = multiples[:, None] * directions  # grid × 2 × edges
    likelihood_ratios = (1 - fitted * observed) ** 2 / (1 - fitted**2) / (1 - observed**2)
    deviances = np.sum(degrees_of_freedom * np.log(likelihood_ratios), axis=1)
    best_indices = deviances.argmin(axis=0)
    return fitted[best_indices, :, np.arange(len(best_indices))].T, deviances.min(axis=0).clip(0)


class GroupComparison:
    """The test of one group against a baseline of one or more other groups.

    Attributes:
        sides: The group and the baseline.
        correlations: 2 × candidates.
        degrees_of_freedom: 2 × 1.
        edges: The indices of the candidates that may differ. All others have the p-value 1.
    """

    def __init__(self, null: UnchangedNetworkNull, group: int, baseline_groups: list[int]) -> None:
        self.null = null
        self.sides = (null.create_side([group]), null.create_side(baseline_groups))
        edges = np.arange(null.correlations.shape[1])
        self.correlations = np.array([null.pool_correlations(side, edges) for side in self.sides])
        self.degrees_of_freedom = np.array([[side.degrees_of_freedom] for side in self.sides])

        max_squares = np.max(self.correlations**2, axis=0)
        standard_errors = (1 - max_squares) * np.sqrt(np.sum(1 / self.degrees_of_freedom))
        edges = edges[np.ptp(self.correlations, axis=0) > MIN_SCREENING_Z * standard_errors]
        edges = edges[find_nearer_bound(null, *self.sides, edges).distances != 0]
        self.edges = edges[self._is_different_from_majority(edges)]

    def compute_p_values(self, moment_edges: Ints, moments: Sequence[InfluenceMoments]) -> Floats:
        """Return a two-sided p-value per candidate.

        Args:
            moment_edges: Ascending candidate indices, which include `edges` and the null model's anchors.
            moments: Per group of the contrast, the moments of `moment_edges`.
        """

        def select_moments(edges: Ints) -> list[InfluenceMoments]:
            return [group_moments.select_pairs(moment_edges.searchsorted(edges)) for group_moments in moments]

        bound = find_nearer_bound(self.null, *self.sides, self.edges)
        edge_moments = select_moments(self.edges)
        edge_p_values, null_correlations = self._apply_likelihood_ratio_test(bound.directions, edge_moments)
        if self.null.groups[0].group.units is not None:
            anchor_moments = select_moments(self.null.anchors)
            unit_p_values = self._apply_welch_test(bound, null_correlations, edge_moments, anchor_moments)
            edge_p_values = np.maximum(edge_p_values, unit_p_values)
        p_values = np.ones(self.correlations.shape[1])
        p_values[self.edges] = edge_p_values
        return p_values

    def _is_different_from_majority(self, edges: Ints) -> Bools:
        """Return whether the group differs from most baseline groups, and not only from their mean."""
        group, baseline = self.sides
        group_correlations, baseline_correlations = self.correlations[:, edges]
        is_outside_range = np.array(
            [
                find_nearer_bound(self.null, group, self.null.create_side([index]), edges).distances != 0
                for index in baseline.groups
            ]
        )
        differences = group_correlations - self.null.get_group_correlations(baseline, edges)
        has_same_sign = differences * (group_correlations - baseline_correlations) > 0
        return np.mean(is_outside_range & has_same_sign, axis=0) > 0.5

    def _apply_likelihood_ratio_test(
        self, directions: Floats, moments: Sequence[InfluenceMoments]
    ) -> tuple[Floats, Floats]:
        """Return the p-value of each of `edges`, and its correlations under the null (2 × edges)."""
        observed = self.correlations[:, self.edges].clip(-MAX_CORRELATION, MAX_CORRELATION)
        null_correlations = fit_null_correlations(observed, directions, self.degrees_of_freedom)[0]
        # With skewed values, a correlation that is low by chance looks precise too, so take the larger side.
        side_inflations = [
            self._estimate_tail_inflation(side, correlations, moments)
            for side, correlations in zip(self.sides, null_correlations, strict=True)
        ]
        tail_inflation = np.max(side_inflations, axis=0).clip(1)
        degrees_of_freedom = np.maximum(self.degrees_of_freedom / tail_inflation - 1, MIN_DEGREES_OF_FREEDOM)
        null_correlations, deviances = fit_null_correlations(observed, directions, degrees_of_freedom)

        # These are variances of the distance from the bound, whose normal vector swaps the two directions.
        normal_components = directions[::-1]
        sampling_variances = np.sum(
            (normal_components * (1 - null_correlations**2)) ** 2 / degrees_of_freedom, axis=0
        )
        # A batch may lie on either side, so the larger component applies.
        batch_variances = self.null.estimate_excess_variances(*self.sides, self.edges)
        batch_variances = batch_variances * directions.max(axis=0) ** 2
        bound_variances = (BOUND_LOG_STANDARD_ERROR * normal_components[0] * null_correlations[0]) ** 2
        # Heavy tails raise the batch estimate too, so they are not counted twice.
        variances = np.maximum(sampling_variances, sampling_variances / tail_inflation + batch_variances)
        z_scores = np.sqrt(deviances * sampling_variances / (variances + bound_variances))
        return 2 * ndtr(-z_scores), null_correlations

    def _estimate_tail_inflation(
        self, side: Side, null_correlations: Floats, moments: Sequence[InfluenceMoments]
    ) -> Floats:
        """Return, per edge, the sandwich variance on `side` divided by its value for normal data.

        Outliers and rarely detected genes raise it above 1.
        """
        observed = self.null.get_group_correlations(side, self.edges)
        # The mean squared influence of bivariate normal samples with the `observed` correlation.
        normal_variances = (
            1 + 2 * observed**2 - 6 * null_correlations * observed + null_correlations**2 * (2 + observed**2)
        )
        sandwich_variances = np.array(
            [moments[group].compute_variances(null_correlations) for group in side.groups]
        )
        ratios = sandwich_variances / np.maximum(normal_variances, MIN_NORMAL_VARIANCE)
        return side.degrees_of_freedom * side.weights**2 @ ratios

    def _apply_welch_test(
        self,
        bound: NullBound,
        null_correlations: Floats,
        edge_moments: Sequence[InfluenceMoments],
        anchor_moments: Sequence[InfluenceMoments],
    ) -> Floats:
        """Return the p-values of the distances from `bound`, with units as the independent observations."""
        side_variances = np.empty(null_correlations.shape)
        side_degrees_of_freedom = np.empty((2, 1))
        for index, side in enumerate(self.sides):
            side_variances[index], side_degrees_of_freedom[index] = self._estimate_cluster_variances(
                side, null_correlations[index], edge_moments, anchor_moments
            )
        components = bound.directions[::-1] ** 2 * side_variances + EPSILON
        variances = components.sum(axis=0)
        # The Welch-Satterthwaite equation.
        degrees_of_freedom = variances**2 / np.sum(components**2 / side_degrees_of_freedom, axis=0)
        return 2 * stdtr(degrees_of_freedom, -np.abs(bound.distances) / np.sqrt(variances))

    def _estimate_cluster_variances(
        self,
        side: Side,
        null_correlations: Floats,
        edge_moments: Sequence[InfluenceMoments],
        anchor_moments: Sequence[InfluenceMoments],
    ) -> tuple[Floats, float]:
        """Return each edge's cluster-robust variance on `side`, and the degrees of freedom.

        It is the variance for independent samples, plus a moderated between-unit variance. The prior of the
        latter is proportional to the squared correlation, by the factor that the anchor edges show.
        """
        anchors = self.null.anchors
        prior_degrees_of_freedom = PRIOR_DEGREES_OF_FREEDOM * min(len(anchors) / FULL_PRIOR_ANCHOR_COUNT, 1)
        within_variances = []
        between_deviations = []
        degrees_of_freedom = 1.0
        for group in side.groups:
            anchor_correlations = self.null.correlations[group, anchors]
            anchor_within = anchor_moments[group].compute_variances(anchor_correlations)
            anchor_between = np.sum(anchor_moments[group].cluster_variances - anchor_within)
            prior_factor = max(anchor_between / (anchor_correlations @ anchor_correlations + EPSILON), 0)

            within = edge_moments[group].compute_variances(self.null.correlations[group, self.edges]).clip(0)
            between = edge_moments[group].cluster_variances - within
            unit_degrees_of_freedom = max(self.null.groups[group].effective_unit_count - 1, 1)
            total_degrees_of_freedom = unit_degrees_of_freedom + prior_degrees_of_freedom
            moderated_between = (
                unit_degrees_of_freedom * between
                + prior_degrees_of_freedom * prior_factor * null_correlations**2
            ) / total_degrees_of_freedom
            within_variances.append(within)
            between_deviations.append(np.sqrt(moderated_between.clip(0)))
            degrees_of_freedom = max(degrees_of_freedom, total_degrees_of_freedom)
        # Groups may have the same donors, so their between-unit errors add as if perfectly correlated.
        variances = side.weights**2 @ within_variances + (side.weights @ between_deviations) ** 2
        return variances, degrees_of_freedom
