"""The memory and CPU limits that Linux control groups (SLURM, Docker, systemd) impose on this process."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

PROCESS_DIRECTORY = Path("/proc/self")


def read_memory_limit() -> float:
    """Return the lowest memory limit of this process's cgroup and its ancestors in bytes, or infinity."""
    limits = (
        limit
        for directory in _list_cgroup_directories("memory")
        for limit in _read_limits(directory / "memory.max", directory / "memory.limit_in_bytes")
    )
    return min(limits, default=math.inf)


def read_cpu_quota() -> float:
    """Return the lowest CPU quota of this process's cgroup and its ancestors in cores, or infinity."""
    cores = math.inf
    for directory in _list_cgroup_directories("cpu"):
        match _read_limits(*(directory / f"cpu.{name}" for name in ("max", "cfs_quota_us", "cfs_period_us"))):
            case [quota, period] if quota < math.inf:
                cores = min(cores, quota / period)
    return cores


def _list_cgroup_directories(controller: str) -> Iterator[Path]:
    """Yield the mounted directories of this process's cgroup and its ancestors, in cgroup v2 and v1.

    The two files that are parsed are described in cgroups(7) and proc_pid_mountinfo(5).
    """
    cgroups = {}  # by file system type
    for line in _read_text(PROCESS_DIRECTORY / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            cgroups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _read_text(PROCESS_DIRECTORY / "mountinfo").split("\n"):
        mount_fields, _, file_system_fields = line.partition(" - ")
        # Hierarchies of other v1 controllers also pass this test, but contain none of the limit files.
        if cgroup := cgroups.get(file_system_fields.partition(" ")[0]):
            root, mount_point = map(_unescape_path, mount_fields.split(" ")[3:5])
            for ancestor in (cgroup, *cgroup.parents):
                if ancestor.is_relative_to(root):
                    yield Path(mount_point, ancestor.relative_to(root))


def _unescape_path(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def _read_limits(*paths: Path) -> list[float]:
    """Return the numbers in those of `paths` that exist, with infinity for "max" (v2) and -1 (v1)."""
    fields = [field for path in paths for field in _read_text(path).split()]
    return [int(field) if field.isdigit() else math.inf for field in fields]


def _read_text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:  # not Linux, or the controller is not enabled
        return ""
