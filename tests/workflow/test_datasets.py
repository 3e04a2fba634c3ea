"""Users' own data in the config."""

import os

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from project import Project
from regulons import simulate_regulons, split_prior

import genewire
from genewire._util.files import try_lock
from genewire.cli import main
from genewire.pipeline.plan.build import build_plan, load_config

DATASET_CONFIG = {
    "expression": "my data/expression.tsv",
    "regulators": "my data/tfs.txt",
    "reference": "my data/network.tsv",
    "compare": ["clr", "regnann"],
    "formats": ["tsv", "hdf5"],
    "seed": 5,
}
CONFIG = {
    "methods": {"regnann": {"epochs": 20}},
    "genes_per_job": 3,
    "datasets": {"mine": DATASET_CONFIG},
}


@pytest.fixture(scope="module")
def completed_run(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("datasets") / "project", CONFIG)
    CliRunner().invoke(
        main, ["simulate", "-o", str(project.directory / "my data"), "--genes", "12", "--samples", "40"]
    )
    (project.directory / "my data/tfs.txt").write_text("G01\ng02\nG05\nG07\nG11\n")
    project.console_output = project.run_workflow()
    return project


def test_dataset_runs_without_studies_and_summary_lists_its_files(completed_run):
    assert not (completed_run.directory / "results/figures").exists()
    listed_paths = [line.removeprefix("Result: ") for line in completed_run.console_output.splitlines()[-5:]]
    assert "results/edges/mine/clr.tsv" in listed_paths
    assert all((completed_run.directory / path).is_file() for path in listed_paths)


@pytest.mark.parametrize(("method", "parameters"), [("clr", {}), ("regnann", {"epochs": 20})])
def test_workflow_matches_python_api(completed_run, method, parameters, tmp_path, monkeypatch):
    monkeypatch.chdir(completed_run.directory)
    network = genewire.infer(
        DATASET_CONFIG["expression"], method, regulators=DATASET_CONFIG["regulators"], seed=5, **parameters
    )
    network.write(tmp_path / "edges.tsv")
    assert completed_run.read_results()[f"edges/mine/{method}.tsv"] == (tmp_path / "edges.tsv").read_bytes()
    assert genewire.read_network(f"results/edges/mine/{method}.h5").notes[0].startswith("Read my data/")
    metrics = pd.read_table("results/tables/metrics.tsv").set_index(["method", "metric"]).value
    assert metrics[method, "aupr"] == pytest.approx(
        genewire.score(network, DATASET_CONFIG["reference"]).directed["aupr"]
    )


def test_reference_edit_reruns_no_inference_but_data_edit_does(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "edited")
    project.replace_text("my data/network.tsv", "sign\n", "sign\nG01\tG12\t+\n")
    assert {rule for rule, _ in project.list_pending_jobs()} == {"score_reference", "metrics"}
    project.replace_text("my data/expression.tsv", "\t0.", "\t1.")
    os.utime(project.directory / "my data/expression.tsv", (0, 0))  # as when an older file is moved over it
    assert {"import_data", "infer", "train", "export"} <= {rule for rule, _ in project.list_pending_jobs()}


def test_copy_without_metadata_reruns_only_after_data_change(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "copy")
    project.discard_metadata()
    assert project.list_pending_jobs() == set()
    project.replace_text("my data/tfs.txt", "G11", "G12")
    assert {"import_data", "infer", "train", "export"} <= {rule for rule, _ in project.list_pending_jobs()}


def test_plugin_edited_during_run_leaves_no_result(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "edited")
    reverted_edit = (
        "    with open(__file__, 'a') as file:\n        size = file.tell()\n        print('#', file=file)\n"
    )
    reverted_edit += "        file.truncate(size)\n"
    (project.directory / "mine.py").write_text(f"def mine(table):\n{reverted_edit}    return table.corr()\n")
    project.update_config(
        {"methods": {"mine": {"function": "mine.py:mine"}}, "datasets": {"mine": {"compare": "mine"}}}
    )
    output = project.run_workflow(expect_success=False)
    assert "error: mine.py was changed during the run" in output
    assert "log: results/logs/infer/datasets/mine/none/mine.log" in output
    assert "scripts/infer.py" not in output
    assert "scores/datasets/mine/none/mine.h5" not in project.read_results()


def test_module_keeps_notes_resource_check_and_lock(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "module")
    project.update_config({"methods": {"regnann": {"epochs": 10**12}}, "genes_per_job": 100})
    (project.directory / "mine.smk").write_text(
        "import genewire\nmodule networks:\n    snakefile: genewire.snakefile()\n    config: config\n"
        "    prefix: 'inner'\nuse rule * from networks as networks_*\nonstart:\n    print('user handler')\n"
    )
    arguments = "--snakefile", "mine.smk", "--until", "networks_import_data"
    output = project.run_workflow(*arguments, expect_success=False)
    assert "mine: Read my data/expression.tsv" in output
    assert "set datasets.mine.force to true" in output
    project.update_config({"datasets": {"mine": {"force": True}}})
    assert "user handler" in project.run_workflow(*arguments)
    assert (project.directory / "inner/results/provenance/import_data/mine.json").exists()
    with (project.directory / ".snakemake/genewire.lock").open("w") as lock:
        assert try_lock(lock.fileno())
        assert "Another run is working" in project.run_workflow(*arguments, expect_success=False)


