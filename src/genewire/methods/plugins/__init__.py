"""External methods: a Python function or a command, each fit of which runs in a child process.

This module validates a plug-in's settings without running its code. `running` starts the child process,
`calling` is the child of a Python function, and `outputs` converts the results to a score matrix.
"""

import ast
import hashlib
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError, prefix_errors
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.normalization import NORMALIZATIONS
from genewire.parameters import Parameter, resolve

# The modules that only a plug-in's fit executes.
RUNTIME_MODULES = ("genewire.methods.plugins.running", "genewire.methods.plugins.calling")
PLUGIN_KINDS = ("function", "command")
RESERVED_NAMES = ("expression", "regulators", "times", "series", "edges", "seed", "cores")
OPTIONS = {
    "directed": Parameter(True, "Whether a → b and b → a are different edges", bool),
    "signed": Parameter(
        False, "Whether a score's size is its strength, and its sign the association's", bool
    ),
    "normalization": Parameter("none", "Applied unless another is chosen", choices=tuple(NORMALIZATIONS)),
    "takes_prior": Parameter(False, "For a function whose `prior` argument is not seen in its file", bool),
    "takes_perturbed": Parameter(False, "The same, for `perturbed`", bool),
    "timeout": Parameter(3600, "Seconds after which one fit counts as failed", float, above=0),
    "seconds": Parameter(60, "What one fit is expected to take, for a cluster's time limit", float, above=0),
    "memory_mb": Parameter(4000, "What to ask a cluster for", float, above=0),
}


def configure_plugin(name: str, settings: Mapping[str, Any], owner: str) -> tuple[Method, dict[str, Any]]:
    """Return a plug-in's record and its validated parameters.

    Args:
        name: The method's name.
        settings: `function` or `command`, any of OPTIONS, and the plug-in's custom parameters.
        owner: The config key or name that error messages begin with.

    Returns:
        The record, and `settings` with all OPTIONS and a `source_digest`. That hash of the plug-in's files
        makes the workflow rerun it after an edit.

    Raises:
        GenewireError: If a setting is invalid, or the function's file or the program does not exist.
    """
    kind, *other_kinds = (kind for kind in PLUGIN_KINDS if kind in settings)
    if other_kinds or not isinstance(settings[kind], str):
        raise GenewireError(
            f"{owner}.{kind}: expected one line of text, for a function or a command but not both"
        )
    if reserved_keys := sorted(settings.keys() & RESERVED_NAMES):
        raise GenewireError(
            f"{owner}.{reserved_keys[0]}: genewire provides this itself; rename your parameter"
        )
    options = resolve(OPTIONS, {key: value for key, value in settings.items() if key in OPTIONS}, owner)
    with prefix_errors(f"{owner}.{kind}: "):
        source_files = list_source_files(settings)
    for input_name, option in [("prior", "takes_prior"), ("perturbed", "takes_perturbed")]:
        # A custom parameter with the input's name takes precedence over the input.
        if input_name not in settings and _uses_input(input_name, kind, settings[kind], source_files):
            options[option] = True
    source_digest = hashlib.sha256(b"".join(path.read_bytes() for path in source_files)).hexdigest()[:16]
    method = Method(
        name=name,
        code_modules=RUNTIME_MODULES,
        summary=f"A plug-in: {settings[kind]}",
        citation="",
        fit=_fit,
        cost=_get_declared_cost,
        normalization=options["normalization"],
        directed=options["directed"],
        signed=options["signed"],
        takes_prior=options["takes_prior"],
        takes_perturbed=options["takes_perturbed"],
        keeps_sample_order=True,  # a plug-in may align its own files with the rows
        min_genes=2,
        min_time_steps=lambda **parameters: 0,  # it always receives the times
    )
    return method, {**settings, **options, "source_digest": source_digest}


def is_plugin(parameters: Mapping[str, Any]) -> bool:
    """Return whether a method's `parameters` define a plug-in."""
    return any(kind in parameters for kind in PLUGIN_KINDS)


def list_source_files(settings: Mapping[str, Any]) -> list[Path]:
    """Return a plug-in's code files and the files that its `settings` refer to, without running any."""
    if "function" in settings:
        code_files = [_find_function_file(settings["function"])]
    else:
        code_files = _list_command_files(settings["command"])
    referenced_files = (find_referenced_file(settings[key]) for key in sorted(settings))
    return [*code_files, *filter(None, referenced_files)]


def find_referenced_file(argument: object) -> Path | None:
    """Return the existing file that `argument` refers to, as "FILE" or "--option=FILE", or None."""
    if not isinstance(argument, str):
        return None
    path = argument.rpartition("=")[2]
    return Path(path) if os.path.isfile(path) else None  # noqa: PTH113 (Path.is_file raises on long text)


def _list_command_files(command: str) -> list[Path]:
    """Validate `command`, and return the existing files among its arguments."""
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise GenewireError(str(error).lower()) from None
    if "{edges}" not in command:
        raise GenewireError("it must name {edges}, the file that it is to write")
    if not shutil.which(arguments[0]):
        raise GenewireError(f"there is no program {arguments[0]!r}")
    return list(filter(None, map(find_referenced_file, arguments)))


def _find_function_file(reference: str) -> Path:
    """Return the source file of "file.py:function" or "module:function"."""
    module, _, function_name = reference.rpartition(":")
    if not (module and function_name):
        raise GenewireError(f"expected file.py:function or module:function, got {reference!r}")
    is_path = module.endswith(".py")
    local_file = Path(module if is_path else f"{module.replace('.', '/')}.py")
    if local_file.is_file():
        return local_file
    try:
        module_spec = None if is_path else find_spec(module)
    except ImportError:
        module_spec = None
    if not (module_spec and module_spec.origin):
        raise GenewireError(f"there is no file or module {module!r} for {sys.executable}")
    return Path(module_spec.origin)


def _uses_input(input_name: str, kind: str, definition: str, source_files: list[Path]) -> bool:
    """Return whether a command has the placeholder `input_name`, or a function has that argument."""
    if kind == "command":
        return f"{{{input_name}}}" in definition
    function_name = definition.rpartition(":")[2]
    with suppress(SyntaxError, ValueError):  # these are reported when the plug-in runs
        for node in ast.walk(ast.parse(source_files[0].read_bytes())):
            if isinstance(node, ast.FunctionDef) and node.name == function_name:
                return any(argument.arg == input_name for argument in node.args.args + node.args.kwonlyargs)
    return False


def _fit(problem: Problem, **settings: Any) -> Floats:
    from genewire.methods.plugins.running import run_plugin

    standard_keys = (*PLUGIN_KINDS, *OPTIONS, "source_digest")
    custom_parameters = {key: value for key, value in settings.items() if key not in standard_keys}
    return run_plugin(problem, settings, custom_parameters)


def _get_declared_cost(size: Size, seconds: float, memory_mb: float, **_: object) -> Cost:
    return Cost(seconds, memory_mb)
