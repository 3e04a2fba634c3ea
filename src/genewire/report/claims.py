"""The claims of the two papers, with their status at full scale and this run's evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from genewire._util.formatting import format_count, format_decimal, format_list
from genewire.labels import get_label
from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.report.study_summary import collect_comparisons
from genewire.studies.method_ranking import PAIRED_KINDS, compare_with_first_method, count_wins

NORMALIZATION_ADJECTIVES = {"discretize": "discretised", "rescale": "rescaled", "statistical": "standardised"}


class Claim(NamedTuple):
    text: str
    verdict: str  # with config/paper.yaml; a test checks that it equals the text in docs/reproduction.md
    evidence: str  # from this run; empty if the run does not test the claim


def evaluate_paper_claims(studies: StudyReportContent) -> dict[str, list[Claim]]:
    """Return the claims by paper, keyed by the paper's method. Papers with no output here are omitted."""
    paper_outputs = [output for output in studies.outputs if output.original]
    sweeps = [output for output in paper_outputs if output.kind == "sweep"]
    module_tables = [output for output in paper_outputs if output.kind == "ecoli"]
    fuzzy_outputs = [
        output
        for output in studies.outputs
        if output.kind in PAIRED_KINDS and output.study.methods[0][1] == "fuzzy_reveal"
    ]
    claims_by_paper = {}
    if any(output.kind not in (*PAIRED_KINDS, "memberships") for output in paper_outputs):
        comparisons = collect_comparisons(sweeps, studies.metrics) if sweeps else None
        claims_by_paper["regnann"] = [
            Claim(
                "Every method's result varies much with the network and the data",
                "Holds",
                _describe_mcc_ranges(comparisons),
            ),
            Claim(
                "RegnANN compares favourably with ARACNE, CLR and KELLER",
                "Holds only at the paper's cuts: by AUPR it is last",
                _describe_win_counts(comparisons, "regnann"),
            ),
            Claim(
                "CLR is the weakest",
                "Comes from its cut: by AUPR it is first",
                _describe_win_counts(comparisons, "clr"),
            ),
            Claim(
                "KELLER needs rescaled data",
                "Comes from its fixed penalty",
                _describe_normalization_effect(sweeps, "keller"),
            ),
            Claim(
                "RegnANN does as well under any normalisation",
                "Does not hold",
                _describe_normalization_effect(sweeps, "regnann"),
            ),
            Claim(
                "The methods recover small E. coli modules",
                "Does not hold on our data, which is not the paper's",
                _describe_best_module_mcc(module_tables),
            ),
        ]
    if fuzzy_outputs:
        claims_by_paper["fuzzy_reveal"] = [
            Claim(
                "FuzzyReveal is better than REVEAL",
                "Only with two series and a long lag. From ten series on, REVEAL is better",
                _describe_paired_comparison(fuzzy_outputs, "reveal", ["aupr"]),
            ),
            Claim(
                "FuzzyReveal has higher recall than ARACNE, and slightly lower precision",
                "Only with two series and a long lag. With more, its precision is far lower",
                _describe_paired_comparison(fuzzy_outputs, "aracne", ["recall", "precision"]),
            ),
        ]
    return claims_by_paper


def describe_scale(studies: StudyReportContent) -> str:
    """Return sentences on which studies are smaller than the paper's, judging by the runs that they show."""
    headings_by_nouns: dict[tuple[str, ...], list[str]] = {}
    for output in studies.outputs:
        if output.study.paper_max_sizes:
            nouns = output.study.list_reduced_sizes(output.study.select_metrics(studies.metrics))
            headings_by_nouns.setdefault(tuple(nouns), []).append(output.heading)
    if list(headings_by_nouns) == [()]:
        return "No study of this run is smaller than in the paper."
    sentences = [
        f"{format_list(headings)} {'has' if len(headings) == 1 else 'have'} fewer {format_list(nouns)} than "
        "in the paper."
        for nouns, headings in headings_by_nouns.items()
        if nouns
    ]
    return (
        " ".join([*sentences, "Expect those numbers to differ from the published ones."]) if sentences else ""
    )


def _describe_mcc_ranges(rows: pd.DataFrame | None) -> str:
    """State each method's lowest and highest mean MCC over the settings."""
    if rows is None or rows.comparison.nunique() < 2:
        return ""
    means_by_method = rows[rows.metric == "mcc"].groupby("method", sort=False)["mean"]
    parts = (
        f"{format_decimal(means.min())} to {format_decimal(means.max())} for {get_label(str(method))}"
        for method, means in means_by_method
    )
    return f"MCC ranges from {format_list(parts)}."


def _describe_win_counts(rows: pd.DataFrame | None, method: str) -> str:
    if rows is None or method not in rows.method.values or rows.method.nunique() < 2:
        return ""
    mcc_wins = count_wins(rows[rows.metric == "mcc"])
    aupr_wins = count_wins(rows[rows.metric == "aupr"])
    return (
        f"{get_label(method)} leads in {mcc_wins.by_method[method]} of "
        f"{format_count(mcc_wins.comparison_count, 'setting')} by MCC, "
        f"and in {aupr_wins.by_method.get(method, 0)} by AUPR."
    )


def _describe_normalization_effect(sweeps: Sequence[StudyOutput], method: str) -> str:
    """State the mean MCC of `method` under each normalization, from the sweeps that have all three."""
    tables = [
        output.table for output in sweeps if set(output.table.normalization) >= set(NORMALIZATION_ADJECTIVES)
    ]
    rows = pd.concat(tables).query("metric == 'mcc'") if tables else None
    if rows is None or method not in rows.method.values:
        return ""
    means = rows[rows.method == method].groupby("normalization")["mean"].mean()
    parts = (
        f"{format_decimal(means[key])} on {adjective}" for key, adjective in NORMALIZATION_ADJECTIVES.items()
    )
    return f"Its mean MCC is {format_list(parts)} data."


def _describe_best_module_mcc(tables: Sequence[StudyOutput]) -> str:
    parts = [
        f"{format_decimal(best_mcc)} in module {module}"
        for output in tables
        for module, best_mcc in output.table.set_index("module")[list(dict(output.study.methods))]
        .max(axis=1)
        .items()
    ]
    return f"The best MCC is {format_list(parts)}." if parts else ""


def _describe_paired_comparison(outputs: Sequence[StudyOutput], other_method: str, metrics: list[str]) -> str:
    """Return a sentence on how often the first method is significantly above or below `other_method`."""
    pairs = [
        (output.table, name)
        for output in outputs
        for name, base in output.study.methods
        if base == other_method
    ]
    if not pairs:
        return ""
    signs = {
        metric: pd.concat(compare_with_first_method(*pair, metric) for pair in pairs) for metric in metrics
    }
    if not (setting_count := len(signs[metrics[0]])):
        return "Not tested: neither method clearly beats chance, so this run cannot tell them apart."
    parts = (
        f"its {'AUPR' if metric == 'aupr' else metric} is "
        f"higher in {(sign > 0).sum()} and lower in {(sign < 0).sum()}"
        for metric, sign in signs.items()
    )
    settings = format_count(setting_count, "setting")
    return f"Of the {settings} where either method clearly beats chance, {'; '.join(parts)}."