def test_invalid_data_and_excessive_cost_stop_before_any_job(completed_run, tmp_path):
    project = completed_run.copy(tmp_path / "bad")
    project.update_config({"methods": {"regnann": {"epochs": 10**12}}, "genes_per_job": 100})
    output = project.run_workflow(expect_success=False)
    assert "mine: Read my data/expression.tsv" in output
    assert "set datasets.mine.force to true" in output
    project.replace_text("my data/expression.tsv", "G02", "G01")
    assert "datasets.mine: my data/expression.tsv" in project.run_workflow(expect_success=False)
    assert project.read_results() == completed_run.read_results()


def test_insufficient_time_points_rejected_during_planning(tmp_path, monkeypatch):
    settings = {"time": "dose", "compare": ["late"]}
    message = "no series has the 4 time points"
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=["G1", "G2", "G3", "G4"])
    table.assign(dose=[0] * 10 + [1] * 10).to_csv("table.csv", index=False)
    methods = {"late": {"method": "fuzzy_reveal", "lag": 3}}
    config = load_config(
        {"run": [], "methods": methods, "datasets": {"mine": {"expression": "table.csv", **settings}}}
    )
    with pytest.raises(genewire.GenewireError, match=f"datasets.mine: .*{message}"):
        build_plan(config)


@pytest.mark.slow
def test_prior_matches_python_api_and_is_tracked_by_content(tmp_path, monkeypatch):
    dataset = {"expression": "data.csv", "prior": "prior.csv", "reference": "all.csv", "top": "all"}
    project = Project.create(tmp_path / "project", {"run": [], "datasets": {"mine": dataset}})
    monkeypatch.chdir(project.directory)
    frame, edges = simulate_regulons(target_count=100)
    prior, withheld = split_prior(edges)
    for name, table in {"data.csv": frame, "prior.csv": prior, "all.csv": edges}.items():
        table.to_csv(name, index=False)
    project.run_workflow()
    genewire.infer("data.csv", prior="prior.csv").write(tmp_path / "edges.tsv", top=None)
    assert project.read_results()["edges/mine/weave.tsv"] == (tmp_path / "edges.tsv").read_bytes()
    metrics = pd.read_table("results/tables/metrics.tsv").set_index("metric").value
    assert metrics.true_edges == len(withheld) and metrics.aupr > 2 * metrics.aupr_degree

    edges.to_csv("prior.csv", index=False)  # now the same as the reference
    project.run_workflow()
    assert pd.read_table("results/edges/mine/weave.tsv").known.sum() == len(edges)
    assert pd.read_table("results/tables/metrics.tsv").set_index("metric").value.true_edges == 0


@pytest.mark.slow
def test_perturbations_and_activity_match_python_api(tmp_path):
    labels = ["g0", "g1", "g99"] * 3 + ["WT"] * 3
    frame = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(12, 12))).add_prefix("g").add_prefix("s", axis=0)
    )
    known_edges = pd.DataFrame({"regulator": "tf", "target": frame.columns[:6]})
    dataset = {"expression": "x.csv", "perturbed": "ko", "compare": ["clr"]}
    datasets = {"inferred": dataset | {"activity": True}, "external": dataset | {"network": "known.csv"}}
    project = Project.create(tmp_path / "project", {"run": [], "datasets": datasets})
    frame.assign(ko=labels).to_csv(project.directory / "x.csv", index_label="sample")
    known_edges.to_csv(project.directory / "known.csv", index=False)
    project.run_workflow()
    network = genewire.infer(frame, "clr", perturbed=labels)
    results = project.directory / "results"
    pd.testing.assert_frame_equal(
        pd.read_table(results / "edges/inferred/clr.tsv"), network.edges(), check_dtype=False
    )
    for name, edges in ("inferred", network), ("external", known_edges):
        activities = pd.read_table(results / f"activity/{name}.tsv", index_col=0)
        np.testing.assert_allclose(activities, genewire.activity(frame, edges), atol=1e-4)


@pytest.mark.slow
def test_contrast_matches_python_api(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 20))
    labels = ["wild"] * 100 + ["mutant"] * 100
    values[:100, 1:5] += 2 * values[:100, :1]
    frame = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    dataset = {"expression": "x.csv", "contrast": ["strain", "site"], "control": "wild", "compare": ["clr"]}
    project = Project.create(tmp_path / "project", {"datasets": {"mine": dataset}, "run": []})
    frame.assign(strain=labels, site="gut").to_csv(project.directory / "x.csv", index_label="sample")
    project.run_workflow()
    differences = genewire.contrast(
        frame, by=pd.DataFrame({"strain": labels, "site": "gut"}, frame.index), control="wild"
    )
    differences.write(tmp_path / "python")
    assert project.read_results()["contrast/mine/edges.tsv"] == (tmp_path / "python/edges.tsv").read_bytes()
    assert list(differences.edges().query("selected").change) == ["lost"] * 4
