"""Divide short jobs into batches, each of which runs in one process and so starts Python and JAX once."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from genewire.methods.plugins import is_plugin
from genewire.pipeline.job import Job
from genewire.pipeline.plan.resources import SHORT_JOB_SECONDS, get_estimated_seconds

# No job of these rules depends on another job of the same rule, so batches cannot form a cycle.
BATCHED_RULES = (
    "topology",
    "simulate",
    "ecoli_module",
    "subsample",
    "normalize",
    "infer",
    "train",
    "evaluate",
)
MIN_BATCH_SECONDS = 2  # a shorter batch would spend much of its time starting
MAX_BATCH_SECONDS = 120  # a longer one would delay the progress messages, and leave cores idle at the end


class Batch(NamedTuple):
    """Jobs of one rule, and of one method if they fit any, under a name such as infer_aracne_1."""

    name: str
    jobs: list[Job]

    @property
    def estimated_seconds(self) -> float:
        return sum(map(get_estimated_seconds, self.jobs))


def split_into_batches(jobs: Iterable[Job], core_count: int) -> list[Batch]:
    """Return the batches, of at least two jobs each, that keep `core_count` cores equally busy."""
    jobs_by_prefix = defaultdict(list)
    for job in filter(_is_batchable, jobs):
        prefix = f"{job.rule}_{job.settings['method']}" if "method" in job.settings else job.rule
        jobs_by_prefix[prefix].append(job)
    batches = []
    for prefix, similar_jobs in jobs_by_prefix.items():
        partitions = [part for part in _partition_by_runtime(similar_jobs, core_count) if len(part) > 1]
        batches += [Batch(f"{prefix}_{number}", part) for number, part in enumerate(partitions, start=1)]
    return batches


def _is_batchable(job: Job) -> bool:
    """Return whether `job` is short, and needs no process of its own.

    Blocks of genes must run in parallel, and a plug-in may crash. The fit of a data set, which has
    `exact_seed`, reports the peak memory of its process to the leaderboards.
    """
    settings = job.settings
    if job.rule not in BATCHED_RULES or "block" in settings or settings.get("exact_seed"):
        return False
    return get_estimated_seconds(job) < SHORT_JOB_SECONDS and not is_plugin(settings.get("parameters", {}))


def _partition_by_runtime(jobs: list[Job], core_count: int) -> list[list[Job]]:
    """Return partitions of about equal run time. Jobs of equal size stay together, to compile once."""
    total_seconds = sum(map(get_estimated_seconds, jobs))
    round_count = math.ceil(total_seconds / (core_count * MAX_BATCH_SECONDS))
    partition_count = min(round_count * core_count, math.ceil(total_seconds / MIN_BATCH_SECONDS))
    partitions = defaultdict(list)
    elapsed_seconds = 0.0
    for job in sorted(jobs, key=get_estimated_seconds):
        midpoint_seconds = elapsed_seconds + get_estimated_seconds(job) / 2
        partitions[int(partition_count * midpoint_seconds / total_seconds)].append(job)
        elapsed_seconds += get_estimated_seconds(job)
    return list(partitions.values())
