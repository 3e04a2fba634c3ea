"""Measure the time and memory of a fit, without those of starting Python and reading the data."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from genewire._util.cpu_time import get_cpu_seconds
from genewire._util.files import write_text_atomically


@contextmanager
def record_resource_usage(path: str) -> Iterator[None]:
    """Write the wall time, CPU time and peak memory of the `with` block to a JSON file at `path`."""
    start_seconds = time.perf_counter()
    start_cpu_seconds = get_cpu_seconds()
    yield
    usage = {
        "seconds": time.perf_counter() - start_seconds,
        "cpu_seconds": get_cpu_seconds() - start_cpu_seconds,
        "peak_mb": _get_peak_bytes() / 1e6,
    }
    write_text_atomically(path, json.dumps(usage))


def _get_peak_bytes() -> int:
    """Return the largest resident set size of this process or, on Unix, of any terminated child."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    processes = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(process).ru_maxrss for process in processes)
    return peak if sys.platform == "darwin" else 1024 * peak  # Linux reports kibibytes
