"""Run one analysis as a Snakemake workflow, for `genewire analyze --profile`."""

import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from genewire._util.errors import GenewireError
from genewire._util.files import ensure_writable, write_text_atomically
from genewire.io.readers.source_names import get_dataset_name
from genewire.methods import BUILTIN_METHOD_NAMES
from genewire.methods.plugins import find_referenced_file
from genewire.pipeline.launcher import build_snakemake_command, resolve_packaged_path
from genewire.pipeline.location import CONFIG_PATH
from genewire.preprocessing.options import FILE_OPTIONS
from genewire.report.output_directory import ANALYSIS_FILE_NAMES

GENERATED_CONFIG_KEYS = ["run", "device", "methods", "datasets"]


def run_analysis_with_profile(
    directory: Path,
    profile: str,
    dataset_config: Mapping[str, Any],
    methods: Mapping[str, Mapping[str, Any]],
    device: str = "auto",
    cores: int | None = None,
    quiet: bool = False,
) -> Path:
    """Write a config with one data set into `directory`, and run the workflow there.

    Args:
        directory: Snakemake's working directory. It is created if it does not exist.
        profile: The name of a packaged profile, or the path of a profile's directory.
        dataset_config: The keys of an entry under `datasets:`. Paths may be relative to the current
            directory. `compare`, `analyze` and `force` are set here.
        methods: The parameters of each method, by the name that the user gave. The main method is first.
        device: `auto`, `cpu` or `gpu`.
        cores: Snakemake's `--cores`, or None for the profile's value.
        quiet: Whether to keep Snakemake's output off standard error. It always goes to `snakemake.log`.

    Returns:
        The directory that holds edges.tsv, the regulons and report.html.

    Raises:
        GenewireError: If `directory` holds files that this function did not write, or the workflow fails.
    """
    check_workflow_directory(directory)
    dataset_name = _sanitize_name(get_dataset_name(dataset_config["expression"]))
    method_configs = _build_method_configs(methods)
    absolute_paths = {
        key: str(Path(dataset_config[key]).absolute()) for key in FILE_OPTIONS if dataset_config.get(key)
    }
    overrides = {"analyze": True, "compare": list(method_configs), "force": True}
    config = {
        "run": [],
        "device": device,
        "methods": method_configs,
        "datasets": {dataset_name: {**dataset_config, **absolute_paths, **overrides}},
    }
    ensure_writable(directory / CONFIG_PATH)
    write_text_atomically(directory / CONFIG_PATH, yaml.safe_dump(config, sort_keys=False))

    profile_path = Path(resolve_packaged_path("--profile", profile))
    arguments = ["--profile", str(profile_path.absolute() if profile_path.exists() else profile_path)]
    if cores:
        arguments += ["--cores", str(cores)]
    result_directory = f"results/analysis/{dataset_name}"
    # Snakemake reruns a job for a missing output only if that output is a target.
    targets = [f"{result_directory}/{file_name}" for file_name in ANALYSIS_FILE_NAMES]
    _run_snakemake([*arguments, "--", *targets], directory, quiet)
    return directory / result_directory


def check_workflow_directory(directory: Path) -> None:
    """Raise a GenewireError unless `directory` is absent, empty, or holds a generated config."""
    if (directory / CONFIG_PATH).is_file():
        is_usable = _is_generated_config(directory / CONFIG_PATH)
    else:
        visible_paths = {*directory.glob("[!.]*"), *directory.glob("[!.]*/[!.]*")}
        is_usable = not directory.is_file() and visible_paths <= {directory / CONFIG_PATH.parent}
    if not is_usable:
        raise GenewireError(
            f"{directory} was not made by `genewire analyze`; move it, or name another directory"
        )


def _is_generated_config(path: Path) -> bool:
    """Return whether the config at `path` has the keys and fixed values that this module writes."""
    try:
        config = yaml.safe_load(path.read_bytes())
        [dataset_config] = config["datasets"].values()
        return list(config) == GENERATED_CONFIG_KEYS and config["run"] == [] and dataset_config["force"]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        return False


def _build_method_configs(methods: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Return the config's `methods:` section, with a unique name for each plug-in."""
    method_configs: dict[str, dict[str, Any]] = {}
    for name, parameters in methods.items():
        if name in BUILTIN_METHOD_NAMES:
            method_configs[name] = dict(parameters)
            continue
        key = _sanitize_name(name.rpartition(":")[2])
        while key in method_configs or key in BUILTIN_METHOD_NAMES:
            key += "_"
        method_configs[key] = _build_plugin_config(name, parameters)
    return method_configs


def _build_plugin_config(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return a plug-in's parameters with absolute paths, since the workflow runs in another directory."""
    plugin_config = {
        key: _make_path_absolute(value) if isinstance(value, str) else value
        for key, value in parameters.items()
    }
    if "command" in parameters:
        plugin_config["command"] = shlex.join(map(_make_path_absolute, shlex.split(parameters["command"])))
    module, _, function = parameters.get("function", name).rpartition(":")
    if module:
        source_path = find_referenced_file(module) or find_referenced_file(f"{module}.py")
        plugin_config["function"] = f"{source_path.absolute() if source_path else module}:{function}"
    return plugin_config


def _make_path_absolute(argument: str) -> str:
    """Return `argument` with an absolute path if it names a file, either as FILE or as --option=FILE."""
    path = find_referenced_file(argument)
    if path is None:
        return argument
    option, separator, _ = argument.rpartition("=")
    return f"{option}{separator}{path.absolute()}"


def _sanitize_name(name: str) -> str:
    """Return `name` with only the characters that a config allows in names."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name) or "data"


def _run_snakemake(arguments: list[str], directory: Path, quiet: bool) -> None:
    """Run Snakemake in `directory`, copying its output to snakemake.log and, unless `quiet`, to stderr."""
    log_path = directory / "snakemake.log"
    command = build_snakemake_command(arguments)
    with (
        log_path.open("w", encoding="utf-8", buffering=1) as log_file,
        subprocess.Popen(
            command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process,
    ):
        for line in process.stdout or ():
            log_file.write(line)
            if not quiet:
                sys.stderr.write(line)
    if process.returncode:
        raise GenewireError(f"the workflow failed with exit status {process.returncode} (see {log_path})")
