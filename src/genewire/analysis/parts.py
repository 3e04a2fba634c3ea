"""The parts of an analysis, each of which can run as a separate job, and their cost."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from genewire.analysis import instability, simulated_accuracy, support
from genewire.analysis.options import AUTOMATIC_TEST
from genewire.analysis.q_value_tests import select_q_value_test
from genewire.analysis.scenarios import cap_simulation_size
from genewire.core.dataset import Dataset, Size
from genewire.core.sample_order import sort_samples
from genewire.core.scores import RankedEdges, Scores
from genewire.inference.resource_estimate import ResourceEstimate, format_duration
from genewire.inference.run import Inference

BASELINE_METHODS = ["clr", "aracne", "correlation", "partial_correlation"]  # fast, so run by default

# The cost of everything but the fits: starting jobs, simulating scenarios, ranking edges and the report.
OVERHEAD_SECONDS = 10
OVERHEAD_SECONDS_PER_SIMULATED_VALUE = 6e-5
OVERHEAD_SECONDS_PER_SCORE = 2e-7
MAX_OVERHEAD_CORE_COUNT = 2
OVERHEAD_MB = 200
OVERHEAD_MB_PER_SCORE = 8e-6

PartColumns = Mapping[str, Any]  # a part's result: equally long columns by name


class PartInputs(NamedTuple):
    """The arguments of `compute_part`, of which each part reads those that it needs."""

    inference: Inference
    dataset: Dataset
    ranked: RankedEdges | None
    subsample_count: int
    simulated: Iterable[Dataset]
    q_value_test: str
    scores: Scores | None


class AnalysisPart(NamedTuple):
    """One computation of an analysis."""

    compute: Callable[[PartInputs], PartColumns]
    # From the data's size, the subsample count and the `q_value_test` option.
    estimate_fit_count: Callable[[Size, int, str], float]
    is_main_only: bool  # whether it annotates the main method's edges, instead of comparing all methods


def _compute_support(inputs: PartInputs) -> PartColumns:
    assert inputs.ranked is not None
    dataset = _prepare_for_refits(inputs.dataset)
    compute_support = support.compute_support
    if dataset.perturbed is not None:
        from genewire.analysis import perturbations

        compute_support = perturbations.compute_support
    return {"support": compute_support(inputs.inference, dataset, inputs.ranked, inputs.subsample_count)}


def _compute_q_values(inputs: PartInputs) -> PartColumns:
    assert inputs.ranked is not None
    dataset = _prepare_for_refits(inputs.dataset)
    test = select_q_value_test(dataset.size, inputs.q_value_test)
    if dataset.perturbed is None:
        return {"q_values": test.compute_q_values(inputs.inference, dataset, inputs.ranked)}
    from genewire.analysis import perturbations

    return {"q_values": perturbations.compute_edge_q_values(inputs.inference, dataset, inputs.ranked, test)}


def _compute_instability(inputs: PartInputs) -> PartColumns:
    dataset = _prepare_for_refits(inputs.dataset)
    return _to_columns(instability.compute_instability(inputs.inference, dataset, inputs.scores))


def _compute_simulated_accuracy(inputs: PartInputs) -> PartColumns:
    size = inputs.dataset.size
    return _to_columns(
        simulated_accuracy.compute_simulated_accuracy(inputs.inference, size, inputs.simulated)
    )


def _prepare_for_refits(dataset: Dataset) -> Dataset:
    """Return `dataset` in canonical sample order, and as a dense matrix unless it exceeds the dense limit."""
    dataset = sort_samples(dataset)
    return dataset if dataset.size.exceeds_dense_limit else dataset.to_dense()


def _to_columns(rows: Sequence[Mapping[str, Any]]) -> PartColumns:
    return {name: [row[name] for row in rows] for name in rows[0]}


# The keys are stored in files and appear in job names.
PARTS = {
    "support": AnalysisPart(
        _compute_support,
        lambda size, subsample_count, test: support.estimate_fit_count(size, subsample_count),
        is_main_only=True,
    ),
    "q_values": AnalysisPart(
        _compute_q_values,
        lambda size, subsample_count, test: select_q_value_test(size, test).estimate_fit_count(size),
        is_main_only=True,
    ),
    "instability": AnalysisPart(
        _compute_instability,
        lambda size, subsample_count, test: instability.estimate_fit_count(size),
        is_main_only=False,
    ),
    "advice": AnalysisPart(
        _compute_simulated_accuracy,
        lambda size, subsample_count, test: simulated_accuracy.estimate_fit_count(size),
        is_main_only=False,
    ),
}


def list_parts(is_main: bool) -> list[str]:
    """Return the names of the parts that run for the main method, or for a method that it is compared to."""
    return [name for name, part in PARTS.items() if is_main or not part.is_main_only]


def compute_part(
    part: str,
    inference: Inference,
    dataset: Dataset,
    ranked: RankedEdges | None = None,
    subsamples: int = 0,
    simulated: Iterable[Dataset] = (),
    q_value_test: str = AUTOMATIC_TEST,
    scores: Scores | None = None,
) -> PartColumns:
    """Run one part of an analysis for one method.

    Args:
        part: A key of `PARTS`.
        inference: The method and its settings.
        dataset: The user's data.
        ranked: The edges to annotate, for "support" and "q_values".
        subsamples: The number of subsamples, for "support".
        simulated: The result of `simulate_scenarios`, for "advice".
        q_value_test: The name of a test or "auto", for "q_values".
        scores: The method's fit to `dataset`, which can save "instability" a refit.

    Returns:
        For "support" and "q_values", one column of that name with a value per edge of `ranked`. Otherwise,
        the columns of a small table.
    """
    refit_inference = inference.configure_for_refits(dataset)
    inputs = PartInputs(refit_inference, dataset, ranked, subsamples, simulated, q_value_test, scores)
    return PARTS[part].compute(inputs)


def estimate_total_fit_count(
    parts: list[str], size: Size, subsamples: int, q_value_test: str = AUTOMATIC_TEST
) -> float:
    """Return the cost of `parts`, in fits of the method to the whole data set."""
    return sum(PARTS[part].estimate_fit_count(size, subsamples, q_value_test) for part in parts)


def build_analysis_inferences(
    main: Inference, compare: Sequence[str], normalization: str | None
) -> dict[str, Inference]:
    """Return an analysis's methods by name: `main`, then those in `compare`, then `BASELINE_METHODS`."""
    inferences = {main.method.name: main}
    for name in [*compare, *BASELINE_METHODS]:
        if name not in inferences:
            inferences[name] = Inference.from_settings(
                name, {}, normalization, main.seed, main.cores, main.device
            )
    return inferences


