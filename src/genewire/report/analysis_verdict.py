"""The headline and sentences that open the report of an analysis, derived from its numbers."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from genewire._util.formatting import format_count, format_list, format_percent
from genewire.analysis.assessment import Assessment
from genewire.analysis.q_value_tests import are_all_regulators_perturbed
from genewire.analysis.sample_groups import find_condition_groupings
from genewire.labels import get_label
from genewire.report.prior_verdict import describe_prior_result, describe_prior_validation
from genewire.report.verdict import Paragraph, Verdict, build_verdict

# The thresholds at which the headline becomes a warning.
MIN_SAMPLE_COUNT = 30  # below this, a correlation is uncertain by about ± 0.4
MIN_SELECTED_EDGES_PER_GENE = 0.1  # or one per candidate regulator, if that is fewer
MIN_MEAN_SUPPORT = 0.5  # of the `support_top` strongest edges
MAX_DRIVEN_FRACTION = 0.5  # of selected edges that depend on one or two samples, or on group differences
MIN_ENRICHMENT = 2  # precision against the reference, divided by that of random edges

MAX_LISTED_DRIVER_COUNT = 3


def build_analysis_verdict(assessment: Assessment) -> Verdict:
    """Return the summary of `assessment`. The checks of the data apply with and without a prior."""
    selected_edges = assessment.edges[assessment.edges.selected]
    is_response = selected_edges.rests_on == "perturbation"
    responses = selected_edges[is_response]
    associations = selected_edges[~is_response]
    check = assessment.prior_check if assessment.calibrated else None
    has_only_responses = len(responses) > 0 and associations.empty
    # Responses are selected by their own support, so the stability of a whole ranking says nothing of them.
    has_stability = not (check or has_only_responses or are_all_regulators_perturbed(assessment.dataset))
    findings = [
        _describe_selection(assessment, selected_edges) if check is None else None,
        _describe_sample_count(assessment, has_only_responses),
        _describe_rejected_prior(assessment),
        *(describe_prior_validation(assessment, check) if check else ()),
        _describe_responses(responses, has_associations=len(associations) > 0)
        if len(responses)
        else _describe_unreplicated_screen(assessment),
        _describe_drivers(assessment, selected_edges) if len(associations) else None,
        _describe_reference_accuracy(assessment, selected_edges),
        _describe_ranking_accuracy(assessment),
        _describe_stability(assessment) if has_stability else None,
        _describe_association_limits(assessment, associations) if len(associations) else None,
        *_describe_ranking(assessment),
        _describe_truncation(assessment),
    ]
    if check:
        result, has_result = describe_prior_result(assessment)
        return build_verdict(result, findings, has_result, ", judging by your prior and your data")
    result, has_result = _describe_result(assessment, len(selected_edges))
    return build_verdict(result, findings, has_result, " and hold up under resampling")


def _describe_result(assessment: Assessment, edge_count: int) -> tuple[str, bool]:
    """Return the headline for `edge_count` selected edges, and whether they are enough for a network."""
    if not edge_count:
        return "No edge can be told reliably from chance", False
    result = f"{format_count(edge_count, 'edge')} {'stands' if edge_count == 1 else 'stand'} out from chance"
    size = assessment.dataset.size
    if edge_count < max(2, min(MIN_SELECTED_EDGES_PER_GENE * size.gene_count, size.regulator_count)):
        return f"Only {result}: too few for a network", False
    return result, True


def _describe_sample_count(assessment: Assessment, has_only_responses: bool) -> Paragraph | None:
    """Warn of too few samples. The limit does not apply to perturbation responses."""
    sample_count = assessment.dataset.size.sample_count
    if sample_count >= MIN_SAMPLE_COUNT or has_only_responses:
        return None
    text = (
        f"{sample_count} samples are too few for a dependable network: only very strong associations can be "
        "found, and a few more samples may change them."
    )
    return Paragraph("", text, caveat="on very few samples")


def _describe_rejected_prior(assessment: Assessment) -> Paragraph | None:
    if assessment.calibrated or not (assessment.prior_check and assessment.prior_check.accuracy):
        return None
    text = "The data does not bear out your prior, so it played no part in the ranking or the regulons."
    return Paragraph("", text, caveat="your prior was not used", links=[("Prior", "prior")])


def _describe_ranking_accuracy(assessment: Assessment) -> Paragraph | None:
    """State the AUPR of the ranking against the reference, if that can judge no selected edge."""
    accuracy = assessment.accuracy.get(assessment.methods[0].name)
    if accuracy is None or assessment.selected_accuracy.get("judged"):
        return None
    text = (
        f"Against your reference, the whole ranking has an AUPR of {accuracy.directed['aupr']:.3f}, where "
        f"chance gives {accuracy.directed['aupr_random']:.3f}."
    )
    return Paragraph("", text, links=[("Reference", "reference")])


def _describe_ranking(assessment: Assessment) -> Iterator[str]:
    """Yield sentences on what the ranking rests on, if that is not evident, and on failed methods."""
    if len(assessment.edges) and not assessment.edges.selected.any():
        yield "Treat the ranking below as guesses to test, not as findings."
    if assessment.method_ranking is not None:
        selection = "" if assessment.calibrated else ", the selection"
        yield (
            f"Edges are ranked by public evidence together with your data. Support, q-values{selection} "
            "and the comparison of methods use your data alone."
        )
    if assessment.failures:
        yield f"Failed, wholly or in part: {format_list(map(get_label, assessment.failures))}."


def _describe_selection(assessment: Assessment, selected_edges: pd.DataFrame) -> str:
    """Describe the selection criteria, and count the edges that met only some of them."""
    if selected_edges.empty:
        return _describe_empty_selection(assessment)
    connected_gene_count = pd.concat([selected_edges.regulator, selected_edges.target]).nunique()
    response_clause = "" if assessment.dataset.perturbed is None else ", or in which its response recurs"
    has_responses = (selected_edges.rests_on == "perturbation").any()
    subject = "The analysis" if has_responses else get_label(assessment.methods[0].name)
    text = (
        f"{subject} selected {format_count(len(selected_edges), 'edge')} among "
        f"{connected_gene_count:,} of your {len(assessment.dataset.genes):,} genes, with a q-value of at "
        f"most {assessment.max_q:g} and support (the share of subsamples in which an edge is among the "
        f"strongest{response_clause}) of at least {format_percent(assessment.min_support)}."
    )
    is_significant = assessment.edges.q_value <= assessment.max_q
    supported_count = int((is_significant & (assessment.edges.support >= assessment.min_support)).sum())
    if indirect_count := supported_count - len(selected_edges):
        indirect_edges = format_count(indirect_count, "such edge")
        text += f" It left out {indirect_edges} that a third gene explains (column via)."
    if unsupported_count := int(is_significant.sum()) - supported_count:
        qualifier = " or more" if assessment.unanalysed_edge_count and is_significant.all() else ""
        text += f" Another {unsupported_count:,}{qualifier} passed the q-value but lacked that support."
    return text


def _describe_empty_selection(assessment: Assessment) -> str:
    significant_count = int((assessment.edges.q_value <= assessment.max_q).sum())
    if significant_count:
        reason = (
            f"{format_count(significant_count, 'edge')} had a q-value of at most {assessment.max_q:g}, but "
            f"none recurred in {format_percent(assessment.min_support)} of the subsamples"
        )
    else:
        reason = f"no edge had a q-value of {assessment.max_q:g} or less"
    return (
        f"With {get_label(assessment.methods[0].name)}, {reason}. This does not show that the genes are "
        "unconnected, only that these data cannot settle it."
    )


def _describe_unreplicated_screen(assessment: Assessment) -> str:
    """Explain why no response is selected if each perturbation has one sample; otherwise return ""."""
    sample_counts = Counter(assessment.dataset.perturbations.columns.tolist())
    if set(sample_counts.values()) != {1}:
        return ""
    return (
        "Each perturbation has one sample, which may differ for other reasons. Its responses are selected "
        "only if the perturbed genes' own levels confirm the labels, or in a large screen in which many "
        "perturbations do nothing. Replicates would settle it."
    )


def _describe_responses(responses: pd.DataFrame, has_associations: bool) -> str:
    """Describe the selected edges whose evidence is the target's response to a perturbation."""
    text = (
        f"For {len(responses):,} of them, perturbing the regulator moved the target, which shows the "
        f"direction and the effect ({(responses.effect > 0).sum():,} activating, "
        f"{(responses.effect < 0).sum():,} repressing), though a gene may lie in between."
    )
    if indirect_count := (~responses.direct).sum():
        text += f" For {indirect_count:,}, another perturbed gene can account for it (column direct)."
    if has_associations:
        text += " What follows on association is about the others."
    return text


