"""The threads, memory and run time that a job requests, from its estimated cost."""

import math

from genewire.pipeline.job import Job

INTERPRETER_MB = 400  # Python, its libraries, and the Snakemake process that wraps a cluster job
MEMORY_SAFETY_FACTOR = 1.5
RUNTIME_SAFETY_FACTOR = 3  # cluster nodes can be much slower than the machine on which costs were measured
STARTUP_SECONDS = 30
FILE_ACCESS_SECONDS = 0.01  # for reading, writing and hashing the files of the smallest job
CPU_SECONDS_PER_THREAD = 300
MAX_THREAD_COUNT = 8
SHORT_JOB_SECONDS = 60  # on a cluster, shorter jobs share a submission


def get_estimated_seconds(job: Job) -> float:
    """Return the job's run time on its GPU, or else on one core."""
    seconds = job.cpu_seconds if job.gpu_seconds is None else job.gpu_seconds
    return FILE_ACCESS_SECONDS + seconds


def get_thread_count(job: Job) -> int:
    """Return the job's threads. Most jobs get one, since many concurrent jobs use the cores best."""
    if job.gpu_seconds is not None:
        return 1
    return max(1, min(math.ceil(job.cpu_seconds / CPU_SECONDS_PER_THREAD), MAX_THREAD_COUNT))


def get_memory_mb(job: Job, attempt: int = 1) -> int:
    """Return the memory to request in megabytes, which doubles with each `attempt`."""
    return math.ceil((INTERPRETER_MB + MEMORY_SAFETY_FACTOR * job.memory_mb) * 2 ** (attempt - 1))


def get_runtime_minutes(job: Job, attempt: int = 1, threads: int = 1) -> int:
    """Return the time limit to request in minutes, which doubles with each `attempt`."""
    seconds = job.cpu_seconds / threads if job.gpu_seconds is None else job.gpu_seconds
    return math.ceil((STARTUP_SECONDS + RUNTIME_SAFETY_FACTOR * seconds) / 60) * 2 ** (attempt - 1)


def is_short(job: Job) -> bool:
    """Return whether the job may share a submission. A block of genes always gets its own."""
    return job.cpu_seconds < SHORT_JOB_SECONDS and job.gpu_seconds is None and "block" not in job.settings
