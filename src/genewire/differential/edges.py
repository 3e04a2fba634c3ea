"""The stages of a contrast, from a data set and its design to the table of edges that differ."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire._util.formatting import format_count, format_list
from genewire._util.parallel import ProgressCallback
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.prior import find_edge_indices
from genewire.differential.candidates import find_candidate_edges
from genewire.differential.design import ContrastDesign
from genewire.differential.expression_levels import estimate_expression_levels
from genewire.differential.group_expression import GroupExpression
from genewire.differential.hidden_batches import infer_units
from genewire.differential.null_model import UnchangedNetworkNull
from genewire.differential.q_values import compute_hierarchical_q_values
from genewire.differential.significance import GroupComparison
from genewire.differential.tables import build_edge_table, build_group_table, build_regulator_table
from genewire.evaluate.reference import CandidatePairs

# Each stage's fraction of the work, for progress reports.
STANDARDIZATION_WORK = 0.15
CANDIDATE_WORK = 0.6
CORRELATION_WORK = 0.15
TEST_WORK = 0.1


class ContrastResult(NamedTuple):
    """All results of a contrast as plain data."""

    name: str
    dataset: Dataset  # its notes include those of the contrast
    design: ContrastDesign
    edges: pd.DataFrame  # the selected edges, and then the others by q-value
    regulators: pd.DataFrame
    groups: pd.DataFrame
    tested_edge_count: int
    max_q: float
    is_depth_adjusted: bool  # whether sequencing depth was regressed out in any group

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        selected = self.edges[self.edges.selected].drop_duplicates(["regulator", "target"])
        group_names = self.groups.group
        groups = format_list(group_names) if len(group_names) == 2 else f"{len(group_names)} groups"
        comparison = f"between {groups} ({self.design.by})"
        tested_edges = format_count(self.tested_edge_count, "edge")
        if selected.empty:
            return f"None of {tested_edges} clearly differs {comparison}"
        regulators = format_count(selected.regulator.nunique(), "regulator")
        verb = "differs" if len(selected) == 1 else "differ"
        return f"{len(selected):,} of {tested_edges}, from {regulators}, {verb} {comparison}"


def find_differential_edges(
    name: str,
    dataset: Dataset,
    design: ContrastDesign,
    max_q: float,
    reference: pd.DataFrame | None = None,
    progress: ProgressCallback = lambda fraction: None,
) -> ContrastResult:
    """Test every candidate edge in every comparison of `design`, and tabulate the results.

    Args:
        name: The name of the data set.
        dataset: Dense or sparse. It is read in blocks of samples.
        design: From `build_contrast_design`.
        max_q: The largest q-value of a selected edge.
        reference: Known edges, which only annotate the table; or None.
        progress: Called with the fraction of the work that each step has finished.
    """
    design = infer_units(dataset, design)
    groups = []
    for group in design.groups:
        groups.append(GroupExpression(dataset, group))
        progress(STANDARDIZATION_WORK / len(design.groups))
    levels = estimate_expression_levels(groups)
    for expression, is_unmeasurable in zip(groups, levels.is_unexpressed | levels.is_rare, strict=True):
        expression.exclude_genes(is_unmeasurable)

    prior_pairs = np.empty((2, 0), int)
    if dataset.prior is not None:
        prior_pairs = np.array(find_edge_indices(dataset.prior, dataset.genes), int)
    candidates = find_candidate_edges(
        groups, dataset.regulator_indices, prior_pairs, lambda fraction: progress(CANDIDATE_WORK * fraction)
    )
    null = UnchangedNetworkNull(groups, candidates, levels)
    progress(CORRELATION_WORK)

    comparisons = [GroupComparison(null, group, baselines) for group, baselines in design.comparisons]
    p_values = _compute_p_values(null, comparisons)
    q_values, regulator_q_values = compute_hierarchical_q_values(p_values, candidates)
    correlations = np.stack([comparison.correlations for comparison in comparisons], axis=1)
    edges = build_edge_table(dataset, design, null, correlations, p_values, q_values, max_q)
    if reference is not None:
        edges["in_reference"] = CandidatePairs(reference).classify_edges(edges)
    progress(TEST_WORK)

    tested_count = candidates.pairs.shape[1]
    notes = [*dataset.notes, *design.notes]
    if candidates.dropped_count:
        notes.append(
            Note(NoteKind.EDGES_UNTESTED, tested_count=tested_count, untested_count=candidates.dropped_count)
        )
    return ContrastResult(
        name=name,
        dataset=replace(dataset, notes=tuple(notes)),
        design=design,
        edges=edges,
        regulators=build_regulator_table(edges, dataset, design, candidates.pairs, regulator_q_values),
        groups=build_group_table(edges, design, null),
        tested_edge_count=tested_count,
        max_q=max_q,
        is_depth_adjusted=any(group.is_depth_adjusted for group in groups),
    )


def _compute_p_values(null: UnchangedNetworkNull, comparisons: list[GroupComparison]) -> Floats:
    """Return comparisons × candidates p-values. One pass over each group's samples serves all comparisons."""
    edges = np.unique(np.concatenate([null.anchors, *(comparison.edges for comparison in comparisons)]))
    pairs = null.candidates.pairs[:, edges]
    moments = [
        group.compute_influence_moments(pairs, correlations[edges])
        for group, correlations in zip(null.groups, null.correlations, strict=True)
    ]
    return np.array([comparison.compute_p_values(edges, moments) for comparison in comparisons])
