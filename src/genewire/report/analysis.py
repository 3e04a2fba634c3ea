"""Write the result files of one analysis, including its HTML report."""

from pathlib import Path

import pandas as pd

from genewire._util.formatting import group_by_reason
from genewire.analysis.assessment import Assessment
from genewire.analysis.prior_validation import CROSS_VALIDATION_FOLD_COUNT
from genewire.analysis.q_value_tests import are_all_regulators_perturbed
from genewire.analysis.simulated_accuracy import estimate_edge_density
from genewire.core.note_kinds import NoteKind
from genewire.core.scores import EDGE_COLUMNS, Scores
from genewire.io.writers.regulons import write_regulons
from genewire.io.writers.text import write_edges
from genewire.report.analysis_tables import build_analysis_tables, summarize_simulations
from genewire.report.analysis_verdict import build_analysis_verdict
from genewire.report.edges import select_embedded_edges, serialize_analysis_edges, serialize_new_targets
from genewire.report.expression_data import serialize_expression
from genewire.report.methods_paragraph import (
    cite_public_sources,
    describe_edge_signs,
    describe_fits,
    describe_preprocessing,
)
from genewire.report.page import write_page
from genewire.report.plots import render_analysis_plots
from genewire.report.regulons import build_target_table, select_embedded_targets, serialize_regulons

MAX_LISTED_GENES_PER_REASON = 200


def write_analysis_results(
    network: Scores,
    assessment: Assessment,
    edges_path: str | Path,
    gmt_path: str | Path,
    decoupler_path: str | Path,
    report_path: str | Path,
) -> None:
    """Write the edge table, the regulons as GMT and as decoupler's TSV, and the HTML report."""
    extra_columns = {
        name: column.to_numpy()
        for name, column in assessment.listed_edges.items()
        if name not in EDGE_COLUMNS
    }
    signs = assessment.listed_edges.sign.to_numpy()
    write_edges(network, edges_path, "tsv", assessment.top, extra_columns, signs)  # type: ignore[arg-type]
    regulons = assessment.build_regulons()
    write_regulons(regulons, gmt_path, "gmt")
    write_regulons(regulons, decoupler_path, "decoupler")
    write_analysis_report(assessment, report_path)


def write_analysis_report(assessment: Assessment, path: str | Path) -> None:
    """Write the self-contained HTML report of `assessment` to `path`."""
    edges = assessment.edges
    selected_edges = edges[edges.selected]
    all_targets = build_target_table(assessment)
    embedded_targets = select_embedded_targets(all_targets)
    new_targets = serialize_new_targets(assessment)
    required_ranks = [*embedded_targets["rank"], *(new_targets["ranks"] if new_targets else ())]
    embedded_edges = select_embedded_edges(edges, required_ranks)
    genes = pd.unique(
        pd.concat([selected_edges, embedded_edges])[["regulator", "target"]].to_numpy().ravel()
    ).tolist()
    write_page(
        "analysis.html",
        path,
        assessment=assessment,
        size=assessment.dataset.size,
        verdict=build_analysis_verdict(assessment),
        tables=build_analysis_tables(assessment),
        selected_count=len(selected_edges),
        has_perturbations=assessment.dataset.perturbed is not None,
        has_only_responses=are_all_regulators_perturbed(assessment.dataset),
        has_reference="in_reference" in edges,
        has_evidence="evidence" in edges,
        new_targets=new_targets,
        is_directed=bool(edges.directed.any()),
        network=serialize_analysis_edges(assessment, embedded_edges),
        expression=serialize_expression(
            assessment.dataset, genes, embedded_edges, assessment.drivers, assessment.lag
        ),
        regulons=serialize_regulons(all_targets, embedded_targets, assessment.dataset)
        if len(all_targets)
        else None,
        plots=render_analysis_plots(assessment),
        simulations=summarize_simulations(assessment.advice) if len(assessment.advice) else None,
        simulated_density=estimate_edge_density(assessment.dataset.size),
        excluded_genes_by_reason=group_by_reason(assessment.dataset.left_out),
        preprocessing_sentences=describe_preprocessing(assessment.dataset),
        public_sources=cite_public_sources(assessment.dataset.commercial_use, "libraries"),
        sign_description=describe_edge_signs(assessment),
        fit_description=describe_fits(assessment),
        has_damped_hubs=any(note.kind is NoteKind.PRIOR_HUBS_DAMPED for note in assessment.dataset.notes),
        fold_count=CROSS_VALIDATION_FOLD_COUNT,
        max_listed_gene_count=MAX_LISTED_GENES_PER_REASON,
    )
