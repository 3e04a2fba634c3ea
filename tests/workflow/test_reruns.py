"""The contract of partial reruns, checked against Snakemake itself."""

import os
import shutil
import signal
import time

import pytest
import yaml
from helpers import make_plan
from project import TINY_CONFIG, Project

from genewire._util.files import try_lock

AGGREGATION_RULES = {"evaluate", "metrics", "scorecard", "figure", "table", "study_report"}


def drop_aggregation_jobs(jobs):
    return {(rule, name) for rule, name in jobs if rule not in AGGREGATION_RULES}


def list_fig5_fit_jobs(method):
    return {("infer", f"erdos_renyi_n50/ges_m40/r{replicate}/rescale/{method}") for replicate in (1, 2)}


def reverse_key_order(value):
    return (
        {key: reverse_key_order(value[key]) for key in reversed(value)} if isinstance(value, dict) else value
    )


def test_reinstall_comment_and_key_order_rerun_nothing(project):
    # The fixture has moved the whole installation. A reinstallation also updates every modification time.
    for path in project.directory.rglob("*"):
        if not {"results", ".snakemake"} & set(path.relative_to(project.directory).parts):
            path.touch()
    project.replace_text("src/genewire/methods/aracne.py", '"""ARACNE', '# A comment.\n\n"""Reworded: ARACNE')
    project.replace_text("workflow/rules/inference.smk", "rule infer:", "# A comment.\nrule infer:")
    for path in (project.directory / "test.yaml", project.directory / "config/config.yaml"):
        path.write_text(yaml.safe_dump(reverse_key_order(yaml.safe_load(path.read_bytes())), sort_keys=False))
    project.update_config({"methods": {"aracne": {"eps": 0.0}}})
    assert project.list_pending_jobs() == set()


@pytest.mark.parametrize("without_metadata", [False, True])
def test_parameter_change_reruns_method_and_downstream_jobs(project, completed_project, without_metadata):
    if without_metadata:
        project.discard_metadata()
    project.update_config({"methods": {"aracne": {"eps": 0.05}}})
    pending = project.list_pending_jobs()
    assert project.read_results() == completed_project.read_results()
    assert drop_aggregation_jobs(pending) == list_fig5_fit_jobs("aracne")
    assert {name for rule, name in pending if rule == "evaluate"} == {"erdos_renyi_n50/ges_m40/rescale"}
    assert ("figure", "fig5") in pending


def test_solver_edit_reruns_only_its_method(project):
    project.replace_text(
        "src/genewire/methods/kernels/lasso_logistic.py",
        "import numpy as np\n",
        "import numpy as np\nEDIT = 1\n",
    )
    project.replace_text("src/genewire/labels.py", '"clr": "CLR",', '"clr": "CLR", "newcomer": "New",')
    assert drop_aggregation_jobs(project.list_pending_jobs()) == list_fig5_fit_jobs("keller")


def test_registry_code_edit_reruns_all_fits(project):
    project.replace_text("src/genewire/methods/__init__.py", "DEFAULT_METHOD =", "EDIT = 1\nDEFAULT_METHOD =")
    assert {rule for rule, _ in drop_aggregation_jobs(project.list_pending_jobs())} == {
        "normalize",
        "infer",
        "train",
    }


def test_results_without_provenance_rerun(project):
    shutil.rmtree(project.directory / "results/provenance")
    assert project.list_pending_jobs() == make_plan(TINY_CONFIG).jobs.keys()


def test_altered_result_reruns_and_deleted_intermediate_does_not(project):
    project.discard_metadata()
    shutil.rmtree(project.directory / "results/networks")
    (project.directory / "results/figures/fig5.tsv").write_text("altered")
    assert project.list_pending_jobs() == {("figure", "fig5"), ("study_report", "")}


def test_deleted_files_are_remade_only_if_a_batch_reads_them(project):
    results = project.directory / "results"
    for directory in ("networks", "benchmarks"):
        shutil.rmtree(results / directory)
    (results / "ecoli/module81/network.h5").unlink()
    project.update_config({"thresholds": {"regnann": 0.3}})
    assert drop_aggregation_jobs(project.list_pending_jobs()) == {
        ("topology", "erdos_renyi_n50/r1"),
        ("topology", "erdos_renyi_n50/r2"),
        ("ecoli_module", "module81"),
    }


def test_forcerun_propagates_downstream(project):
    assert project.list_pending_jobs("--forcerun", "scorecard") == {("scorecard", ""), ("study_report", "")}


