"""Matching of a prior to the genes of the data, and the weights of its edges."""

from collections.abc import Set

import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count
from genewire.core.edge_table import append_reversed_edges
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.prior import find_annotated_genes
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.reference import match_reference

MIN_PRIOR_TARGET_COUNT = 10
MAX_PRIOR_DENSITY = 0.9  # a denser prior has too few non-edges to learn from
# Scores are clipped to this quantile, so that a few very large ones cannot dominate, and to a fraction of it.
MAX_WEIGHT_QUANTILE = 0.9
MAX_WEIGHT_RATIO = 100


def match_prior(table: pd.DataFrame, matcher: GeneMatcher, regulators: Set[str]) -> tuple[pd.DataFrame, Note]:
    """Return the prior's edges among the data's genes, and a note on the matching.

    Args:
        table: An edge table from `read_reference`.
        matcher: The genes of the data.
        regulators: The candidate regulators. Edges of other genes are left out.

    Returns:
        The columns regulator, target, sign and weight, whose mean is 1; and the note.

    Raises:
        GenewireError: The matched prior is too small or too dense to learn from.
    """
    pairs = match_reference(table, matcher, regulators)
    match_note = pairs.attrs.pop("notes")[0]
    edges = pairs[pairs.is_edge]
    prior = edges[edges.regulator.isin(regulators)].reset_index(drop=True)
    target_count = prior.target.nunique()
    if target_count < MIN_PRIOR_TARGET_COUNT:
        raise GenewireError(
            f"{table.attrs['name']}: too few known edges to learn from. {format_count(len(prior), 'edge')} "
            f"in the data, with {format_count(target_count, 'target gene')}; a prior needs "
            f"{MIN_PRIOR_TARGET_COUNT} or more"
        )
    annotated_gene_count = len(find_annotated_genes(prior, sorted(matcher.genes)))
    if len(prior) > MAX_PRIOR_DENSITY * prior.regulator.nunique() * (annotated_gene_count - 1):
        raise GenewireError(
            f"{table.attrs['name']}: it joins nearly each of its regulators to each of its targets, so there "
            "is nothing to tell its edges from; keep only its high-confidence edges"
        )
    note = Note(NoteKind.PRIOR_MATCHED, **match_note.fields, non_candidate_count=len(edges) - len(prior))
    return prior[["regulator", "target", "sign"]].assign(weight=_compute_weights(prior)), note


def extract_known_edges(edges: pd.DataFrame) -> pd.DataFrame | None:
    """Return the rows of `edges` that are marked `known`, or None if it has no such column.

    They are the part of the prior that the edge list shows. An undirected edge is returned both ways.
    """
    if "known" not in edges:
        return None
    return append_reversed_edges(edges[edges.known].astype({"regulator": str, "target": str}))


def _compute_weights(prior: pd.DataFrame) -> pd.Series | float:
    """Return the prior's scores, clipped and scaled to a mean of 1; or 1 if it has no positive score."""
    if "score" not in prior or not (prior.score > 0).any():
        return 1.0
    positive_scores = prior.score[prior.score > 0]
    max_weight = positive_scores.quantile(MAX_WEIGHT_QUANTILE, interpolation="lower")
    weights = prior.score.fillna(positive_scores.median()).clip(max_weight / MAX_WEIGHT_RATIO, max_weight)
    return weights / weights.mean()