def _describe_drivers(assessment: Assessment, selected_edges: pd.DataFrame) -> Paragraph:
    """Count the selected edges that depend on single samples or on groups, and name the commonest causes."""
    drivers = [assessment.drivers[edge_index] for edge_index in selected_edges.index]
    edge_counts = Counter(driver.rests_on for driver in drivers)
    samples = Counter(assessment.dataset.get_sample_name(row) for driver in drivers for row in driver.samples)
    columns = Counter(column for driver in drivers for column in driver.columns)

    sample_clause = _format_driver_clause(edge_counts["samples"], "on one or two samples", samples)
    text = f"Of the selected edges, {sample_clause}"
    if find_condition_groupings(assessment.dataset.sheet):
        cause = "only on the differences between groups"
        text += f"; {_format_driver_clause(edge_counts['groups'], cause, columns)}."
    else:
        text += (
            ". Differences between groups were not checked, for lack of a sample sheet column of "
            "conditions or batches."
        )
    if edge_counts["untested"]:
        text += f" For {edge_counts['untested']:,}, the two genes have no clear correlation to check."
    is_driven = selected_edges.rests_on.isin(["samples", "groups"]).mean() > MAX_DRIVEN_FRACTION
    return Paragraph("", text, "most rest on a few samples or on group differences" if is_driven else "")


