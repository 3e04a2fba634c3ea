"""The gene statistics of one comparison, and the two tests that a regulator must pass.

Counts are normalized and logged, and each sample's trend over the genes' mean levels is removed, so that
depth does not look like activity. Each gene gets a moderated t value, as in limma, from a linear model with
the donors and covariates. A regulator's p-value is the larger of two:

1. Do its targets change more than other genes? This is decoupler's ULM, which assumes independent genes.
2. Does its activity, a weighted sum of its targets in each replicate, differ between the groups? This allows
   for genes that move together.

With an organism, both run on its curated targets and on all its targets, with Bonferroni's correction.
The q-values are weighted Benjamini–Hochberg's over all groups together. Curated targets multiply a
regulator's weight by 10, and a gene that is unexpressed or unmeasured divides it by 10.
"""

from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire._util.errors import GenewireError
from genewire.differential.ranking.design import ComparisonDesign
from genewire.differential.ranking.pooled_expression import PooledExpression
from genewire.differential.scoring.enrichment import MIN_TARGET_COUNT, TargetSets
from genewire.stats.linear_model import Term, build_trend_basis, compute_moderated_t
from genewire.stats.standardize import standardize_rows
from genewire.stats.variance import estimate_robust_sd, fit_variance_prior

# Regulons overlap, so their variances are not the independent evidence that empirical Bayes assumes. With 10,
# more knock-outs in three donors were selected, but so was a regulator in 4% of runs without a difference.
MAX_ACTIVITY_PRIOR_DEGREES_OF_FREEDOM = 4.0
MIN_EMPIRICAL_NULL_REGULATOR_COUNT = 100


class Regulons(NamedTuple):
    """The signed target weights that are tested, as CSR arrays of regulators × genes."""

    weights: Any
    curated_weights: Any = None  # with an organism: only CollecTRI and the user's network
    is_inferred: bool = False


class ComparisonTest(NamedTuple):
    """The results of one comparison."""

    statistics: Floats  # per gene: the moderated t value, or 0 if the gene was not testable
    log2_fold_changes: Floats  # per gene; in a trend, from the lowest to the highest number
    effects: Floats  # per regulator: the ULM t value of its target weights
    p_values: Floats  # per regulator; NaN without enough replicates or testable targets


def compute_comparison_test(
    design: ComparisonDesign, pooled: PooledExpression, regulons: Regulons
) -> ComparisonTest:
    """Return the statistics of the genes, and the effects and p-values of the regulators.

    A p-value is the larger of two (an intersection-union test). The competitive test asks whether the targets
    change more than other genes, and assumes independent genes. The test over replicates asks whether the
    regulator's activity differs by more than it does between replicates, and so allows for correlated genes.

    With curated weights, a regulator is tested on both of its regulons, with Bonferroni's correction. If the
    weights were inferred from these samples, the ordinary t-test must reject too: it remains exact for
    weights that ignore the groups (Läuter's spherical tests), whereas the moderated one guards against a
    residual variance that the fit has made small.
    """
    units = pooled.merge(design.units)
    expression = units.compute_log_expression()
    is_testable = units.find_testable_genes(expression)
    if is_testable.sum() <= MIN_TARGET_COUNT:
        raise GenewireError(
            f"{design.comparison.group} has {is_testable.sum()} genes that vary and have enough reads; "
            "merge it with another group, or remove its samples"
        )
    normalized, trend_basis = _remove_intensity_trend(expression[:, is_testable])
    statistics = np.zeros(len(is_testable))
    statistics[is_testable] = compute_moderated_t(design.term, normalized, trend_basis).t_values
    predictor = design.term.predictor
    log2_fold_changes = predictor @ expression / (predictor @ predictor)

    standardized = _expand_to_all_genes(standardize_rows(statistics[None, is_testable]), is_testable)
    targets = TargetSets(regulons.weights, is_testable)
    effects = targets.compute_t_values(standardized)[0]
    p_values = np.full(len(effects), np.nan)
    if not design.comparison.is_tested:
        return ComparisonTest(statistics, log2_fold_changes, effects, p_values)
    scaled = _expand_to_all_genes(_scale_genes(design.term, normalized, trend_basis), is_testable)

    def compute_p_values(tested_targets: TargetSets, z_scores: Floats) -> Floats:
        return _compute_joint_p_values(
            design.term, scaled, tested_targets, z_scores, effects, regulons.is_inferred
        )

    if regulons.curated_weights is None:
        return ComparisonTest(statistics, log2_fold_changes, effects, compute_p_values(targets, effects))
    combined_p_values = compute_p_values(targets, effects / _estimate_null_scale(effects[targets.is_scored]))
    curated = TargetSets(regulons.curated_weights, is_testable)
    curated_p_values = compute_p_values(curated, curated.compute_t_values(standardized)[0])
    bonferroni_p_values = np.fmin(combined_p_values, curated_p_values) * (1 + curated.is_scored)
    return ComparisonTest(statistics, log2_fold_changes, effects, np.minimum(bonferroni_p_values, 1))


