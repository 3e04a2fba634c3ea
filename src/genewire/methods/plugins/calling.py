"""The child process that calls a plug-in's Python function.

Usage: python -m genewire.methods.plugins.calling FUNCTION PROBLEM_FILE SCORES_FILE CPU_SECONDS_FILE
"""

import inspect
import pkgutil
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import Any

import numpy as np

from genewire._util.cpu_time import get_cpu_seconds
from genewire.io import store
from genewire.methods.plugins.inputs import build_expression_table, build_perturbation_table
from genewire.methods.plugins.outputs import OutputConverter


def load_function(reference: str) -> Any:
    """Import and return the function that "file.py:function" or "module:function" refers to."""
    path, _, function_name = reference.rpartition(":")
    if not path.endswith(".py"):
        return pkgutil.resolve_name(reference)
    # The module name is fixed, because the file's name may be no identifier, or that of another module.
    loader = SourceFileLoader("genewire_plugin", path)
    module = module_from_spec(spec_from_loader(loader.name, loader))  # type: ignore[arg-type]
    sys.modules[loader.name] = module
    sys.path.append(str(Path(path).parent))
    # The source is compiled, because cached bytecode would miss an edit that keeps the size and mtime.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return getattr(module, function_name)


def main(reference: str, problem_file: Path, scores_file: Path, cpu_seconds_file: Path) -> None:
    """Call the function `reference` on `problem_file`, and save its scores (.npy) and the call's CPU time."""
    function = load_function(reference)
    settings = store.read_header(problem_file).settings
    dataset = store.read_expression(problem_file)[store.SHARED_REPLICATE]
    times, series = dataset.timeline or (None, None)
    optional_arguments = {
        "regulators": [dataset.genes[index] for index in dataset.regulator_indices],
        "times": times,
        "series": series,
        "prior": dataset.prior,
        "perturbed": None if dataset.perturbed is None else build_perturbation_table(dataset),
        **settings["runtime_values"],
    }
    # A function receives only those that it declares, so the simplest takes the expression table alone.
    declared_names = inspect.signature(function).parameters
    arguments = {name: value for name, value in optional_arguments.items() if name in declared_names}
    arguments.update(settings["custom_parameters"])
    expression = build_expression_table(dataset)
    start_cpu_seconds = get_cpu_seconds()
    output = function(expression, **arguments)
    cpu_seconds_file.write_text(str(get_cpu_seconds() - start_cpu_seconds))
    converter = OutputConverter(
        dataset.genes, dataset.regulator_indices, settings["directed"], settings["signed"]
    )
    np.save(scores_file, converter.convert(output))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
