"""`genewire analyze --profile`: the same analysis, as Snakemake jobs on a cluster."""

import shutil
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from genewire._util.errors import prefix_errors
from genewire._util.progress import QUIET
from genewire.analysis.options import ANALYSIS_OPTIONS
from genewire.api.analysis import format_written_files
from genewire.api.analysis_settings import AnalysisSettings
from genewire.api.messages import logger
from genewire.api.outputs import check_and_lock_output_directory, list_input_paths
from genewire.core.dataset import Dataset
from genewire.core.notes import replace_source_path
from genewire.inference.run import Inference
from genewire.methods import DEFAULT_METHOD
from genewire.pipeline.cluster_analysis import check_workflow_directory, run_analysis_with_profile
from genewire.pipeline.plan.parsing import parse_dataset_cached
from genewire.preprocessing.options import FILE_OPTIONS, DataOptions, select_data_options
from genewire.report.output_directory import ANALYSIS_FILE_NAMES


def analyze_with_profile(
    expression: str,
    profile: str,
    *,
    output_directory: str,
    top: int | None,
    device: str,
    method_parameters: dict[str, Any],
    method: str = DEFAULT_METHOD,
    compare: tuple[str, ...] = (),
    cores: int | None = None,
    **dataset_config: Any,
) -> None:
    """Run the workflow in `output_directory`/workflow with a Snakemake `profile`, and publish its results.

    The keywords are those of `genewire.analyze`. `dataset_config` gets those that are keys under `datasets:`.
    """
    normalize = dataset_config.get("normalize")
    main_inference = Inference.from_settings(
        method, method_parameters, normalize, dataset_config["seed"], cores, device
    )
    analysis_options = {name: dataset_config[name] for name in ANALYSIS_OPTIONS}
    settings = AnalysisSettings.from_arguments(main_inference, compare, normalize, top, **analysis_options)
    options = DataOptions(**select_data_options(dataset_config))
    workflow_directory = Path(output_directory, "workflow")
    check_workflow_directory(workflow_directory)
    input_paths = list_input_paths(options, expression)
    with check_and_lock_output_directory(output_directory, ANALYSIS_FILE_NAMES, input_paths) as publish:
        dataset = _read_dataset_description(expression, options, workflow_directory)
        # This machine's time and memory limits do not apply to a cluster.
        inferences = settings.log_costs_and_select_methods(dataset, force=True)
        parameters_by_method = {name: method_parameters if name == method else {} for name in inferences}
        dataset_config |= {"expression": expression, "top": top or "all"}
        has_results = Path(output_directory, "edges.tsv").exists()
        error_prefix = f"{output_directory} still holds an earlier run's results. " if has_results else ""
        with prefix_errors(error_prefix):
            result_directory = run_analysis_with_profile(
                workflow_directory, profile, dataset_config, parameters_by_method, device, cores, QUIET.get()
            )
        publish(partial(_copy_results, result_directory))
    logger.info(format_written_files(output_directory))


def _read_dataset_description(expression: str, options: DataOptions, workflow_directory: Path) -> Dataset:
    """Return the data set without its values. It is parsed into the cache that the workflow reads."""
    absolute_expression = str(Path(expression).absolute())
    absolute_paths: dict[str, Any] = {
        name: str(Path(path).absolute()) for name in FILE_OPTIONS if (path := getattr(options, name, None))
    }
    workflow_directory.mkdir(exist_ok=True)
    with chdir(workflow_directory):
        dataset, _ = parse_dataset_cached(absolute_expression, replace(options, **absolute_paths), {})
    return replace(dataset, notes=replace_source_path(dataset.notes, absolute_expression, expression))


def _copy_results(result_directory: Path, *destination_paths: Path) -> None:
    for file_name, destination_path in zip(ANALYSIS_FILE_NAMES, destination_paths, strict=True):
        shutil.copyfile(result_directory / file_name, destination_path)