def _compute_joint_p_values(
    term: Term, scaled: Floats, targets: TargetSets, z_scores: Floats, effects: Floats, is_inferred: bool
) -> Floats:
    """Return each regulator's larger p-value of the competitive test and the test over replicates.

    It is 1 if the two tests and the effect disagree in direction, and NaN for a regulator that is not scored.

    Args:
        term: The tested term.
        scaled: Units × genes, from `_scale_genes`.
        targets: The regulons to test.
        z_scores: Per regulator, the statistic of the competitive test on `targets`.
        effects: Per regulator, the effect that the tables report.
        is_inferred: Whether `targets` were inferred from these samples.
    """
    from scipy.special import ndtr

    p_values = np.full(len(effects), np.nan)
    is_scored = targets.is_scored
    if not is_scored.any():
        return p_values
    activities = targets.correlate(scaled)[:, is_scored].astype(float)
    test = compute_moderated_t(term, activities, None, MAX_ACTIVITY_PRIOR_DEGREES_OF_FREEDOM)
    replicate_p_values = test.p_values
    if is_inferred:
        ordinary_p_values = compute_moderated_t(term, activities, None, 0).p_values
        replicate_p_values = np.maximum(replicate_p_values, ordinary_p_values)
    z_scores = z_scores[is_scored]
    competitive_p_values = 2 * ndtr(-np.abs(z_scores))
    has_one_direction = (test.t_values * z_scores > 0) & (effects[is_scored] * z_scores > 0)
    p_values[is_scored] = np.where(has_one_direction, np.maximum(replicate_p_values, competitive_p_values), 1)
    return p_values


def compute_pool_activities(pooled: PooledExpression, weights: Any) -> Floats:
    """Return the activity of each regulator in each pool (pools × regulators), on one scale for display."""
    expression = pooled.compute_log_expression()
    is_testable = pooled.find_testable_genes(expression)
    normalized, trend_basis = _remove_intensity_trend(expression[:, is_testable])
    term = Term.from_design(np.zeros(len(expression)), np.empty((len(expression), 0)))
    scaled = _expand_to_all_genes(_scale_genes(term, normalized, trend_basis), is_testable)
    return TargetSets(weights, is_testable).correlate(scaled)


def _estimate_null_scale(effects: Floats) -> float:
    """Return the robust standard deviation of `effects` about 0, and at least 1 (an empirical null).

    Large regulons from co-expression all follow any global change, which inflates their ULM t values.
    """
    if len(effects) < MIN_EMPIRICAL_NULL_REGULATOR_COUNT:
        return 1.0
    return max(estimate_robust_sd(np.concatenate([effects, -effects])), 1.0)


def _remove_intensity_trend(expression: Floats) -> tuple[Floats, Floats]:
    """Return the centred `expression` without each unit's trend over the genes' means, and the trend basis.

    Low depth lowers the log counts of weakly expressed genes, and known targets are mostly highly expressed.
    Without this step, which resembles loess normalization, depth would look like activity.
    """
    means = expression.mean(axis=0)
    trend_basis = build_trend_basis(means)
    deviations = expression - means
    return deviations - deviations @ trend_basis @ trend_basis.T, trend_basis


def _scale_genes(term: Term, normalized: Floats, trend_basis: Floats) -> Floats:
    """Return units × genes without the nuisance terms, with each unit centred. Its weighted sum is activity.

    Genes are scaled by their total variance, which does not depend on the tested term.
    """
    residuals = term.remove_nuisance(normalized)
    degrees_of_freedom = term.degrees_of_freedom + 1
    variances = np.sum(residuals**2, axis=0) / degrees_of_freedom
    prior = fit_variance_prior(variances, degrees_of_freedom, trend_basis)
    variances, _ = prior.moderate_variances(variances, degrees_of_freedom)
    scaled = residuals / np.sqrt(variances)
    return scaled - scaled.mean(axis=1, keepdims=True)


def _expand_to_all_genes(values: Floats, gene_mask: Bools) -> Floats:
    """Return `values` in the columns `gene_mask` of a matrix of zeros, in single precision."""
    expanded = np.zeros((len(values), len(gene_mask)), np.float32)
    expanded[:, gene_mask] = values
    return expanded
