"""The memory limits of this process."""

from genewire._util.cgroups import read_memory_limit


def get_memory_limit_mb() -> float:
    """Return the machine's memory in MB, or less where a cgroup or `ulimit` caps it."""
    import psutil

    return min(psutil.virtual_memory().total, read_memory_limit(), *get_process_limits().values()) / 1e6


def get_process_limits() -> dict[str, int]:
    """Return those of `ulimit -v` and `ulimit -d` that are set, in bytes, by psutil's `memory_info` field."""
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):  # Windows and macOS
        return {}
    resources = {"vms": psutil.RLIMIT_AS, "data": psutil.RLIMIT_DATA}
    limits = {field: psutil.Process().rlimit(resource)[0] for field, resource in resources.items()}
    return {field: limit for field, limit in limits.items() if limit != psutil.RLIM_INFINITY}
