"""Select and serialize the regulons that a page embeds: each regulator's targets and activity."""

from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire.analysis.assessment import Assessment
from genewire.analysis.sample_groups import Grouping
from genewire.core.dataset import Dataset
from genewire.core.edge_table import ENDPOINT_COLUMNS, mirror_undirected_edges
from genewire.inference.activities import compute_activity_from_edges
from genewire.preprocessing.options import MIN_TARGETS
from genewire.report.edge_counts import STATUS_COUNT_TITLES, count_edges_by_status
from genewire.report.expression_data import (
    MIN_PLOTTED_SAMPLE_COUNT,
    describe_omitted_groupings,
    find_displayed_groupings,
    select_plotted_samples,
)
from genewire.report.json_values import to_json_values

MAX_EMBEDDED_TARGET_COUNT = 100_000
UNSELECTED_TARGETS_PER_REGULATOR = 20  # the most probable new targets that were not selected
MAX_EMBEDDED_ACTIVITY_COUNT = 400_000  # regulators × samples; the group statistics have the same limit
MAX_COMPUTED_ACTIVITY_COUNT = 50_000_000


def build_target_table(assessment: Assessment) -> pd.DataFrame:
    """Return the edges of each regulon with their `weight`, then its best unselected edges with NaN.

    `rank` is the 1-based rank in `analysis.edges`, or 0 for an edge of the prior that was not analysed.
    """
    members = assessment.build_regulons().rename(columns={"source": "regulator"})
    edges = assessment.edges.filter([*ENDPOINT_COLUMNS, "directed", "known", "selected", "in_reference"])
    if not assessment.calibrated:  # a rejected prior has no part in the regulons
        edges = edges[edges.selected].drop(columns="known", errors="ignore")
    edges = mirror_undirected_edges(edges, assessment.regulators)
    edges = edges[edges.regulator.isin(members.regulator)].assign(rank=lambda rows: rows.index + 1)
    table = members.merge(edges, how="left", on=ENDPOINT_COLUMNS).fillna({"rank": 0, "known": True})
    if assessment.calibrated:
        table = pd.concat(
            [
                table,
                edges[~edges.known & ~edges.selected]
                .groupby("regulator")
                .head(UNSELECTED_TARGETS_PER_REGULATOR),
            ]
        )
    dtypes = {"rank": int} | ({"known": bool} if "known" in table else {})
    return table.astype(dtypes).reset_index(drop=True)


def select_embedded_targets(table: pd.DataFrame) -> pd.DataFrame:
    """Limit `table` to MAX_EMBEDDED_TARGET_COUNT rows, truncating the longest lists of targets first.

    A regulator's known targets and its new targets count as separate lists.
    """
    indices_within_regulon = table.groupby(list(table.filter(["regulator", "known"]))).cumcount()
    return table.loc[indices_within_regulon.nsmallest(MAX_EMBEDDED_TARGET_COUNT).index.sort_values()]


def serialize_regulons(
    table: pd.DataFrame, embedded_targets: pd.DataFrame, dataset: Dataset
) -> dict[str, Any]:
    """Return the JSON data that `regulons.js` reads, with regulators in descending order of size.

    `table` comes from `build_target_table`, and `embedded_targets` is the subset of it to embed.
    """
    members = table.dropna(subset="weight")
    sizes = members.regulator.value_counts()
    regulons = members.groupby("regulator")
    target_indices, genes = pd.factorize(embedded_targets.target)
    return {
        "regulators": [
            {"regulator": name, "size": size, **count_edges_by_status(regulons.get_group(name))}
            for name, size in sizes.items()
        ],
        "count_titles": STATUS_COUNT_TITLES,
        "genes": genes.tolist(),
        "regulator_indices": sizes.index.get_indexer(pd.Index(embedded_targets.regulator)).tolist(),
        "target_indices": target_indices.tolist(),
        "rank": embedded_targets["rank"].tolist(),
        "weight": to_json_values(embedded_targets.weight),
        "is_complete": bool(embedded_targets.weight.count() == len(members)),
        "min_targets": MIN_TARGETS,
        "activity": _serialize_activity(members, sizes.index, dataset),
    }


def _serialize_activity(
    members: pd.DataFrame, regulators: pd.Index, dataset: Dataset
) -> dict[str, Any] | None:
    """Return the activity of the first `regulators` in hundredths, or None if no regulon is large enough.

    Group statistics use all samples, including those that are not plotted.
    """
    sample_count = dataset.size.sample_count
    regulators = regulators[
        : min(
            MAX_EMBEDDED_ACTIVITY_COUNT // MIN_PLOTTED_SAMPLE_COUNT,
            MAX_COMPUTED_ACTIVITY_COUNT // sample_count,
        )
    ]
    edges = members[members.regulator.isin(regulators)]
    try:
        activity = compute_activity_from_edges(
            dataset, edges[ENDPOINT_COLUMNS].assign(score=edges.weight.abs(), sign=np.sign(edges.weight))
        ).table
    except GenewireError:  # no regulon is large enough
        return None
    plotted_indices = select_plotted_samples(sample_count, MAX_EMBEDDED_ACTIVITY_COUNT // activity.shape[1])
    groupings: list[dict[str, Any]] = []
    remaining_group_count = MAX_EMBEDDED_ACTIVITY_COUNT // (2 * activity.shape[1])
    for name, grouping in find_displayed_groupings(dataset).items():
        remaining_group_count -= len(grouping.labels)
        if remaining_group_count >= 0:
            groupings.append(
                {"name": name, **_summarize_activity_by_group(activity, grouping, plotted_indices)}
            )
    return {
        "regulators": activity.columns.tolist(),
        "max_regulator_count": len(regulators),
        "sample_count": sample_count,
        "samples": [dataset.get_sample_name(row) for row in plotted_indices],
        "sample_numbers": (plotted_indices + 1).tolist(),
        "values": _to_hundredths(activity.to_numpy()[plotted_indices]),
        "groupings": groupings,
        "omitted_groupings": describe_omitted_groupings(
            dataset, [grouping["name"] for grouping in groupings]
        ),
    }


def _summarize_activity_by_group(
    activity: pd.DataFrame, grouping: Grouping, plotted_indices: Ints
) -> dict[str, Any]:
    """Return each group's size, and its mean and SD of `activity` (samples × regulators)."""
    groups = activity.groupby(grouping.codes)
    return {
        "labels": grouping.labels,
        "codes": grouping.codes[plotted_indices].tolist(),
        "sizes": groups.size().tolist(),
        "means": _to_hundredths(groups.mean().to_numpy()),
        "sds": _to_hundredths(groups.std().fillna(0).to_numpy()),
    }


def _to_hundredths(values: Floats) -> list[list[int]]:
    """Return 100 × `values` as integers, with one list per column."""
    return list(np.rint(100 * values.T).astype(int).tolist())
