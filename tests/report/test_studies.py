"""The content of the report of a run's studies, and its behaviour in a browser."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from report.report_content import make_benchmark_metrics, read_page_text
from report.studies_content import EMPTY_METRICS, make_module_output, make_paired_output, make_sweep_output

from genewire.report.claims import describe_scale, evaluate_paper_claims
from genewire.report.studies import write_study_report
from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.report.study_summary import build_study_verdict, format_headline_finding, summarize_studies
from genewire.studies.method_ranking import compare_with_first_method, count_wins
from genewire.studies.study import Study
from genewire.studies.tables.formatting import write_formatted_table
from genewire.studies.tables.tsv import read_table_tsv, write_table_tsv


def render_summary(*outputs, metrics=EMPTY_METRICS, **content_fields):
    findings = summarize_studies(StudyReportContent("quick", outputs, metrics, **content_fields))
    return " ".join(sentence for finding in findings for sentence in finding.sentences)


def test_headline_reports_both_metrics_and_deduplicates_settings():
    first = make_sweep_output("fig2", {10: (0.5, 0.3, 0.2, 0.6), 20: (0.4, 0.3, 0.1, 0.7)}, "Figure 2")
    second = make_sweep_output("fig4", {20: (0.4, 0.3, 0.1, 0.7), 30: (-0.1, 0.05, -0.2, 0.09)}, "Figure 4")
    assert format_headline_finding(StudyReportContent("quick", [first, second], EMPTY_METRICS)) == [
        "Simulated networks (Figure 2, Figure 4):",
        "  By MCC, which depends on the fixed cuts, RegnANN leads in 2 of 3 settings, CLR in none "
        "(the leader scores 0.40 to 0.50). In 1 setting no method beats chance.",
        "  By AUPR, which needs no cut, CLR leads in 2 of 3 settings, RegnANN in none "
        "(the leader scores 0.60 to 0.70). In 1 setting no method beats chance.",
    ]


def test_sweep_levels_with_identical_scores_count_once():
    output = make_sweep_output(
        "mine", {1: (0.5, 0.3, 0.2, 0.6), 2: (0.5, 0.3, 0.2, 0.6), 3: (0.4, 0.3, 0.2, 0.6)}
    )
    table = output.table.rename(columns={"genes": "simulators.slc.noise"})
    assert "RegnANN leads in 2 of 2 settings" in render_summary(replace(output, table=table))


@pytest.mark.parametrize("seed", range(5))
def test_count_wins_matches_brute_force(seed):
    scores = np.random.default_rng(seed).integers(-2, 3, size=(30, 3))
    rows = pd.DataFrame(scores).melt(var_name="method", value_name="mean", ignore_index=False)
    win_counts = count_wins(rows.assign(comparison=rows.index, exceeds_baseline=rows["mean"] > 0))
    is_winner = (scores == scores.max(axis=1, keepdims=True)) & (scores > 0)
    assert win_counts.by_method.sort_index().tolist() == is_winner.sum(axis=0).tolist()
    assert (win_counts.comparison_count, win_counts.no_winner_count) == (30, (~is_winner.any(axis=1)).sum())


def test_claim_is_evaluated_only_above_baseline():
    near_baseline = {1: (0.30, 0.20), 2: (0.31, 0.25)}
    output = make_paired_output(near_baseline | {5: (0.40, 0.30), 10: (0.30, 0.50), 20: (0.50, 0.51)})
    assert compare_with_first_method(output.table, "reveal", "aupr").tolist() == [1, -1, 0]
    assert "no method clearly beats chance: the best scores 0.31, and chance 0.25" in render_summary(
        make_paired_output(near_baseline)
    )
    [first_claim, _] = evaluate_paper_claims(
        StudyReportContent("quick", [make_paired_output(near_baseline)], EMPTY_METRICS)
    )["fuzzy_reveal"]
    assert first_claim.evidence.startswith("Not tested")


def test_full_scale_verdicts_match_documentation():
    outputs = [
        make_sweep_output("fig2", {10: (0.5, 0.3, 0.2, 0.6)}, "Figure 2"),
        make_paired_output({1: (0.3, 0.2)}),
    ]
    documentation = (ROOT / "docs/reproduction.md").read_text(encoding="utf-8").replace("*", "")
    claims_by_paper = evaluate_paper_claims(StudyReportContent("quick", outputs, EMPTY_METRICS))
    assert len(claims_by_paper) == 2
    for claim in [*claims_by_paper["regnann"], *claims_by_paper["fuzzy_reveal"]]:
        assert f"| {claim.text} | {claim.verdict} |" in documentation


def test_summary_excludes_failed_methods_and_discloses_matched_settings():
    scorecard = pd.DataFrame(
        {"mcc": 0.4, "two_sd": 0.05, "ours": [0.41, 0.46, 0.2, None], "figure": [2, 3, 4, 5]}
    )
    scorecard = scorecard.assign(method="clr", simulator="slc", genes=100, profiles=10)
    text = render_summary(metrics=make_benchmark_metrics(), scorecard=scorecard)
    for expected_text in (
        "DREAM4 multifactorial (genewire was tuned on it): CLR has the highest AUPR, 0.300",
        "0.300, where chance gives 0.020",
        "No method beats “Control: degree” (0.500)",
        "3 of the RegnANN paper's 4",
        "for 1 of them, and within that plus 0.02 for 2",
        "matched to these published values",
        "CLR in Figure 4",
        "mine failed in 1 run",
    ):
        assert expected_text in text


def test_summary_links_to_outputs(tmp_path):
    output = make_sweep_output("fig2", {10: (0.5, 0.3, 0.2, 0.6)}, "Figure 2")
    write_study_report(StudyReportContent("quick", [output], EMPTY_METRICS), tmp_path / "s.html")
    assert '<a href="#figure-2">Figure 2</a>' in (tmp_path / "s.html").read_text(encoding="utf-8")


def test_empty_sections_are_omitted(tmp_path):
    write_study_report(StudyReportContent("quick", [], EMPTY_METRICS), tmp_path / "s.html")
    assert (tmp_path / "s.html").read_text(encoding="utf-8").count("<section") == 2


def test_html_and_markdown_round_once(tmp_path):
    write_table_tsv(pd.DataFrame({"near": [0.123496, 0.777504], "whole": [0.0, 1.0]}), tmp_path / "t.tsv")
    table = read_table_tsv(tmp_path / "t.tsv")
    write_formatted_table(table, "", "", tmp_path / "t.md", tmp_path / "t.html")
    write_study_report(
        StudyReportContent("quick", [StudyOutput("t", "variance", Study(""), table)], EMPTY_METRICS),
        tmp_path / "s.html",
    )
    assert "| 0.123 | 0.000 |\n| 0.778 | 1.000 |" in (tmp_path / "t.md").read_text(encoding="utf-8")
    page = (tmp_path / "s.html").read_text(encoding="utf-8")
    assert all(f">{field}</td>" in page for field in ("0.123", "0.000", "0.778", "1.000"))


@pytest.mark.parametrize(
    ("paper_max_sizes", "expected_text", "expected_footnote"),
    [
        (
            {"genes": 10, "modules": 2},
            "No study of this run is smaller than in the paper.",
            "No smaller than in the paper.",
        ),
        (
            {"genes": 10, "modules": 7},
            "Table 8 has fewer modules than in the paper.",
            "Fewer modules than in the paper.",
        ),
        (
            {"genes": 11, "profiles": 31, "replicates": 1},
            "Table 8 has fewer genes and profiles than",
            "Fewer genes and profiles than in the paper.",
        ),
    ],
)
@pytest.mark.parametrize("scale", ["quick", "paper"])
def test_scale_is_derived_from_the_runs(paper_max_sizes, expected_text, expected_footnote, scale):
    output, metrics = make_module_output()
    study = replace(output.study, paper_max_sizes=paper_max_sizes)
    studies = StudyReportContent(scale, [replace(output, study=study)], metrics)
    assert describe_scale(studies).startswith(expected_text)
    assert study.format_footnote(metrics) == f"1 replicate. {expected_footnote}"


def test_table8_has_the_aupr_that_the_summary_cites(tmp_path):
    output, metrics = make_module_output()
    write_study_report(StudyReportContent("quick", [output], metrics), tmp_path / "s.html")
    text = read_page_text(tmp_path / "s.html")
    assert "CLR leads in 2 of 2 modules, RegnANN in none (the leader scores 0.65)" in text
    assert "Module RegnANN AUPR CLR AUPR AUPR by chance 81 0.350 0.650" in text
    assert "Module RegnANN RegnANN (paper) CLR CLR (paper)" in text


def test_verdict_is_a_warning_only_if_fits_failed():
    output = make_sweep_output("fig2", {10: (0.5, 0.3, 0.2, 0.6)})
    assert not build_study_verdict(StudyReportContent("quick", [output], EMPTY_METRICS)).is_warning
    verdict = build_study_verdict(StudyReportContent("quick", [output], make_benchmark_metrics()))
    assert verdict.is_warning and verdict.headline == "This run scores 2 methods, but some fits failed."
