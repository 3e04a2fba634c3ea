"""Runs of `rank-regulators`, and the sentences that tell them apart."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from report.claims.rendering import render_page
from report.ranking_content import make_ranking, make_signature_ranking

from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.ranking.result import Comparison
from genewire.report import ranking_data
from genewire.report.output_directory import RANKING_FILE_NAMES
from genewire.report.ranking import write_regulator_ranking
from genewire.report.ranking_methods import describe_unit

REGULATOR_COUNT = 12


def make_result(columns=None, sample_count=1, **fields):
    """Return a ranking of the groups a and b, whose units each pool `sample_count` samples."""
    result = make_ranking(["a", "b"], REGULATOR_COUNT, target_count=2)
    regulators = result.regulators.assign(**columns or {})
    return replace(
        result, regulators=regulators, units=result.units.assign(sample_count=sample_count), **fields
    )


def render_report(result):
    return render_page(
        lambda directory: write_regulator_ranking(result, *(directory / name for name in RANKING_FILE_NAMES))
    )


def render_cells():
    """Return the report of cell types without donors, with inferred regulons and more rows than fit."""
    result = make_result(
        {"selected": False, "q_value": np.nan, "score": lambda table: table.score - 1},
        sample_count=50,
        comparisons=(Comparison("a", "rest"), Comparison("b", "rest")),
        **{"control": None, "replicate": None, "organism": None, "has_inferred_regulons": True},
    )
    with patch.object(ranking_data, "MAX_REGULATOR_ROW_COUNT", 8):
        return render_report(result)


def render_gene_list(**fields):
    result = make_signature_ranking()
    is_expressed = pd.array([None] * len(result.regulators), "boolean")
    regulators = result.regulators.assign(effect=np.nan, direction="", expressed=is_expressed)
    return render_report(replace(result, regulators=regulators, **fields))


def render_markers():
    """Return the report of a signature that lists only each cluster's markers."""
    fields = {"gene_count": 90, "matched_count": 80, "statistic": "avg_log2FC"}
    note = Note(NoteKind.SIGNATURE_READ, is_partial=True, is_marker_table=True, **fields)
    return render_report(replace(make_signature_ranking(), notes=(note,)))


def render_network_trend():
    """Return the report of a trend with the user's network, in which nothing is selected."""
    comparisons = tuple(comparison._replace(is_paired=False) for comparison in make_result().comparisons)
    result = make_result(
        {"selected": False, "expressed": pd.array([None] * 2 * REGULATOR_COUNT, "boolean")},
        comparisons=comparisons,
        **{"is_trend": True, "replicate": None, "organism": None, "network_name": "mine.tsv"},
    )
    return render_report(result)


RUNS = {
    "default": lambda: render_report(make_result()),
    "cells": render_cells,
    "signature": lambda: render_report(make_signature_ranking()),
    "gene list": render_gene_list,
    "gene list, network": lambda: render_gene_list(organism=None, network_name="mine.gmt"),
    "markers": render_markers,
    "trend": render_network_trend,
    "one group untested": lambda: render_report(
        make_result(
            {"selected": lambda table: table.selected & (table.group == "a")},
            sample_count=4,
            comparisons=(make_result().comparisons[0], Comparison("b", "wt", unit_count=2)),
            notes=(Note(NoteKind.BATCH_CONFOUNDED, column="plate", comparisons="a against wt"),),
            covariates=("sex",),
        )
    ),
    "one group selected": lambda: render_report(
        make_result(
            {"selected": lambda table: table.selected & (table.group == "a")},
            notes=(Note(NoteKind.REGULONS_INFERRED, regulator_count=12, has_low_sample_count=True),),
            commercial_use=True,
        )
    ),
    "unit of donors": lambda: describe_unit(make_result(sample_count=4)),
    "unit without donors": lambda: describe_unit(make_result(sample_count=4, replicate=None)),
}
CLAIMS = {
    ("default", "cells"): [
        "Each of 2 groups, with 3 replicates (donor), was tested against wt.",
        "for each group of genotype against wt",
        "Selected means a q-value of at most 0.05",
        "was tested over the replicates by a moderated t-test, paired by donor",
        "P-values were adjusted by the weighted Benjamini-Hochberg procedure over all regulators and groups",
        "by 0.1 if it was unexpressed or unmeasured",
        "Regulators with q ≤ 0.05 were selected (2)",
    ],
    ("cells", "default"): [
        "These ranks are only descriptive",
        "There are too few independent replicates for q-values, so the ranks describe these samples",
        "Cells are not replicates: name the column",
        "against the other groups",
        "Samples were pooled into 9 profiles",
        "regulons that were inferred from the data",
        "in a group of cells than in the rest got negative scores",
        "For lack of replicates, no test was made, and",
        "has not been measured for inferred regulons",
        "this page holds 8 of the 24 rows. It keeps the best of each group",
        "Scores were scaled down in proportion where the effect was under 50% of the largest",
        "most correlated genes, up to 50",
    ],
    ("default", "trend"): [
        "1 regulator in a group's top 10 is not expressed: TF0 (rank 1 in a). If the targets did change",
        "of cases. Regulators that share targets rank alike",
        "In published experiments that perturbed one known factor",
        "Targets came from CollecTRI (Müller-Dott et al. 2023), DoRothEA (Garcia-Alonso et al. 2019)",
        "is a weighted sum of the enrichments",
        "Curated targets and all targets were tested separately",
        "by 10 if it had curated targets",
    ],
    ("trend", "default"): [
        "The trend with genotype was tested over 3 samples",
        "for a linear trend with genotype",
        "If several samples come from one donor or culture",
        "That none is selected does not show that none changes",
        "In the top 10, but not measured and perhaps not expressed: TF0",
        "How often the top 10 holds the true regulator has not been measured for your network",
        "Its score is the size of that effect",
        "were scaled down in proportion",
    ],
    ("signature", "default"): ["A signature has no replicates", "ranked for the signature made_up"],
    ("default", "signature"): [
        "Genes were scored by a moderated t-value",
        "Specificity is 1 if no other group changes that way",
        "Regulators by group",
        "Activity and targets",
    ],
    ("signature", "gene list"): [
        "Effect is a t-value of its targets' changes",
        "↑ marks a higher activity",
        "These targets add most to the effect",
        "A regulator's effect is the t-value of a univariate linear model",
    ],
    ("markers", "signature"): [
        "The signature had 90 genes (avg_log2FC)",
        "All other genes counted as unchanged",
        "only increases were used",
    ],
    ("signature", "markers"): ["It was lowered where the effect lay within ±2"],
    ("gene list, network", "trend"): ["A regulator's score is the t-value of"],
    ("gene list", "signature"): ["This signature does not say whether", "These targets are in your list"],
    ("one group untested", "default"): [
        "but the groups are confounded with plate",
        "The ranks of b are only descriptive. There are too few replicates in donor",
        "no test was made for 1 group",
        "pooled by group and donor",
        "The comparisons were adjusted for sex",
    ],
    ("one group selected", "default"): [
        "but their targets were inferred from few samples",
        "No regulator is selected in 1 of them",
        "with fixed weights",
    ],
    ("default", "one group selected"): [
        "libraries and perturbation signatures of ChEA3",
        "that were fitted to published",
    ],
    ("unit of donors", "unit without donors"): ["the pooled samples or cells of one donor"],
    ("unit without donors", "unit of donors"): ["and no independent replicate"],
}
