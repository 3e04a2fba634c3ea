"""Compute the scores and all parts of an analysis in this process."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from genewire._util.errors import PluginError
from genewire._util.parallel import ProgressCallback, run_in_threads
from genewire.analysis.assembly import MethodResults, check_main_method
from genewire.analysis.cache import Arrays, PartCache
from genewire.analysis.instability import can_reuse_scores
from genewire.analysis.options import AUTOMATIC_TEST, get_analyzed_edge_count
from genewire.analysis.parts import compute_part, estimate_total_fit_count, list_parts
from genewire.analysis.scenarios import build_scenarios
from genewire.core.dataset import Dataset
from genewire.core.scores import RankedEdges, Scores
from genewire.inference.network import Network
from genewire.inference.run import Inference
from genewire.methods.base import evaluate_flag

# The fits of a short task are too small to use several cores, so such tasks run concurrently, one per core.
# The limit on their estimated time also bounds the wait after Ctrl-C.
MAX_CONCURRENT_TASK_SECONDS = 5
# With more expression values and scores than this, tasks run one at a time, to bound the memory.
MAX_CONCURRENT_ENTRY_COUNT = 2**22


class Task(NamedTuple):
    """One part of the analysis for one method. `part` is "scores" or a name from `list_parts`."""

    method_name: str
    part: str


def run_parts(
    dataset: Dataset,
    inferences: Mapping[str, Inference],
    top: int | None,
    subsamples: int,
    progress: ProgressCallback,
    q_value_test: str = AUTOMATIC_TEST,
    cache_directory: Path | None = None,
) -> dict[str, MethodResults]:
    """Compute each method's network and the parts of the analysis that apply to it.

    Args:
        dataset: The data to analyse.
        inferences: The methods by name. The first is the main method.
        top: The number of edges that the analysis lists, or None for all.
        subsamples: The number of subsamples for the support.
        progress: Called with the fraction of all tasks that has just finished.
        q_value_test: The name of the test behind the q-values, or "auto".
        cache_directory: Where results are stored and reused, or None to store nothing. A plug-in's failure
            is not stored, so the next run tries again.

    Returns:
        The results by method, in the order of `inferences`.

    Raises:
        GenewireError: If the main method is a plug-in, and fails on its scores, support or q-values.
    """
    cache = None if cache_directory is None else PartCache(cache_directory, dataset)
    runner = _TaskRunner(dataset, inferences, get_analyzed_edge_count(top), subsamples, q_value_test, cache)
    main_name, *other_names = inferences
    cores = inferences[main_name].cores
    # The other methods' score matrices come last, so that they are not in memory during the refits.
    tasks = [Task(main_name, part) for part in reversed(list_parts(is_main=True))]
    tasks += [Task(name, part) for name in other_names for part in list_parts(is_main=False)]
    tasks += [Task(name, "scores") for name in other_names]
    task_fraction = 1 / (1 + len(tasks))

    runner.run_task(Task(main_name, "scores"), cores)
    progress(task_fraction)
    short_tasks = [task for task in tasks if runner.is_short(task)]
    for task in tasks:
        if task not in short_tasks:
            runner.run_task(task, cores)
            progress(task_fraction)
    run_in_threads(
        partial(runner.run_task, cores=1), short_tasks, cores, progress, task_fraction * len(short_tasks)
    )
    return runner.results


class _TaskRunner:
    """The inputs that the tasks share, and their results. Tasks may run in several threads at once."""

    def __init__(
        self,
        dataset: Dataset,
        inferences: Mapping[str, Inference],
        edge_count: int | None,
        subsamples: int,
        q_value_test: str,
        cache: PartCache | None,
    ) -> None:
        self.results = {name: MethodResults(inference) for name, inference in inferences.items()}
        self._main_name = next(iter(inferences))
        self._dataset = dataset
        self._edge_count = edge_count
        self._subsamples = subsamples
        self._q_value_test = q_value_test
        self._cache = cache
        self._ranked_edges: RankedEdges | None = None  # of the main method
        self._simulated_datasets: dict[int, Dataset] = {}
        self._simulation_lock = Lock()

    def is_short(self, task: Task) -> bool:
        """Return whether `task` needs so little time and memory that it should run concurrently."""
        size = self._dataset.size
        inference = replace(self.results[task.method_name].inference, cores=1)
        entry_count = (size.sample_count + size.regulator_count) * size.gene_count
        if entry_count > MAX_CONCURRENT_ENTRY_COUNT or inference.on_gpu:
            return False
        fit_count = 1.0
        if task.part != "scores":
            fit_count = estimate_total_fit_count([task.part], size, self._subsamples, self._q_value_test)
        return inference.estimate_resources(self._dataset, fit_count).seconds < MAX_CONCURRENT_TASK_SECONDS

    def run_task(self, task: Task, cores: int) -> None:
        """Compute or load `task` on `cores` cores, and record its result or a plug-in's failure."""
        results = self.results[task.method_name]
        inference = replace(results.inference, cores=cores)
        is_main = task.method_name == self._main_name
        try:
            if task.part == "scores":
                if not is_main:  # its scores are only ranked, as those of a refit are
                    inference = replace(
                        inference, precision=inference.configure_for_refits(self._dataset).precision
                    )
                network = self._infer_network(inference)
                if is_main:
                    self._ranked_edges = network.rank_edges(self._edge_count)
                results.store_network(network, is_main)
            else:
                # Only the main method's scores are computed before its parts.
                network_to_reuse = results.network if is_main else None
                results.parts[task.part] = self._compute_part(inference, task.part, network_to_reuse)
        except PluginError as error:
            results.failures[task.part] = str(error)
            check_main_method(self.results)

    def _infer_network(self, inference: Inference) -> Network:
        dataset = self._dataset
        options = {"precision": inference.precision.__name__}
        fit_arrays = partial(_fit_score_arrays, inference, dataset)
        arrays = self._load_or_compute(inference, "scores", options, fit_arrays)
        scores = Scores(
            arrays["matrix"],
            dataset.regulator_indices,
            dataset.genes,
            evaluate_flag(inference.method.directed, inference.parameters),
            inference.method.signed,
            dataset.index_by_time(arrays["over_time"]) if "over_time" in arrays else {},
        )
        return Network.from_scores(inference, dataset, inference.apply_perturbations(scores, dataset))

    def _compute_part(self, inference: Inference, part: str, network: Network | None) -> Arrays:
        def compute_columns() -> Arrays:
            simulated_datasets = self._iterate_simulated_datasets(inference)
            return compute_part(
                part,
                inference,
                self._dataset,
                self._ranked_edges,
                self._subsamples,
                simulated_datasets,
                self._q_value_test,
                network,
            )

        options_by_part: dict[str, dict[str, Any]] = {
            "support": {"edge_count": self._edge_count, "subsamples": self._subsamples},
            "q_values": {"edge_count": self._edge_count, "test": self._q_value_test},
            "instability": {"reuses_scores": network is not None and can_reuse_scores(self._dataset.size)},
        }
        return self._load_or_compute(inference, part, options_by_part.get(part, {}), compute_columns)

    def _load_or_compute(
        self, inference: Inference, part: str, options: Mapping[str, Any], compute: Callable[[], Arrays]
    ) -> Arrays:
        """Return `compute()`, or its cached result. `options` are its inputs beside the data and method."""
        if self._cache is None:
            return compute()
        return self._cache.load_or_compute(inference, part, options, compute)

    def _iterate_simulated_datasets(self, inference: Inference) -> Iterator[Dataset]:
        """Yield the scenarios' data. It is simulated once for all methods, and only if a part reads it."""
        scenarios = build_scenarios(self._dataset.size, inference.seed)

        def simulate_scenario(index: int) -> None:
            self._simulated_datasets[index] = scenarios[index].simulate()

        with self._simulation_lock:
            if not self._simulated_datasets:
                run_in_threads(simulate_scenario, range(len(scenarios)), inference.cores)
        for index in range(len(scenarios)):
            yield self._simulated_datasets[index]


def _fit_score_arrays(inference: Inference, dataset: Dataset) -> Arrays:
    """Return the method's own scores, without the responses to perturbations.

    "matrix" is regulators × genes. A time-varying method also has "over_time", times × regulators × genes.
    """
    [scores] = replace(inference, ignores_perturbations=True).fit([(dataset, inference.seed)])
    if scores.matrices_over_time:
        return {"matrix": scores.matrix, "over_time": np.array(list(scores.matrices_over_time.values()))}
    return {"matrix": scores.matrix}
