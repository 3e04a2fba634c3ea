"""A regulator ranking as AnnData, in the layout that scanpy's plots of `rank_genes_groups` read."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.differential.ranking.result import RankingResult
from genewire.inference.activities import Activity, compute_activity_from_edges, write_anndata
from genewire.parameters import parse_setting

DEFAULT_TOP_COUNT = 25  # per group; all regulators' activity in 100,000 cells would take about a gigabyte
DEFAULT_KEY = "regulators"
SCANPY_KEY = "rank_genes_groups"  # where scanpy's plots look by default
# The column of the regulators table behind each field of `rank_genes_groups`.
COLUMNS_BY_FIELD = {
    "names": "regulator",
    "scores": "score",
    "logfoldchanges": "effect",
    "pvals": "p_value",
    "pvals_adj": "q_value",
}


def build_anndata(result: RankingResult, top: int | None = DEFAULT_TOP_COUNT) -> Any:
    """Return the activity (samples × the `top` regulators of each group), with the ranking in `uns`.

    `obs` holds the sample sheet and `regulators_group`. With `top=None`, all regulators are included.
    """
    rows = _select_top_rows(result, top)
    activity = _compute_sample_activity(result, rows.regulator.unique().tolist())
    assert result.dataset is not None
    adata = Activity(activity, result.dataset.sheet, [], result.dataset.embeddings).to_anndata()
    group_column = f"{DEFAULT_KEY}_group"
    adata.obs[group_column] = _build_group_labels(result, np.arange(len(activity)))
    adata.uns[SCANPY_KEY] = _build_ranking_record(result, rows, group_column)
    return adata


def annotate_anndata(
    result: RankingResult, adata: Any, key: str = DEFAULT_KEY, top: int | None = DEFAULT_TOP_COUNT
) -> None:
    """Store the activity in `adata.obsm[key]`, the ranking in `uns[key]`, and the groups in `obs[key_group]`.

    Samples are matched by name, and those that the ranking lacks get NaN. A signature sets only `uns`.

    Raises:
        GenewireError: If `adata` has repeated sample names, or none of the ranking's.
    """
    rows = _select_top_rows(result, top)
    group_column = f"{key}_group"
    if result.dataset is not None:
        activity = _compute_sample_activity(result, rows.regulator.unique().tolist())
        indices = _match_samples(activity.index, adata.obs_names)
        adata.obsm[key] = activity.reset_index(drop=True).reindex(indices).set_axis(adata.obs_names)
        adata.obs[group_column] = _build_group_labels(result, indices)
    adata.uns[key] = _build_ranking_record(result, rows, group_column)


def write_h5ad(result: RankingResult, path: str | Path) -> None:
    """Write `build_anndata(result)` atomically to `path`."""
    write_anndata(build_anndata(result), path)


def _select_top_rows(result: RankingResult, top: int | None) -> pd.DataFrame:
    """Return equally many of the first rows of each group, since scanpy's layout is rectangular."""
    rows_by_group = result.regulators.groupby("group", sort=False, observed=True)
    row_count = int(rows_by_group.size().min())
    if top is not None:
        row_count = min(row_count, parse_setting("top", top, kind=int, at_least=1))
    return rows_by_group.head(row_count)


def _compute_sample_activity(result: RankingResult, regulators: list[str]) -> pd.DataFrame:
    """Return the activity of `regulators` in each sample or cell of the data set."""
    dataset = result.dataset
    if dataset is None or result.activity is None or result.units is None:
        raise GenewireError("a signature has no samples, so it has no activities to put in an AnnData")
    if dataset.samples is not None and sorted(result.units["name"]) == sorted(dataset.samples):
        # No sample was pooled or left out, so these are the values that the report plots.
        return result.activity[regulators].set_axis(result.units["name"].tolist()).loc[list(dataset.samples)]
    weights = result.weights[result.activity.columns.get_indexer(pd.Index(regulators))].tocoo()
    edges = pd.DataFrame(
        {
            "regulator": np.array(regulators, object)[weights.row],
            "target": np.array(dataset.genes, object)[weights.col],
            "sign": np.sign(weights.data),
            "score": np.abs(weights.data),
        }
    )
    return compute_activity_from_edges(dataset, edges, min_targets=1).table.reindex(columns=regulators)


def _match_samples(ranked_names: pd.Index, obs_names: pd.Index) -> np.ndarray:
    """Return the index in `ranked_names` of each of `obs_names`, or -1."""
    ranked_names = ranked_names.astype(str)
    if not (obs_names.is_unique and ranked_names.is_unique):
        raise GenewireError("sample names are repeated; call obs_names_make_unique() and rank again")
    indices = ranked_names.get_indexer(obs_names)
    if (indices < 0).all():
        raise GenewireError(
            f"obs_names ({format_truncated_list(obs_names)}) has none of the ranking's samples "
            f"({format_truncated_list(ranked_names)})"
        )
    return indices


def _build_group_labels(result: RankingResult, indices: np.ndarray) -> pd.Categorical:
    """Return the group of each sample at `indices`, which is missing at -1 and for excluded samples."""
    labels = np.array([*(group or None for group in result.sample_groups), None], object)
    return pd.Categorical(labels[indices])


def _build_ranking_record(result: RankingResult, rows: pd.DataFrame, group_column: str) -> dict[str, Any]:
    """Return `rows` as scanpy stores `rank_genes_groups`: record arrays with a field per group."""
    tables = {str(group): table for group, table in rows.groupby("group", sort=False, observed=True)}
    record: dict[str, Any] = {
        "params": {
            "groupby": group_column,
            "reference": "rest" if result.control is None else result.control,
            "method": "genewire",
            "use_raw": False,
            "corr_method": "benjamini-hochberg",
        }
    }
    for field, column in COLUMNS_BY_FIELD.items():
        dtype = object if field == "names" else float
        arrays = [table[column].to_numpy(dtype) for table in tables.values()]
        record[field] = np.rec.fromarrays(arrays, dtype=[(group, dtype) for group in tables])
    return record
