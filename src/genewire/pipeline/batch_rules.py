"""The rules that run the pending short jobs of a local run in batches.

A batch's rule lists its jobs' outputs by their full paths, so Snakemake prefers it to the rule with
wildcards. Each job keeps its own outputs, log and provenance record, so batches never affect what reruns.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from genewire._util.files import write_text_atomically
from genewire.pipeline.digests import CACHE_DIRECTORY
from genewire.pipeline.job import Job, JobKey, Output
from genewire.pipeline.location import ROOT
from genewire.pipeline.plan.batches import Batch, split_into_batches
from genewire.pipeline.plan.resources import get_memory_mb
from genewire.pipeline.provenance import map_files
from genewire.pipeline.rule_functions import PlannedJobs, ScriptArguments


class BatchRule(NamedTuple):
    """The directives of a batch's rule."""

    name: str
    input: list[str]
    output: list[str]
    priority: int
    resources: dict[str, int]
    arguments: ScriptArguments
    script: str


def build_batch_rules(jobs: PlannedJobs) -> list[BatchRule]:
    """Return a rule for each batch and, unless this is a dry run, write the files of their arguments."""
    snakemake = jobs.snakemake
    pending_jobs = _find_pending_jobs(jobs)
    batches = split_into_batches(pending_jobs.values(), snakemake.requested_core_count)

    # Each pending job maps to the first job of its process.
    process_keys = {key: key for key in pending_jobs}
    process_keys |= {job.key: batch.jobs[0].key for batch in batches for job in batch.jobs}
    rules = []
    for batch in batches:
        rules.append(_build_rule(jobs, batch, _select_input_paths(jobs, batch, process_keys)))
        if not snakemake.is_dry_run:
            _write_argument_file(jobs, batch)
    return rules


def _select_input_paths(jobs: PlannedJobs, batch: Batch, process_keys: dict[JobKey, JobKey]) -> list[str]:
    """Return one file of each process that `batch` waits for, since Snakemake stores all inputs per output.

    A missing file is preferred, because it makes Snakemake start that process.
    """
    paths_by_process = defaultdict(list)
    for job in batch.jobs:
        for output in _iterate_needed_outputs(job):
            if output.job_key in process_keys:
                paths_by_process[process_keys[output.job_key]].append(jobs.get_path(output))
    return [min(paths, key=os.path.exists) for paths in paths_by_process.values()]


def _build_rule(jobs: PlannedJobs, batch: Batch, input_paths: list[str]) -> BatchRule:
    return BatchRule(
        batch.name,
        input_paths,
        output=[path for job in batch.jobs for path in jobs.get_output_paths(*job.key).values()],
        priority=round(batch.estimated_seconds),
        resources={
            "mem_mb": max(map(get_memory_mb, batch.jobs)),
            "gpu": int(any(job.gpu_seconds is not None for job in batch.jobs)),
        },
        arguments=ScriptArguments(sys.executable, ROOT, f"@{_get_argument_path(batch)}"),
        script=jobs.get_script(batch.jobs[0].rule),
    )


def _find_pending_jobs(jobs: PlannedJobs) -> dict[JobKey, Job]:
    """Return the jobs that must run for the targets, because a needed output is outdated or missing."""
    pending_keys = set()
    needed_outputs = _list_target_outputs(jobs)
    while needed_outputs:
        output = needed_outputs.pop()
        if output.job_key in pending_keys:
            continue
        job = jobs.plan.get_producer(output)
        is_outdated = jobs.snakemake.forces_all_jobs or not jobs.is_up_to_date(job)
        if is_outdated or not Path(jobs.get_path(output)).exists():
            pending_keys.add(job.key)
            needed_outputs += _iterate_needed_outputs(job)
    return {key: job for key, job in jobs.plan.jobs.items() if key in pending_keys}


def _list_target_outputs(jobs: PlannedJobs) -> list[Output]:
    """Return the planned outputs among the run's targets. Snakemake reports any other target."""
    outputs_by_path = {
        path: Output(*key, name)
        for key in jobs.plan.jobs
        for name, path in jobs.get_output_paths(*key).items()
    }
    return [outputs_by_path[path] for path in jobs.snakemake.list_target_paths() if path in outputs_by_path]


def _iterate_needed_outputs(job: Job) -> Iterator[Output]:
    for outputs in job.needs.values():
        yield from outputs if isinstance(outputs, list) else [outputs]


def _write_argument_file(jobs: PlannedJobs, batch: Batch) -> None:
    """Write the batch's serialized jobs, one per line, which together are too long for a command line."""
    input_names = jobs.snakemake.get_rule(batch.jobs[0].rule).input_names
    lines = []
    for job in batch.jobs:
        input_paths = {name: map_files(jobs.get_path, job.needs.get(name, [])) for name in input_names}
        lines.append(jobs.serialize_job(job, input_paths, thread_count=1))
    write_text_atomically(_get_argument_path(batch), "\n".join(lines))


def _get_argument_path(batch: Batch) -> Path:
    return CACHE_DIRECTORY / "batches" / f"{batch.name}.jsonl"
