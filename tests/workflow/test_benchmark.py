"""A benchmark and a simulated study with plug-ins, one of which fails."""

import hashlib
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from project import Project

import genewire
from genewire.cli import main
from genewire.io.public.catalog import SOURCES
from genewire.pipeline.plan.benchmarks import EXPRESSION_FREE_CONTROLS

METHOD_NAMES = ["clr", "good", "broken", "both"]
CONFIG = {
    "run": ["board", "fig5"],
    "replicates": 2,
    "replicates_per_job": 2,
    "compare": METHOD_NAMES,
    "mirror": "mirror",
    "methods": {
        "good": {"function": "mine.py:pearson", "signed": True},
        "broken": {"command": "sh -c 'echo deliberate failure; exit 3' {edges}"},
        "both": {"method": "consensus", "methods": ["clr", "good"]},
    },
    "studies": {
        "board": {"kind": "benchmark", "benchmarks": "beeline_gsd"},
        "fig5": {"genes": 20, "simulators": "slc"},
    },
}


@pytest.fixture(scope="module")
def completed_run(tmp_path_factory):
    """A run on simulated data in place of BEELINE's files, in their format and with new checksums."""
    project = Project.create(tmp_path_factory.mktemp("benchmark") / "project", CONFIG)
    (project.directory / "mine.py").write_text("def pearson(expression):\n    return expression.corr()\n")
    simulated_directory = project.directory / "simulated"
    CliRunner().invoke(
        main, ["simulate", "-o", str(simulated_directory), "--genes", "19", "--simulator", "slc"]
    )
    tables = (
        pd.read_table(simulated_directory / "expression.tsv", index_col=0).T,
        pd.read_table(simulated_directory / "network.tsv", index_col=0),
    )
    checksum_lines = ["file\tsource\tsha256"]
    for table, name in zip(tables, SOURCES["beeline_gsd"].files, strict=True):
        path = project.directory / "mirror" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(path)
        checksum_lines.append(f"{name}\tnowhere\t{hashlib.sha256(path.read_bytes()).hexdigest()}")
    (project.directory / "resources/downloads.tsv").write_text("\n".join(checksum_lines))
    project.console_output = project.run_workflow()
    return project


def test_leaderboard_has_methods_controls_intervals_and_costs(completed_run, monkeypatch):
    monkeypatch.chdir(completed_run.directory)
    leaderboard = pd.read_table("results/tables/board.tsv", index_col="method")
    assert set(leaderboard.index) == {*METHOD_NAMES, *EXPRESSION_FREE_CONTROLS}
    assert set(leaderboard.tuned) == {"no"}
    assert "Scale" not in Path("results/tables/board.md").read_text(encoding="utf-8")
    ratios = pd.read_table("results/tables/board_pairs.tsv", index_col="versus").ratio
    expected_ratios = leaderboard.aupr["clr"] / leaderboard.aupr[ratios.index]
    pd.testing.assert_series_equal(ratios, expected_ratios, check_names=False)
    network = genewire.infer(
        "simulated/expression.tsv",
        "consensus",
        methods=["clr", {"method": "mine.py:pearson", "parameters": {"signed": True}}],
    )
    assert leaderboard.aupr["both"] == pytest.approx(
        genewire.score(network, "simulated/network.tsv").directed["aupr"], abs=1e-4
    )
    scored_rows = leaderboard.drop("broken")
    assert (scored_rows.aupr_low < scored_rows.aupr).all()
    assert (scored_rows.aupr < scored_rows.aupr_high).all()
    assert leaderboard.aupr_low["clr"] > leaderboard.aupr_high["control_random"]
    assert leaderboard.cpu_seconds["both"] == pytest.approx(
        leaderboard.cpu_seconds[["clr", "good"]].sum(), rel=0.01
    )
    assert {
        f"figures/board_{name}.png" for name in ("leaderboard", "cost", "curves")
    } <= completed_run.read_results().keys()


def test_failed_plugin_is_reported_with_log_and_not_scored(completed_run):
    tables = completed_run.directory / "results/tables"
    assert "Runs of plug-ins that failed: 3" in completed_run.console_output
    for failure in pd.read_table(tables / "failures.tsv").itertuples():
        assert (failure.method, failure.reason) == ("broken", "it ended with status 3: deliberate failure")
        assert "deliberate failure\n" in (completed_run.directory / failure.log).read_text()
    assert set(pd.read_table(tables / "metrics.tsv").query("method == 'broken'").metric) == {
        "failed",
        "true_edges",
    }
    broken_row = pd.read_table(tables / "board.tsv", index_col="method").loc["broken"]
    assert broken_row.status == "failed on 1 of 1"
    assert pd.isna(broken_row.aupr)
    assert set(pd.read_table(completed_run.directory / "results/figures/fig5.tsv").method) == {
        "clr",
        "good",
        "both",
    }


def test_plugin_edit_reruns_only_plugin_and_its_consensus(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "edited")
    project.replace_text("mine.py", "corr()", "cov()")
    assert {
        name.split("/")[-1] for rule, name in project.list_pending_jobs() if rule in ("infer", "consensus")
    } == {
        "good",
        "both",
    }


def test_deleting_failed_scores_retries_the_job(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "again")
    name = "datasets/benchmarks/beeline_gsd/none/broken"
    (project.directory / f"results/scores/{name}.h5").unlink()
    assert {job for job in project.list_pending_jobs() if job[0] in ("infer", "failures")} == {
        ("infer", name),
        ("failures", ""),
    }


def test_studies_complete_when_plugin_runs_fail(tmp_path):
    small_sizes = {"genes": 10, "profiles": 12}
    studies = {
        "fig5": {"genes": 10, "simulators": "slc"},
        "table8": {"modules": 81},
        "table9": {"topologies": "barabasi", "subsamples": 2, **small_sizes},
        "fuzzy_fig4": {"compare": ["broken", "flaky"], "replicates": 6},
    }
    flaky_command = "sh -c 'test $(($0 % 2)) = 0 && printf \"G01\\tG02\\t1\\n\" > $1' {seed} {edges}"
    methods = CONFIG["methods"] | {"flaky": {"command": flaky_command}}
    settings = {"run": list(studies), "compare": "broken", "replicates": 2, "replicates_per_job": 2}
    project = Project.create(
        tmp_path / "project",
        settings | {"studies": studies, "methods": {name: methods[name] for name in ("broken", "flaky")}},
    )
    project.run_workflow()
    results = project.directory / "results"
    failure_count = (pd.read_table(results / "tables/failures.tsv").method == "flaky").sum()
    assert 0 < failure_count < 6
    assert set(pd.read_table(results / "figures/fuzzy_fig4.tsv").query("method == 'flaky'").data_sets) == {
        6 - failure_count
    }
    for table in ("table8", "table9"):
        assert "broken failed in" in (results / f"tables/{table}.md").read_text(encoding="utf-8")
