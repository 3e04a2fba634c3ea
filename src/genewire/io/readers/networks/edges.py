"""Reading of a network as a ranking (`read_edges`) or as a known network (`read_reference`).

Both interpret the scores of the edge table that `source.py` reads and describes.
"""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.errors import GenewireError
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.networks.edge_list import EDGE_LIST_FORMAT, describe_first_edge
from genewire.io.readers.networks.gene_lists import add_set_name_prefixes
from genewire.io.readers.networks.headings import (
    ASCENDING_SCORE_HEADING,
    CONFIDENCE_HEADING,
    LOG_ASCENDING_SCORE_HEADING,
    SCORE_HEADING,
    SIGN_HEADING,
    SIGNED_SCORE_HEADING,
)
from genewire.io.readers.networks.orientation import MATRIX_FORMAT, orient_matrix_edges
from genewire.io.readers.networks.score_columns import (
    MIN_SORTED_VALUE_COUNT,
    find_ranking_column,
    find_requested_column,
    find_weight_column,
)
from genewire.io.readers.networks.source import read_network_source
from genewire.io.readers.source_names import get_source_name

# With at least this many edges, a much smaller number of listed non-edges cannot be all the non-edges.
MIN_EDGE_COUNT_FOR_LABEL_CHECK = 20
_WEIGHT_HEADING = f"{SCORE_HEADING}|{SIGNED_SCORE_HEADING}|{CONFIDENCE_HEADING}"


def read_edges(
    source: Any,
    encoding: str = "utf-8",
    rank_by_magnitude: bool = False,
    score_column: str | int | None = None,
    regulators_in: str | None = None,
) -> pd.DataFrame:
    """Read a ranking of edges.

    Args:
        source: A path or a DataFrame.
        encoding: The encoding of a text file.
        rank_by_magnitude: Whether to split signed weights and correlations into a score and a sign.
        score_column: The heading, or the number from 1, of the column of scores; None infers it.
        regulators_in: "rows" or "columns", for a matrix; None infers it.

    Returns:
        The edge table, in which the strongest edge has the highest `score`. `attrs["note"]` states how the
        edges were ranked.

    Raises:
        GenewireError: If the source is invalid, or its scores or their direction are ambiguous.
    """
    name = get_source_name(source, "the edges")
    find_score_column = (
        find_ranking_column
        if score_column is None
        else partial(find_requested_column, requested=score_column)
    )
    with wrap_read_errors(name):
        edges = read_network_source(
            source, name, encoding, regulators_in, find_score_column, is_reference=False
        )
        if "score" not in edges and edges.attrs["format"] != EDGE_LIST_FORMAT:
            raise GenewireError(
                f"is {edges.attrs['format']}, which holds no scores; save the edges as tsv or csv"
            )
        is_incomplete = (edges.regulator == "") | (edges.target == "")
        if is_incomplete.any():
            raise GenewireError(
                f"{describe_first_edge(edges, is_incomplete)} lacks its regulator or its target"
            )
        if edges.attrs["format"] == MATRIX_FORMAT:
            edges = _convert_matrix_to_ranking(edges)
        ranking = _normalize_scores(edges, rank_by_magnitude)
    edges.attrs["note"] = Note(NoteKind.EDGES_RANKED, edge_count=len(edges), ranking=ranking)
    return edges.reset_index(drop=True)


def read_reference(
    source: Any, encoding: str = "utf-8", regulators_in: str | None = None, option: str = "--reference"
) -> pd.DataFrame:
    """Read a known network: a reference, a prior or regulons.

    Args:
        source: A path or a DataFrame.
        encoding: The encoding of a text file.
        regulators_in: "rows" or "columns", for a matrix or gene sets; None infers it.
        option: The name of a DataFrame `source` in messages.

    Returns:
        The edge table. `score`, if present, is a non-negative weight, and `is_edge` is false for a pair that
        is listed as a non-edge. `match_reference` then matches the names and orients a matrix.

    Raises:
        GenewireError: If the source is invalid or has no edges, or if the meaning of its zeros is ambiguous.
    """
    name = get_source_name(source, option)
    with wrap_read_errors(name):
        edges = read_network_source(
            source, name, encoding, regulators_in, find_weight_column, is_reference=True
        )
        if edges.attrs["format"] != MATRIX_FORMAT:
            edges = add_set_name_prefixes(edges)
        edges["is_edge"] = True
        if "score" in edges:
            _normalize_weights(edges)
        if not edges.is_edge.any():
            raise GenewireError("lists no edges")
    return edges


def _convert_matrix_to_ranking(entries: pd.DataFrame) -> pd.DataFrame:
    edges = orient_matrix_edges(entries, "--edges-regulators-in")
    edges.attrs["score_description"] = f"the values of a {edges.attrs['format']}"
    if edges.score.min() < -1:  # These are not correlations. In PANDA's z-scores, 0 is not the weakest value.
        edges.attrs["score_heading"] = "score"
        return edges
    edges.attrs["score_heading"] = "weight"
    return edges[edges.score != 0].copy()