def _format_driver_clause(edge_count: int, cause: str, edge_counts_by_driver: Counter[str]) -> str:
    """Return a clause on the `edge_count` edges that depend on a driver (a sample or a grouping column)."""
    if not edge_count:
        return f"none rests {cause}"
    top_drivers = edge_counts_by_driver.most_common(MAX_LISTED_DRIVER_COUNT)
    names = format_list(f"{name} ({count:,})" for name, count in top_drivers)
    verb = "rests" if edge_count == 1 else "rest"
    qualifier = "most often " if len(edge_counts_by_driver) > len(top_drivers) else ""
    return f"{edge_count:,} {verb} {cause}: {qualifier}{names}"


def _describe_stability(assessment: Assessment) -> Paragraph | None:
    supports = assessment.edges_by_method_score.support.head(assessment.support_top)
    if supports.empty:
        return None
    text = (
        f"In a subsample ({assessment.subsampling}), on average {format_percent(supports.mean())} of the "
        f"{format_count(len(supports), 'strongest edge')} stay among as many strongest gene pairs."
    )
    return Paragraph(
        "", text, "the ranking depends on the samples" if supports.mean() < MIN_MEAN_SUPPORT else ""
    )


def _describe_association_limits(assessment: Assessment, associations: pd.DataFrame) -> str:
    """Explain that association does not establish regulation, and what an edge's direction means."""
    if associations.directed.any():
        direction = "Arrows are the method's estimate of direction, and are less certain than the link."
        pairs = set(zip(associations.regulator, associations.target, strict=True))
        if mutual_count := sum((target, regulator) in pairs for regulator, target in pairs) // 2:
            direction += f" For {format_count(mutual_count, 'pair')} of genes, both directions are selected."
    elif len(assessment.dataset.regulator_indices) < len(assessment.dataset.genes):
        direction = "The method is undirected: only the list of regulators says which gene comes first."
    else:
        direction = "The method is undirected: it does not say which gene of a pair acts on the other."
    return (
        "A selected edge is an association, not yet regulation: a shared regulator, a gene in between or "
        f"a shared response to the conditions can make one too. {direction}"
    )


def _describe_reference_accuracy(assessment: Assessment, selected_edges: pd.DataFrame) -> Paragraph | str:
    """Compare the precision of the selected edges, excluding those of a prior, with that of random edges."""
    accuracy = assessment.selected_accuracy
    if not accuracy:
        return ""
    if "known" in selected_edges:
        noun = "new edge"
        edge_count = int((~selected_edges.known).sum())
    else:
        noun = "selected edge"
        edge_count = len(selected_edges)
    evaluated_count = int(accuracy["judged"])
    if not evaluated_count:
        return f"Your reference can judge none of the {format_count(edge_count, noun)}." if edge_count else ""
    precision = accuracy["precision"]
    random_precision = accuracy["chance"]
    if precision <= random_precision:
        comparison = "no better than"
    elif precision >= MIN_ENRICHMENT * random_precision:
        comparison = "against"
    else:
        comparison = "little better than"
    text = (
        f"Your reference confirms {accuracy['confirmed']:,} of the {format_count(evaluated_count, noun)} "
        f"that it can judge ({format_percent(precision)}), {comparison} the "
        f"{format_percent(random_precision)} expected by chance."
    )
    if edge_count > evaluated_count:
        text += f" It cannot judge the other {edge_count - evaluated_count:,}."
    is_enriched = precision >= MIN_ENRICHMENT * random_precision
    return Paragraph("", text, "" if is_enriched else "your reference gives them little backing")


def _describe_truncation(assessment: Assessment) -> str:
    """Return a sentence on the selected edges that --top omits from edges.tsv, or "" if there are none."""
    omitted_count = int(assessment.edges.selected.sum() - assessment.listed_edges.selected.sum())
    if not omitted_count:
        return ""
    listed_edges = format_count(len(assessment.listed_edges), "strongest edge")
    return (
        f"As --top asked, edges.tsv lists only the {listed_edges}, which leaves out {omitted_count:,} of "
        "the selected ones. This report counts them all."
    )
