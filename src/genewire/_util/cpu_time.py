"""A CPU clock for fits, which excludes the startup of a plug-in's process and its data transfer."""

import os
import time

_excluded_seconds: list[float] = []


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and its terminated children, less all excluded time."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system - sum(_excluded_seconds)


def exclude_cpu_seconds(seconds: float) -> None:
    """Subtract `seconds` from all later results of `get_cpu_seconds`."""
    _excluded_seconds.append(seconds)
