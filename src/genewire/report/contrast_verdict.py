"""The verdict of a contrast, and the description of how its strengths were adjusted."""

import pandas as pd

from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.differential.design import ContrastDesign
from genewire.differential.edges import ContrastResult
from genewire.report.edge_counts import STATUS_COUNT_TITLES, count_edges_by_status
from genewire.report.verdict import Paragraph, Verdict, build_verdict


def build_contrast_verdict(result: ContrastResult) -> Verdict:
    """Return the headline, and paragraphs on the selected edges and the units of the test."""
    selected_edges = result.edges[result.edges.selected]
    findings: list[Paragraph | str] = [
        _describe_selection(result, selected_edges),
        _describe_unexpressed_regulators(selected_edges),
        _describe_test_units(result),
    ]
    return build_verdict(result.headline, findings, has_result=len(selected_edges) > 0)


def describe_baseline(design: ContrastDesign) -> str:
    """Return a phrase for what each group is compared with."""
    if design.control_indices is None:
        return "the other" if len(design.groups) == 2 else "the others"
    return str(design.control) if len(set(design.control_indices)) == 1 else f"its own {design.control} group"


def list_adjustments(result: ContrastResult) -> list[str]:
    """Return a phrase for each factor whose effect was removed from the strengths."""
    groups = result.design.groups
    flags_by_factor = {
        "sequencing depth": result.is_depth_adjusted,
        "differences between donors": any(group.within_units for group in groups),
        "the covariates of --regress-out": any(group.covariates.size for group in groups),
    }
    return [factor for factor, is_adjusted in flags_by_factor.items() if is_adjusted]


def _describe_selection(result: ContrastResult, selected_edges: pd.DataFrame) -> str:
    if selected_edges.empty:
        return (
            "This does not show that the networks are the same: a weak edge or few samples can hide a change."
        )
    row_count = len(selected_edges)
    max_edge_count = result.regulators.selected.max()
    leaders = result.regulators[result.regulators.selected == max_edge_count]
    names = format_truncated_list(f"{row.regulator} ({row.group})" for row in leaders.itertuples())
    verb = "has" if len(leaders) == 1 else "each have"
    sentences = [f"{names} {verb} the most selected edges: {max_edge_count:,}."]
    if selected_edges.duplicated(["regulator", "target"]).any():
        sentences.append(
            f"Below, an edge has a row for each group in which it differs, which makes {row_count:,}."
        )
    sentences += [
        f"{STATUS_COUNT_TITLES[field]}: {count:,} of {row_count:,}."
        for field, count in count_edges_by_status(selected_edges).items()
    ]
    return " ".join(sentences)


def _describe_unexpressed_regulators(selected_edges: pd.DataFrame) -> str:
    if not (row_count := int(selected_edges.regulator_off.sum())):
        return ""
    return (
        f"In {row_count:,} of the {format_count(len(selected_edges), 'selected row')}, the regulator is not "
        "expressed where the edge is weaker."
    )


def _describe_test_units(result: ContrastResult) -> Paragraph:
    design = result.design
    prior_clause = ", along with those of your prior" if "known" in result.edges else ""
    comparison = (
        f"Each group is set against {describe_baseline(design)}. The test allows for differences in size, "
        f"mean levels and noise. Only each gene's strongest edges are tested{prior_clause}."
    )
    if design.has_inferred_units:
        return Paragraph(
            "Clusters of similar samples are the units of the test.",
            f"If you know the studies, donors or cultures, name their column with --replicate. {comparison}",
        )
    if design.groups[0].units is not None:
        return Paragraph("", f"The donors or sets of replicates are the units of the test. {comparison}")
    lacks_donors = any(note.kind is NoteKind.DONORS_UNDECLARED for note in result.dataset.notes)
    return Paragraph(
        f"Every {'cell' if lacks_donors else 'sample'} counts as independent.",
        f"If several come from one donor or culture, name its column with --replicate. {comparison}",
        caveat="every cell counts as independent" if lacks_donors else "",
    )
