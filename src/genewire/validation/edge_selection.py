"""How many of the edges that `analyze` selects are false, and how many true ones it finds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire.analysis.links import compute_global_null_p_value, select_strongest_pairs
from genewire.analysis.options import ANALYSIS_OPTIONS, AUTOMATIC_TEST
from genewire.analysis.parts import compute_part
from genewire.analysis.selection import add_selection_columns
from genewire.core.dataset import Dataset
from genewire.core.sample_order import sort_samples
from genewire.evaluate.metrics import ConfusionMatrix, RankingCurve
from genewire.evaluate.reference import CandidatePairs, ReferenceComparison
from genewire.inference.run import Inference
from genewire.parameters import resolve
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.reference import load_reference
from genewire.simulate import get_simulator, get_topology
from genewire.simulate.base import adjacency_of
from genewire.validation.inputs import ValidationInputs
from genewire.validation.null_designs import DESIGNS, HELD_OUT_DESIGNS, simulate_independent_genes
from genewire.validation.public_data import read_benchmark

MAX_Q = ANALYSIS_OPTIONS["max_q"].default
SUBSAMPLE_COUNT = ANALYSIS_OPTIONS["subsamples"].default
ANALYZED_EDGE_COUNT = 20_000  # far more than can have enough support, which allows about one per gene
DEFAULT_SHAPE = (60, 100)  # samples, genes
SHAPES_BY_METHOD = {
    "weave": (DEFAULT_SHAPE, (36, 20), (12, 300), (24, 1000), (600, 60)),
    **dict.fromkeys(["correlation", "partial_correlation", "clr", "aracne"], (DEFAULT_SHAPE,)),
}
LINK_COUNT = 15
LINK_WEIGHT = 1.5  # a planted link has a correlation of 0.83
TOPOLOGIES: dict[str, tuple[str, dict[str, Any]]] = {
    "barabasi": ("barabasi", {}),
    "erdos_renyi, degree 1": ("erdos_renyi", {"mean_degree": 1}),
    "erdos_renyi, degree 3": ("erdos_renyi", {"mean_degree": 3}),
    "modular": ("modular", {}),
}
NETWORK_SHAPES = ((100, 10), (50, 50), (100, 100))  # samples, genes
PUBLIC_SOURCES = ("m3d", "precise")


def select_edges(inference: Inference, dataset: Dataset, q_value_test: str = AUTOMATIC_TEST) -> pd.DataFrame:
    """Return the strongest edges, with the `q_value`, `support` and `selected` that `analyze` gives them.

    If no q-value is small enough, the support is not computed, and is 0.
    """
    [scores] = inference.fit([(dataset, inference.seed)])
    ranked = scores.rank_edges(ANALYZED_EDGE_COUNT)
    q_values = compute_part("q_values", inference, dataset, ranked, q_value_test=q_value_test)["q_values"]
    edges = scores.edges(ANALYZED_EDGE_COUNT).assign(q_value=q_values, support=0.0)
    if (edges.q_value <= MAX_Q).any():
        edges["support"] = compute_part("support", inference, dataset, ranked, SUBSAMPLE_COUNT)["support"]
    return add_selection_columns(edges, dataset, MAX_Q)


def iterate_runs(
    inputs: ValidationInputs, method: str, *labels: object
) -> Iterator[tuple[Inference, np.random.Generator]]:
    """Yield `method` and a random generator for each run of the case that `labels` name."""
    for seed in inputs.iterate_seeds(method, *labels):
        yield Inference.from_settings(method, {}, seed=seed, cores=1), np.random.default_rng(seed)


def measure_null_edges(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design and method, the number of runs that select any edge among independent genes."""
    rows = []
    for design, (method, shapes) in product(DESIGNS + HELD_OUT_DESIGNS, SHAPES_BY_METHOD.items()):
        has_selection = [
            _has_selected_edge(inference, _simulate_null_dataset(design, shape, rng))
            for shape in shapes
            for inference, rng in iterate_runs(inputs, method, design, shape)
        ]
        counts = {"run_count": len(has_selection), "false_positive_run_count": sum(has_selection)}
        rows.append(_describe_design(design, method) | counts)
    return pd.DataFrame(rows)