def test_more_votes_and_replicates_train_only_new_fits(project):
    project.update_config({"studies": {"table8": {"votes": 3, "replicates": 2}}, "replicates_per_job": 2})
    name = "ecoli_module81/rescale/regnann/votes3_r1-2"
    scores = f"results/trained/{name}.h5"
    log = project.directory / f"results/logs/train/{name}.log"
    project.run_workflow("--", scores)
    assert "reused 2 finished fits" in log.read_text()
    incremental_results = project.read_results()
    project.run_workflow("--force", "--", scores)
    assert "reused" not in log.read_text()
    assert project.read_results() == incremental_results


def test_jobs_outside_batches_give_identical_bytes(project, completed_project):
    results = project.directory / "results"
    assert (results / "logs/batches/train_regnann_1.log").exists()
    shutil.rmtree(results / "logs")
    project.run_workflow("--forcerun", "train", "--", "scores")
    assert (results / "logs/train").exists()
    assert not (results / "logs/batches").exists()
    assert project.read_results() == completed_project.read_results()


def test_forceall_reruns_every_job(project):
    assert project.list_pending_jobs("--forceall") == make_plan(TINY_CONFIG).jobs.keys()


def test_file_target_runs_only_its_own_jobs(project):
    project.update_config({"seed": 2})
    data_name = "erdos_renyi_n50/ges_m40/r2"
    assert project.list_pending_jobs("--", f"results/scores/{data_name}/rescale/clr.h5") == {
        ("topology", "erdos_renyi_n50/r2"),
        ("simulate", data_name),
        ("normalize", f"{data_name}/rescale"),
        ("infer", f"{data_name}/rescale/clr"),
    }


def test_stage_and_file_targets_run_only_their_own_jobs(project):
    project.update_config({"seed": 2})
    name = "erdos_renyi_n50/ges_m40/r2/rescale/clr"
    pending = project.list_pending_jobs("--", "data", f"results/scores/{name}.h5")
    assert {job for job in pending if job[0] in ("infer", "train")} == {("infer", name)}


def test_keep_going_disables_batches(project):
    project.update_config({"methods": {"aracne": {"eps": 0.05}}})
    output = project.run_workflow("--dry-run", "--keep-going")
    assert output.count("log: results/logs/infer/") == len(list_fig5_fit_jobs("aracne"))
    assert "logs/batches/" not in output


def test_threshold_change_retrains_nothing(project):
    project.update_config({"thresholds": {"regnann": 0.3}})
    pending = project.list_pending_jobs()
    assert ("evaluate", "ecoli_module81/rescale/table8") in pending
    assert drop_aggregation_jobs(pending) == set()


def test_new_replicate_or_size_runs_only_new_jobs(project):
    project.update_config({"studies": {"fig5": {"genes": [10, 50]}, "table9": {"replicates": 3}}})
    names = {name for _, name in drop_aggregation_jobs(project.list_pending_jobs())}
    assert {"erdos_renyi_n10/r1", "barabasi_n8_fixed/slc_m12/r3"} <= names
    assert all("_n10/" in name or "/r3" in name for name in names)


def test_swapped_parameter_values_rerun(project):
    project.update_config({"methods": {"regnann": {"learning_rate": 0.1, "momentum": 0.01}}})
    assert {rule for rule, _ in drop_aggregation_jobs(project.list_pending_jobs())} == {"train"}


def test_killed_run_resumes_with_identical_bytes(completed_project, tmp_path):
    project = Project.create(tmp_path / "killed")
    process = project.start_workflow()
    records = project.directory / "results/provenance"
    while not any((records / "train").rglob("[!.]*.json")):  # the rest of its batch is still running
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    expected = completed_project.read_results()
    partial_results = project.read_results()
    assert partial_results.keys() < expected.keys() | {
        name for name in partial_results if ".partial." in name
    }
    assert all(data == expected[name] for name, data in partial_results.items() if ".partial." not in name)
    record_times = {path: path.stat().st_mtime_ns for path in records.rglob("[!.]*.json")}
    project.run_workflow()
    assert project.read_results() == expected
    assert {path: path.stat().st_mtime_ns for path in record_times} == record_times


def test_concurrent_run_is_rejected(project):
    with (project.directory / ".snakemake/genewire.lock").open("w") as lock:
        assert try_lock(lock.fileno())
        assert "Another run is working" in project.run_workflow("--forcerun", "metrics", expect_success=False)
