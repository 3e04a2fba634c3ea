"""The assumptions of genewire.pipeline.snakemake_adapter about Snakemake's private API.

A failure here means that the installed Snakemake has changed an internal. To check another version:

    uv pip install --no-deps --target /tmp/snakemake snakemake==VERSION
    PYTHONPATH=/tmp/snakemake uv run pytest tests/workflow/test_snakemake_contract.py
"""

import json
import re
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest
import snakemake
from helpers import ROOT

from genewire.pipeline.snakemake_adapter import (
    SnakemakeAdapter,
    SnakemakeContractError,
    require_version_below,
)

# A workflow that calls every member of the adapter, and prints each result as `OBSERVED [name, value]`.
PROBE_SNAKEFILE = """
import json
from genewire.pipeline.snakemake_adapter import SnakemakeAdapter, convert_to_input

adapter = SnakemakeAdapter(workflow, rules)

def observe(name, value=True):
    print("OBSERVED", json.dumps([name, value]), flush=True)

rule write:
    output: text="out/{name}.txt"
    log: "logs/{name}.log"
    wildcard_constraints: name="[a-z]+"
    shell: "test {wildcards.name} != bad && echo {wildcards.name} > {output}"

def get_copy_input(wildcards):
    path = adapter.get_rule("write").output_patterns["text"].format(name="a")
    return convert_to_input(path, ignore_modification_time=True)

rule copy:
    input: text=get_copy_input
    output: text="copy.txt"
    shell: "cp {input} {output}"

rule excluded:
    output: text="excluded.txt"
    shell: "touch {output}"

def handle_start():
    observe("onstart")
    if config.get("set_cores"):
        adapter.set_core_count(1)
    observe("core_count", adapter.core_count)
    adapter.disable_rate_limiter()

def handle_success():
    observe("onsuccess")
    observe("finished_outputs", sorted(adapter.get_finished_outputs()))

def prepare_run():
    for name in (
        "is_main_process", "is_local_execution", "is_inside_cluster_job", "will_execute_jobs",
        "is_dry_run", "is_verbose", "has_forced_targets", "requested_core_count",
        "forces_all_jobs", "can_rename_rules", "continues_after_failure",
    ):
        observe(name, getattr(adapter, name))
    observe("targets", sorted(adapter.list_target_paths()))
    observe("main_snakefile", adapter.main_snakefile.name)
    observe("has_gpu_override", adapter.has_resource_override("write", "gpu"))
    observe("selected_rules", adapter.selected_rules)
    observe("excluded_outputs", adapter.get_rule("excluded").output_patterns)
    adapter.force_outputs([config["force"]] if "force" in config else [])
    adapter.prepend_handler("onstart", handle_start)
    adapter.prepend_handler("onsuccess", handle_success)
    adapter.prepend_handler("onerror", lambda: observe("onerror"))

def prepare_execution(is_local):
    observe("will_run_locally", is_local)
    adapter.install_log_filter()
    if "late_rules" in config:
        adapter.include_rules(config["late_rules"])

if not adapter.selected_rules:
    observe("prefixed_path", adapter.apply_module_prefix("records"))
    adapter.add_pre_dag_hook(prepare_run)
    adapter.wrap_execution(
        before=prepare_execution,
        after=lambda: observe("dag_outputs", sorted(adapter.get_dag_outputs())),
    )
adapter.register_selected_rules()
"""
MODULE_SNAKEFILE = """
module probe:
    snakefile: "probe.smk"
    prefix: "inner"

use rule * from probe exclude excluded as probe_*
use rule write from probe as probe_write with:
    threads: 1

onstart:
    print('OBSERVED ["user_onstart", true]', flush=True)
"""