def estimate_analysis_costs(
    inferences: Mapping[str, Inference],
    compare: Sequence[str],
    dataset: Dataset,
    subsamples: int,
    q_value_test: str = AUTOMATIC_TEST,
) -> dict[str, ResourceEstimate]:
    """Return the cost of each method that will run, with all of its parts.

    The first of `inferences` is the main method. A baseline method that is not in `compare` is omitted if
    `dataset` exceeds the dense limit or has too few genes for it.

    Raises:
        GenewireError: If a requested method or test cannot take `dataset`.
    """
    size = dataset.size
    value_count = size.sample_count * size.gene_count
    test = select_q_value_test(size, q_value_test)
    dense_copy_mb = 1e-6 * test.dense_bytes_per_value * value_count
    estimates = {}
    for index, (name, inference) in enumerate(inferences.items()):
        is_main = index == 0
        is_feasible_baseline = size.gene_count >= inference.method.min_genes and not size.exceeds_dense_limit
        if not (is_main or name in compare or is_feasible_baseline):
            continue
        fit_count = 1 + estimate_total_fit_count(list_parts(is_main), size, subsamples, q_value_test)
        estimates[name] = inference.estimate_resources(dataset, fit_count)
        if is_main:
            estimates[name] = replace(
                estimates[name],
                estimate_extra_seconds=test.estimate_seconds,
                extra_memory_mb=dense_copy_mb if size.exceeds_dense_limit else 0,
            )
    return estimates


def format_total_cost(estimates: Sequence[ResourceEstimate]) -> str:
    """Return the duration and peak memory of a whole analysis as text, from each method's estimate."""
    size = estimates[0].size
    simulated_size = cap_simulation_size(size)
    score_count = size.regulator_count * size.gene_count
    overhead_seconds = (
        OVERHEAD_SECONDS
        + OVERHEAD_SECONDS_PER_SIMULATED_VALUE * simulated_size.sample_count * simulated_size.gene_count
        + OVERHEAD_SECONDS_PER_SCORE * score_count * len(estimates)
    )
    seconds = sum(estimate.seconds for estimate in estimates)
    seconds += overhead_seconds / min(estimates[0].cores, MAX_OVERHEAD_CORE_COUNT)
    megabytes = OVERHEAD_MB + OVERHEAD_MB_PER_SCORE * score_count
    megabytes += max(estimate.memory_mb for estimate in estimates)
    return f"about {format_duration(seconds)}, and {megabytes / 1000:.1f} GB at the peak"
