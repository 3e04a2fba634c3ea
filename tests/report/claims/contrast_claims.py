"""Runs of `contrast`, and the sentences that tell them apart."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
from report.claims.rendering import render_page
from report.contrast_content import make_contrast

from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.report import contrast, edges
from genewire.report.contrast import write_contrast_results


def render_report(has_donors=False, columns=None, design_fields=None, **fields):
    result = make_contrast(has_donors=has_donors).differences
    design = result.design._replace(**design_fields or {})
    result = result._replace(edges=result.edges.assign(**columns or {}), design=design)._replace(**fields)
    return render_page(
        lambda directory: write_contrast_results(result, directory / "edges.tsv", directory / "report.html")
    )


def render_cells():
    """Return the report of many cells without donors, with a prior, a reference and covariates."""
    result = make_contrast().differences
    groups = [group._replace(covariates=np.ones((len(group.rows), 1))) for group in result.design.groups]
    with (
        patch.multiple(edges, MAX_TOP_EDGE_COUNT=1),
        patch.multiple(contrast, MAX_PLOTTED_SAMPLE_COUNT=30, MAX_LISTED_REGULATOR_COUNT=1),
    ):
        return render_report(
            columns={"known": False, "in_reference": "yes", "regulator_off": False},
            design_fields={"groups": groups, "control": None, "control_indices": None},
            dataset=replace(result.dataset, notes=(Note(NoteKind.DONORS_UNDECLARED),)),
            is_depth_adjusted=True,
        )


def render_two_groups():
    groups = make_contrast().differences.design.groups[:2]
    design_fields = {"groups": groups, "control": None, "control_indices": None}
    return render_report(columns={"selected": False, "directed": False}, design_fields=design_fields)


RUNS = {
    "default": render_report,
    "cells": render_cells,
    "donors": lambda: render_report(has_donors=True),
    "clusters": lambda: render_report(has_donors=True, design_fields={"has_inferred_units": True}),
    "two groups, none selected": render_two_groups,
    "no edges": lambda: render_report(
        edges=make_contrast().differences.edges[:0],
        dataset=replace(make_contrast().differences.dataset, notes=()),
    ),
}
CLAIMS = {
    ("default", "two groups, none selected"): [
        "g0 (silent) has the most selected edges: 4.",
        "were selected (4 edges)",
        "an edge has a row for each group in which it differs, which makes 7",
        "Each group is set against wild",
        "Regulators that changed",
        "An arrow leads from a candidate regulator",
    ],
    ("two groups, none selected", "default"): [
        "This does not show that the networks are the same",
        "Each edge is listed for the group in which it is weaker",
        "Edges have no direction",
    ],
    ("default", "no edges"): ["A dash is a strength that cannot be measured", "What was read, and what was"],
    ("default", "cells"): [
        "In 4 of the 7 selected rows, the regulator is not expressed where the edge is weaker",
        "Every sample counts as independent",
    ],
    ("cells", "default"): [
        "but every cell counts as independent",
        "after allowing for sequencing depth and the covariates of --regress-out",
        "The strengths allow for sequencing depth",
        "The points come from 30 random samples of 300",
        "The others' strength is measured within each of their groups",
        "rows, with all of the 7 selected ones. edges.tsv has the other rows too",
        "are tested, along with those of your prior",
        "The reference cannot judge an edge",
        "A reference network only annotated the edges",
        "or were in the prior",
    ],
    ("default", "donors"): ["If several come from one donor or culture"],
    ("donors", "default"): ["allow for differences between donors", "and by a t-test with"],
    ("donors", "clusters"): ["The donors or sets of replicates are the units", "with donors or sets of"],
    ("clusters", "donors"): [
        "Clusters of similar samples are the units of the test",
        "If you know the studies",
        "(average linkage on cosine distance)",
    ],
}
