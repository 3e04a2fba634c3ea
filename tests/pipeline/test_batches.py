"""The division of short jobs into batches, and a process that runs one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, make_plan

from genewire.pipeline.job import Job
from genewire.pipeline.plan.batches import MAX_BATCH_SECONDS, split_into_batches
from genewire.pipeline.plan.resources import SHORT_JOB_SECONDS


def build_training_jobs(cpu_seconds, **settings):
    return [
        Job("train", f"job{index}", {"method": "regnann"} | settings, cpu_seconds=seconds)
        for index, seconds in enumerate(cpu_seconds)
    ]


def test_default_run_needs_few_processes_and_batches_mix_no_methods():
    jobs = list(make_plan().jobs.values())
    batches = split_into_batches(jobs, core_count=2)
    batched_keys = [job.key for batch in batches for job in batch.jobs]
    assert len(set(batched_keys)) == len(batched_keys)
    assert len(batches) + len(jobs) - len(batched_keys) < len(jobs) / 15
    assert len({batch.name for batch in batches}) == len(batches)
    for batch in batches:
        assert len({(job.rule, job.settings.get("method")) for job in batch.jobs}) == 1


@pytest.mark.parametrize("core_count", [1, 2, 16])
def test_batches_load_all_cores_equally(core_count):
    batches = split_into_batches(build_training_jobs([1, 3, 2] * 200), core_count)
    batch_seconds = [batch.estimated_seconds for batch in batches]
    assert len(batches) % core_count == 0
    assert max(batch_seconds) - min(batch_seconds) <= 2 * 3
    assert max(batch_seconds) <= MAX_BATCH_SECONDS + 3
    # Jobs of one size are adjacent, so few batches compile code for more than one.
    assert sum(len({job.cpu_seconds for job in batch.jobs}) - 1 for batch in batches) <= 2


@pytest.mark.parametrize(
    ("cpu_seconds", "settings"),
    [
        (SHORT_JOB_SECONDS, {}),
        (0.1, {"block": [0, 2]}),
        (0.1, {"exact_seed": True}),
        (0.1, {"parameters": {"function": f"{ROOT}/examples/plugin.py:lasso"}}),
    ],
)
def test_long_jobs_blocks_data_sets_and_plugins_are_not_batched(cpu_seconds, settings):
    assert split_into_batches(build_training_jobs([cpu_seconds] * 4, **settings), core_count=1) == []


def test_failed_job_of_batch_is_named_and_loses_only_its_own_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text(
        "from pathlib import Path\n"
        "from genewire import GenewireError\n"
        "from genewire.pipeline.job_runner import run_job\n"
        "def main(job):\n"
        "    Path(job.output['text']).write_text(job.name)\n"
        "    if job.name == 'second':\n"
        "        raise GenewireError('deliberate failure')\n"
        "run_job(main)\n"
    )
    lines = []
    for name in ("first", "second", "third"):
        paths = {"output": {"text": f"{name}.txt"}, "log": f"{name}.log", "record_path": f"{name}.json"}
        code = ["script.py", [], "", float("inf")]
        lines.append(json.dumps({"rule": "", "name": name, "settings": {}, "code": code} | paths))
    Path("jobs").write_text("\n".join(lines))
    result = subprocess.run([sys.executable, "script.py", "@jobs"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, "error: deliberate failure (see second.log)\n")
    assert {path.name for path in Path().glob("[fst]*.*")} == {
        "first.txt",
        "first.log",
        "first.json",
        "second.log",
        "script.py",
    }
    assert "deliberate failure" in Path("second.log").read_text()
    assert "deliberate failure" not in Path("first.log").read_text()
