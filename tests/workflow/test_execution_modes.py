"""The workflow outside its checkout, in blocks, in batches, and under Snakemake's own tools."""

import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT

from genewire.io import store
from genewire.pipeline.launcher import resolve_packaged_paths

DATA_NAME = "erdos_renyi_n50/ges_m40/r1/rescale"


def run_module(directory, *arguments):
    """Run `python -m` with `arguments`, and return the exit status and the output."""
    result = subprocess.run([sys.executable, "-m", *arguments], cwd=directory, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_init_and_run_in_directory_with_space(tmp_path):
    directory = tmp_path / "my study"
    directory.mkdir()
    assert run_module(directory, "genewire", "init")[0] == 0
    config = directory / "config/config.yaml"
    edited_text = config.read_text(encoding="utf-8").replace("\n# run: [", "\nrun: [fuzzy_memberships] # ")
    config.write_text(edited_text, encoding="utf-8")
    assert run_module(directory, "genewire", "init")[0] == 1
    assert config.read_text(encoding="utf-8") == edited_text
    status, output = run_module(directory, "genewire", "run", "--cores", "1")
    assert status == 0, output
    assert [path.name for path in (directory / "results").rglob("*.png")] == ["fuzzy_memberships.png"]


def test_packaged_profiles_and_configs_resolve_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    arguments = [
        "--profile=slurm-gpu",
        "--configfile",
        "config/paper.yaml",
        "mine.yaml",
        "--profile",
        "slurm",
        "-n",
        "paper",
    ]
    assert resolve_packaged_paths(arguments) == [
        f"--profile={ROOT}/profiles/slurm-gpu",
        *[
            "--configfile",
            f"{ROOT}/config/paper.yaml",
            "mine.yaml",
            "--profile",
            "profiles/slurm",
            "-n",
            "paper",
        ],
    ]


@pytest.mark.parametrize(
    ("lines", "prefix"),
    [
        ("config.update(settings)\ninclude: genewire.snakefile()", ""),
        (
            "module networks:\n    snakefile: genewire.snakefile()\n    config: settings\n"
            "    prefix: 'inner'\nuse rule * from networks exclude figure as networks_*\n"
            "use rule infer from networks as networks_infer with:\n    threads: 1",
            "inner/",
        ),
    ],
)
def test_workflow_usable_from_another_snakefile(tmp_path, lines, prefix):
    study = {"modules": 81, "compare": "clr"}
    settings = {"run": "table8", "studies": {"table8": study}}
    user_rule = f"rule mine:\n    input: '{prefix}results/tables/table8.tsv'\n    output: 'mine.tsv'\n"
    user_rule += "    shell: 'cp {input} {output}'\n"
    (tmp_path / "Snakefile").write_text(f"import genewire\nsettings = {settings}\n{lines}\n{user_rule}")
    status, output = run_module(tmp_path, "snakemake", "--cores", "2", "--scheduler", "greedy", "mine")
    assert status == 0, output
    assert (tmp_path / "mine.tsv").read_text().splitlines()[1].startswith("81\t")


def test_blocks_resume_and_equal_single_job(project):
    project.update_config({"genes_per_job": 25, "replicates": 1, "run": ["fig5"]})
    results_directory = project.directory / "results"
    first_block = f"results/trained/{DATA_NAME}/regnann/1of2.h5"
    project.run_workflow("--", first_block)
    assert {name for rule, name in project.list_pending_jobs() if rule == "train"} == {
        f"{DATA_NAME}/regnann/2of2"
    }
    project.run_workflow("--", "scores")

    assert (results_directory / f"merged/{DATA_NAME}/regnann.h5").read_bytes() == (
        results_directory / f"trained/{DATA_NAME}/regnann.h5"
    ).read_bytes()
    merged, unsplit = (
        store.read_replicates(results_directory / f"{directory}/{DATA_NAME}/keller.h5", "scores")[1]
        for directory in ("merged", "scores")
    )
    assert merged["targets"] == unsplit["targets"]
    np.testing.assert_allclose(merged["scores"], unsplit["scores"], atol=1e-9)


def test_batched_replicates_give_same_metrics(project, completed_project):
    project.update_config({"studies": {"table9": {"replicates": 2}}, "replicates_per_job": 2})
    project.run_workflow("--", "results/tables/metrics.tsv")
    assert (
        project.read_results()["tables/metrics.tsv"] == completed_project.read_results()["tables/metrics.tsv"]
    )


def test_local_run_ignores_rate_limiter(project):
    project.update_config({"thresholds": {"clr": 0.5}})
    output = project.run_workflow("--max-jobs-per-timespan", "1/1s", "--", "results/tables/metrics.tsv")
    assert "steps (100%) done" in output
    assert "rate limit" not in output


def test_unplanned_target_is_named_in_error(completed_project):
    output = completed_project.run_workflow(
        "--dry-run", "--", "results/figures/fig9.png", expect_success=False
    )
    assert "nothing in the config's `run` or `datasets` makes results/figures/fig9.png" in output


def test_snakemake_report_has_all_figures_tables_and_captions(project):
    status, output = run_module(
        project.directory, "snakemake", "--configfile", "test.yaml", "--report", "report.html"
    )
    assert status == 0, output  # without --cores
    report = (project.directory / "report.html").read_text(encoding="utf-8")
    file_names = [
        name.split("/")[1] for name in project.read_results() if name.startswith(("figures/", "tables/"))
    ]
    assert [name for name in file_names if name not in report] == []
    assert "The data differs from the paper" in report


def test_linter_reports_only_missing_environments(completed_project):
    titles = set(
        re.findall(
            r"^ +\* (.+):$", completed_project.run_workflow("--lint", expect_success=False), re.MULTILINE
        )
    )
    assert titles == {"Specify a conda environment or container for each rule."}
