"""Combining the results of an analysis's parts into an `Assessment`, wherever those parts ran."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.analysis import perturbations
from genewire.analysis.assessment import NO_PRIOR_CONTROL, Assessment, MethodDescription, get_package_versions
from genewire.analysis.drivers import Driver, add_driver_columns, find_drivers
from genewire.analysis.evidence_ranking import list_new_targets, rerank_edges
from genewire.analysis.instability import compute_method_agreement
from genewire.analysis.options import AUTOMATIC_TEST, get_analyzed_edge_count
from genewire.analysis.parts import PartColumns, list_parts
from genewire.analysis.prior_validation import PriorCheck, cross_validate_prior
from genewire.analysis.q_value_tests import create_test_notes, select_q_value_test
from genewire.analysis.recommendation import recommend_method
from genewire.analysis.selection import MIN_SUPPORT, add_selection_columns
from genewire.analysis.simulated_accuracy import SIMULATION_DISCLAIMER
from genewire.analysis.support import compute_support_cutoff, describe_subsample
from genewire.core.dataset import Dataset
from genewire.core.notes import Note
from genewire.evaluate.reference import Accuracy, CandidatePairs, ReferenceComparison
from genewire.inference.network import Network
from genewire.inference.run import MAX_DOUBLE_PRECISION_REFIT_ENTRIES, Inference

# For error messages: the data that a method is fitted to in each step, in the order of the steps.
FAILURE_CONTEXTS = {
    "scores": "on your data",
    "support": "on a subsample",
    "q_values": "on shuffled data",
    "instability": "on a subsample or another normalisation",
    "advice": "on simulated data, whose genes have other names",
}


@dataclass
class MethodResults:
    """One method's network, and the results of its parts."""

    inference: Inference
    network: Network | None = None
    parts: dict[str, PartColumns] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # by "scores" or part name: a plug-in's error

    def store_network(self, network: Network, is_main: bool) -> None:
        """Store `network`; in single precision if it is large and not the main one, as it is only ranked."""
        if not is_main and network.matrix.size > MAX_DOUBLE_PRECISION_REFIT_ENTRIES:
            network = replace(network, matrix=network.matrix.astype("float32"))
        self.network = network


class _ReferenceScores(NamedTuple):
    """The comparison of an analysis with known edges."""

    candidates: CandidatePairs | None  # None without a reference
    accuracy: dict[str, Accuracy]  # by method; empty if the reference has no edge to score
    selected_accuracy: Mapping[str, float]
    notes: tuple[Note, ...] = ()


def assemble_assessment(
    name: str,
    dataset: Dataset,
    results: Mapping[str, MethodResults],
    reference: pd.DataFrame | None,
    top: int | None,
    subsamples: int,
    max_q: float,
    q_value_test: str = AUTOMATIC_TEST,
) -> tuple[Network, Assessment]:
    """Select the main method's edges, and gather everything that the report shows.

    Args:
        name: The name of the data set.
        dataset: The user's data.
        results: By method name. The first is the main method.
        reference: Known edges to score against, or None.
        top: How many edges to list, or None for all.
        subsamples: The number of subsamples that support was counted in.
        max_q: The largest q-value of a selected edge.
        q_value_test: The option with which the q-values were computed.

    Returns:
        The main method's network after learning from any prior, and the assessment.

    Raises:
        GenewireError: If the main method has no scores, support or q-values.
    """
    check_main_method(results)
    networks = {method: result.network for method, result in results.items() if result.network is not None}
    main_name, expression_network = next(iter(networks.items()))
    main_results = results[main_name]
    inference = main_results.inference
    network = expression_network.apply_prior(inference, dataset)
    expression_edges = _build_expression_edges(expression_network, main_results.parts, dataset, top, max_q)
    edges = expression_edges
    if dataset.prior is not None or network.evidence is not None:
        edges = rerank_edges(network, edges, get_analyzed_edge_count(top))
    edges = perturbations.select_responses(edges, dataset, max_q)
    lag = inference.method.lag(**inference.parameters)
    drivers = _find_drivers_of_supported_edges(edges, dataset, lag)

    candidates, accuracy, selected_accuracy, reference_notes = _score_against_reference(
        networks, edges[edges.selected], network.directed, reference, dataset.prior
    )
    edges = add_driver_columns(edges, drivers, dataset)
    has_known_edges = network.calibrated or network.evidence is not None
    new_targets = list_new_targets(network, edges) if has_known_edges else None
    if reference is not None:
        reference_pairs = CandidatePairs(reference)
        edges["in_reference"] = reference_pairs.classify_edges(edges)
        if new_targets is not None:
            new_targets["in_reference"] = reference_pairs.classify_edges(new_targets)

    def bootstrap_aupr(method: str) -> Floats:
        assert candidates is not None
        comparison = ReferenceComparison.from_network(networks[method], candidates)
        return comparison.compute_bootstrap_and_curve(network.seed)["aupr_draws"]

    simulated_accuracy = _concatenate_part_tables(results, "advice")
    recommendation = recommend_method(main_name, accuracy, bootstrap_aupr, simulated_accuracy)
    if candidates is not None and accuracy and network.calibrated:
        accuracy[NO_PRIOR_CONTROL] = accuracy[main_name]
        accuracy[main_name] = ReferenceComparison.from_network(network, candidates).compute_accuracy()

    test = select_q_value_test(dataset.size, q_value_test)
    notes = (*network.notes, *create_test_notes(dataset, q_value_test), *reference_notes)
    support_cutoff = compute_support_cutoff(dataset.size)
    return network, Assessment(
        name=name,
        dataset=replace(dataset, notes=notes),
        seed=network.seed,
        methods=[
            MethodDescription.from_inference(method, results[method].inference, dataset.timeline is not None)
            for method in networks
        ],
        signed=expression_network.signed,
        lag=lag,
        edges=edges,
        top=top,
        unanalysed_edge_count=network.rank_edges(1).total_count - len(edges),
        drivers=drivers,
        subsamples=subsamples,
        subsampling=describe_subsample(dataset),
        support_top=support_cutoff,
        min_support=MIN_SUPPORT,
        max_q=max_q,
        q_value_test=test.name,
        q_value_description=perturbations.describe_q_values(dataset, test.describe(dataset)),
        agreement=compute_method_agreement(networks, support_cutoff),
        instability=_concatenate_part_tables(results, "instability"),
        advice=simulated_accuracy,
        advice_note=SIMULATION_DISCLAIMER,
        recommendation=recommendation,
        accuracy=accuracy,
        selected_accuracy=selected_accuracy,
        failures={
            method: _describe_first_failure(result) for method, result in results.items() if result.failures
        },
        versions=get_package_versions(),
        prior_check=_validate_prior(expression_network, inference, dataset, network.calibrated),
        calibrated=network.calibrated,
        method_ranking=expression_edges[["support", "selected"]] if network.is_ranked_by_evidence else None,
        new_targets=new_targets,
    )


