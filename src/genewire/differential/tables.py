"""The tables of a contrast: its edges, its regulators and its groups. A strength is a correlation."""

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints
from genewire.core.dataset import Dataset
from genewire.differential.design import ContrastDesign
from genewire.differential.indirect import NO_INTERMEDIATE, find_intermediate_genes
from genewire.differential.null_model import MIN_PRESENT_Z, UnchangedNetworkNull

MAX_ABSENT_RATIO = 1 / 3  # of the weaker strength to the stronger; below it, an edge is lost or gained
MAX_LISTED_ROW_COUNT = 100_000  # unless more are significant
STRENGTH_COLUMN_PREFIX = "strength_in_"
POOLED_BASELINE_LABEL = "the others"
CHANGE_TYPES = ("lost", "weaker", "reversed", "stronger", "gained")


def build_edge_table(
    dataset: Dataset,
    design: ContrastDesign,
    null: UnchangedNetworkNull,
    correlations: Floats,
    p_values: Floats,
    q_values: Floats,
    max_q: float,
) -> pd.DataFrame:
    """Return a row per edge and comparison: the selected ones first, and otherwise by q-value.

    Args:
        dataset: The data, for its gene names.
        design: The groups and comparisons.
        null: The candidates, with their correlations in every group.
        correlations: 2 × comparisons × candidates: in the tested group, and in its baseline.
        p_values: Comparisons × candidates.
        q_values: Comparisons × candidates.
        max_q: The largest q-value of a selected edge.
    """
    differences = np.abs(correlations[0] - correlations[1])
    order = np.lexsort((-differences.ravel(), p_values.ravel(), q_values.ravel()))
    row_count = max(MAX_LISTED_ROW_COUNT, np.sum(q_values <= max_q))
    comparisons, edges = np.unravel_index(order[:row_count], q_values.shape)
    row_q_values = q_values[comparisons, edges]
    is_significant = row_q_values <= max_q
    row_groups, strengths, baseline_strengths = _orient_rows(
        design, comparisons, correlations[:, comparisons, edges]
    )

    # These masks are groups × rows.
    group_indices = np.arange(len(design.groups))[:, None]
    is_tested_group = group_indices == row_groups
    is_baseline = ~is_tested_group
    if design.control_indices is not None:
        is_baseline = group_indices == np.array(design.control_indices)[row_groups]
    is_weaker = np.abs(strengths) < np.abs(baseline_strengths)
    is_stronger_side = np.where(is_weaker, is_baseline, is_tested_group)
    is_weaker_side = np.where(is_weaker, is_tested_group, is_baseline)

    via = _find_row_intermediates(null, edges, is_stronger_side, is_significant, dataset.regulator_indices)
    degrees_of_freedom = np.array([group.degrees_of_freedom for group in null.groups])
    noise_levels = MIN_PRESENT_Z / np.sqrt(degrees_of_freedom @ is_weaker_side)
    regulators, targets = null.candidates.pairs[:, edges]
    is_prior_edge = null.candidates.is_prior_edge[edges]
    group_names = np.array([group.name for group in design.groups], object)
    gene_names = np.array(dataset.genes, object)
    has_single_baseline = is_baseline.sum(axis=0) == 1
    columns = {
        "regulator": gene_names[regulators],
        "target": gene_names[targets],
        "group": group_names[row_groups],
        "against": np.where(
            has_single_baseline, group_names[is_baseline.argmax(axis=0)], POOLED_BASELINE_LABEL
        ),
        "change": _classify_changes(strengths, baseline_strengths, noise_levels),
        "strength": strengths,
        "strength_against": baseline_strengths,
        "q_value": row_q_values,
        "selected": is_significant & (via == NO_INTERMEDIATE),
        "via": np.array([*dataset.genes, None], object)[via],  # NO_INTERMEDIATE indexes the last entry
        "regulator_off": np.all(null.is_unexpressed[:, regulators], axis=0, where=is_weaker_side),
        "directed": ~np.isin(targets, dataset.regulator_indices) | is_prior_edge,
    }
    if dataset.prior is not None:
        columns["known"] = is_prior_edge
    for name, group_correlations in zip(group_names, null.correlations, strict=True):
        columns[STRENGTH_COLUMN_PREFIX + name] = group_correlations[edges]
    return pd.DataFrame(columns).sort_values("selected", ascending=False, kind="stable", ignore_index=True)


