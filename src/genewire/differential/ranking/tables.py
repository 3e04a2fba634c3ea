"""The tables of a ranking, from arrays of comparisons × regulators and comparisons × genes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.formatting import format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.ranking.result import Comparison
from genewire.differential.scoring.model import MIN_DIRECTED_EFFECT, RegulatorModel
from genewire.stats.fdr import compute_q_values

LISTED_REGULATOR_COUNT = 50  # targets.tsv has this many top regulators per group, and the selected ones
LISTED_TARGET_COUNT = 25
LEADING_TARGET_COUNT = 5
WARNED_RANK = 10  # a note names the regulators up to this rank that are not expressed
# Factors of a regulator's weight in the Benjamini–Hochberg procedure. Neither depends on its targets' values.
CURATED_WEIGHT = 10.0  # for curated targets, as opposed to only predicted ones
UNEXPRESSED_WEIGHT = 0.1  # also for a gene that the table lacks, since filters remove unexpressed genes


class RankingStatistics(NamedTuple):
    """All numbers behind the tables. Each array has a row per comparison."""

    scores: Floats  # × regulators
    effects: Floats  # × regulators; NaN for an unsigned signature
    p_values: Floats  # × regulators; NaN where untested
    expressed: Floats  # × regulators: 1, 0, or NaN if unknown
    mean_expression: Floats  # × regulators
    gene_statistics: Floats  # × genes
    log2_fold_changes: Floats  # × genes
    is_curated: Bools | None = None  # per regulator: whether it has a curated regulon


def build_tables(
    model: RegulatorModel,
    comparisons: Sequence[Comparison],
    statistics: RankingStatistics,
    candidate_mask: Bools,
    max_q: float,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables of regulators and targets, as `RankingResult` describes them.

    Only the regulators in `candidate_mask` are listed.
    """
    q_values = _compute_weighted_q_values(statistics, candidate_mask)
    specificities = compute_specificities(statistics.effects)
    regulators = np.array(model.regulators, object)
    genes = np.array(model.genes, object)
    candidates = np.flatnonzero(candidate_mask)

    regulator_tables = []
    target_tables = []
    for row, comparison in enumerate(comparisons):
        order = candidates[np.argsort(-statistics.scores[row, candidates], kind="stable")]
        effects = statistics.effects[row, order]
        is_selected = q_values[row, order] <= max_q
        min_effects = np.where(is_selected, 0, MIN_DIRECTED_EFFECT)
        gene_statistics = np.nan_to_num(statistics.gene_statistics[row])
        entries = [
            _find_leading_entries(model, index, gene_statistics, effect)
            for index, effect in zip(order, effects, strict=True)
        ]
        gene_indices = model.regulator_gene_indices[order]
        target_indices = model.target_weights.indices
        columns = {
            "regulator": regulators[order],
            "group": comparison.group,
            "rank": np.arange(1, len(order) + 1),
            "score": statistics.scores[row, order].astype(float),
            "effect": effects.astype(float),
            "direction": np.select([effects >= min_effects, effects <= -min_effects], ["up", "down"], ""),
            "p_value": statistics.p_values[row, order],
            "q_value": q_values[row, order],
            "selected": is_selected,
            "specificity": specificities[row, order],
            "expressed": pd.array(statistics.expressed[row, order], "Float64").astype("boolean"),
            "mean_expression": statistics.mean_expression[row, order],
            "log2_fold_change": np.append(statistics.log2_fold_changes[row], np.nan)[gene_indices],
            "target_count": np.diff(model.target_weights.indptr)[order],
            "leading_targets": [
                ", ".join(genes[target_indices[leading[:LEADING_TARGET_COUNT]]]) for leading in entries
            ],
            "against": comparison.against,
        }
        if comparison.within:
            columns["within"] = comparison.within
        regulator_tables.append(pd.DataFrame(columns))
        listed = np.flatnonzero(is_selected | (np.arange(len(order)) < LISTED_REGULATOR_COUNT))
        entries_by_regulator = {order[index]: entries[index] for index in listed}
        target_tables.append(
            _build_target_table(
                model,
                comparison.group,
                entries_by_regulator,
                gene_statistics,
                statistics.log2_fold_changes[row],
            )
        )
    return pd.concat(regulator_tables, ignore_index=True), pd.concat(target_tables, ignore_index=True)


