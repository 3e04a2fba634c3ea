"""The functions through which the rules look up their jobs in the plan.

Snakemake identifies a job by its rule and wildcards, and the plan by its rule and name. The name is the
part of the rule's paths from the first wildcard to the last. For example, the job `barabasi_n50/r2` writes
`results/networks/{topology}_n{genes}/r{replicates}.h5` with the wildcards barabasi, 50 and 2.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from genewire._util.errors import GenewireError, format_error
from genewire._util.garbage_collection import reduce_garbage_collection
from genewire.pipeline.fingerprint import CodeFingerprint
from genewire.pipeline.job import Job, JobKey, Output
from genewire.pipeline.job_runner import REPORTED_ERROR_STATUS
from genewire.pipeline.location import ROOT
from genewire.pipeline.plan.build import build_plan, load_config
from genewire.pipeline.plan.jobs import Plan
from genewire.pipeline.plan.resources import (
    get_estimated_seconds,
    get_memory_mb,
    get_runtime_minutes,
    get_thread_count,
    is_short,
)
from genewire.pipeline.plan.schema import Config
from genewire.pipeline.plan.summary import get_caption_paragraphs
from genewire.pipeline.provenance import ProvenanceRecord, map_files, map_tracked_files
from genewire.pipeline.snakemake_adapter import SnakemakeAdapter, convert_to_input

Wildcards = Any  # Snakemake's named list of a job's wildcard values

JOB_NAME_PATTERN = re.compile(r"\{.*\}")  # from the first wildcard of a path to the last
SCRIPT_PATTERN = re.compile(r"scripts/\w+\.py")


@dataclass(frozen=True)
class ScriptArguments:
    """The value of a rule's `params.job`, whose fields `build_shell_command` refers to."""

    python: str
    root: Path
    json: str  # a serialized job, or @ and the path of a file that has one per line


def build_shell_command(script: str) -> str:
    """Return the shell command that runs `script` on a rule's `params.job`, and prints why it failed.

    Snakemake's `script:` directive would rerun every job after a reinstallation.
    """
    return (
        f"{{params.job.python:q}} {{params.job.root:q}}/{script} {{params.job.json:q}} 2> {{log:q}} ||"
        f" (case $? in {REPORTED_ERROR_STATUS}) ;; 1) echo -n 'error: '; tail -n 1 {{log:q}};;"
        " *) echo 'error: a job crashed or was killed, most likely for lack of memory';; esac; false)"
    )


def plan_jobs(snakemake: SnakemakeAdapter, user_config: MutableMapping[str, Any]) -> "PlannedJobs":
    """Plan every job of the run, or exit with one line if `user_config` or its data is invalid."""
    reduce_garbage_collection()
    # A profile that requests GPUs implies `device: gpu`, even if --config has replaced its `config` key.
    if snakemake.has_resource_override("train", "gpu"):
        user_config["device"] = "gpu"
    # Inside a submission Snakemake counts all cores of the node, unless the site pins jobs to theirs.
    allocated_cores = os.environ.get("SLURM_CPUS_PER_TASK")
    if snakemake.is_inside_cluster_job and allocated_cores:
        snakemake.set_core_count(int(allocated_cores))

    # Snakemake would print a traceback around an exception's message.
    try:
        config = load_config(user_config)
        return PlannedJobs(snakemake, config, build_plan(config))
    except GenewireError as error:
        sys.exit(f"Bad config: {error}")
    except (MemoryError, OSError) as error:
        sys.exit(f"error: {format_error(error)}")