def run_probe(directory, *arguments, snakefile="probe.smk", expect_success=True):
    """Run Snakemake, and return the observed values in order and all other output."""
    (directory / "probe.smk").write_text(PROBE_SNAKEFILE)
    (directory / "main.smk").write_text(MODULE_SNAKEFILE)
    options = ["--snakefile", snakefile, "--cores", "2", "--scheduler", "greedy"]
    result = subprocess.run(
        [sys.executable, "-m", "snakemake", *options, *arguments],
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (result.returncode == 0) == expect_success, (
        f"the adapter does not work with Snakemake {snakemake.__version__}:\n{result.stdout}"
    )
    pattern = re.compile(r"^OBSERVED (.*)$", re.MULTILINE)
    return dict(map(json.loads, pattern.findall(result.stdout))), pattern.sub("", result.stdout)


def test_local_run_exposes_settings_rules_and_outputs(tmp_path):
    observed, output = run_probe(
        tmp_path, "--max-jobs-per-timespan", "1/1s", "--", "copy.txt", "out/b.txt", "out/c.txt"
    )
    outputs = ["copy.txt", "out/a.txt", "out/b.txt", "out/c.txt"]
    write_command = "test {wildcards.name} != bad && echo {wildcards.name} > {output}"
    assert observed == {
        "prefixed_path": "records",
        "is_main_process": True,
        "is_local_execution": True,
        "is_inside_cluster_job": False,
        "will_execute_jobs": True,
        "is_dry_run": False,
        "is_verbose": False,
        "has_forced_targets": False,
        "requested_core_count": 2,
        "forces_all_jobs": False,
        "can_rename_rules": False,
        "continues_after_failure": False,
        "will_run_locally": True,
        "targets": ["copy.txt", "out/b.txt", "out/c.txt"],
        "main_snakefile": "probe.smk",
        "has_gpu_override": False,
        "selected_rules": {
            "write": [{"text": "out/{name}.txt"}, "logs/{name}.log", write_command, []],
            "copy": [{"text": "copy.txt"}, "", "cp {input} {output}", ["text"]],
            "excluded": [{"text": "excluded.txt"}, "", "touch {output}", []],
        },
        "excluded_outputs": {"text": "excluded.txt"},
        "onstart": True,
        "core_count": 2,
        "onsuccess": True,
        "finished_outputs": outputs,
        "dag_outputs": outputs,
    }
    assert "rate limit" not in output, "disable_rate_limiter has no effect"
    assert "4 of 4 steps" in output, "the log filter hides progress"
    assert not re.search("rule write:|Finished jobid|Select jobs", output), "the log filter has no effect"


def test_forced_outputs_rerun_and_ancient_inputs_do_not(tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("copy.txt", "out/b.txt", "out/a.txt"):  # the input is newer than copy.txt
        (tmp_path / name).write_text("old\n")
    observed, _ = run_probe(
        tmp_path, "--config", "force=out/b.txt", "set_cores=True", "--", "copy.txt", "out/b.txt"
    )
    assert observed["finished_outputs"] == ["out/b.txt"]
    assert (tmp_path / "out/b.txt").read_text() == "b\n"
    assert observed["core_count"] == 1


def test_rule_included_at_execution_takes_precedence_over_wildcards(tmp_path):
    (tmp_path / "late.smk").write_text(
        'rule late:\n    output: "out/a.txt"\n    shell: "echo late > {output}"'
    )
    options = ["--rerun-triggers", "mtime", "--forceall", "--config", f"late_rules={tmp_path / 'late.smk'}"]
    observed, _ = run_probe(tmp_path, *options, "--", "copy.txt")
    assert observed["can_rename_rules"]
    assert observed["forces_all_jobs"]
    assert (tmp_path / "copy.txt").read_text() == "late\n"


def test_dry_run_exposes_flags_and_skips_handlers(tmp_path):
    observed, _ = run_probe(
        tmp_path, "--dry-run", "--forcerun", "write", "--set-resources", "write:gpu=1", "--", "out/a.txt"
    )
    flags = ("is_dry_run", "is_verbose", "has_forced_targets", "has_gpu_override")
    assert [name for name in flags if not observed[name]] == []
    assert not observed["will_execute_jobs"]
    assert "onstart" not in observed


def test_failed_job_calls_onerror_and_logs_no_command(tmp_path):
    observed, output = run_probe(tmp_path, "--", "out/bad.txt", expect_success=False)
    assert observed["onerror"]
    assert "dag_outputs" not in observed
    assert "logs/bad.log" in output
    assert "test bad != bad" not in output, "the log filter does not hide the shell command"


def test_module_shares_selected_rules_and_runs_hooks_before_user_handler(tmp_path):
    observed, _ = run_probe(tmp_path, "--", "inner/copy.txt", snakefile="main.smk")
    assert observed["prefixed_path"] == "inner/records"
    assert observed["main_snakefile"] == "main.smk"
    assert list(observed["selected_rules"]) == ["write", "copy"]
    assert observed["finished_outputs"] == ["inner/copy.txt", "inner/out/a.txt"]
    assert observed["selected_rules"]["write"][:2] == [
        {"text": "inner/out/{name}.txt"},
        "inner/logs/{name}.log",
    ]
    assert observed["excluded_outputs"] == {"text": "inner/excluded.txt"}
    assert list(observed).index("onstart") < list(observed).index("user_onstart")


def test_missing_internal_is_named_in_error():
    adapter = SnakemakeAdapter(workflow=SimpleNamespace(), rules=SimpleNamespace())
    with pytest.raises(SnakemakeContractError, match=r"has no \w+\._build_dag"):
        adapter.add_pre_dag_hook(print)


def test_untested_version_is_rejected():
    with pytest.raises(SystemExit, match=r"tested only with Snakemake below 9\.0"):
        require_version_below("9.0")
    require_version_below("100")


def test_snakefile_and_pyproject_allow_same_versions():
    snakefile = (ROOT / "Snakefile").read_text(encoding="utf-8")
    [minimum] = re.findall(r'^min_version\("(.+)"\)', snakefile, re.MULTILINE)
    [upper_bound] = re.findall(r'^require_version_below\("(.+)"\)', snakefile, re.MULTILINE)
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert f"snakemake>={minimum},<{upper_bound}" in pyproject["project"]["dependencies"]
