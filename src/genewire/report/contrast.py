"""Write the result files of a contrast: its edge table and its HTML report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genewire.core.edge_table import ENDPOINT_COLUMNS
from genewire.core.note_kinds import NoteKind
from genewire.differential.edges import ContrastResult
from genewire.differential.null_model import RATIO_TOLERANCE
from genewire.differential.tables import CHANGE_TYPES, MAX_ABSENT_RATIO, STRENGTH_COLUMN_PREFIX
from genewire.io.writers.tsv import write_spreadsheet_tsv
from genewire.report.contrast_verdict import build_contrast_verdict, describe_baseline, list_adjustments
from genewire.report.edge_counts import STATUS_COUNT_TITLES, count_edges_by_status
from genewire.report.edges import select_embedded_edges, serialize_edges
from genewire.report.expression_data import (
    MAX_PLOTTED_SAMPLE_COUNT,
    MAX_VALUE_COUNT,
    MIN_PLOTTED_SAMPLE_COUNT,
    serialize_expression,
)
from genewire.report.methods_paragraph import describe_preprocessing, get_comparison_versions
from genewire.report.page import write_page
from genewire.report.table import Column, Row, Table, build_table, create_number_column, render_gene_buttons

MAX_EMBEDDED_FIELD_COUNT = 700_000  # rows × columns of the edge table
MAX_LISTED_REGULATOR_COUNT = 500
LISTED_TARGET_COUNT = 4
MIN_PLOTTED_SAMPLES_PER_GROUP = 100


def write_contrast_results(result: ContrastResult, edges_path: str | Path, report_path: str | Path) -> None:
    """Write the edge table of `result` as TSV, and its HTML report."""
    write_spreadsheet_tsv(result.edges, edges_path)
    _write_report(result, report_path)


def _write_report(result: ContrastResult, path: str | Path) -> None:
    edges = result.edges
    group_names = result.groups.group.tolist()
    selected_edges = edges[edges.selected]
    embedded_edges = select_embedded_edges(edges).head(MAX_EMBEDDED_FIELD_COUNT // edges.shape[1])
    contrast_data = {
        "groups": group_names,
        "changes": CHANGE_TYPES,
        "strength_prefix": STRENGTH_COLUMN_PREFIX,
        "max_q": result.max_q,
        "max_absent_ratio": MAX_ABSENT_RATIO,
    }
    write_page(
        "contrast.html",
        path,
        result=result,
        size=result.dataset.size,
        selected_edges=selected_edges,
        verdict=build_contrast_verdict(result),
        baseline=describe_baseline(result.design),
        adjustments=list_adjustments(result),
        group_table=_build_group_table(result.groups),
        regulator_table=_build_regulator_table(result) if len(selected_edges) else None,
        network=serialize_edges(edges, embedded_edges) | contrast_data if len(edges) else None,
        expression=_serialize_group_expression(result, embedded_edges) if len(edges) else None,
        preprocessing_sentences=describe_preprocessing(result.dataset),
        ratio_tolerance=RATIO_TOLERANCE,
        versions=get_comparison_versions(),
    )


def _build_group_table(groups: pd.DataFrame) -> Table:
    columns = [
        Column("group", "Group"),
        create_number_column("samples", "Samples"),
        create_number_column("units", "Independent units"),
        create_number_column("usual_strength", "Usual strength", 2),
        create_number_column("selected", "Selected edges"),
    ]
    return build_table("groups", groups, columns, "group")


def _format_q_value(q_value: float) -> str:
    """Format `q_value` with two significant digits, as `formatQValue` in page.js does."""
    return f"{q_value:.1e}".replace("e-0", "e-") if 0 < q_value < 0.001 else f"{q_value:#.2g}"


def _build_regulator_table(result: ContrastResult) -> Table:
    """Return the first rows of `result.regulators`. Each gene's button shows its edges in the row's group."""
    regulators = result.regulators.head(MAX_LISTED_REGULATOR_COUNT)
    grouped_edges = result.edges[result.edges.selected].groupby(["regulator", "group"])
    keys = list(zip(regulators.regulator, regulators.group, strict=True))
    edges_by_key = {key: grouped_edges.get_group(key) for key in keys}
    targets_by_key = {key: edges.target.head(LISTED_TARGET_COUNT) for key, edges in edges_by_key.items()}
    counts = pd.DataFrame(map(count_edges_by_status, edges_by_key.values()), regulators.index)
    rows = regulators.join(counts).assign(clearest_targets=list(map(", ".join, targets_by_key.values())))

    def render_regulator(row: Row) -> str:
        return render_gene_buttons([row["regulator"]], {"edges.group": row["group"]})

    def render_targets(row: Row) -> str:
        return render_gene_buttons(
            targets_by_key[row["regulator"], row["group"]], {"edges.group": row["group"]}
        )

    columns = [
        Column("regulator", "Regulator", render=render_regulator),
        Column("group", "Group"),
        Column("q_value", "q-value", _format_q_value),
        create_number_column("effect", "Effect", 2),
        *(create_number_column(field, field.capitalize()) for field in ("tested", "selected", *CHANGE_TYPES)),
        *(create_number_column(field, STATUS_COUNT_TITLES[field]) for field in counts.columns),
        Column("clearest_targets", "Clearest targets", render=render_targets, is_prose=True),
    ]
    return build_table("regulators", rows, columns, key_count=2)


def _serialize_group_expression(result: ContrastResult, embedded_edges: pd.DataFrame) -> dict[str, Any]:
    """Serialize the expression values with one sample limit for all groups, so that small ones show."""
    groups = result.design.groups
    rng = np.random.default_rng(0)
    genes = pd.unique(embedded_edges[ENDPOINT_COLUMNS].to_numpy().ravel()).tolist()
    min_sample_count = max(MIN_PLOTTED_SAMPLE_COUNT, MIN_PLOTTED_SAMPLES_PER_GROUP * len(groups))
    sample_count = min(max(MAX_VALUE_COUNT // len(genes), min_sample_count), MAX_PLOTTED_SAMPLE_COUNT)
    rows_by_group = [rng.permutation(group.rows)[: sample_count // len(groups)] for group in groups]
    # A contrast regresses covariates out within each group, so the plotted values are not adjusted.
    notes = tuple(note for note in result.dataset.notes if note.kind is not NoteKind.COVARIATES_REGRESSED_OUT)
    plotted_dataset = replace(result.dataset, sheet={}, notes=notes).select_samples(
        np.concatenate(rows_by_group)
    )
    return serialize_expression(
        plotted_dataset,
        genes[: MAX_VALUE_COUNT // len(plotted_dataset.values)],
        embedded_edges,
        drivers={},
        lag=0,
    ) | {
        "group": np.repeat(np.arange(len(groups)), list(map(len, rows_by_group))).tolist(),
        "sample_count": int(result.groups.samples.sum()),
    }