def check_main_method(results: Mapping[str, MethodResults]) -> None:
    """Raise a GenewireError if the first method in `results` failed to give scores, support or q-values.

    Its other parts, and all other methods, are optional.
    """
    name, main_results = next(iter(results.items()))
    optional_parts = list_parts(is_main=False)
    if any(step not in optional_parts for step in main_results.failures):
        raise GenewireError(f"{name} {_describe_first_failure(main_results)}")


def _describe_first_failure(results: MethodResults) -> str:
    step = next(step for step in FAILURE_CONTEXTS if step in results.failures)
    return f"failed {FAILURE_CONTEXTS[step]}: {results.failures[step]}"


def _build_expression_edges(
    network: Network, parts: Mapping[str, PartColumns], dataset: Dataset, top: int | None, max_q: float
) -> pd.DataFrame:
    """Return the analyzed edges of the main method's own `network`, with their statistics and selection."""
    edges = network.edges(get_analyzed_edge_count(top)).assign(
        support=parts["support"]["support"], q_value=parts["q_values"]["q_values"]
    )
    return add_selection_columns(edges, dataset, max_q)


def _validate_prior(
    network: Network, inference: Inference, dataset: Dataset, calibrated: bool
) -> PriorCheck | None:
    """Return `cross_validate_prior` for the method's own `network`, or None if `dataset` has no prior."""
    if dataset.prior is None:
        return None
    prior_check = cross_validate_prior(network, dataset, calibrated)
    if inference.method.takes_prior:  # its scores were fitted with the withheld edges
        return prior_check._replace(accuracy={})
    return prior_check


def _find_drivers_of_supported_edges(edges: pd.DataFrame, dataset: Dataset, lag: int) -> dict[int, Driver]:
    """Return the drivers of the selected edges, and of the supported edges of unperturbed regulators."""
    is_supported = (edges.support >= MIN_SUPPORT) & ~perturbations.find_perturbed_edges(edges, dataset)
    return find_drivers(dataset, edges[is_supported | edges.selected], lag)


def _score_against_reference(
    networks: Mapping[str, Network],
    selected_edges: pd.DataFrame,
    is_directed: bool,
    reference: pd.DataFrame | None,
    prior: pd.DataFrame | None,
) -> _ReferenceScores:
    """Score each network and the `selected_edges` against the `reference` edges outside `prior`."""
    if reference is None:
        return _ReferenceScores(None, {}, {})
    candidates = CandidatePairs(reference, prior)
    if not candidates.is_true_edge.any():
        return _ReferenceScores(candidates, {}, {}, tuple(candidates.notes[-1:]))
    accuracy = {
        method: ReferenceComparison.from_network(network, candidates).compute_accuracy()
        for method, network in networks.items()
    }
    selected_accuracy = ReferenceComparison(selected_edges, candidates).compute_selection_metrics(is_directed)
    return _ReferenceScores(candidates, accuracy, selected_accuracy)


def _concatenate_part_tables(results: Mapping[str, MethodResults], part: str) -> pd.DataFrame:
    """Return the rows of `part` for all methods that finished it, with a `method` column."""
    tables = [
        pd.DataFrame({"method": method, **result.parts[part]})
        for method, result in results.items()
        if part in result.parts
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
