"""Plug-ins: Python functions and commands, their outputs and their failures."""

import shutil
import sys
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import ROOT
from scipy.stats import kendalltau, rankdata

import genewire
from genewire._util import cpu_time
from genewire._util.cpu_time import get_cpu_seconds
from genewire._util.errors import PluginError
from genewire.methods import configure_method, list_method_names

PLUGIN_SOURCE = """
import os, subprocess, sys, time
import numpy as np

def correlate(expression):
    return expression.corr().iloc[::-1]

def correlate_as_array(expression):
    return np.corrcoef(expression.to_numpy().T)

def list_edges(expression, regulators, seed, factor):
    assert seed == 7
    return (factor * expression.corr().loc[regulators]).stack().reset_index()

def fill_triangle(expression):
    return np.triu(np.abs(correlate_as_array(expression)))

def list_pairs_once(expression):
    logs = np.log(expression.corr().abs()).stack().reset_index()
    return logs[logs.level_0 < logs.level_1]

def crash(expression):
    raise RuntimeError("no convergence")

def hang(expression, pid_file):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    open(pid_file, "w").write(str(child.pid))
    time.sleep(60)

def advance_cpu_clock(expression):
    process_time = time.process_time
    time.process_time = lambda: process_time() + 1000
    return expression.corr()

def return_nan(expression):
    return expression.corr() * np.nan

def return_unknown_genes(expression):
    return expression.corr().add_prefix("X")
"""


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "custom.py").write_text(PLUGIN_SOURCE)
    values = np.random.default_rng(0).normal(size=(30, 4))
    values[:, 3] -= values[:, 0]
    return pd.DataFrame(values, columns=["tf 1", "NA", "007", "it's"])


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("custom.py:correlate", {}), ("custom:correlate_as_array", {}), ("custom.py:list_edges", {"factor": 1})],
)
def test_function_can_return_matrix_or_edge_table(frame, name, parameters):
    network = genewire.infer(frame, name, regulators=["tf 1", "007"], seed=7, signed=True, **parameters)
    pd.testing.assert_frame_equal(network.scores, (frame.corr() - np.eye(4)).loc[["tf 1", "007"]])
    assert tuple(network.edges().iloc[0][["regulator", "target", "sign"]]) == ("tf 1", "it's", -1)


@pytest.mark.parametrize("name", ["fill_triangle", "list_pairs_once"])
def test_undirected_plugin_can_list_pairs_once_with_negative_scores(frame, tmp_path, name):
    shutil.copy(tmp_path / "custom.py", tmp_path / "my-select.py")
    edges = genewire.infer(frame, f"my-select.py:{name}", regulators=["tf 1"], directed=False).edges()
    assert list(edges.target) == list(frame.corr()["tf 1"].abs().sort_values(ascending=False).index[1:])


def test_only_the_reported_fit_advances_the_cpu_clock(frame, monkeypatch):
    """The parent's clock jumps by 50 s whenever it is read, which stands for a slow start of the child."""
    readings = count(step=50)
    monkeypatch.setattr(cpu_time, "time", SimpleNamespace(process_time=lambda: next(readings)))
    monkeypatch.setattr(cpu_time, "_excluded_seconds", [])
    script = "printf 'tf 1\\\\t007\\\\t1\\\\n' > $0; echo 1000 > $1"
    for name, settings in [
        ("custom.py:advance_cpu_clock", {"signed": True}),
        ("shell", {"command": f'sh -c "{script}" {{edges}} {{cpu_seconds}}'}),
    ]:
        start_cpu_seconds = get_cpu_seconds()
        genewire.infer(frame, name, **settings)
        # Only the step before the plug-in's first reading and that after its last one remain.
        assert get_cpu_seconds() - start_cpu_seconds == pytest.approx(1000 + 2 * 50, abs=20)


@pytest.mark.parametrize("text", ["soon", "-1", "nan"])
def test_command_that_reports_an_invalid_time_fails(frame, text):
    with pytest.raises(PluginError, match="must hold one non-negative number"):
        genewire.infer(
            frame, "shell", command=f"sh -c 'touch $0; echo {text} > $1' {{edges}} {{cpu_seconds}}"
        )


