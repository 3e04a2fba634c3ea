"""The outputs of one complete run of the tiny config."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import make_plan
from project import TINY_CONFIG
from scipy.stats import ttest_rel
from sklearn.metrics import matthews_corrcoef

import genewire
from genewire.io import store


def read_result_table(project, name):
    return pd.read_table(project.directory / "results" / name)


def test_every_job_writes_record_and_timed_log(completed_project):
    results = completed_project.directory / "results"
    for job in make_plan(TINY_CONFIG).jobs.values():
        stem = f"{job.rule}/{job.name}".rstrip("/")
        assert (results / f"provenance/{stem}.json").stat().st_size
        [summary_line] = re.findall(r"wrote .+ in [\d.]+ s", (results / f"logs/{stem}.log").read_text())
        assert job.name in summary_line


def test_short_jobs_share_processes(completed_project):
    process_count = len(list((completed_project.directory / "results/benchmarks").rglob("*.tsv")))
    assert process_count < len(make_plan(TINY_CONFIG).jobs) / 2


def test_console_shows_progress_and_ends_with_report_path(completed_project):
    lines = completed_project.console_output.splitlines()
    assert len(lines) < 120
    assert 20 <= sum("steps" in line for line in lines) <= 50
    headline = (completed_project.directory / "results/summary.txt").read_text(encoding="utf-8").splitlines()
    assert lines[-1 - len(headline) :] == [*headline, "Open the report: results/report.html"]
    log = min((completed_project.directory / ".snakemake/log").glob("*.log"))
    assert log.read_text(encoding="utf-8").count("Finished jobid") >= 20


def test_printshellcmds_disables_log_filter(project):
    (project.directory / "results/tables/scorecard.tsv").unlink()
    output = project.run_workflow("--printshellcmds", "--", "results/tables/scorecard.tsv")
    assert "rule scorecard:" in output
    assert "scripts/scorecard.py" in output
    assert "Open the report" not in output


def test_metrics_table_has_one_row_per_run_and_metric(completed_project):
    metrics = read_result_table(completed_project, "tables/metrics.tsv")
    assert {"mcc", "precision", "recall", "aupr", "auroc", "stability"} <= set(metrics.metric)
    assert not metrics.drop(columns="value").duplicated().any()


def test_figure_point_matches_library_on_stored_data(completed_project):
    results = completed_project.directory / "results"
    mcc_values = []
    for replicate in (1, 2):
        datasets = store.read_expression(results / f"expression/erdos_renyi_n50/ges_m40/r{replicate}.h5")
        networks = store.read_replicates(results / f"networks/erdos_renyi_n50/r{replicate}.h5", "network")
        data = datasets[replicate]
        true_adjacency = networks[replicate]["adjacency"]
        scores = genewire.infer(pd.DataFrame(data.values, columns=data.genes), "aracne").scores.to_numpy()
        mcc_values.append(
            matthews_corrcoef((true_adjacency + true_adjacency.T != 0).ravel(), scores.ravel() > 0.001)
        )

    point = (
        read_result_table(completed_project, "figures/fig5.tsv")
        .query("method == 'aracne' and metric == 'mcc'")
        .iloc[0]
    )
    assert point["mean"] == pytest.approx(np.mean(mcc_values), abs=1e-4)
    assert point.two_sd == pytest.approx(2 * np.std(mcc_values, ddof=1), abs=1e-4)
    assert (point.paper, point.paper_two_sd) == (0.29, 0.08)
    scorecard = read_result_table(completed_project, "tables/scorecard.tsv")
    assert len(scorecard) == 55
    assert scorecard.dropna().set_index("method").ours["aracne"] == point["mean"]


def test_paired_interval_matches_students_t(completed_project):
    runs = read_result_table(completed_project, "tables/metrics.tsv").query(
        "design == 'paired' and metric == 'aupr'"
    )
    runs = runs.pivot(index="replicate", columns="method", values="value")
    interval = ttest_rel(runs.reveal, runs.fuzzy_reveal).confidence_interval()
    row = (
        read_result_table(completed_project, "figures/fuzzy_fig4.tsv")
        .query("method == 'reveal' and metric == 'aupr'")
        .iloc[0]
    )
    assert [row.difference - row.difference_ci95, row.difference + row.difference_ci95] == pytest.approx(
        interval, abs=2e-4
    )


def test_table9_has_distances_and_netsi(completed_project):
    row = read_result_table(completed_project, "tables/table9.tsv").iloc[0]
    assert row[["hamming", "ipsen_mikhailov", "him", "netsi_full", "netsi_pairs"]].between(0.001, 1).all()


def test_table8_caption_states_data_source_and_scale(completed_project):
    row = read_result_table(completed_project, "tables/table8.tsv").iloc[0]
    assert (row.module, row.genes, row.links, round(row.density, 4), row.paper_clr) == (
        81,
        7,
        12,
        0.2449,
        0.45,
    )
    caption = (completed_project.directory / "results/tables/table8.md").read_text(encoding="utf-8")
    assert "PRECISE" in caption
    assert "Fewer modules than in the paper." in caption


def test_invalid_config_stops_with_one_line_before_any_job(project):
    initial_results = project.read_results()
    project.update_config({"methods": {"aracne": {"eps": "small"}}})
    lines = [
        line for line in project.run_workflow(expect_success=False).splitlines() if "profile" not in line
    ]
    assert lines[-1:] == ["Bad config: methods.aracne.eps: expected a number (at least 0), got 'small'"]
    assert len(lines) <= 2
    assert project.read_results() == initial_results


def test_deterministic_method_has_no_seed_variance(completed_project):
    row = read_result_table(completed_project, "tables/table9_variance.tsv").iloc[0]
    assert (row.seed, row.topology) == (0, 0)
    assert row.simulator + row.samples == pytest.approx(1, abs=1e-3)
