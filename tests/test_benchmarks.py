"""Tests of the harness behind docs/timings.md, and that the page lists its jobs."""

import sys

import pytest
from helpers import ROOT

sys.path.append(str(ROOT / "benchmarks"))

import timings
from harness.inputs import write_ecoli_inputs
from harness.measure import Command, CommandError, Measurement, Program
from jobs import INPUTS, JOBS, Job, Peer


def test_documentation_lists_every_job():
    lines = (ROOT / "docs/timings.md").read_text(encoding="utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.count("|") == len(timings.COLUMNS) + 1]
    documented_jobs = [(row[0], row[1], row[2], row[5]) for row in rows[2:]]
    assert documented_jobs == [
        (job.name, job.interface, INPUTS[job.input_name], job.peer.name) for job in JOBS
    ]


@pytest.mark.parametrize(("runner", "ratio"), [(Program("", ""), "30"), (Command(""), "4")])
def test_speedup_compares_calls_or_whole_processes(monkeypatch, runner, ratio):
    seconds = {runner: (10, 1), "theirs": (40, 30)}
    monkeypatch.setattr(
        timings,
        "measure_runner",
        lambda runner, _: [Measurement(duration, duration, 1) for duration in seconds[runner]],
    )
    assert timings.measure_job(Job("job", "ecoli", runner, Peer("peer", "theirs")), None)[-1] == ratio


def test_program_runs_load_call_and_save(tmp_path):
    Program("x = 6", "7 * x", "open('saved', 'w').write(str(result))").measure(tmp_path)
    assert (tmp_path / "saved").read_text() == "42"


@pytest.mark.parametrize(
    ("runner", "expected_message"),
    [(Program("", "1 / 0"), "ZeroDivisionError"), (Command("true", "absent"), "install.sh")],
)
def test_failed_runner_raises(tmp_path, runner, expected_message):
    with pytest.raises(CommandError, match=expected_message):
        runner.measure(tmp_path)


def test_infer_job_writes_edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ecoli_inputs()
    (directory := tmp_path / "job").mkdir()
    next(job for job in JOBS if job.name == "infer").runner.measure(directory)
    assert len((directory / "edges.tsv").read_text().splitlines()) == 1 + 12 * 162
