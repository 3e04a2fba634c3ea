"""Select and serialize the edges that a page embeds."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Strings
from genewire.analysis.assessment import Assessment
from genewire.core.edge_table import ENDPOINT_COLUMNS, mirror_undirected_edges
from genewire.report.json_values import serialize_records, to_json_values

MAX_TOP_EDGE_COUNT = 10_000
MAX_SELECTED_EDGE_COUNT = 70_000
SELECTED_EDGES_PER_GENE = 3


def select_embedded_edges(edges: pd.DataFrame, required_ranks: Collection[int] = ()) -> pd.DataFrame:
    """Return the rows of `edges` (strongest first) that a page embeds.

    These are the strongest edges, the strongest selected edges, and those whose 1-based rank is in
    `required_ranks`. Each gene also keeps its strongest edge and its strongest selected edges, so that a
    search has a result for every gene.
    """
    keep_mask = _mask_first_edges_per_gene(edges, 1)
    is_selected = edges.selected.to_numpy(bool)
    keep_mask[:MAX_TOP_EDGE_COUNT] = True
    keep_mask[np.flatnonzero(is_selected)[:MAX_SELECTED_EDGE_COUNT]] = True
    keep_mask[is_selected] |= _mask_first_edges_per_gene(edges[is_selected], SELECTED_EDGES_PER_GENE)
    return edges[keep_mask | np.isin(edges.index + 1, list(required_ranks))]


def serialize_analysis_edges(assessment: Assessment, embedded_edges: pd.DataFrame) -> dict[str, Any]:
    """Return the result of `serialize_edges`, with each edge's driving column and the selection rule."""
    drivers = assessment.drivers
    driving_columns = [
        next(iter(drivers[edge].columns), "") if edge in drivers else "" for edge in embedded_edges.index
    ]
    prior = assessment.dataset.prior
    return serialize_edges(assessment.edges, embedded_edges, driving_column=driving_columns) | {
        "calibrated": assessment.calibrated,
        "max_q": assessment.max_q,
        "min_support": assessment.min_support,
        "min_probability": assessment.min_probability,
        "regulators_with_prior": [] if prior is None else prior.regulator.unique().tolist(),
    }


def serialize_edges(
    edges: pd.DataFrame, embedded_edges: pd.DataFrame, **extra_text_columns: list[str]
) -> dict[str, Any]:
    """Return `embedded_edges`, a subset of `edges`, as the columnar JSON data that `edge_table.js` reads.

    Genes are stored as indices into `genes`. The text columns of an edge are stored as one index into
    `texts`, the list of their distinct combinations. `degree` counts each gene's selected edges in
    `edges`.
    """
    gene_indices, gene_names = pd.factorize(_flatten_endpoints(embedded_edges), sort=True)
    degrees = (
        pd.Series(_flatten_endpoints(edges[edges.selected])).value_counts().reindex(gene_names, fill_value=0)
    )
    text_columns = (
        embedded_edges.drop(columns=ENDPOINT_COLUMNS)
        .select_dtypes(exclude=["number", "bool"])
        .astype("string")
        .fillna("")
    )
    text_columns = text_columns.assign(**extra_text_columns)
    return {
        "genes": [str(name) for name in gene_names],
        "degree": degrees.tolist(),
        "edge_count": len(edges),
        "rank": (embedded_edges.index + 1).tolist(),
        "regulator_indices": gene_indices[::2].tolist(),
        "target_indices": gene_indices[1::2].tolist(),
        "texts": text_columns.drop_duplicates().to_dict("records"),
        "text_indices": text_columns.groupby(list(text_columns), sort=False).ngroup().tolist(),
        "fields": list(embedded_edges),
        "flags": {
            name: column.astype(int).tolist() for name, column in embedded_edges.select_dtypes(bool).items()
        },
        "numbers": {
            name: to_json_values(column) for name, column in embedded_edges.select_dtypes("number").items()
        },
    }


def serialize_new_targets(assessment: Assessment) -> dict[str, Any] | None:
    """Return the records of `assessment.new_targets`, with the `ranks` of their edges (0 if not analysed)."""
    new_targets = assessment.new_targets
    if new_targets is None or new_targets.empty:
        return None
    edges = mirror_undirected_edges(assessment.edges[[*ENDPOINT_COLUMNS, "directed"]], assessment.regulators)
    edges = edges[ENDPOINT_COLUMNS].assign(rank=edges.index + 1).drop_duplicates(ENDPOINT_COLUMNS)
    ranks = new_targets[ENDPOINT_COLUMNS].merge(edges, how="left")["rank"].fillna(0).astype(int)
    return serialize_records(new_targets) | {"ranks": ranks.tolist()}


def _flatten_endpoints(edges: pd.DataFrame) -> Strings:
    """Return the regulator and the target of each edge in turn, as one array."""
    return edges[ENDPOINT_COLUMNS].to_numpy().ravel()


def _mask_first_edges_per_gene(edges: pd.DataFrame, count: int) -> Bools:
    """Return whether each edge is among the first `count` edges of its regulator or of its target."""
    genes = pd.Series(_flatten_endpoints(edges))
    occurrence_indices = genes.groupby(genes).cumcount().to_numpy().reshape(-1, 2)  # edges × endpoints
    return np.asarray((occurrence_indices < count).any(axis=1))
