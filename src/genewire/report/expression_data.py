"""Serialize a size-limited subset of the expression values, for the scatter plots of a page."""

from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats, Ints
from genewire._util.formatting import format_truncated_list
from genewire.analysis.drivers import Driver
from genewire.analysis.sample_groups import MAX_GROUP_COUNT, Grouping, find_groupings
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind

MAX_VALUE_COUNT = 4_500_000  # one byte each
MIN_PLOTTED_SAMPLE_COUNT = 200
MAX_PLOTTED_SAMPLE_COUNT = 2000
MAX_GROUPING_COUNT = 40
LOG_COUNT_UNITS = "log2(1 + normalised count)"


def select_plotted_samples(sample_count: int, target_count: int) -> Ints:
    """Return sorted random sample indices: `target_count` of them, clipped to the limits above."""
    count = min(sample_count, int(np.clip(target_count, MIN_PLOTTED_SAMPLE_COUNT, MAX_PLOTTED_SAMPLE_COUNT)))
    return np.sort(np.random.default_rng(0).choice(sample_count, count, replace=False))


def serialize_expression(
    dataset: Dataset, genes: Sequence[str], edges: pd.DataFrame, drivers: Mapping[int, Driver], lag: int
) -> dict[str, Any]:
    """Return the JSON data that `scatter.js` plots, with at most MAX_VALUE_COUNT expression values.

    The samples that drive an edge are stored with that edge, so that the others remain a random subset.

    Args:
        dataset: The expression values.
        genes: The genes to include, highest priority first. Samples are dropped before genes are.
        edges: The edges of the page, indexed by rank minus 1.
        drivers: What drives each edge, by the same index.
        lag: The number of time points by which a regulator's value precedes its target's.
    """
    values, earlier_rows, later_rows = dataset.get_lagged_values(lag, "a lag")
    row_sets = [earlier_rows, later_rows] if lag else [later_rows]
    max_point_count = MAX_VALUE_COUNT // len(row_sets)
    plotted_indices = select_plotted_samples(len(later_rows), max_point_count // max(len(genes), 1))
    embedded_genes = genes[: max_point_count // len(plotted_indices)]
    gene_index = pd.Index(dataset.genes)
    embedded_rows = np.hstack([rows[plotted_indices] for rows in row_sets])
    embedded_values = values[np.ix_(embedded_rows, gene_index.get_indexer(pd.Index(embedded_genes)))].T

    driving_rows_by_edge = {
        edge: drivers[edge].samples for edge in edges.index.intersection(pd.Index(drivers)).tolist()
    }
    driving_rows = [row for rows in driving_rows_by_edge.values() for row in rows]
    named_rows = list(dict.fromkeys([*later_rows[plotted_indices].tolist(), *driving_rows]))
    sample_index_by_row = {row: index for index, row in enumerate(named_rows)}
    earlier_row_by_row = dict(zip(later_rows, earlier_rows, strict=True))

    def serialize_driving_point(edge: int, row: int) -> list[float]:
        x = values[earlier_row_by_row[row], gene_index.get_loc(edges.regulator[edge])]
        y = values[row, gene_index.get_loc(edges.target[edge])]
        return [sample_index_by_row[row], float(f"{x:.5g}"), float(f"{y:.5g}")]

    return {
        "units": describe_units(dataset),
        "lag": lag,
        "unmeasured_genes": [dataset.genes[index] for index in dataset.unmeasured_indices],
        "plotted_sample_count": len(plotted_indices),
        "sample_count": len(later_rows),
        "genes": list(embedded_genes),
        **_quantize_rows(embedded_values),
        "samples": [dataset.get_sample_name(row) for row in named_rows],
        "driving_points": {
            edge + 1: [serialize_driving_point(edge, row) for row in rows]
            for edge, rows in driving_rows_by_edge.items()
            if rows
        },
        **_serialize_groupings(dataset, drivers, named_rows),
    }


def find_displayed_groupings(dataset: Dataset) -> dict[str, Grouping]:
    """Return the sample sheet's columns of groups. The first is the default: that of --perturbed, if any."""
    groupings = find_groupings(dataset.sheet)
    perturbation_labels = {row["label"] for row in dataset.label_table}
    return dict(sorted(groupings.items(), key=lambda item: not set(item[1].labels) <= perturbation_labels))


def describe_omitted_groupings(dataset: Dataset, embedded_columns: Collection[str]) -> str:
    """Return sentences that name the sample sheet's columns of groups that the page lacks, and say why."""
    sentences = []
    omitted_columns = []
    for name, grouping in find_groupings(dataset.sheet, max_group_count=len(dataset.values)).items():
        if len(grouping.labels) > MAX_GROUP_COUNT:
            sentences.append(
                f"The column {name} is left out: it has {len(grouping.labels):,} groups, and the limit is "
                f"{MAX_GROUP_COUNT}."
            )
        elif name not in embedded_columns:
            omitted_columns.append(name)
    if omitted_columns:
        sentences.append(f"Left out to keep this page small: {format_truncated_list(omitted_columns)}.")
    return " ".join(sentences)


def _quantize_rows(values: Floats) -> dict[str, Any]:
    """Encode `values` (genes × samples) as one byte each, scaled to the range of each gene."""
    minima = values.min(axis=1, keepdims=True)
    ranges = np.ptp(values, axis=1, keepdims=True)
    levels = np.rint(255 * (values - minima) / np.where(ranges > 0, ranges, 1)).astype(np.uint8)
    return {
        "minima": [float(f"{value:.7g}") for value in minima.ravel()],
        "ranges": [float(f"{value:.4g}") for value in ranges.ravel()],
        "levels": b64encode(levels.tobytes()).decode(),
    }


def _serialize_groupings(dataset: Dataset, drivers: Mapping[int, Driver], rows: list[int]) -> dict[str, Any]:
    """Return the group of each of `rows` in each sample sheet column; first those that drive an edge."""
    groupings = find_displayed_groupings(dataset)
    driving_columns = {column for driver in drivers.values() for column in driver.columns}
    embedded_columns = sorted(groupings, key=lambda name: name not in driving_columns)[:MAX_GROUPING_COUNT]
    return {
        "groupings": [
            {"name": name, "labels": groupings[name].labels, "codes": groupings[name].codes[rows].tolist()}
            for name in embedded_columns
        ],
        "has_condition_groups": any(not grouping.is_replicates for grouping in groupings.values()),
        "omitted_groupings": describe_omitted_groupings(dataset, embedded_columns),
    }


def describe_units(dataset: Dataset) -> str:
    """Return the units of `dataset.values`, for an axis label."""
    kinds = {note.kind for note in dataset.notes}
    is_counts = NoteKind.COUNTS_NORMALIZED in kinds
    if NoteKind.COVARIATES_REGRESSED_OUT in kinds:
        return f"{LOG_COUNT_UNITS if is_counts else 'expression'}, after --regress-out"
    return LOG_COUNT_UNITS if is_counts else "expression, as given"
