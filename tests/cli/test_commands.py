"""Each command, run through click's test runner."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import invoke_cli

import genewire
from genewire.inference import resource_estimate
from genewire.methods import BUILTIN_METHOD_NAMES
from genewire.report.output_directory import MANIFEST_FILE_NAME


@pytest.fixture
def simulation_directory(tmp_path, monkeypatch):
    directory = tmp_path / 'it\'s a "directory"'
    invoke_cli(
        "simulate", "-o", directory, "--genes", 20, "--samples", 300, "--simulator", "slc", "--seed", 1
    )
    monkeypatch.chdir(directory)
    return directory


def test_plugin_parameters_are_parsed_as_in_a_config(simulation_directory):
    code = (
        "def f(table, **parameters):\n    print(parameters, file=open(r'{}', 'w'))\n    return table.corr()\n"
    )
    (simulation_directory / "plugin.py").write_text(
        code.format(simulation_directory.parent / "parameters.txt")
    )
    settings = ["a=0.05", "b=.5", "c=1e-3", "d=3", "e=true", "f=lacZ", 'g="12"', "h=NaN", "top=2"]
    invoke_cli("infer", "expression.tsv", "-m", "plugin.py:f", *(f"--set={setting}" for setting in settings))
    expected = {
        "a": 0.05,
        "b": 0.5,
        "c": 0.001,
        "d": 3,
        "e": True,
        "f": "lacZ",
        "g": "12",
        "h": "NaN",
        "top": 2,
    }
    assert (simulation_directory.parent / "parameters.txt").read_text().strip() == str(expected)


def test_simulate_infer_and_score_agree_with_python(simulation_directory):
    result = invoke_cli(
        "infer", "expression.tsv", "-o", "new/edges.tsv", "--method", "aracne", "--set", "eps=0.05"
    )
    assert not result.stdout
    assert "20 genes × 300 samples, genes in columns" in result.stderr
    assert "undirected, each pair once" in result.stderr
    network = genewire.infer(pd.read_table("expression.tsv", index_col=0), "aracne", eps=0.05)
    pd.testing.assert_frame_equal(
        pd.read_table("new/edges.tsv"), network.edges(), check_dtype=False, rtol=1e-9
    )

    metrics = json.loads(invoke_cli("score", "new/edges.tsv", "--reference", "network.tsv", "--json").stdout)
    assert metrics["aupr"] == pytest.approx(genewire.score(network, "network.tsv").directed["aupr"])
    assert metrics["undirected"]["aupr_ratio"] > 2
    assert metrics["sign_accuracy"] > 0.9
    assert (
        "early_precision_ratio" in invoke_cli("score", "new/edges.tsv", "--reference", "network.tsv").stdout
    )


def test_quiet_infer_prints_only_edges_to_stdout(simulation_directory):
    result = invoke_cli("infer", "expression.tsv", "--top", 2, "--quiet")
    assert len(result.stdout.splitlines()) == 3
    assert not result.stderr


@pytest.mark.parametrize("format", ["beeline", "dream", "sif"])
def test_formula_gene_name_is_rejected_before_fit_if_format_cannot_escape_it(simulation_directory, format):
    pd.read_table("expression.tsv").rename(columns={"G01": "=1+1"}).to_csv("formula.csv", index=False)
    stderr = invoke_cli("infer", "formula.csv", "--format", format, "-o", "out", exit_code=1).stderr
    assert "'=1+1'" in stderr and "write tsv" in stderr and "Running" not in stderr


def test_score_accepts_score_column_and_regulator_axis(tmp_path):
    (tmp_path / "edges").write_text("a b 0 2.5\nb c 1 1.5\nb a 1 0.5\n")
    (tmp_path / "reference").write_text("a b c\na 0 0 0\nb 1 0 0\nc 0 1 0\n")
    options = "--score-column", 4, "--regulators-in", "columns", "--json"
    stdout = invoke_cli("score", tmp_path / "edges", "--reference", tmp_path / "reference", *options).stdout
    assert json.loads(stdout)["aupr"] == 1


def test_simulated_time_series_need_no_options(tmp_path):
    simulation = "--simulator time_course --genes 8 --samples 40 --set series=4"
    invoke_cli("simulate", "-o", tmp_path, *simulation.split())
    invoke_cli("infer", tmp_path / "expression.tsv", "-m", "keller", "-o", tmp_path / "network.h5")
    assert list(genewire.read_network(tmp_path / "network.h5").over_time) == pytest.approx(
        np.linspace(0, 5, 10)
    )
    assert (
        "true"
        in invoke_cli("infer", tmp_path / "expression.tsv", "-m", "fuzzy_reveal", "--set", "lag=1").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.tsv", "absent.tsv"),
        ("network.tsv", "network.tsv"),
        ("expression.tsv -m aracnee", "did you mean 'aracne'"),
        ("expression.tsv -m aracne --set eps=big", "aracne.eps: expected a number"),
        ("expression.tsv -m fuzzy_reveal", "needs a time series"),
        ("expression.tsv --normalize zscore", "normalize: expected discretize"),
        ("expression.tsv -o expression.tsv", "is one of the inputs"),
        ("expression.tsv -o edges.xyz", "--format"),
        ("expression.tsv -o expression.tsv/edges.tsv", "expression.tsv"),
        ("expression.tsv -m regnann --device cpu --set epochs=100000000000", "pass --force"),
    ],
)
def test_invalid_input_prints_one_line_and_changes_no_file(simulation_directory, arguments, message):
    (simulation_directory / "edges.tsv").write_text("earlier")
    expected_contents = {path: path.read_bytes() for path in simulation_directory.iterdir()}
    output = [] if " -o " in arguments else ["-o", "edges.tsv"]
    [line] = invoke_cli("infer", "-q", *output, *arguments.split(), exit_code=1).stderr.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in simulation_directory.iterdir()} == expected_contents


def test_activity_does_not_replace_result_of_analysis(simulation_directory):
    (simulation_directory / MANIFEST_FILE_NAME).touch()
    (simulation_directory / "edges.tsv").write_text("earlier")
    result = invoke_cli(
        "activity", "expression.tsv", "--network", "network.tsv", "-o", "edges.tsv", exit_code=1
    )
    assert "is a result of" in result.stderr
    assert (simulation_directory / "edges.tsv").read_text() == "earlier"


def test_job_exceeding_memory_is_rejected_unless_forced(simulation_directory, monkeypatch):
    monkeypatch.setattr(resource_estimate, "get_memory_limit_mb", lambda: 50)
    assert "GB here" in invoke_cli("infer", "expression.tsv", exit_code=1).stderr
    invoke_cli("infer", "expression.tsv", "--force")


def test_methods_lists_every_method_and_its_parameters():
    assert set(BUILTIN_METHOD_NAMES) <= {
        line.split(" ")[0] for line in invoke_cli("methods").stdout.splitlines()
    }
    assert "--set eps=0.0" in invoke_cli("methods", "aracne").stdout


def test_help_loads_no_numerical_library():
    code = "import sys, genewire.cli; print({'numpy', 'pandas', 'jax', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