def measure_planted_edges(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design and method, the mean recall and false discovery proportion of planted links.

    All genes are scaled to a standard deviation of 1. Each of LINK_COUNT targets then gains LINK_WEIGHT
    times its regulator.
    """
    rows = []
    for design, method in product(DESIGNS + HELD_OUT_DESIGNS, ("weave", "correlation")):
        outcomes = []
        for inference, rng in iterate_runs(inputs, method, "links", design):
            dataset = _simulate_null_dataset(design, DEFAULT_SHAPE, rng)
            regulators, targets = rng.choice(len(dataset.genes), (2, LINK_COUNT), replace=False)
            values = np.asarray(dataset.values) / np.std(dataset.values, axis=0)
            values[:, targets] += LINK_WEIGHT * values[:, regulators]
            edges = select_edges(inference, replace(dataset, values=values))
            selection = _to_symmetric_matrix(edges, "selected", dataset)
            true_count = selection[regulators, targets].sum()
            selected_count = selection.sum() / 2
            outcomes.append([true_count / LINK_COUNT, (selected_count - true_count) / max(selected_count, 1)])
        recall, false_discovery_rate = np.mean(outcomes, axis=0)
        means = {"recall": recall, "false_discovery_rate": false_discovery_rate}
        rows.append(_describe_design(design, method) | means)
    return pd.DataFrame(rows)


def measure_selection_cuts(inputs: ValidationInputs) -> pd.DataFrame:
    """Return the mean MCC of weave's selection, and of its best threshold, on the simulators' networks.

    Pairs are unordered, because the edges of these simulators act in both directions.
    """
    rows = []
    for simulator_name, topology_label, shape in product(("slc", "ges"), TOPOLOGIES, NETWORK_SHAPES):
        sample_count, gene_count = shape
        topology_name, settings = TOPOLOGIES[topology_label]
        topology = get_topology(topology_name)
        simulator = get_simulator(simulator_name)
        topology_parameters = resolve(topology.parameters, settings, topology_name)
        simulator_parameters = resolve(simulator.parameters, {}, simulator_name)
        mccs = []
        for inference, rng in iterate_runs(inputs, "weave", simulator_name, topology_label, shape):
            adjacency = adjacency_of(topology.draw(gene_count, rng, **topology_parameters))
            dataset = simulator.run(adjacency, sample_count, rng, **simulator_parameters)
            mccs.append(_compute_mccs(select_edges(inference, dataset), dataset, adjacency))
        rows.append((simulator_name, topology_label, gene_count, sample_count, *np.mean(mccs, axis=0)))
    return pd.DataFrame(rows, columns=["simulator", "topology", "genes", "profiles", "mcc", "best_mcc"])


def measure_confirmed_edges(inputs: ValidationInputs) -> pd.DataFrame:
    """Return how far the reference of each public data set agrees with weave's selection."""
    rows = []
    for source_name in PUBLIC_SOURCES:
        data = read_benchmark(inputs.downloads, source_name)
        options = DataOptions(
            genes_in="columns",
            counts="keep",
            low_expression="keep",
            regulators=data.regulators,
            reference=data.reference,
        )
        dataset = load_dataset(data.expression, options)
        edges = select_edges(Inference.from_settings("weave", {}, seed=inputs.seed, cores=1), dataset)
        edges = edges[edges.selected]
        comparison = ReferenceComparison(edges, CandidatePairs(load_reference(options, dataset)))
        metrics = comparison.compute_selection_metrics()
        rows.append({"benchmark": source_name, "selected_count": len(edges), **metrics})
    return pd.DataFrame(rows)


def _describe_design(design: str, method: str) -> dict[str, Any]:
    return {"design": design, "tuned": "no" if design in HELD_OUT_DESIGNS else "yes", "method": method}


def _simulate_null_dataset(design: str, shape: tuple[int, int], rng: np.random.Generator) -> Dataset:
    values, options = simulate_independent_genes(design, *shape, rng)
    if "samples" in options:
        options["samples"] = pd.DataFrame(options["samples"])
    return load_dataset(values, DataOptions(genes_in="columns", **options))


def _has_selected_edge(inference: Inference, dataset: Dataset) -> bool:
    """Return whether `select_edges` selects any edge. Most null runs are decided without refits."""
    [scores] = inference.fit([(dataset, inference.seed)])
    pairs = select_strongest_pairs(dataset, scores.rank_edges(ANALYZED_EDGE_COUNT))
    # This p-value is a lower bound on all q-values.
    if not pairs.size or compute_global_null_p_value(sort_samples(dataset), pairs, inference.seed) > MAX_Q:
        return False
    return bool(select_edges(inference, dataset).selected.any())


def _to_symmetric_matrix(edges: pd.DataFrame, column: str, dataset: Dataset) -> Floats:
    """Return `column` as a genes × genes matrix, with the maximum over the two directions of each pair."""
    genes = pd.Index(dataset.genes)
    matrix = np.zeros((len(genes), len(genes)))
    rows, columns = (genes.get_indexer(pd.Index(edges[role])) for role in ("regulator", "target"))
    matrix[rows, columns] = edges[column]
    return np.maximum(matrix, matrix.T)


def _compute_mccs(edges: pd.DataFrame, dataset: Dataset, adjacency: np.ndarray) -> tuple[float, float]:
    """Return the MCC over unordered pairs of the selected `edges`, and of the best threshold on the score."""
    pairs = np.triu_indices(len(adjacency), 1)
    truth = ((adjacency != 0) | (adjacency.T != 0))[pairs]
    strengths, selection = (_to_symmetric_matrix(edges, key, dataset)[pairs] for key in ("score", "selected"))
    true_counts, false_counts = (counts.tolist() for counts in RankingCurve.from_scores(truth, strengths))
    edge_count = true_counts[-1]
    non_edge_count = false_counts[-1]
    best_mcc = max(
        ConfusionMatrix(true_count, false_count, edge_count - true_count, non_edge_count - false_count).mcc
        for true_count, false_count in zip(true_counts, false_counts, strict=True)
    )
    return ConfusionMatrix.from_masks(truth, selection > 0).mcc, best_mcc