def _build_target_table(
    model: RegulatorModel,
    group: str,
    entries_by_regulator: dict[int, Ints],
    gene_statistics: Floats,
    log2_fold_changes: Floats,
) -> pd.DataFrame:
    """Return the rows of `RankingResult.targets` for `group`.

    `entries_by_regulator` maps a regulator's index to its result of `_find_leading_entries`.
    """
    entries = np.concatenate(list(entries_by_regulator.values()))
    regulators = np.repeat(list(entries_by_regulator), list(map(len, entries_by_regulator.values())))
    targets = model.target_weights.indices[entries]
    return pd.DataFrame(
        {
            "regulator": np.array(model.regulators, object)[regulators],
            "group": group,
            "target": np.array(model.genes, object)[targets],
            "log2_fold_change": log2_fold_changes[targets],
            "evidence": model.describe_evidence(regulators, targets),
            "statistic": gene_statistics[targets],
            "sign": np.sign(model.target_weights.data[entries]).astype(int),
        }
    )


def describe_unexpressed_regulators(regulators: pd.DataFrame) -> list[Note]:
    """Return a note that names the top regulators that are not expressed or have no values, if any."""
    top_rows = regulators[regulators["rank"] <= WARNED_RANK].sort_values("rank", kind="stable")
    names = top_rows.regulator[~top_rows.expressed.fillna(False)].unique()
    if not len(names):
        return []
    return [Note(NoteKind.TOP_REGULATORS_UNEXPRESSED, regulators=format_truncated_list(names, WARNED_RANK))]


def _compute_weighted_q_values(statistics: RankingStatistics, candidate_mask: Bools) -> Floats:
    """Return the weighted Benjamini–Hochberg q-values (comparisons × regulators), with NaN where untested.

    All comparisons form one family, so that a run with many groups selects a false regulator no more often.
    """
    is_tested = np.isfinite(statistics.p_values) & candidate_mask
    q_values = np.full(is_tested.shape, np.nan)
    if is_tested.any():
        weights = np.where(statistics.expressed == 1, 1, UNEXPRESSED_WEIGHT)
        if statistics.is_curated is not None:
            weights[:, statistics.is_curated] *= CURATED_WEIGHT
        test_weights = weights[is_tested]
        q_values[is_tested] = compute_q_values(
            statistics.p_values[is_tested], test_weights.sum() / test_weights
        )
    return np.maximum(q_values, statistics.p_values)


def compute_specificities(effects: Floats) -> Floats:
    """Return 1 minus the largest other effect in the same direction, as a fraction of each effect.

    `effects` is comparisons × regulators. The result is 1 if no other comparison moves the regulator that
    way, and 0 if one moves it at least as far.
    """
    specificities = np.empty(effects.shape)
    for row, row_effects in enumerate(effects):
        others = np.delete(effects, row, axis=0) * np.sign(row_effects)
        magnitudes = np.abs(row_effects)
        excess = np.maximum(magnitudes - others.max(axis=0, initial=0), 0)
        specificities[row] = excess / np.where(magnitudes == 0, 1, magnitudes)
    return specificities


def _find_leading_entries(model: RegulatorModel, regulator: int, statistics: Floats, effect: float) -> Ints:
    """Return the positions in `model.target_weights.data` of the targets that add most to `effect`."""
    weights = model.target_weights
    start, stop = weights.indptr[regulator : regulator + 2]
    contributions = weights.data[start:stop] * statistics[weights.indices[start:stop]]
    contributions = np.abs(contributions) if np.isnan(effect) else contributions * np.sign(effect)
    best = np.arange(len(contributions))
    if len(best) > LISTED_TARGET_COUNT:
        best = np.argpartition(-contributions, LISTED_TARGET_COUNT)[:LISTED_TARGET_COUNT]
    best = best[contributions[best] > 0]
    return start + best[np.argsort(-contributions[best], kind="stable")]
