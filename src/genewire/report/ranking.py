"""Write the result files of a regulator ranking: its two tables and its HTML report."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from genewire._util.formatting import format_count
from genewire.differential.grouping import LEVEL_SEPARATOR
from genewire.differential.ranking.result import Comparison, RankingResult
from genewire.differential.ranking.tables import LISTED_REGULATOR_COUNT
from genewire.io.writers.tsv import write_spreadsheet_tsv
from genewire.report import ranking_data
from genewire.report.methods_paragraph import get_comparison_versions
from genewire.report.page import write_page
from genewire.report.ranking_methods import describe_methods, describe_unit
from genewire.report.ranking_verdict import LISTED_RANK_COUNT, build_ranking_verdict
from genewire.report.table import (
    Column,
    Row,
    Table,
    build_table,
    create_number_column,
    render_list,
    render_state_button,
)

DIRECTION_SYMBOLS = {"up": " ↑", "down": " ↓"}


def write_regulator_ranking(
    result: RankingResult, regulators_path: str | Path, targets_path: str | Path, report_path: str | Path
) -> None:
    """Write the regulators and the targets of `result` as TSV, and its HTML report."""
    write_spreadsheet_tsv(result.regulators, regulators_path)
    write_spreadsheet_tsv(result.targets, targets_path)
    tables_by_group = dict(list(result.regulators.groupby("group", sort=False, observed=True)))
    tables = [tables_by_group[comparison.group] for comparison in result.comparisons]
    embedded_rows = ranking_data.select_embedded_rows(result.regulators)
    write_page(
        "ranking.html",
        report_path,
        name=result.name,
        subtitle=_format_subtitle(result),
        verdict=build_ranking_verdict(result),
        group_table=_build_group_table(result, tables),
        notes=result.notes,
        top_counts=ranking_data.TOP_COUNTS,
        is_tested=result.is_tested,
        regulators=result.regulators,
        embedded_selected_count=embedded_rows.selected.sum(),
        data=_serialize_ranking(result, tables, embedded_rows),
        methods_sentences=describe_methods(result),
        versions=get_comparison_versions(),
    )


def _format_subtitle(result: RankingResult) -> str:
    parts = [format_count(result.regulators.regulator.nunique(), "regulator"), result.organism]
    if result.dataset is None:
        parts.insert(0, "a signature")
    else:
        parts.insert(0, format_count(result.dataset.size.sample_count, "sample"))
        parts.append(f"by {result.by}" + (f", within {result.within}" if result.within else ""))
    return " · ".join(filter(None, parts))


def _build_group_table(result: RankingResult, tables: list[pd.DataFrame]) -> Table:
    """Return each comparison's number of selected regulators, and its top regulators."""
    top_rows_by_group = {
        comparison.group: table[table.score != 0].head(LISTED_RANK_COUNT)
        for comparison, table in zip(result.comparisons, tables, strict=True)
    }

    def render_top_regulators(row: Row) -> Markup:
        top_rows = top_rows_by_group[row["group"]]
        items = [
            render_state_button(regulator, {"regulator": regulator, "group": row["group"], "at": "details"})
            + DIRECTION_SYMBOLS.get(direction, "")
            + (" (not expressed)" if is_unexpressed else "")
            for regulator, direction, is_unexpressed in zip(
                top_rows.regulator, top_rows.direction, ranking_data.find_unexpressed(top_rows), strict=True
            )
        ]
        return render_list(items)

    rows = pd.DataFrame(
        {
            "group": comparison.group,
            "against": _describe_baseline(result, comparison),
            "selected": table.selected.sum() if comparison.is_tested else np.nan,
            "top_regulators": ", ".join(top_rows_by_group[comparison.group].regulator),
        }
        for comparison, table in zip(result.comparisons, tables, strict=True)
    )
    columns = [Column("group", "Group")]
    if result.dataset is not None and not result.is_trend:
        columns.append(Column("against", "Against"))
    if result.is_tested:
        columns.append(create_number_column("selected", "Selected"))
    columns.append(Column("top_regulators", "Top regulators", render=render_top_regulators, is_prose=True))
    return build_table("groups", rows, columns, "group")


def _describe_baseline(result: RankingResult, comparison: Comparison) -> str:
    return "the rest" if result.control is None and result.by else comparison.against


def _serialize_ranking(
    result: RankingResult, tables: list[pd.DataFrame], rows: pd.DataFrame
) -> dict[str, Any]:
    """Return the data of ranking.js. `tables` has each comparison's regulators, and `rows` those to embed."""
    regulators = result.regulators
    groups = pd.Index([comparison.group for comparison in result.comparisons])
    is_signed = regulators.effect.notna().any()
    signs = np.where(regulators.effect < 0, -1, 1)
    activity = None
    if result.activity is not None and result.units is not None:
        activity = ranking_data.serialize_activity(result.activity, result.units, rows) | {
            "by": result.by,
            "title": "Activity (SD from the mean)",
            "unit_description": describe_unit(result),
            "is_trend": result.is_trend,
            "is_paired": any(comparison.is_paired for comparison in result.comparisons),
        }
    return {
        "comparisons": [
            {
                "label": comparison.group,
                "against": _describe_baseline(result, comparison),
                "within": comparison.within,
                "baseline_group": LEVEL_SEPARATOR.join(filter(None, (comparison.within, comparison.against))),
                "regulator_count": len(table),
            }
            for comparison, table in zip(result.comparisons, tables, strict=True)
        ],
        "default_comparison": int(np.argmax([table.selected.sum() for table in tables])),
        "default_top_count": ranking_data.get_default_top_count(len(groups)),
        "is_signed": bool(is_signed),
        "max_q": result.max_q,
        "max_rank_with_targets": LISTED_REGULATOR_COUNT,
        "value_title": "Score, signed by the direction" if is_signed else "Score",
        "heatmaps": ranking_data.serialize_heatmaps(regulators, regulators.score.abs() * signs, groups),
        "regulators": ranking_data.serialize_table(rows, groups),
        "targets": ranking_data.serialize_table(
            ranking_data.select_embedded_targets(result.targets, rows), groups
        ),
        "activity": activity,
    }
