"""Runs of `analyze`, and the sentences that tell them apart."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from report.claims.rendering import render_page
from report.report_content import format_verdict, make_assessment, make_assessment_with_reference

from genewire.analysis.prior_validation import PriorCheck
from genewire.core import signs
from genewire.core.dataset import Timeline
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.report import edges, expression_data, plots, regulons
from genewire.report.analysis import write_analysis_report
from genewire.report.analysis_verdict import build_analysis_verdict
from genewire.report.expression_data import describe_units
from genewire.report.methods_paragraph import describe_edge_signs, describe_preprocessing

PLOT_FUNCTIONS = ["_plot_support", "_plot_calibration", "_plot_instability", "_plot_simulated_accuracy"]
PRIOR_ACCURACY = {"aupr": 0.6, "aupr_degree": 0.2, "aupr_no_prior": 0.3}
PRIOR_ACCURACY |= {"regulator_aupr": 0.7, "regulator_aupr_degree": 0.1, "regulator_aupr_no_prior": 0.4}
# Every note takes these fields, and uses those of its own kind.
NOTE_FIELDS = {
    **dict.fromkeys(["genes", "samples", "groups", "column", "columns", "covariates", "comparisons"], "x"),
    **dict.fromkeys(["dropped", "non_samples", "non_genes", "copies", "originals", "rule"], "x"),
    **dict.fromkeys(["estimator", "organism", "genes_by_direction"], "x"),
    **dict.fromkeys(["min_factor", "max_factor", "value_count", "group_count", "series_count"], 2),
    **dict.fromkeys(["first_time", "last_time", "step_count", "untested_count", "population_size"], 2),
    **dict.fromkeys(["renamed_count", "matched_count", "factor_count", "gene_count", "control_count"], 2),
}


def modify(assessment=None, dataset_fields=None, columns=None, **fields):
    """Return `assessment` with other fields, fields of its data set, and columns of its edges."""
    assessment = assessment or make_assessment()
    return replace(
        assessment,
        dataset=replace(assessment.dataset, **dataset_fields or {}),
        edges=assessment.edges.assign(**columns or {}),
        **fields,
    )


def render_report(assessment):
    """Return the text of the report. Its plots are not drawn, which would take most of the time."""
    with patch.multiple(plots, **dict.fromkeys([*PLOT_FUNCTIONS, "_to_svg_url"], lambda _: "")):
        return render_page(lambda directory: write_analysis_report(assessment, directory / "report.html"))


def render_verdict(assessment=None, **changes):
    return format_verdict(build_analysis_verdict(modify(assessment, **changes)))


def render_reference_verdict(confirmed_count, judged_count=50):
    accuracy = {"precision": confirmed_count / 50, "chance": 0.04}
    return render_verdict(selected_accuracy=accuracy | {"confirmed": confirmed_count, "judged": judged_count})


def make_prior_assessment(known_fraction=0.8, known_edge_count=10, **accuracy):
    """Return a run with a prior. Its highest band of probabilities, of mean 0.8, has `known_fraction`."""
    base = make_assessment_with_reference()
    calibration = pd.DataFrame({"low": [0, 0.7], "high": [0.1, 1], "probability": [0.05, 0.8], "pairs": 50})
    calibration = calibration.assign(known=[0.05, known_fraction], two_sd=0.05)
    is_known = base.edges.index < known_edge_count
    scores = base.accuracy["clr"]
    return modify(
        base,
        {"prior": base.edges.loc[is_known, ["regulator", "target"]].assign(sign=1, weight=1.0)},
        {"known": is_known, "probability": 0.9, "directed": True},
        calibrated=True,
        prior_check=PriorCheck(PRIOR_ACCURACY | accuracy, calibration),
        accuracy={"correlation": scores._replace(directed=scores.directed | PRIOR_ACCURACY)},
        new_targets=base.edges.loc[~is_known, ["regulator", "target"]].head(3),
    )


def add_public_evidence(assessment, **dataset_fields):
    new_targets = assessment.edges[["regulator", "target"]].head(3)
    return modify(
        assessment,
        dataset_fields,
        {"evidence": "binding"},
        method_ranking=assessment.edges,
        new_targets=new_targets,
    )


def make_knockout_assessment(response_count=None, samples_per_gene=3, **columns):
    """Return a run in which gene0 and gene1, the only regulators, were knocked out."""
    perturbed = np.zeros((80, 1), int)
    perturbed[: 2 * samples_per_gene, 0] = [-1, -2] * samples_per_gene
    base = make_assessment()
    is_response = base.edges.index < (len(base.edges) if response_count is None else response_count)
    label_table = (
        {"label": "ko", "role": "perturbed", "genes": "", "direction": "", "reason": "", "samples": 6},
    )
    return modify(
        dataset_fields={"perturbed": perturbed, "regulators": np.arange(2), "label_table": label_table},
        columns={"rests_on": base.edges.rests_on.mask(is_response, "perturbation")}
        | {"effect": 1, "direct": True, "directed": True}
        | columns,
    )


def render_minimal_report():
    """Return the report of one method that selects nothing, without a reference or a sample sheet."""
    return render_report(
        modify(
            dataset_fields={"sheet": {}, "left_out": {}, "notes": ()},
            columns={"selected": False, "q_value": 1.0},
            methods=make_assessment().methods[:1],
            **dict.fromkeys(["agreement", "instability", "advice"], pd.DataFrame()),
            **{name: {} for name in ("accuracy", "selected_accuracy", "failures")},
        )
    )


def render_truncated_report(top=None):
    """Return a report that exceeds every limit of a page."""
    advice = make_assessment().advice.assign(genes=30)
    with (
        patch.multiple(edges, MAX_TOP_EDGE_COUNT=5),
        patch.multiple(expression_data, MAX_PLOTTED_SAMPLE_COUNT=20, MIN_PLOTTED_SAMPLE_COUNT=20),
        patch.multiple(expression_data, MAX_GROUPING_COUNT=1, MAX_GROUP_COUNT=2),
        patch.multiple(regulons, MAX_EMBEDDED_TARGET_COUNT=5),
    ):
        sheet = {**make_assessment().dataset.sheet, "plate": np.array(list("abcd") * 20, object)}
        return render_report(modify(dataset_fields={"sheet": sheet}, advice=advice, top=top))


def render_all_notes():
    """Return the methods sentences and the units for a data set that has a note of every kind."""
    with patch("genewire.core.notes.format_template", return_value=""):
        notes = tuple(Note(kind, **NOTE_FIELDS) for kind in NoteKind)
    label_table = ({"role": "excluded", "samples": 4},)
    dataset = replace(make_assessment().dataset, notes=notes, label_table=label_table)
    return " ".join([*describe_preprocessing(dataset), describe_units(dataset)])


def render_without_notes():
    dataset = replace(make_assessment().dataset, notes=(), left_out={})
    return " ".join([*describe_preprocessing(dataset), describe_units(dataset)])


def render_lagged_signs():
    timeline = Timeline(np.arange(80.0), np.zeros(80, int))
    with patch.object(signs, "MAX_CORRELATION_SAMPLE_COUNT", 50):
        return describe_edge_signs(modify(dataset_fields={"timeline": timeline}, signed=False, lag=2))


def render_mutual_verdict():
    table = make_assessment().edges.assign(directed=True)
    reversed_edges = table.head(3).rename(columns={"regulator": "target", "target": "regulator"})
    return render_verdict(replace(make_assessment(), edges=pd.concat([reversed_edges, table])))


def render_prior_with_evidence():
    notes = (Note(NoteKind.PRIOR_HUBS_DAMPED, fraction=0.9),)
    return render_report(add_public_evidence(make_prior_assessment(), notes=notes, commercial_use=True))


def render_unused_prior(accuracy):
    assessment = make_prior_assessment()
    prior_check = assessment.prior_check._replace(accuracy=accuracy)
    return render_report(modify(assessment, calibrated=False, prior_check=prior_check))


RUNS = {
    "default": lambda: render_report(make_assessment()),
    "minimal": render_minimal_report,
    "truncated": render_truncated_report,
    "top": lambda: render_truncated_report(top=10),
    "evidence": lambda: render_report(add_public_evidence(make_assessment_with_reference())),
    "knock-out": lambda: render_report(make_knockout_assessment()),
    "prior": lambda: render_report(make_prior_assessment()),
    "prior and evidence": render_prior_with_evidence,
    "rejected prior": lambda: render_unused_prior(PRIOR_ACCURACY),
    "prior of the method": lambda: render_unused_prior({}),
    "all notes": render_all_notes,
    "no notes": render_without_notes,
    "lag": render_lagged_signs,
    "no lag": lambda: describe_edge_signs(modify(signed=False)),
    "one edge": lambda: render_verdict(columns={"selected": lambda table: table.index == 0}),
    "16 samples": lambda: render_verdict(dataset_fields={"values": np.zeros((16, 60))}),
    "16 samples, knock-out": lambda: render_verdict(
        make_knockout_assessment(), dataset_fields={"values": np.zeros((16, 60))}
    ),
    "no support": lambda: render_verdict(columns={"selected": False, "support": 0.1}),
    "low support": lambda: render_verdict(columns={"support": 0.3}),
    "low support, knock-out": lambda: render_verdict(make_knockout_assessment(support=0.3)),
    "no sheet": lambda: render_verdict(dataset_fields={"sheet": {}, "regulators": np.arange(30)}),
    "driven": lambda: render_verdict(columns={"rests_on": "groups"}),
    "untested": lambda: render_verdict(
        drivers={
            index: driver._replace(rests_on="untested") for index, driver in make_assessment().drivers.items()
        }
    ),
    "all supported": lambda: render_verdict(columns={"q_value": lambda table: (~table.selected) * 1.0}),
    "mutual": render_mutual_verdict,
    "some responses": lambda: render_verdict(make_knockout_assessment(response_count=5, direct=False)),
    "unreplicated": lambda: render_verdict(make_knockout_assessment(response_count=0, samples_per_gene=1)),
    "replicated": lambda: render_verdict(make_knockout_assessment(response_count=0)),
    "reference at chance": lambda: render_reference_verdict(2),
    "reference near chance": lambda: render_reference_verdict(3),
    "reference judges none": lambda: render_reference_verdict(0, judged_count=0),
    "reference, none selected": lambda: render_report(
        modify(
            make_assessment_with_reference(),
            columns={"selected": False},
            selected_accuracy={"judged": 0, "precision": np.nan},
        )
    ),
    "no new edge": lambda: render_verdict(make_prior_assessment(known_edge_count=500)),
    "too high": lambda: render_verdict(make_prior_assessment(known_fraction=0.5)),
    "too low": lambda: render_verdict(make_prior_assessment(known_fraction=0.97)),
    "degrees suffice": lambda: render_verdict(make_prior_assessment(aupr_degree=0.59)),
    "same order": lambda: render_verdict(make_prior_assessment(regulator_aupr=0.41)),
}
CLAIMS = {
    ("default", "minimal"): [
        "edges stand out from chance and hold up under resampling",
        "Correlation selected 58 edges among 59 of your 60 genes, with a q-value of at most 0.05 and support",
        "Of the selected edges, 1 rests on one or two samples: s7 (1)",
        "1 rests only on the differences between groups: batch (1)",
        "A selected edge is an association, not yet regulation",
        "The method is undirected: it does not say which gene",
        "Your reference confirms 30 of the 50 selected edges that it can judge (60%), against the 3%",
        "It cannot judge the other 8.",
        "Failed, wholly or in part: mine.",
        "Plug-ins that failed",
        "The filters left out 2 genes (constant).",
        "A hub may be a regulator",
        "Every gene is a candidate regulator",
        "Mean activity in",
        "Agreement between methods",
        "What changes the network?",
        "These numbers come from simulated networks",
        "With 160 samples, the precision of Correlation went from 45% to 60%, and its recall from 25% to 40%",
        "References are incomplete",
        "it has 30: a precision of 60%, where chance gives 3%",
        "was said to rest on one or two samples, or on differences between groups, if the",
        "added most to it or within the groups",
        "is the t-value of the regression",
        "networks were also inferred with CLR",
        "The agreement of two methods is the share",
        "A method's instability is the share",
        "were estimated on simulated networks of 60 genes, with 80 and 160 samples",
        "were scored against a reference network",
    ],
    ("minimal", "default"): [
        "No edge can be told reliably from chance",
        "no edge had a q-value of 0.05 or less",
        "This does not show that the genes are unconnected",
        "Treat the ranking below as guesses",
        "No gene was left out.",
        "so these hubs may be chance",
    ],
    ("truncated", "default"): [
        "To stay quick, this page holds",
        "It keeps the strongest overall",
        "this page shortens the largest regulons",
        "Shown are 20 random samples of 80, and any that drive the edge",
        "The column plate is left out: it has 4 groups, and the limit is 2.",
        "Left out to keep this page small: tissue.",
        "gives every sample's activity, to group as you like",
        "(scaled down from your data)",
    ],
    ("truncated", "top"): ["edges.tsv has every one of them"],
    ("top", "truncated"): [
        "edges.tsv has only the strongest 10",
        "As --top asked, edges.tsv lists only the 10 strongest edges, which leaves out 48",
    ],
    ("evidence", "default"): [
        "It left out 1 such edge that a third gene explains",
        "An edge is not selected if it is explained by a third gene",
        "The reference cannot judge an edge whose regulator",
        "Edges are ranked by public evidence together with your data. Support, q-values, the selection and",
        "Evidence lists the kinds of public data",
        "not in the literature (CollecTRI)",
        "Public evidence for each edge was taken from CollecTRI",
        "the weighted number of these libraries",
    ],
    ("evidence", "prior and evidence"): [
        "and the libraries of ChEA3 (Keenan et al. 2019)",
        "q-values, the selection and",
    ],
    ("prior and evidence", "evidence"): ["(the prior counting as one)"],
    ("prior and evidence", "prior"): ["the probabilities were rescaled"],
    ("knock-out", "default"): [
        "or in which its response recurs",
        "perturbing the regulator moved the target, which shows the direction",
        "(58 activating, 0 repressing)",
        "How each label was read",
        "For a perturbed regulator, positive means activation",
        "or that of the effect of a perturbation",
        "For a perturbed regulator, support is the share of subsamples in which the target responds",
        "concerns co-expression. A perturbed regulator's edges",
        "it is instead the effect: positive for activation and negative for repression",
        "responses to a perturbation were exempt",
        "Arrows lead from the gene that was perturbed",
        "About 74% of their candidate pairs are edges",
    ],
    ("default", "knock-out"): [
        "from shuffled data for q-values",
        "The network was inferred once from all samples, 50 times from subsamples for support and",
        "In a subsample (a random 54 of the 80 samples), on average 81% of the 60 strongest edges stay among",
        "Edges have no direction.",
    ],
    ("prior", "default"): [
        "new edges are more likely than not, judging by your prior and your data",
        "the data bears out 9 of the 10 known edges that were analysed",
        "the probabilities find them with an AUPR of 0.60",
        "no band of probabilities was clearly too high or too low",
        "Your prior with Correlation",
        "How well are withheld edges found?",
        "is the chance that an edge would be listed",
        "or that of the known targets which the gene resembles",
        "known targets, from your prior, and its new selected ones",
        "are selected, and belong to the regulon",
        "A low probability means that your data does not show the edge",
        "concerns the methods by themselves",
        "also learned from your prior, which gives an AUPR of 0.600",
        "Of the 50 selected edges outside your prior",
        "75 edges that your prior lacks",
        "Only edges that your prior did not hold are counted",
        "New: in reference New: not in it New: cannot judge",
    ],
    ("prior", "knock-out"): ["Arrows are the method's estimate of direction. A sign"],
    ("prior", "rejected prior"): [
        "and only the first row learned from it",
        "An edge's sign is that given in the prior",
        "Support and q-values were computed without the prior",
    ],
    ("rejected prior", "prior"): [
        "but your prior was not used",
        "The data does not bear out your prior",
        "Expression predicts your prior's edges no better than chance",
        "is then just the share of the prior's targets",
        "A prior of 10 known edges was not used",
        "except any between two candidate regulators",
        "An edge's sign describes an association",
        "How far down the ranking do edges recur?",
    ],
    ("prior of the method", "rejected prior"): ["The method uses your prior itself"],
    ("all notes", "no notes"): [
        "Repeated gene names were merged (x): x.",
        "The effects of x were regressed out",
        "divided by size factors (x, 2 to 2)",
        "The gene's median replaced 2",
        "Groups were compared on log2",
        "The samples formed 2 groups of replicates",
        "Samples with the same x were replicates",
        "Samples with identical values",
        "2 time series, with times from 2 to 2",
        "The times were not used, since there were only 2 time steps",
        "The times of the cells were not used",
        "allowed for the dropout",
        "Samples without a value in x",
        "Groups excluded on request: x",
        "x was confounded with x",
        "Groups that were too small",
        "Groups without a control",
        "Groups without a baseline",
        "The 2 weakest candidate edges",
        "Excluded on request: x",
        "not being samples",
        "not being genes",
        "drawn at random from 2",
        "Gene symbols replaced 2 gene ids",
        "The candidate regulators were the 2 of 2",
        "Not measured, so only regulators",
        "Excluded by their perturbation label: 4 samples",
        "after --regress-out",
    ],
    ("no notes", "all notes"): ["The filters left out no gene", "were read as given", "expression, as given"],
    ("lag", "no lag"): ["at a lag of 2 time points", "in at most 50 evenly spaced samples"],
    ("no lag", "default"): [
        "the Spearman correlation of its two genes, and 0 within 2 standard errors of none"
    ],
    ("default", "no lag"): ["the method's own score"],
    ("one edge", "default"): ["Only 1 edge stands out from chance: too few for a network"],
    ("16 samples", "16 samples, knock-out"): ["but on very few samples", "too few for a dependable network"],
    ("no support", "minimal"): ["had a q-value of at most 0.05, but none recurred in 50% of the subsamples"],
    ("low support", "low support, knock-out"): ["but the ranking depends on the samples"],
    ("default", "all supported"): ["Another 23 passed the q-value but lacked that support"],
    ("no sheet", "default"): [
        "Differences between groups were not checked",
        "only the list of regulators says",
    ],
    ("driven", "default"): ["but most rest on a few samples or on group differences"],
    ("untested", "default"): ["For 58, the two genes have no clear correlation to check"],
    ("mutual", "default"): ["and are less certain than the link", "For 3 pairs of genes, both directions"],
    ("some responses", "knock-out"): [
        "For 5, another perturbed gene can account for it (column direct)",
        "What follows on association is about the others",
    ],
    ("unreplicated", "replicated"): ["Each perturbation has one sample"],
    ("reference at chance", "reference near chance"): ["(4%), no better than the 4% expected by chance"],
    ("reference near chance", "default"): ["(6%), little better than the 4%", "gives them little backing"],
    ("reference judges none", "default"): ["Your reference can judge none of the 58 selected edges"],
    ("reference, none selected", "default"): ["the whole ranking has an AUPR of"],
    ("default", "reference, none selected"): ["and the selected edges by precision and recall"],
    ("no new edge", "prior"): ["The data bears out your prior, but no new edge is"],
    ("too high", "too low"): [
        "but some probabilities are too high",
        "from 0.7 to 1 were too high: they averaged 0.80, and 50% of those pairs were known edges",
        "test the highest probabilities first",
    ],
    ("too low", "too high"): ["but some probabilities are too low", "such edges are likelier than stated"],
    ("degrees suffice", "prior"): ["known targets predicts about as well"],
    ("same order", "prior"): ["but the prior hardly improves", "the prior adds little or nothing"],
}
