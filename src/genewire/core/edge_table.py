"""Operations on an edge table: a DataFrame with a row per edge and the columns `regulator` and `target`."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from genewire._util.arrays import Ints
from genewire.stats.grouping import fill_missing_signs

ENDPOINT_COLUMNS = ["regulator", "target"]
MIN_PROBABILITY = 0.5  # where a prior has given probabilities, this threshold alone selects an edge


def reverse_edges(edges: pd.DataFrame) -> pd.DataFrame:
    """Return `edges` with the columns `regulator` and `target` exchanged."""
    return edges.assign(regulator=edges.target, target=edges.regulator)


def append_reversed_edges(edges: pd.DataFrame) -> pd.DataFrame:
    """Return `edges` followed by a reversed row for each edge whose column `directed` is false."""
    if "directed" not in edges or edges.directed.all():
        return edges
    return pd.concat([edges, reverse_edges(edges[~edges.directed])])


def mirror_undirected_edges(edges: pd.DataFrame, regulators: Collection[str]) -> pd.DataFrame:
    """Return `edges` plus a reversed row for each undirected edge whose target is among `regulators`.

    The two rows of such an edge are adjacent, and have the same index.
    """
    if "directed" not in edges or edges.directed.all():
        return edges
    mutual_edges = edges[~edges.directed & edges.target.isin(regulators)]
    return pd.concat([edges, reverse_edges(mutual_edges)]).sort_index(kind="stable")


def fill_edge_signs(edges: pd.DataFrame) -> Ints:
    """Return the `sign` column with each 0 replaced by the regulator's majority sign, or by +1 at a tie."""
    regulator_codes, _ = pd.factorize(edges.regulator)
    return fill_missing_signs(edges.sign.to_numpy(), regulator_codes)


def format_selection_summary(edges: pd.DataFrame) -> str:
    """Return a sentence on the number of `selected` edges and, with a prior, of those not `known`."""
    summary = f"Selected {edges.selected.sum():,} of {len(edges):,} edges"
    if "known" in edges:
        summary += f", {(edges.selected & ~edges.known).sum():,} of them new"
    return summary


def build_regulons(
    edges: pd.DataFrame, regulators: Collection[str], prior: pd.DataFrame | None
) -> pd.DataFrame:
    """Return each regulator's targets in decoupler's format.

    Args:
        edges: Ranked edges with `score`, `sign` and `selected`, and with `known` and `probability` if
            there is a prior. The probability then replaces the score.
        regulators: The candidate regulators. An undirected edge between two of them counts for both.
        prior: Known edges to include beside the selected ones, or None.

    Returns:
        The columns `source`, `target` and `weight`, sorted by source. A weight is the score's magnitude with
        the edge's sign. An edge of the prior has the magnitude of the highest score.
    """
    edges = edges[edges.selected] if prior is None else edges.assign(score=edges.probability)
    edges = mirror_undirected_edges(edges, regulators)
    members = edges.loc[edges.selected, [*ENDPOINT_COLUMNS, "sign", "score"]]
    if prior is not None:
        members = pd.concat([_score_prior_edges(prior, edges), members]).drop_duplicates(ENDPOINT_COLUMNS)
    regulons = members[ENDPOINT_COLUMNS].assign(weight=members.score.abs() * fill_edge_signs(members))
    regulons = regulons.rename(columns={"regulator": "source"})
    return regulons.sort_values("source", kind="stable", ignore_index=True)


def _score_prior_edges(prior: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Return the edges of `prior` with the highest score in `edges`, which also supplies missing signs."""
    known_edges = edges.loc[edges.known, [*ENDPOINT_COLUMNS, "sign"]]
    inferred_signs = prior[ENDPOINT_COLUMNS].merge(known_edges, how="left").sign.fillna(0)
    signs = np.where(prior.sign == 0, inferred_signs, prior.sign)
    return prior[ENDPOINT_COLUMNS].assign(sign=signs, score=edges.score.max() if len(edges) else 1.0)