class PlannedJobs:
    """A plan, joined with the paths that the rules define."""

    def __init__(self, snakemake: SnakemakeAdapter, config: Config, plan: Plan) -> None:
        self.snakemake = snakemake
        self.config = config
        self.plan = plan
        self._provenance_directory = snakemake.apply_module_prefix("results/provenance")
        self._current_records: dict[JobKey, ProvenanceRecord | None] = {}

    # Each of these returns a function that Snakemake calls with a job's wildcards.

    def get_input(self, rule: str, input_name: str) -> Callable[[Wildcards], Any]:
        """Return a getter of the paths, possibly none, that the job's `needs` has under `input_name`."""

        def get_paths(wildcards: Wildcards) -> Any:
            job = self.get_job(rule, wildcards)
            paths = map_files(self.get_path, job.needs.get(input_name, []))
            return convert_to_input(paths, self._should_ignore_modification_times(job))

        return get_paths

    def get_outputs(self, *rules: str) -> Callable[[Wildcards], list[str]]:
        """Return a getter of the outputs of all planned jobs of `rules`, as the input of a target rule."""
        return lambda wildcards: convert_to_input(self.list_output_paths(*rules))

    def get_resources(self, rule: str) -> dict[str, Callable[..., int]]:
        """Return getters of `mem_mb` and of `runtime` (minutes), which both double with each attempt."""
        return {
            "mem_mb": lambda wildcards, attempt: get_memory_mb(self.get_job(rule, wildcards), attempt),
            "runtime": lambda wildcards, attempt, threads: get_runtime_minutes(
                self.get_job(rule, wildcards), attempt, threads
            ),
        }

    def get_threads(self, rule: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: get_thread_count(self.get_job(rule, wildcards))

    def get_gpu_count(self, rule: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: int(self.get_job(rule, wildcards).gpu_seconds is not None)

    def get_group_if_short(self, rule: str, group: str) -> Callable[[Wildcards], str | None]:
        """Return a getter of the job's group: short jobs share a cluster submission; others have none."""
        return lambda wildcards: group if is_short(self.get_job(rule, wildcards)) else None

    def get_priority_by_runtime(self, rule: str) -> Callable[[Wildcards], int]:
        """Give longer jobs higher priority, since one that starts last leaves the other cores idle."""
        return lambda wildcards: round(get_estimated_seconds(self.get_job(rule, wildcards)))

    def get_caption(self, rule: str) -> Callable[[Wildcards], list[str]]:
        """Return a getter of the title and paragraphs of a figure or table, for `snakemake --report`."""
        return lambda wildcards: get_caption_paragraphs(self.get_job(rule, wildcards))

    def get_script_arguments(self, rule: str) -> Callable[..., ScriptArguments]:
        """Return a getter of the job, serialized for its script.

        Snakemake stores no parameter whose function takes `input`, so this value triggers no rerun.
        """

        def get_arguments(wildcards: Wildcards, input: Any, threads: int) -> ScriptArguments:
            job = self.get_job(rule, wildcards)
            return ScriptArguments(
                sys.executable, ROOT, self.serialize_job(job, dict(input.items()), threads)
            )

        return get_arguments

    # Jobs and their paths.

    def get_job(self, rule: str, wildcards: Wildcards) -> Job:
        """Return the planned job of `rule` that has these wildcard values."""
        first_pattern, *_ = self.snakemake.get_rule(rule).output_patterns.values()
        name_pattern = JOB_NAME_PATTERN.search(first_pattern)
        name = name_pattern[0].format(**dict(wildcards.items())) if name_pattern else ""
        if (rule, name) not in self.plan.jobs:
            paths = " or ".join(self.get_output_paths(rule, name).values())
            raise GenewireError(f"nothing in the config's `run` or `datasets` makes {paths}")
        return self.plan.jobs[rule, name]

    def get_output_paths(self, rule: str, job_name: str) -> dict[str, str]:
        """Return the paths of a job's outputs, by their names in the rule."""
        patterns = self.snakemake.get_rule(rule).output_patterns
        return {name: _format_path(pattern, job_name) for name, pattern in patterns.items()}

    def get_path(self, output: Output) -> str:
        return self.get_output_paths(output.rule, output.job_name)[self._get_output_name(output)]

    def list_output_paths(self, *rules: str) -> list[str]:
        """Return the paths of all outputs of the planned jobs of `rules`."""
        jobs = self.plan.get_jobs(*rules)
        return [path for job in jobs for path in self.get_output_paths(job.rule, job.name).values()]

    def get_script(self, rule: str) -> str:
        """Return the path of the rule's script, relative to the workflow's root."""
        [script] = SCRIPT_PATTERN.findall(self.snakemake.get_rule(rule).shell_command)
        return script

    def resolve_job(self, job: Job) -> Job:
        """Return `job` with the fields that follow from its rule: paths and the code's fingerprint."""
        rule = self.snakemake.selected_rules[job.rule]
        return replace(
            job,
            output=self.get_output_paths(job.rule, job.name),
            log=_format_path(rule.log_pattern, job.name),
            record_path=f"{Path(self._provenance_directory, job.rule, job.name)}.json",
            code=CodeFingerprint.from_script(ROOT / self.get_script(job.rule), job.modules),
        )

    def serialize_job(self, job: Job, input_paths: Mapping[str, Any], thread_count: int) -> str:
        """Return the line of JSON from which `run_job` restores `job`, with its paths by the rule's names."""
        job = replace(
            self.resolve_job(job),
            input=input_paths,
            needs={},
            cores=thread_count,
            device=self.config.device,
            mirror=self.config.mirror,
        )
        return json.dumps(vars(job), sort_keys=True)

    def list_selected_jobs(self) -> list[Job]:
        """Return the resolved jobs of all rules in use, which a module's user may have restricted."""
        return [self.resolve_job(job) for job in self.plan.get_jobs(*self.snakemake.selected_rules)]

    def _get_output_name(self, output: Output) -> str:
        return output.name or next(iter(self.snakemake.get_rule(output.rule).output_patterns))

    # Which results are up to date.

    def is_up_to_date(self, job: Job) -> bool:
        """Return whether the job's outputs were made from the current settings, code and inputs."""
        return self._get_current_record(job) is not None

    def _get_current_record(self, job: Job) -> ProvenanceRecord | None:
        if job.key not in self._current_records:
            self._current_records[job.key] = self._read_current_record(job)
        return self._current_records[job.key]

    def _read_current_record(self, job: Job) -> ProvenanceRecord | None:
        """Return the job's provenance record, or None if it or that of any upstream job is outdated."""
        if job.rule not in self.snakemake.selected_rules:
            return None
        job = self.resolve_job(job)
        record = ProvenanceRecord.read(job.record_path)
        if record is None or not record.matches_job(job.recipe, job.output):
            return None
        current_input_digests = map_tracked_files(self._get_recorded_digest, job.needs)
        return record if record.inputs == current_input_digests else None

    def _get_recorded_digest(self, output: Output) -> str | None:
        record = self._get_current_record(self.plan.get_producer(output))
        return record.outputs.get(self._get_output_name(output)) if record else None

    def _should_ignore_modification_times(self, job: Job) -> bool:
        """Return whether to flag the job's inputs as ancient, since copying a project reorders file times.

        Snakemake does not propagate `--forcerun` through ancient inputs, so a forced run flags none.
        """
        snakemake = self.snakemake
        return snakemake.is_main_process and not snakemake.has_forced_targets and self.is_up_to_date(job)


def _format_path(pattern: str, job_name: str) -> str:
    """Return a rule's path `pattern` with all its wildcards replaced by `job_name`."""
    return JOB_NAME_PATTERN.sub(lambda match: job_name, pattern)