def test_source_digest_covers_files_named_by_parameters(frame, tmp_path):
    def compute_digest(text):
        (tmp_path / "prior.txt").write_text(text)
        return configure_method("custom.py:correlate", {"prior": "prior.txt"})[1]["source_digest"]

    assert compute_digest("1") == compute_digest("1") != compute_digest("2")
    with pytest.raises(genewire.GenewireError, match="provides this itself"):
        configure_method("custom.py:correlate", {"seed": 5})


def test_installed_package_registers_method_by_entry_point(frame, tmp_path, monkeypatch):
    metadata_directory = tmp_path / "custom-1.0.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: custom\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text("[genewire.methods]\npearson = custom:correlate\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "pearson" in list_method_names()
    np.testing.assert_allclose(genewire.infer(frame, "pearson").scores, frame.corr() - np.eye(4))


@pytest.mark.external
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_example_matches_kendall_tau(frame):
    command = f"Rscript '{ROOT}/examples/plugin.R' {{expression}} {{regulators}} {{edges}}"
    scores = genewire.infer(frame, "kendall", command=command, signed=True).scores
    for gene in frame.columns[1:]:
        assert scores.loc["tf 1", gene] == pytest.approx(kendalltau(frame["tf 1"], frame[gene])[0])


def test_python_example_finds_strongest_edge(frame):
    edge = genewire.infer(frame, f"{ROOT}/examples/plugin.py:lasso", signed=True, alpha=0.2).edges().iloc[0]
    assert {edge.regulator, edge.target} == {"tf 1", "it's"}


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        ("crash", "no convergence"),
        ("return_nan", "12 scores are missing"),
        ("return_unknown_genes", "'X007' is not"),
    ],
)
def test_function_failure_reports_reason(frame, function, reason):
    with pytest.raises(PluginError, match=reason):
        genewire.infer(frame, f"custom.py:{function}")


@pytest.mark.parametrize(
    ("output_text", "reason"),
    [
        (None, "wrote nothing"),
        ("", "edges.tsv"),
        ("NA\t007\thigh\n", "not a valid network"),
        ("NA\t007\t0\n", "no edge"),
        ("a\tb\t1\n", "not one of"),
    ],
)
def test_invalid_command_output_raises(frame, output_text, reason):
    code = "pass" if output_text is None else 'import sys; open(sys.argv[1], "w").write(sys.argv[2])'
    with pytest.raises(PluginError, match=reason):
        genewire.infer(
            frame, "external", command=f"'{sys.executable}' -c '{code}' {{edges}} {{text}}", text=output_text
        )


def test_parameter_is_passed_to_command_as_one_argument(frame, tmp_path):
    with pytest.raises(PluginError):
        genewire.infer(frame, "external", command="touch {name} {edges}", name="a b; touch c $(touch d)")
    assert {path.name for path in tmp_path.iterdir()} == {"custom.py", "a b; touch c $(touch d)"}


def test_timeout_kills_plugin_and_its_children(frame, tmp_path):
    with pytest.raises(PluginError, match="time limit of 5 s"):
        genewire.infer(frame, "custom.py:hang", timeout=5, pid_file="child")
    child_pid = int((tmp_path / "child").read_text())
    assert not psutil.pid_exists(child_pid) or psutil.Process(child_pid).status() == psutil.STATUS_ZOMBIE


def test_consensus_is_mean_rank_of_builtin_and_plugin_members(frame):
    members = ["clr", "keller", "custom.py:correlate"]
    clr, keller, plugin = (genewire.infer(frame, member).scores.to_numpy() for member in members)
    is_edge = ~np.eye(4, dtype=bool)
    ranks = [
        rankdata(scores[is_edge]) / 12 for scores in (clr, np.maximum(abs(keller), abs(keller.T)), plugin)
    ]
    network = genewire.infer(frame, "consensus", methods=members)
    np.testing.assert_allclose(network.scores.to_numpy()[is_edge], np.mean(ranks, axis=0))
    assert network.directed
    assert not genewire.infer(frame, "consensus", methods="clr,keller").directed
