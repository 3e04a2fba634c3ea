"""The only module that touches Snakemake's private API.

Snakemake has no public way to do the following, all of which the workflow needs:

- run code before the DAG is built, and mark outputs as stale at that point;
- add `onstart`, `onsuccess` and `onerror` handlers from a file that is used as a module;
- list the rules that a module's user has selected, and reuse their prefixed paths as inputs;
- turn off the job rate limiter, filter the console log, or print after a run that had nothing to do.

tests/workflow/test_snakemake_contract.py checks each of these against the installed Snakemake. To allow
a new version, run that file against it, and then raise the bound in pyproject.toml and in the Snakefile.
"""

import logging
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import snakemake
from snakemake.io import ancient, flag
from snakemake.logging import logger
from snakemake.path_modifier import PATH_MODIFIER_FLAG
from snakemake.settings.enums import RerunTrigger

Handler = Literal["onstart", "onsuccess", "onerror"]

CONSOLE_HANDLER_NAME = "DefaultStreamHandler"
PER_JOB_LOG_EVENTS = ("job_info", "job_started", "job_finished", "group_info")
MAX_PROGRESS_LINE_COUNT = 50
MAX_LISTED_OUTPUT_COUNT = 4  # of a failed job; a batch has hundreds
# The attribute of Snakemake's `rules` object under which the selected rules are stored.
SELECTED_RULES_ATTRIBUTE = "_genewire_selected_rules"


class SnakemakeContractError(RuntimeError):
    """The installed Snakemake lacks an internal attribute that this module uses."""


class RuleDefinition(NamedTuple):
    """The parts of a rule that its jobs need. Paths are format strings, with a module's prefix applied."""

    output_patterns: dict[str, str]
    log_pattern: str
    shell_command: str
    input_names: list[str]


def require_version_below(upper_bound: str) -> None:
    """Exit unless Snakemake is older than `upper_bound`. This complements Snakemake's `min_version`."""
    if _parse_version(snakemake.__version__) >= _parse_version(upper_bound):
        raise SystemExit(
            f"error: genewire is tested only with Snakemake below {upper_bound}, and {snakemake.__version__} "
            f"is installed; run: pip install 'snakemake<{upper_bound}'"
        )


def convert_to_input(paths: str | list[str], ignore_modification_time: bool = False) -> Any:
    """Return the value of an input function for `paths`, which come from a `RuleDefinition`.

    The paths are flagged so that Snakemake does not apply a module's prefix to them a second time.
    """
    flagged_paths = flag(paths, PATH_MODIFIER_FLAG)
    return ancient(flagged_paths) if ignore_modification_time else flagged_paths


