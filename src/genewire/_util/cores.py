"""The number of CPU cores that this process may use."""

import math
import os

from genewire._util.cgroups import read_cpu_quota


def count_available_cores() -> int:
    """Return the cores that the CPU affinity, the cgroup's quota (rounded up) and SLURM all allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, read_cpu_quota(), int(os.environ.get("SLURM_CPUS_PER_TASK", cores))))
