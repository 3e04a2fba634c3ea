"""The cluster profiles, against a real SLURM on loopback."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from project import TINY_CONFIG, Project

from genewire.pipeline.plan.config import merge_configs

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["slurmctld", "munged", "unshare", "ip"])) or os.geteuid() != 0,
    reason="needs root, and Debian's slurm-wlm, munge and iproute2",
)

CONFIG = merge_configs(TINY_CONFIG, {"run": ["fig5"]})
FAST_POLLING_OPTIONS = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"]
FAST_POLLING_OPTIONS += ["--seconds-between-status-checks", "1", "--slurm-no-account"]
CANCEL_FIRST_JOB = """
(timeout 120 sh -c 'until squeue -h -t R -o %i | grep -qx 1; do sleep 0.2; done' && scancel 1) &
exec "$@"
"""


def run_on_slurm(project, profile, *arguments, wrapper=(), expect_success=True):
    """Return Snakemake's output, and the fields of each job that was submitted to SLURM."""
    state_directory = project.directory.parent / "slurm"
    # Snakemake does not quote the interpreter's path in a cluster job, and this clone's may have a space.
    environment = project.directory.parent / "environment"
    environment.symlink_to(sys.prefix)
    program = [
        "bash",
        Path(__file__).with_name("slurm.sh"),
        state_directory,
        *wrapper,
        environment / Path(sys.executable).relative_to(sys.prefix),
        "-m",
        "genewire",
        "run",
    ]
    output = project.run_workflow(
        "--profile",
        profile,
        *FAST_POLLING_OPTIONS,
        *arguments,
        program=program,
        expect_success=expect_success,
    )
    lines = (state_directory / "jobs.txt").read_text().splitlines()
    return output, [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]


def test_results_equal_local_run_despite_cancelled_job(completed_project, tmp_path):
    project = Project.create(tmp_path / "on a cluster", CONFIG)
    _, jobs = run_on_slurm(project, "slurm", wrapper=["bash", "-c", CANCEL_FIRST_JOB, "-"])

    local_results = completed_project.read_results()
    results = project.read_results()
    assert "figures/fig5.png" in results
    # The local run made more studies, so only the files that aggregate all of them differ.
    assert {
        name for name, data in results.items() if data != local_results[name] and "provenance" not in name
    } == {
        "tables/metrics.tsv",
        "report.html",
    }

    # A group for each network, one for RegnANN, and the retry; scoring and figures stay local.
    cancelled, *completed = jobs
    assert [job["JobState"] for job in jobs] == ["CANCELLED"] + 3 * ["COMPLETED"]
    assert all(int(job["NumCPUs"]) <= 2 and "gpu" not in job["TRES"] for job in jobs)
    assert max(job["TimeLimit"] for job in completed) > cancelled["TimeLimit"]
    requested_mb = [int(job["MinMemoryNode"].rstrip("M")) for job in jobs]
    assert max(requested_mb[1:]) > 1.9 * requested_mb[0]


def test_only_regnann_requests_gpu_and_fails_on_fake_gpu(tmp_path):
    project = Project.create(tmp_path / "gpu", CONFIG)
    # --config replaces the profile's own, which must not turn this into a run on CPUs.
    arguments = ["--retries", "0", "--cores", "1", "--slurm-keep-successful-logs", "--config", "seed=2"]
    output, jobs = run_on_slurm(project, "slurm-gpu", *arguments, expect_success=False)
    assert [("gpu" in job.get("TresPerJob", ""), job["JobState"]) for job in jobs] == [
        (False, "COMPLETED"),
        (True, "FAILED"),
    ], output
    log = project.directory / "results/logs/train/erdos_renyi_n50/ges_m40/r1-2/rescale/regnann.log"
    assert "a GPU was asked for" in log.read_text()
    # Each submission was given one core of this node's several, and uses only that one.
    logs = "".join(path.read_text() for path in (project.directory / ".snakemake/slurm_logs").rglob("*.log"))
    assert set(re.findall(r"Provided cores: (\d+)", logs)) == {"1"}