def _orient_rows(
    design: ContrastDesign, comparisons: Ints, correlations: Floats
) -> tuple[Ints, Floats, Floats]:
    """Return the index of the group that each row is reported for, its strength there, and the baseline's.

    `comparisons` has each row's index in `design.comparisons`, and `correlations` is 2 sides × rows.
    """
    groups = np.array([group for group, _ in design.comparisons])[comparisons]
    if design.control is None and len(design.groups) == 2:
        # The only comparison is of group 1 with group 0. Each row is reported for its weaker group.
        should_swap = np.abs(correlations[0]) > np.abs(correlations[1])
        groups = np.where(should_swap, 0, groups)
        correlations = np.where(should_swap, correlations[::-1], correlations)
    return groups, correlations[0], correlations[1]


def _find_row_intermediates(
    null: UnchangedNetworkNull, edges: Ints, is_stronger_side: Bools, is_significant: Bools, regulators: Ints
) -> Ints:
    """Return each significant row's intermediate gene, from its stronger side's group with the largest z."""
    degrees_of_freedom = np.array([group.degrees_of_freedom for group in null.groups])
    z_scores = np.abs(null.correlations[:, edges]) * np.sqrt(degrees_of_freedom[:, None])
    best_groups = np.where(is_stronger_side, z_scores, -1).argmax(axis=0)
    intermediates = np.full(len(edges), NO_INTERMEDIATE)
    for index, group in enumerate(null.groups):
        rows = np.flatnonzero(is_significant & (best_groups == index))
        intermediates[rows] = find_intermediate_genes(
            group, null.candidates.pairs, null.correlations[index], edges[rows], regulators
        )
    return intermediates


def _classify_changes(strengths: Floats, baseline_strengths: Floats, noise_levels: Floats) -> np.ndarray:
    """Return one of `CHANGE_TYPES` per row. Below its noise level, the weaker side has no edge."""
    is_weaker = np.abs(strengths) < np.abs(baseline_strengths)
    smaller, larger = np.sort(np.abs([strengths, baseline_strengths]), axis=0)
    is_absent = smaller < np.maximum(MAX_ABSENT_RATIO * larger, noise_levels)
    conditions = [is_absent & is_weaker, is_absent, strengths * baseline_strengths < 0, is_weaker]
    return np.select(conditions, ["lost", "gained", "reversed", "weaker"], "stronger")


def build_regulator_table(
    edges: pd.DataFrame, dataset: Dataset, design: ContrastDesign, pairs: Ints, q_values: Floats
) -> pd.DataFrame:
    """Return a row per regulator and group with a selected edge, in descending order of their number.

    A row has the counts of edges by type of change, the regulator's `q_value`, and its `effect`: the mean
    absolute change in the strength of those edges.

    Args:
        edges: From `build_edge_table`.
        dataset: The data, for its gene names.
        design: The groups and comparisons.
        pairs: The tested edges, as 2 × candidates gene indices.
        q_values: Of each regulator, as comparisons × genes.
    """
    selected = edges[edges.selected]
    indicators = selected.assign(selected=1, **{change: selected.change == change for change in CHANGE_TYPES})
    counts = indicators.groupby(["regulator", "group"], as_index=False)[["selected", *CHANGE_TYPES]].sum()
    tested_counts = pd.Series(np.bincount(pairs[0], minlength=len(dataset.genes)), dataset.genes)
    counts.insert(2, "tested", tested_counts[counts.regulator].to_numpy())
    # Of two groups without a control, both belong to the only comparison.
    comparison_by_group = {group.name: 0 for group in design.groups}
    comparison_by_group |= {
        design.groups[group].name: index for index, (group, _) in enumerate(design.comparisons)
    }
    gene_indices = pd.Index(dataset.genes).get_indexer(pd.Index(counts.regulator))
    counts["q_value"] = q_values[counts.group.map(comparison_by_group).to_numpy(int), gene_indices]
    changes = (selected.strength - selected.strength_against).abs()
    counts["effect"] = changes.groupby([selected.regulator, selected.group]).mean().to_numpy()
    return counts.sort_values("selected", ascending=False, kind="stable", ignore_index=True)


def build_group_table(
    edges: pd.DataFrame, design: ContrastDesign, null: UnchangedNetworkNull
) -> pd.DataFrame:
    """Return each group's size, the median strength of the anchor edges, and its count of selected edges."""
    names = [group.name for group in design.groups]
    anchor_strengths = np.abs(null.correlations[:, null.anchors])
    return pd.DataFrame(
        {
            "group": names,
            "samples": [len(group.rows) for group in design.groups],
            "units": [group.unit_count for group in design.groups],
            "usual_strength": np.median(anchor_strengths, axis=1) if anchor_strengths.size else np.nan,
            "selected": edges[edges.selected].group.value_counts().reindex(names, fill_value=0).to_numpy(),
        }
    )
