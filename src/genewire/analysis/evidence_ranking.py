"""The edge tables of an analysis with a prior or public evidence. Support and q-values stay the data's."""

import numpy as np
import pandas as pd

from genewire._util.arrays import Ints
from genewire.core.edge_table import ENDPOINT_COLUMNS, MIN_PROBABILITY, mirror_undirected_edges
from genewire.core.prior import find_edge_indices
from genewire.core.scores import RankedEdges, Scores

# The values of an edge whose method score was too weak for it to be analyzed.
UNANALYZED_VALUES = {"support": 0.0, "q_value": 1.0, "selected": False}


def rerank_edges(network: Scores, expression_edges: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """Return the `top` edges of `network` and then any other selected edges, with the data's statistics.

    If `network` is calibrated, edges are selected by their probability. Otherwise the selection stays.

    Args:
        network: The scores after learning from any prior and public evidence.
        expression_edges: The method's own edge table, with `support`, `q_value`, `selected` and `via`.
        top: The number of edges, or None for all.
    """
    if network.directed:
        regulators = [network.genes[column] for column in network.regulators]
        expression_edges = mirror_undirected_edges(expression_edges, regulators)
    rows, columns = _find_selected_entries(network, expression_edges)
    selected_edges = network.build_edge_table(
        RankedEdges(rows, columns, network.get_strengths(rows, columns), len(rows))
    ).sort_values("score", ascending=False, kind="stable")
    edges = pd.concat([network.edges(top), selected_edges]).drop_duplicates(ENDPOINT_COLUMNS)
    edges = _merge_statistics(edges, expression_edges, [*UNANALYZED_VALUES, "via"])
    if network.calibrated:
        return edges.assign(selected=edges.probability >= MIN_PROBABILITY, via=pd.Series(dtype=object))
    return edges


def _find_selected_entries(network: Scores, expression_edges: pd.DataFrame) -> tuple[Ints, Ints]:
    """Return the rows and columns of the selected edges in the matrix of `network`."""
    if network.calibrated:
        rows, columns = np.nonzero(network.rank_by_probability().matrix >= MIN_PROBABILITY)
        return rows, columns
    regulators, targets = find_edge_indices(expression_edges[expression_edges.selected], network.genes)
    return network.regulators.searchsorted(regulators), targets


def list_new_targets(network: Scores, edges: pd.DataFrame) -> pd.DataFrame:
    """Return `network.new_targets()` with the `support`, `q_value` and `selected` of `edges`."""
    regulators = [network.genes[column] for column in network.regulators]
    edges = mirror_undirected_edges(edges, regulators)
    return _merge_statistics(network.new_targets(), edges, list(UNANALYZED_VALUES))


def _merge_statistics(edges: pd.DataFrame, analyzed_edges: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return `edges` with the `columns` of `analyzed_edges`, or UNANALYZED_VALUES for an absent edge."""
    statistics = analyzed_edges[ENDPOINT_COLUMNS + columns].astype({"selected": "boolean"})
    edges = edges.merge(statistics, how="left", on=ENDPOINT_COLUMNS)
    return edges.fillna(UNANALYZED_VALUES).astype({"selected": bool})