class SnakemakeAdapter:
    """A typed view of the `workflow` and `rules` globals of a Snakefile."""

    def __init__(self, workflow: Any, rules: Any) -> None:
        self._workflow = workflow
        self._rules = rules
        # Each `use rule` statement parses a module again, and leaves stubs in `rules` for the rules that it
        # skips. The selected rules are therefore collected on the object that all those passes share.
        self.selected_rules: dict[str, RuleDefinition] = vars(rules).setdefault(SELECTED_RULES_ATTRIBUTE, {})
        self.logger: logging.Logger = logger

    # The settings of the run.

    @property
    def is_main_process(self) -> bool:
        """Whether this process schedules jobs, as opposed to running one for another Snakemake process."""
        return self._workflow.is_main_process

    @property
    def is_local_execution(self) -> bool:
        """Whether jobs run on this machine, as opposed to being submitted to a cluster."""
        return self._workflow.local_exec

    @property
    def is_inside_cluster_job(self) -> bool:
        return self._workflow.remote_exec

    @property
    def will_execute_jobs(self) -> bool:
        """Whether jobs may start, which they do not with `--dry-run`, `--report` or `--lint`."""
        return bool(self._workflow.executor_plugin) and not self._workflow.dryrun

    @property
    def is_dry_run(self) -> bool:
        return self._workflow.output_settings.dryrun

    @property
    def is_verbose(self) -> bool:
        """Whether the user asked to see every job."""
        settings = self._workflow.output_settings
        return settings.dryrun or settings.verbose or settings.printshellcmds or settings.debug_dag

    @property
    def has_forced_targets(self) -> bool:
        """Whether `--force` or `--forcerun` was passed."""
        settings = self._workflow.dag_settings
        return bool(settings.forcerun or settings.forcetargets)

    @property
    def forces_all_jobs(self) -> bool:
        return self._workflow.dag_settings.forceall

    @property
    def continues_after_failure(self) -> bool:
        """Whether `--keep-going` was passed."""
        return self._workflow.execution_settings.keep_going

    @property
    def can_rename_rules(self) -> bool:
        """Whether a rule's jobs may run under another rule's name.

        They may not if an option refers to rules, or if a change of a file's rule would make it rerun.
        """
        dag = self._workflow.dag_settings
        resources = self._workflow.resource_settings
        rule_options = [
            dag.until,
            dag.omit_from,
            dag.allowed_rules,
            dag.batch,
            self._workflow.scheduling_settings.prioritytargets,
            resources.overwrite_threads,
            resources.overwrite_resources,
        ]
        ignores_rule_changes = set(dag.rerun_triggers) <= {RerunTrigger.MTIME}
        return ignores_rule_changes and not (any(rule_options) or self.has_forced_targets)

    @property
    def requested_core_count(self) -> int:
        """The value of `--cores`, or 1 in a dry run without it."""
        return self._workflow.resource_settings.cores

    @property
    def core_count(self) -> int:
        """The number of cores that the running jobs share."""
        return self._workflow.cores

    @property
    def main_snakefile(self) -> Path:
        return Path(self._workflow.main_snakefile)

    def has_resource_override(self, rule: str, resource: str) -> bool:
        """Return whether `--set-resources`, or a profile, sets `resource` for `rule`."""
        return resource in self._workflow.resource_settings.overwrite_resources.get(rule, {})

    def set_core_count(self, core_count: int) -> None:
        self._workflow.register_resource("_cores", core_count)

    def apply_module_prefix(self, path: str) -> str:
        """Return `path` under the `prefix` of the module that is being parsed, if there is one."""
        return str(self._workflow.modifier.modify_path(path))

    # The rules.

    def register_selected_rules(self) -> None:
        """Add the shell rules that this pass over the Snakefile has defined to `selected_rules`."""
        for name, proxy in _get_internal(self._rules, "_rules").items():
            if proxy.rule.shellcmd:
                self.selected_rules[name] = _read_rule_definition(proxy)

    def include_rules(self, path: Path) -> None:
        """Do what the `include:` directive does. It still has an effect in `wrap_execution`'s `before`."""
        self._workflow.include(path)

    def get_rule(self, name: str) -> RuleDefinition:
        """Return the definition of a rule, which need not be among `selected_rules`."""
        return self.selected_rules.get(name) or _read_rule_definition(getattr(self._rules, name))

    # The DAG.

    def list_target_paths(self) -> list[str]:
        """Return the paths of the targets. A target rule has those of its outputs, or else of its inputs."""
        workflow = self._workflow
        paths = []
        for target in map(str, workflow.dag_settings.targets or [workflow.default_target]):
            if not workflow.is_rule(target):
                paths.append(os.path.relpath(target))
                continue
            rule = workflow.get_rule(target)
            paths += map(str, rule.output or rule.expand_input({})[0])
        return paths

    def force_outputs(self, paths: Iterable[str]) -> None:
        """Make the jobs that write `paths` run, if they are needed. Call this before the DAG is built."""
        _get_internal(self._workflow.dag, "forcefiles").update(paths)

    def get_dag_outputs(self) -> set[str]:
        """Return the outputs of all jobs in the DAG, whether or not they had to run."""
        return {str(path) for job in self._workflow.dag.jobs for path in job.output}

    def get_finished_outputs(self) -> set[str]:
        """Return the outputs of the jobs that have finished in this run."""
        return {str(path) for job in self._workflow.dag.finished_jobs for path in job.output}

    # Hooks.

    def add_pre_dag_hook(self, hook: Callable[[], None]) -> None:
        """Call `hook` after all Snakefiles are parsed, and before Snakemake decides what to run."""
        build_dag = _get_internal(self._workflow, "_build_dag")

        def build_dag_after_hook() -> None:
            hook()
            build_dag()

        self._workflow._build_dag = build_dag_after_hook

    def prepend_handler(self, handler: Handler, hook: Callable[[], None]) -> None:
        """Call `hook` before the main Snakefile's `handler`. Call this from a pre-DAG hook."""
        user_handler = _get_internal(self._workflow, f"_{handler}")

        def run_handlers(log_path: Any) -> None:
            hook()
            user_handler(log_path)

        setattr(self._workflow, f"_{handler}", run_handlers)

    def wrap_execution(self, before: Callable[[bool], None], after: Callable[[], None]) -> None:
        """Call `before` when a run starts, and `after` once it has succeeded and Snakemake is silent.

        `before` takes whether the jobs will run on this machine, which `is_local_execution` does not know
        yet. `onsuccess` cannot replace `after`: it precedes Snakemake's last lines, and is skipped
        if there is nothing to do.
        """
        execute = _get_internal(self._workflow, "execute")

        def execute_between_hooks(**settings: Any) -> None:
            executor = settings["executor_plugin"].common_settings
            # In a dry run, only the limit on the number of jobs shows that a cluster was requested.
            is_cluster_dry_run = executor.dryrun_exec and self._workflow.resource_settings.nodes is not None
            before(executor.local_exec and not is_cluster_dry_run)
            execute(**settings)
            after()

        self._workflow.execute = execute_between_hooks

    def disable_rate_limiter(self) -> None:
        """Ignore `--max-jobs-per-timespan`. Call this from an `onstart` handler.

        The limiter leaves a repeating timer behind for each finished job, and after 300 jobs those take
        most of a core. No setting turns it off.
        """
        scheduler = self._workflow.scheduler
        _get_internal(scheduler, "job_rate_limiter")
        scheduler.job_rate_limiter = None

    def install_log_filter(self) -> None:
        """Limit the console to progress, failures and results. Snakemake's log file keeps everything."""
        for handler in self.logger.handlers:
            if handler.name == CONSOLE_HANDLER_NAME and handler.formatter:
                handler.addFilter(_is_shown_on_console)
                handler.setFormatter(_ConciseFormatter(handler.formatter))


