"""Select and serialize the parts of a regulator ranking that its page embeds, within fixed size limits."""

import json
from typing import Any

import numpy as np
import pandas as pd

from genewire.report.json_values import serialize_records, to_json_values

MAX_REGULATOR_ROW_COUNT = 12_000
MAX_TARGET_ROW_COUNT = 30_000
MAX_ACTIVITY_VALUE_COUNT = 400_000
MAX_HEATMAP_COLUMN_COUNT = 40  # further groups go on further pages
MAX_HEATMAP_ROW_COUNT = 80
TOP_COUNTS = (1, 2, 3, 5, 10, 25, 50)  # the choices of regulators per group in the heatmap
DEFAULT_HEATMAP_ROW_COUNT = 40
MAX_DEFAULT_TOP_COUNT = 25


def select_embedded_rows(regulators: pd.DataFrame) -> pd.DataFrame:
    """Return each group's first rows, then selected ones, then the best others, in the order of rank."""
    guaranteed_rank = MAX_REGULATOR_ROW_COUNT // (2 * regulators.group.nunique())
    is_preferred = regulators.selected | (regulators["rank"] <= guaranteed_rank)
    order = np.lexsort((regulators["rank"], ~is_preferred))
    return regulators.iloc[order[:MAX_REGULATOR_ROW_COUNT]].sort_values("rank", kind="stable")


def select_embedded_targets(targets: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the complete target lists of as many of the first `rows` as MAX_TARGET_ROW_COUNT allows."""
    row_keys = pd.MultiIndex.from_frame(rows[["regulator", "group"]])
    positions = row_keys.get_indexer(pd.MultiIndex.from_frame(targets[["regulator", "group"]]))
    cumulative_counts = np.bincount(positions[positions >= 0], minlength=len(rows)).cumsum()
    embedded_list_count = np.searchsorted(cumulative_counts, MAX_TARGET_ROW_COUNT, side="right")
    return targets[(positions >= 0) & (positions < embedded_list_count)]


def serialize_table(table: pd.DataFrame, groups: pd.Index) -> dict[str, Any]:
    """Return the records of `table`, and the `displayed_fields`: those that are informative for `groups`."""
    displayed_fields = [name for name in table if table[name].notna().any()]
    if len(groups) == 1:
        displayed_fields = [name for name in displayed_fields if name not in ("group", "specificity")]
    if "selected" in displayed_fields and "q_value" not in displayed_fields:
        displayed_fields.remove("selected")
    return serialize_records(table) | {"displayed_fields": displayed_fields}


def serialize_heatmaps(regulators: pd.DataFrame, values: pd.Series, groups: pd.Index) -> list[dict[str, Any]]:
    """Return a heatmap for each page of comparisons, with the regulators that rank best in any of them.

    An entry is [rank, value, is selected, is not expressed], or None if the regulator has no row there.
    """
    table = pd.DataFrame(
        {
            "regulator": regulators.regulator,
            "comparison": groups.get_indexer(pd.Index(regulators.group)),
            "position": regulators["rank"],
            "value": values.round(2),
            "selected": regulators.selected,
            "unexpressed": find_unexpressed(regulators),
        }
    ).dropna()
    heatmaps = []
    for _, page in table.groupby(table.comparison // MAX_HEATMAP_COLUMN_COUNT):
        best_ranks = page.groupby("regulator", sort=False).position.min().sort_values(kind="stable")
        names = best_ranks.index[:MAX_HEATMAP_ROW_COUNT].tolist()
        comparisons = sorted(page.comparison.unique().tolist())
        drawn_rows = page[page.regulator.isin(names)].to_numpy().tolist()
        entries = {
            (regulator, comparison): [rank, value, int(is_selected), int(is_unexpressed)]
            for regulator, comparison, rank, value, is_selected, is_unexpressed in drawn_rows
        }
        omitted_ranks = best_ranks.iloc[MAX_HEATMAP_ROW_COUNT:]
        heatmaps.append(
            {
                "comparisons": comparisons,
                "regulators": names,
                "entries": [[entries.get((name, index)) for index in comparisons] for name in names],
                "complete_rank": int(omitted_ranks.iloc[0]) - 1 if len(omitted_ranks) else max(TOP_COUNTS),
            }
        )
    return heatmaps


def get_default_top_count(comparison_count: int) -> int:
    """Return the largest of TOP_COUNTS that keeps a heatmap within DEFAULT_HEATMAP_ROW_COUNT rows."""
    limit = min(MAX_DEFAULT_TOP_COUNT, max(1, DEFAULT_HEATMAP_ROW_COUNT // comparison_count))
    return max(count for count in TOP_COUNTS if count <= limit)


def serialize_activity(activity: pd.DataFrame, units: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Any]:
    """Return `units`, and the `activity` (units × regulators) of the regulators that come first in `rows`."""
    names = rows.regulator.unique()[: max(1, MAX_ACTIVITY_VALUE_COUNT // len(units))].tolist()
    return {
        "units": json.loads(units.to_json(orient="records")),
        "regulators": names,
        "values": [to_json_values(activity[name].astype(float).round(2)) for name in names],
    }


def find_unexpressed(regulators: pd.DataFrame) -> pd.Series:
    """Return whether each row's regulator is known not to be expressed."""
    return ~regulators.expressed.astype("boolean").fillna(True).astype(bool)
