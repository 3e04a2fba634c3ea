"""What the workflow does before and after its jobs: locking, forcing stale jobs, checks and the summary."""

import os
import sys
from functools import cache, partial
from pathlib import Path

from genewire._util.errors import GenewireError
from genewire._util.files import try_lock
from genewire.pipeline.location import ROOT, snakefile
from genewire.pipeline.provenance import ProvenanceRecord
from genewire.pipeline.rule_functions import PlannedJobs

LOCK_PATH = ".snakemake/genewire.lock"
MAX_LISTED_RESULT_COUNT = 10
DATASET_RESULT_RULES = ("export", "activity", "analysis", "contrast", "rank_regulators", "ranking_h5ad")


def install_run_hooks(jobs: PlannedJobs) -> None:
    """Attach the hooks of this module to the run. Call this once all rules with a script are defined."""
    snakemake = jobs.snakemake
    is_first_pass = not snakemake.selected_rules  # a module is parsed once per `use rule` statement
    snakemake.register_selected_rules()
    if not (is_first_pass and snakemake.is_main_process):
        return
    snakemake.add_pre_dag_hook(lambda: _prepare_run(jobs))
    # Another Snakefile that uses these rules keeps Snakemake's usual output, and one job per planned job.
    if snakemake.main_snakefile.samefile(snakefile()):
        snakemake.wrap_execution(
            before=partial(_prepare_execution, jobs), after=partial(_log_run_summary, jobs)
        )


def _prepare_run(jobs: PlannedJobs) -> None:
    """Take the lock, force the stale jobs, and add the handlers."""
    snakemake = jobs.snakemake
    if snakemake.will_execute_jobs:
        _lock_working_directory()
    _force_stale_jobs(jobs)
    snakemake.prepend_handler("onstart", lambda: _handle_start(jobs))
    snakemake.prepend_handler("onerror", lambda: _log_plugin_failures(jobs))
    snakemake.prepend_handler("onsuccess", lambda: _handle_success(jobs))


@cache  # a process that uses the workflow as two modules must take the lock only once
def _lock_working_directory() -> None:
    """Exit if another run holds the lock. Unlike Snakemake's lock, this one ends with its process."""
    Path(LOCK_PATH).parent.mkdir(exist_ok=True)
    if not try_lock(os.open(LOCK_PATH, os.O_CREAT | os.O_WRONLY, 0o666)):
        sys.exit("Another run is working in this directory; wait for it to end.")


def _force_stale_jobs(jobs: PlannedJobs) -> None:
    """Force the jobs whose results are outdated. Snakemake keeps any file that .snakemake/ does not list."""
    for job in jobs.list_selected_jobs():
        has_run = any(map(os.path.exists, [job.record_path, *job.output.values()]))
        if has_run and not jobs.is_up_to_date(job):
            jobs.snakemake.force_outputs(job.output.values())


def _handle_start(jobs: PlannedJobs) -> None:
    """Log the notes on the user's data, and exit if the jobs cannot run in this environment."""
    snakemake = jobs.snakemake
    for note in jobs.plan.notes:
        snakemake.logger.info(note)
    if snakemake.is_local_execution:
        try:
            jobs.plan.check_resource_limits(snakemake.core_count)
        except GenewireError as error:
            sys.exit(str(error))
        snakemake.disable_rate_limiter()  # only a cluster's scheduler needs it
    elif " " in sys.executable:
        sys.exit(
            f"error: Snakemake cannot start cluster jobs with {sys.executable}, whose path has a space; "
            "install genewire's environment under a path without one"
        )


def _handle_success(jobs: PlannedJobs) -> None:
    _log_plugin_failures(jobs)
    if not jobs.snakemake.is_local_execution:
        _check_plan_unchanged(jobs)


def _log_plugin_failures(jobs: PlannedJobs) -> None:
    for path in map(Path, jobs.list_output_paths("failures")):
        failure_count = len(path.read_bytes().splitlines()) - 1 if path.exists() else 0
        if failure_count:
            jobs.snakemake.logger.warning(
                f"Runs of plug-ins that failed: {failure_count}. {path} has each one's reason and log."
            )


def _check_plan_unchanged(jobs: PlannedJobs) -> None:
    """Exit if a job followed another plan. Each cluster job plans again, so it sees edits made meanwhile."""
    finished_outputs = jobs.snakemake.get_finished_outputs()
    for job in jobs.list_selected_jobs():
        if finished_outputs.isdisjoint(job.output.values()):
            continue
        record = ProvenanceRecord.read(job.record_path)
        if record and not record.matches_recipe(job.recipe):
            sys.exit(f"error: the data, settings or code behind {job.name} changed during the run; run again")


def _prepare_execution(jobs: PlannedJobs, is_local: bool) -> None:
    """Reduce the console's output, and add the rules of the batches."""
    snakemake = jobs.snakemake
    if not snakemake.is_verbose:
        snakemake.install_log_filter()
    # A failed job would stop the rest of its batch and all their dependents, which --keep-going must run.
    if is_local and snakemake.can_rename_rules and not snakemake.continues_after_failure:
        if not snakemake.is_dry_run:
            _lock_working_directory()  # another run may be reading the files of its batches
        snakemake.include_rules(ROOT / "workflow" / "rules" / "batches.smk")


def _log_run_summary(jobs: PlannedJobs) -> None:
    """Log which of the run's results to open, and the first finding of its studies."""
    if jobs.snakemake.is_dry_run:
        return
    existing_outputs = set(filter(os.path.exists, jobs.snakemake.get_dag_outputs()))
    report_paths = jobs.get_output_paths("study_report", "")
    has_report = existing_outputs.issuperset(report_paths.values())
    result_rules = DATASET_RESULT_RULES if has_report else (*DATASET_RESULT_RULES, "metrics", "table")
    result_paths = [path for path in jobs.list_output_paths(*result_rules) if path in existing_outputs]

    lines = [f"Result: {path}" for path in result_paths[:MAX_LISTED_RESULT_COUNT]]
    if len(result_paths) > MAX_LISTED_RESULT_COUNT:
        lines.append(f"and {len(result_paths) - MAX_LISTED_RESULT_COUNT} more beside them")
    if has_report:
        lines += Path(report_paths["headline"]).read_text(encoding="utf-8").splitlines()
        lines.append(f"Open the report: {report_paths['report']}")
    if lines:
        jobs.snakemake.logger.info("\n".join(["", *lines]))
