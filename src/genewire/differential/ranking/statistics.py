"""The statistics of a ranking of expression data: tests, scores, and each regulator's own expression."""

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.core.dataset import Dataset
from genewire.differential.ranking.design import RankingDesign
from genewire.differential.ranking.pooled_expression import PooledExpression
from genewire.differential.ranking.significance import Regulons, compute_comparison_test
from genewire.differential.ranking.tables import RankingStatistics
from genewire.differential.scoring.enrichment import TargetSets
from genewire.differential.scoring.model import RegulatorModel

# Scores are fitted to perturbations. In a cell type or a trend, a regulator keeps its whole score only from
# this fraction of the largest effect.
FULL_SCORE_EFFECT_FRACTION = 0.5
_UNKNOWN_EXPRESSION_REASONS = ("no values", "missing values")  # of the reasons in `Dataset.left_out`


def compute_ranking_statistics(
    dataset: Dataset,
    design: RankingDesign,
    pooled: PooledExpression,
    model: RegulatorModel,
    regulons: Regulons,
) -> RankingStatistics:
    """Test each comparison of `design`, score its gene statistics, and add the regulators' own expression."""
    tests = [compute_comparison_test(comparison, pooled, regulons) for comparison in design.comparisons]
    gene_statistics = np.array([test.statistics for test in tests])
    effects = np.array([test.effects for test in tests])
    scores = model.scale_by_effects(model.score_signatures(gene_statistics).score, effects)
    if design.compares_cell_types:
        # A cell type is characterized by its active regulators, and not by those of the other types.
        scores = scores * _compute_relative_effects(effects)
    elif design.is_trend:
        scores = scores * _compute_relative_effects(np.abs(effects))
    expressed, mean_expression = _compute_regulator_expression(dataset, design, pooled, model, effects)
    log2_fold_changes = np.array([test.log2_fold_changes for test in tests])
    if pooled.is_standardized:
        log2_fold_changes[:] = np.nan
        mean_expression[:] = np.nan
    is_curated = None if regulons.curated_weights is None else TargetSets(regulons.curated_weights).is_scored
    return RankingStatistics(
        scores=scores,
        effects=effects,
        p_values=np.array([test.p_values for test in tests]),
        expressed=expressed,
        mean_expression=mean_expression,
        gene_statistics=gene_statistics,
        log2_fold_changes=log2_fold_changes,
        is_curated=is_curated,
    )


def _compute_relative_effects(effects: Floats) -> Floats:
    """Return `effects` in units of FULL_SCORE_EFFECT_FRACTION of each row's largest, clipped to ±1."""
    full_effects = FULL_SCORE_EFFECT_FRACTION * np.abs(effects.max(axis=1, keepdims=True))
    return np.clip(effects / np.maximum(full_effects, 1), -1, 1)


def _compute_regulator_expression(
    dataset: Dataset, design: RankingDesign, pooled: PooledExpression, model: RegulatorModel, effects: Floats
) -> tuple[Floats, Floats]:
    """Return `expressed` and `mean_expression` of `RankingStatistics`, each comparisons × regulators."""
    gene_indices = model.regulator_gene_indices
    filtered_genes = [
        gene for gene, reason in dataset.left_out.items() if reason not in _UNKNOWN_EXPRESSION_REASONS
    ]
    defaults = np.where(model.find_regulator_indices(filtered_genes) >= 0, 0, np.nan)

    def select_regulators(values: Floats | Bools) -> Floats:
        return np.where(gene_indices >= 0, values[gene_indices], defaults)

    expressed = []
    mean_expression = []
    for comparison, row_effects in zip(design.comparisons, effects, strict=True):
        units = pooled.merge(comparison.units)
        in_group = select_regulators(units.find_expressed_genes(comparison.is_in_group))
        in_baseline = select_regulators(units.find_expressed_genes(~comparison.is_in_group))
        is_marker = (row_effects > 0) & design.compares_cell_types
        expressed.append(np.where(is_marker, in_group, np.maximum(in_group, in_baseline)))
        mean_expression.append(
            select_regulators(units.compute_mean_expression(comparison.is_in_group | design.is_trend))
        )
    return np.array(expressed), np.array(mean_expression)
