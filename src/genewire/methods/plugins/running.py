"""Run a plug-in in a child process, and report a crash, a timeout or invalid output as a PluginError."""

import json
import math
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from genewire._util.arrays import Floats
from genewire._util.cpu_time import exclude_cpu_seconds, get_cpu_seconds
from genewire._util.errors import GenewireError, PluginError
from genewire.io import store
from genewire.io.readers.networks.edges import read_edges
from genewire.methods.base import Problem
from genewire.methods.plugins.inputs import write_input_files
from genewire.methods.plugins.outputs import OutputConverter

SEED_LIMIT = 2**31  # R and scikit-learn accept no larger seed
MAX_ERROR_LINE_LENGTH = 200
KILL_TIMEOUT_SECONDS = 3
CPU_SECONDS_FILE_NAME = "cpu_seconds.txt"  # in which the child process reports the CPU time of its fit


def run_plugin(problem: Problem, settings: Mapping[str, Any], custom_parameters: Mapping[str, Any]) -> Floats:
    """Return a plug-in's scores for `problem`, as regulators × genes.

    As for a built-in method, only the fit advances `get_cpu_seconds`. A command that does not report the
    time of its fit is timed as a whole process.

    Args:
        problem: The data to fit.
        settings: The plug-in's `function` or `command`, and its standard options.
        custom_parameters: The values of its other parameters.

    Raises:
        PluginError: If the plug-in fails, exceeds its timeout, or writes no valid scores.
    """
    if not settings["takes_prior"]:
        problem = replace(problem, expression=replace(problem.expression, prior=None))
    run = _run_function if "function" in settings else _run_command
    start_cpu_seconds = get_cpu_seconds()
    with TemporaryDirectory(prefix="genewire-") as directory:
        scores, fit_cpu_seconds = run(problem, settings, custom_parameters, Path(directory))
    exclude_cpu_seconds(get_cpu_seconds() - start_cpu_seconds - fit_cpu_seconds)
    return scores


def _run_function(
    problem: Problem, settings: Mapping[str, Any], custom_parameters: Mapping[str, Any], directory: Path
) -> tuple[Floats, float]:
    problem_file = directory / "problem.h5"
    scores_file = directory / "scores.npy"
    child_settings = {
        "runtime_values": _get_runtime_values(problem),
        "custom_parameters": custom_parameters,
        "directed": settings["directed"],
        "signed": settings["signed"],
    }
    header = store.Header("expression", child_settings, problem.seed, "")
    dataset = replace(problem.expression, regulators=problem.regulators)
    store.write_expression(problem_file, header, {store.SHARED_REPLICATE: dataset})
    arguments = [sys.executable, "-m", "genewire.methods.plugins.calling", settings["function"]]
    arguments += map(str, [problem_file, scores_file, directory / CPU_SECONDS_FILE_NAME])
    cpu_seconds = _run_process(arguments, scores_file, settings["timeout"])
    return np.load(scores_file), cpu_seconds


def _run_command(
    problem: Problem, settings: Mapping[str, Any], custom_parameters: Mapping[str, Any], directory: Path
) -> tuple[Floats, float]:
    edges_file = directory / "edges.tsv"
    placeholder_values = {
        **write_input_files(problem, directory),
        "edges": edges_file,
        "cpu_seconds": directory / CPU_SECONDS_FILE_NAME,
        **_get_runtime_values(problem),
        **custom_parameters,
    }
    arguments = _build_arguments(settings["command"], placeholder_values)
    cpu_seconds = _run_process(arguments, edges_file, settings["timeout"])
    converter = OutputConverter(
        problem.expression.genes, problem.regulators, settings["directed"], settings["signed"]
    )
    try:
        return converter.convert(read_edges(edges_file)), cpu_seconds
    except GenewireError as error:
        reason = str(error).replace(f"{directory}/", "")
        raise PluginError(f"its output is not a valid network: {reason}") from None


def _get_runtime_values(problem: Problem) -> dict[str, int]:
    return {"seed": problem.seed % SEED_LIMIT, "cores": problem.cores}


def _build_arguments(command: str, placeholder_values: Mapping[str, Any]) -> list[str]:
    """Split `command` and then fill in its placeholders, so that each value stays within one argument."""

    def format_value(match: re.Match[str]) -> str:
        value = placeholder_values.get(match[1], match[0])
        return json.dumps(value) if isinstance(value, bool | list | dict) else str(value)

    return [re.sub(r"\{(\w+)\}", format_value, argument) for argument in shlex.split(command)]


def _run_process(arguments: list[str], output_file: Path, timeout: float) -> float:
    """Run `arguments` without a shell, copy its log to standard error, and check for `output_file`.

    Returns:
        The CPU seconds that the process reports for its fit, or else those of the whole process.
    """
    start_cpu_seconds = get_cpu_seconds()
    directory = output_file.parent
    log_file = directory / "log"
    with log_file.open("wb") as log:
        try:
            process = psutil.Popen(arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        except OSError as error:
            raise PluginError(f"it could not be started: {error}") from None
        try:
            exit_status = process.wait(timeout)
        except psutil.TimeoutExpired:
            exit_status = None
        finally:
            _kill_process_tree(process)
    log_text = log_file.read_text("utf-8", errors="replace").replace(f"{directory}/", "")
    sys.stderr.write(log_text)
    if exit_status is None:
        raise PluginError(f"it was stopped after its time limit of {timeout:g} s")
    if exit_status:
        last_line = log_text.strip().rpartition("\n")[2][:MAX_ERROR_LINE_LENGTH]
        detail = f": {last_line}" if last_line else ""
        raise PluginError(f"it ended with status {int(exit_status)}{detail}")
    if not output_file.exists():
        raise PluginError("it wrote nothing")
    if (cpu_seconds_file := directory / CPU_SECONDS_FILE_NAME).exists():
        return _read_cpu_seconds(cpu_seconds_file)
    return get_cpu_seconds() - start_cpu_seconds


def _read_cpu_seconds(path: Path) -> float:
    text = path.read_text("utf-8", errors="replace").strip()[:MAX_ERROR_LINE_LENGTH]
    with suppress(ValueError):
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    raise PluginError(f"{{cpu_seconds}} must hold one non-negative number, got {text!r}")


def _kill_process_tree(root_process: psutil.Process) -> None:
    """Kill `root_process` and its descendants, which would otherwise outlive a plug-in that timed out."""
    with suppress(psutil.NoSuchProcess):
        processes = [*root_process.children(recursive=True), root_process]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=KILL_TIMEOUT_SECONDS)  # `kill` returns before they have exited
