"""Memory and CPU limits come from the process's own cgroup, and no import needs Unix."""

import ast
import math
import os
import subprocess
import sys

import pytest
from helpers import ROOT

from genewire._util import cgroups
from genewire._util.cores import count_available_cores
from genewire._util.memory import get_memory_limit_mb

UNLIMITED_V1 = 9223372036854771712
# Per layout: /proc/self/cgroup, the mounts as (root, directory, type), and the files below the mounts.
CGROUP_LAYOUTS = {
    "SLURM v2": (
        "0::/slurm/job 7/step_0/task_0",
        [("/", "unified", "cgroup2")],
        {
            "unified/slurm/memory.max": 9_000_000,
            "unified/slurm/cpu.max": "400000 100000",
            "unified/slurm/job 7/memory.max": 4_000_000,
            "unified/slurm/job 7/cpu.max": "150000 100000",
            "unified/slurm/job 7/step_0/task_0/memory.max": "max",
            "unified/slurm/job 7/step_0/task_0/cpu.max": "max 100000",
            "unified/slurm/job 8/memory.max": 1,
        },
    ),
    "SLURM v1": (
        "4:memory:/slurm/job/step\n3:cpuset:/other\n2:cpu,cpuacct:/user\n0::/",
        [("/", "memory", "cgroup"), ("/", "cpu,cpuacct", "cgroup"), ("/", "unified", "cgroup2")],
        {
            "memory/memory.limit_in_bytes": UNLIMITED_V1,
            "memory/slurm/job/memory.limit_in_bytes": 4_000_000,
            "memory/slurm/job/step/memory.limit_in_bytes": UNLIMITED_V1,
            "cpu,cpuacct/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "cpu,cpuacct/user/cpu.cfs_quota_us": 75000,
            "cpu,cpuacct/user/cpu.cfs_period_us": 50000,
        },
    ),
    "Docker v2": (
        "0::/",
        [("/", "my mount", "cgroup2")],
        {"my mount/memory.max": 4_000_000, "my mount/cpu.max": "150000 100000"},
    ),
    "Docker v1": (
        "4:memory:/docker/abc\n2:cpu:/docker/abc",
        [("/docker/abc", "memory", "cgroup"), ("/docker/abc", "cpu", "cgroup")],
        {
            "memory/memory.limit_in_bytes": 4_000_000,
            "cpu/cpu.cfs_quota_us": 150000,
            "cpu/cpu.cfs_period_us": 100000,
        },
    ),
}


@pytest.mark.parametrize("layout", CGROUP_LAYOUTS)
def test_lowest_limit_of_cgroup_and_ancestors_applies(layout, tmp_path, monkeypatch):
    cgroup_file_text, mounts, files = CGROUP_LAYOUTS[layout]
    (tmp_path / "cgroup").write_text(f"{cgroup_file_text}\n")
    with (tmp_path / "mountinfo").open("w") as mountinfo:
        for root, directory, file_system in mounts:
            mount_point = str(tmp_path / directory).replace(" ", r"\040")
            mountinfo.write(f"36 27 0:32 {root} {mount_point} rw shared:9 - {file_system} cgroup rw\n")
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "PROCESS_DIRECTORY", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    assert get_memory_limit_mb() == 4
    assert cgroups.read_cpu_quota() == 1.5
    assert count_available_cores() == 2


def test_no_limit_without_cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "PROCESS_DIRECTORY", tmp_path)
    assert cgroups.read_memory_limit() == cgroups.read_cpu_quota() == math.inf


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_regnann_reports_a_low_ulimit_instead_of_aborting():
    script = (
        "import genewire, numpy as np; genewire.infer(np.random.default_rng(0).random((20, 5)), 'regnann')"
    )
    result = subprocess.run(
        ["sh", "-c", 'ulimit -v 800000; exec "$@"', "-", sys.executable, "-c", script],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "GenewireError: `ulimit -v` allows 0.8 GB" in result.stderr


def test_no_module_imports_a_unix_module_at_its_top_level():
    paths = [*ROOT.glob("src/**/*.py"), *ROOT.glob("scripts/*.py")]
    imported_modules = {
        module
        for path in paths
        for statement in ast.parse(path.read_bytes()).body
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for module in [getattr(statement, "module", None), *(alias.name for alias in statement.names)]
    }
    assert "numpy" in imported_modules
    assert not imported_modules & {"fcntl", "resource", "pwd", "grp", "termios", "pty", "posix"}
