"""Summarize a run's studies: which method leads, and how the results compare with the papers'."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from genewire._util.formatting import format_count, format_decimal, format_list, format_percent
from genewire.io.public.catalog import BENCHMARKS
from genewire.labels import format_list_label, get_label
from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.report.verdict import Paragraph, Verdict, build_verdict
from genewire.studies.method_ranking import PAIRED_KINDS, build_comparison_table, count_wins

MCC_TOLERANCE = 0.02  # as in docs/reproduction.md
CONTROL_PREFIX = "control_"
OPENING_BY_METRIC = {"mcc": "By MCC, which depends on the fixed cuts", "aupr": "By AUPR, which needs no cut"}
SUBJECT_BY_KIND = {"sweep": "Simulated networks", "ecoli": "E. coli modules", "stability": "Fixed networks"}
SETTING_NOUN_BY_KIND = {"ecoli": "module", "stability": "network"}


class Finding(NamedTuple):
    subject: str
    sentences: list[str]
    outputs: Sequence[StudyOutput] = ()
    caveat: str = ""  # as in `Paragraph`


def build_study_verdict(studies: StudyReportContent) -> Verdict:
    """Return the findings of a run as a verdict, which links to their figures and tables."""
    paragraphs = [
        Paragraph(subject, "", caveat, sentences, [(output.heading, output.anchor) for output in outputs])
        for subject, sentences, outputs, caveat in summarize_studies(studies)
    ]
    names = {name for output in studies.outputs for name, _ in output.study.methods}
    method_count = sum(not name.startswith(CONTROL_PREFIX) for name in names)
    result = f"This run scores {format_count(method_count, 'method')}" if method_count else "Summary"
    return build_verdict(result, paragraphs)


def summarize_studies(studies: StudyReportContent) -> list[Finding]:
    """Return the findings of a run. Sweeps of the same methods are combined into one finding."""
    outputs_by_group: dict[Any, list[StudyOutput]] = defaultdict(list)
    for output in studies.outputs:
        outputs_by_group[str(output.study.methods) if output.kind == "sweep" else output.name].append(output)
    findings = [
        *(_summarize_ranking(outputs, studies.metrics) for outputs in outputs_by_group.values()),
        Finding("Real data and benchmarks", _describe_benchmarks(studies.metrics)),
        *(_summarize_regulator_rankings(output) for output in studies.outputs if output.kind == "regulators"),
        Finding(
            "Published values", [] if studies.scorecard is None else _describe_scorecard(studies.scorecard)
        ),
        Finding("Failures", _describe_failures(studies), caveat="some fits failed"),
    ]
    return [finding for finding in findings if finding.sentences]


def format_headline_finding(studies: StudyReportContent) -> list[str]:
    """Return the first finding as lines of plain text, or no lines if there is none."""
    if not (findings := summarize_studies(studies)):
        return []
    subject, sentences, outputs, _ = findings[0]
    headings = f" ({', '.join(output.heading for output in outputs)})" if outputs else ""
    return [f"{subject}{headings}:", *(f"  {sentence}" for sentence in sentences)]


def collect_comparisons(outputs: Sequence[StudyOutput], metrics: pd.DataFrame) -> pd.DataFrame:
    """Concatenate the comparison tables of `outputs`. A setting that they share appears once."""
    rows = pd.concat(
        build_comparison_table(output.kind, output.study, output.table, metrics) for output in outputs
    )
    return rows.dropna(subset="mean").drop_duplicates(["comparison", "method", "metric"])


def _summarize_ranking(outputs: list[StudyOutput], metrics: pd.DataFrame) -> Finding:
    rows = collect_comparisons(outputs, metrics)
    kind = outputs[0].kind
    setting_noun = SETTING_NOUN_BY_KIND.get(kind, "setting")
    sentences = [
        f"{opening}, {_describe_winners(rows[rows.metric == metric], setting_noun, kind in PAIRED_KINDS)}"
        for metric, opening in OPENING_BY_METRIC.items()
        if metric in rows.metric.values
    ]
    return Finding(SUBJECT_BY_KIND.get(kind, "Paired comparison"), sentences, outputs)


def _summarize_regulator_rankings(output: StudyOutput) -> Finding:
    table = output.table
    held_out_rows = table[table.factors == table.factors.iloc[0]]  # the first set of factors
    sentences = [
        f"{row['ranking']}: the perturbed regulator is in the top 10 for {format_percent(row['top_10'])} of "
        f"{format_count(row['signature_count'], 'signature')}, and the mean reciprocal rank is "
        f"{row['mean_reciprocal_rank']:.3f}."
        for row in held_out_rows.to_dict("records")
    ]
    return Finding("Rankings of regulators", sentences, [output])


def _describe_winners(rows: pd.DataFrame, setting_noun: str, is_paired: bool) -> str:
    """State how many settings each method wins. `rows` is the comparison table of one metric."""
    win_counts, comparison_count, no_winner_count = count_wins(rows)
    no_winner_text = "no method clearly beats chance" if is_paired else "no method beats chance"
    if no_winner_count == comparison_count:
        best_row = rows.iloc[int(rows["mean"].to_numpy().argmax())]
        best_score = format_decimal(best_row["mean"])
        return (
            f"{no_winner_text}: the best scores {best_score}, and chance {format_decimal(best_row.chance)}."
        )
    (leader, leader_win_count), *other_win_counts = win_counts.items()
    verb = "leads" if other_win_counts else "runs alone, and beats chance"
    settings = format_count(comparison_count, setting_noun)
    parts = [f"{format_list_label(str(leader))} {verb} in {leader_win_count} of {settings}"]
    parts += [f"{format_list_label(str(method))} in {count}" for method, count in other_win_counts if count]
    if methods_without_wins := [
        format_list_label(str(method)) for method, count in other_win_counts if not count
    ]:
        parts.append(f"{format_list(methods_without_wins)} in none")
    winning_scores = rows[rows.exceeds_baseline.astype(bool)].groupby("comparison")["mean"].max()
    score_range = " to ".join(
        dict.fromkeys([format_decimal(winning_scores.min()), format_decimal(winning_scores.max())])
    )
    text = f"{', '.join(parts)} (the leader scores {score_range})."
    if no_winner_count:
        text += f" In {format_count(no_winner_count, setting_noun)} {no_winner_text}."
    return text


def _describe_benchmarks(metrics: pd.DataFrame) -> list[str]:
    runs = metrics[metrics.design == "reference"]
    if runs.empty:
        return []
    # A benchmark's networks are numbered; a user's data set keeps its name.
    names = runs.topology.astype(str).str.replace(r"^benchmarks/(.*?)(_\d+)?$", r"\1", regex=True)
    suffixes = {
        name: " (genewire was tuned on it)" for name, benchmark in BENCHMARKS.items() if benchmark.is_tuned
    }
    return [
        f"{get_label(str(name))}{suffixes.get(str(name), '')}: {_describe_best_aupr(rows)}"
        for name, rows in runs.groupby(names)
    ]


def _describe_best_aupr(runs: pd.DataFrame) -> str:
    """State the highest mean AUPR over the networks of one benchmark, beside the baselines."""
    auprs = runs[runs.metric == "aupr"].pivot_table("value", "setting", "method")
    # A method that failed on any network is dropped, because its mean would be biased upwards.
    means = auprs.reindex(runs.setting.unique()).dropna(axis=1).mean()
    is_control = means.index.astype(str).str.startswith(CONTROL_PREFIX)
    method_auprs = means[~is_control]
    control_auprs = means[is_control]
    if method_auprs.empty:
        return "no method finished on every network."
    best_aupr = method_auprs.max()
    random_aupr = runs[runs.metric == "aupr_random"].value.mean()
    predicate = "has the highest AUPR," if len(method_auprs) > 1 else "has an AUPR of"
    best_method = get_label(str(method_auprs.idxmax()))
    sentence = f"{best_method} {predicate} {best_aupr:.3f}, where chance gives {random_aupr:.3f}."
    if control_auprs.max() >= best_aupr:
        sentence += (
            f" No method beats “{get_label(str(control_auprs.idxmax()))}” ({control_auprs.max():.3f})."
        )
    return sentence


def _describe_scorecard(scorecard: pd.DataFrame) -> list[str]:
    """State how many published MCC values this run reproduces, and the largest difference."""
    matched = scorecard.dropna(subset="ours")
    if matched.empty:
        return []
    differences = (matched.ours - matched.mcc).abs()
    worst = matched.iloc[int(differences.to_numpy().argmax())]
    return [
        f"This run has the settings of {len(matched)} of the RegnANN paper's {len(scorecard)} MCC values. "
        f"Ours lies within the paper's ± 2 SD for {(differences <= matched.two_sd).sum()} of them, "
        f"and within that plus {MCC_TOLERANCE} for {(differences <= matched.two_sd + MCC_TOLERANCE).sum()}. "
        f"The median difference is {differences.median():.3f}.",
        "That is not all independent evidence. The paper leaves the simulators' formulas, the normalisations "
        "and KELLER's penalty open, and ours were matched to these published values.",
        f"The largest difference is {get_label(worst.method)} in Figure {worst.figure} "
        f"({get_label(worst.simulator)}, {worst.genes} genes, {worst.profiles} profiles): "
        f"{format_decimal(worst.ours)} here, {format_decimal(worst.mcc)} published.",
    ]


def _describe_failures(studies: StudyReportContent) -> list[str]:
    metrics = studies.metrics
    suffix_by_method = {}
    if studies.failures is not None and len(studies.failures):
        suffix_by_method = dict.fromkeys(studies.failures.method, "")
    failure_counts = metrics[metrics.metric == "failed"].method.value_counts().sort_index()
    suffix_by_method |= {
        method: f" in {format_count(count, 'run')}" for method, count in failure_counts.items()
    }
    return [f"{get_label(str(method))} failed{suffix}." for method, suffix in suffix_by_method.items()]