def _parse_version(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _get_internal(owner: Any, name: str) -> Any:
    """Return an attribute of a Snakemake object. Replacing one that no longer exists would do nothing."""
    if name not in dir(owner):
        raise SnakemakeContractError(
            f"Snakemake {snakemake.__version__} has no {type(owner).__name__}.{name}, which {__name__} uses"
        )
    return getattr(owner, name)


def _read_rule_definition(proxy: Any) -> RuleDefinition:
    """Convert an attribute of Snakemake's `rules` object, whose patterns have no wildcard constraints."""
    return RuleDefinition(
        output_patterns={name: str(pattern) for name, pattern in proxy.output.items()},
        log_pattern=str(proxy.log[0]) if proxy.log else "",
        shell_command=proxy.rule.shellcmd or "",
        input_names=list(proxy.input.keys()),
    )


def _is_shown_on_console(record: logging.LogRecord) -> bool:
    """Return False for per-job messages and for all but MAX_PROGRESS_LINE_COUNT progress lines."""
    fields = vars(record)
    event = getattr(fields.get("event"), "value", None)
    message = str(record.msg)
    if event == "progress":
        current_step = fields["done"] * MAX_PROGRESS_LINE_COUNT // fields["total"]
        previous_step = (fields["done"] - 1) * MAX_PROGRESS_LINE_COUNT // fields["total"]
        return current_step > previous_step
    if event == "error":
        # A failed job prints its own cause, and this record would only repeat its whole command.
        return "CalledProcessError" not in message
    return event not in PER_JOB_LOG_EVENTS and not message.startswith(("Select jobs", "--keep-incomplete"))


class _ConciseFormatter(logging.Formatter):
    """Snakemake's formatter, without the shell command and the inputs of a failed job."""

    def __init__(self, formatter: logging.Formatter) -> None:
        super().__init__()
        self._formatter = formatter

    def format(self, record: logging.LogRecord) -> str:
        fields = dict(vars(record))
        if "shellcmd" in fields:
            fields.update(shellcmd=None, input=[], output=fields["output"][:MAX_LISTED_OUTPUT_COUNT])
        return self._formatter.format(logging.makeLogRecord(fields))