def _normalize_scores(edges: pd.DataFrame, rank_by_magnitude: bool) -> str:
    """Modify `edges` so that the highest `score` is the strongest. Return the criterion, for the note."""
    if "score" not in edges:
        edges.insert(2, "score", 1 / np.arange(1, len(edges) + 1))
        return "their order, as there are no scores"
    description = edges.attrs["score_description"]
    heading = edges.attrs["score_heading"]
    if _is_lowest_strongest(edges.score, heading, description):
        edges["score"] = 1 / edges.score.rank(method="min")
        return f"{description}, lowest first"
    if not (edges.score < 0).any():
        return f"{description}, highest first"
    if rank_by_magnitude and re.fullmatch(SIGNED_SCORE_HEADING, heading):
        edges["sign"] = np.where(edges.sign == 0, np.sign(edges.score), edges.sign).astype(np.int8)
        edges["score"] = edges.score.abs()
        return f"{description}, largest in size first, with its sign kept"
    hint = "a column headed `weight` is ranked by size"
    return f"{description}, highest first; negative values come last ({hint})"


def _is_lowest_strongest(scores: pd.Series, heading: str, description: str) -> bool:
    """Infer the direction of `scores` from their `heading`, or from their order if that is unrecognized."""
    if re.fullmatch(ASCENDING_SCORE_HEADING, heading):
        return True
    if re.fullmatch(LOG_ASCENDING_SCORE_HEADING, heading):
        return bool(scores.max() <= 0)  # Positive values are negated logarithms.
    if not heading or re.fullmatch(f"{SCORE_HEADING}|{SIGNED_SCORE_HEADING}", heading):
        return False
    if scores.nunique() < MIN_SORTED_VALUE_COUNT or not scores.is_monotonic_increasing:
        return False
    if np.array_equal(scores, np.arange(1, len(scores) + 1)):
        return True
    raise GenewireError(
        f"has ascending values in {description}, so it is not clear which end is the strongest. Head that "
        "column `rank` if it is the lowest value, or `score` if it is the highest"
    )


def _normalize_weights(edges: pd.DataFrame) -> None:
    """Split the `score` of a known network into a non-negative weight, `sign` and `is_edge`, in place."""
    heading = edges.attrs["score_heading"]
    if re.fullmatch(ASCENDING_SCORE_HEADING, heading):
        edges["score"] = 1 / edges.score.rank(method="min")
        return
    if (edges.score < 0).any() and not edges.sign.any():
        edges["sign"] = np.sign(edges.score.fillna(0)).astype(np.int8)
    elif re.fullmatch(SIGNED_SCORE_HEADING, heading):
        edges["sign"] = edges.sign.mask((edges.sign == 0) & (edges.score < 0), -1)
    if edges.attrs["format"] == MATRIX_FORMAT or _are_zeros_non_edges(edges):
        edges["is_edge"] = edges.score != 0
    if not heading or re.fullmatch(_WEIGHT_HEADING, heading):
        edges["score"] = edges.score.abs()
    else:
        del edges["score"]  # These are labels, or numbers of unknown meaning such as PubMed ids.


def _are_zeros_non_edges(edges: pd.DataFrame) -> bool:
    """Return whether a `score` of 0 labels a non-edge, or raise a GenewireError if that is ambiguous.

    Listed non-edges replace all other pairs as the negatives in an evaluation, so an incidental 0 must never
    be taken for a label.
    """
    zero_count = int((edges.score == 0).sum())
    if not zero_count or re.fullmatch(SIGN_HEADING, edges.attrs["score_heading"]):
        return False
    nonzero_count = len(edges) - zero_count
    summary = f"{edges.attrs['score_description']} has 0 for {zero_count:,} of {len(edges):,} pairs"
    if not edges.score.dropna().isin((-1, 0, 1)).all():
        if zero_count >= nonzero_count:
            raise GenewireError(
                f"{summary}, among other numbers than 1 and -1. If 0 means no edge, remove those rows or "
                "write 1 for every edge; if all rows are edges, remove the column"
            )
        return False
    are_zeros_rare = nonzero_count >= MIN_EDGE_COUNT_FOR_LABEL_CHECK and 2 * zero_count < nonzero_count
    if are_zeros_rare and not _has_all_pairs(edges):
        raise GenewireError(
            f"{summary}, too few to be all the pairs that are no edge. Remove those rows, or head the "
            "column `sign` if 0 is an edge of unknown sign"
        )
    if edges.score.isna().any():
        location = describe_first_edge(edges, edges.score.isna())
        raise GenewireError(f"{location} has no 0/1 label, as the others have")
    return True


def _has_all_pairs(edges: pd.DataFrame) -> bool:
    """Return whether `edges` has several regulators, and pairs each with every target other than itself."""
    regulators = set(edges.regulator)
    targets = set(edges.target)
    pairs = {pair for pair in zip(edges.regulator, edges.target, strict=True) if pair[0] != pair[1]}
    return len(regulators) > 1 and len(pairs) == len(regulators) * len(targets) - len(regulators & targets)
