from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag

from genewire._util.errors import GenewireError
from genewire.analysis import permutation_null
from genewire.analysis.selection import add_selection_columns
from genewire.analysis.support import compute_support, compute_support_cutoff, generate_subsamples
from genewire.core.dataset import Size, Timeline
from genewire.evaluate.metrics import ConfusionMatrix
from genewire.inference.run import Inference
from genewire.parameters import resolve
from genewire.simulate import get_simulator, get_topology
from genewire.simulate.base import adjacency_of


def test_support_is_the_fraction_of_subsamples_above_the_cutoff(linked_dataset, fit_and_rank):
    inference = Inference.from_settings("correlation", {"estimator": "pearson"}, cores=1)
    edges = fit_and_rank(inference, linked_dataset)
    cutoff = compute_support_cutoff(Size(60, 12, 12))
    hits = []
    for subsample in generate_subsamples(inference, linked_dataset, "support", 10):
        correlations = np.abs(np.triu(np.corrcoef(subsample.values.T), 1))
        hits.append(correlations[edges.rows, edges.columns] >= np.sort(correlations.ravel())[-cutoff])
    assert compute_support(inference, linked_dataset, edges, 10) == pytest.approx(np.mean(hits, axis=0))


@pytest.mark.parametrize(("size", "cutoff"), [(Size(9, 2, 2), 1), (Size(9, 5, 5), 3), (Size(9, 91, 1), 30)])
def test_support_cutoff_is_at_most_a_third_of_the_pairs(size, cutoff):
    assert compute_support_cutoff(size) == cutoff


def test_support_depends_on_the_seed_but_not_on_cores(linked_dataset, fit_and_rank):
    inference = Inference.from_settings("weave", {}, cores=1)
    edges = fit_and_rank(inference, linked_dataset)
    expected = compute_support(inference, linked_dataset, edges, 6)
    assert (compute_support(replace(inference, seed=1), linked_dataset, edges, 6) != expected).any()
    assert (compute_support(replace(inference, cores=2), linked_dataset, edges, 6) == expected).all()


@pytest.mark.parametrize(("max_batch_values", "expected_batch_sizes"), [(1, [1] * 6), (2**23, [6])])
def test_support_does_not_depend_on_the_batch_size(
    linked_dataset, fit_and_rank, monkeypatch, max_batch_values, expected_batch_sizes
):
    inference = Inference.from_settings("correlation", {}, cores=1)
    edges = fit_and_rank(inference, linked_dataset)
    expected = compute_support(inference, linked_dataset, edges, 6)
    batch_sizes = []

    def fit_batch(problems, **parameters):
        batch_sizes.append(len(problems))
        return [inference.method.fit(problem, **parameters) for problem in problems]

    monkeypatch.setattr("genewire.inference.run.MAX_BATCH_VALUES", max_batch_values)
    batch_inference = replace(inference, method=replace(inference.method, fit_batch=fit_batch))
    np.testing.assert_array_equal(compute_support(batch_inference, linked_dataset, edges, 6), expected)
    assert batch_sizes == expected_batch_sizes


@pytest.mark.parametrize(
    ("method", "parameters"), [("fuzzy_reveal", {"lag": 1}), ("keller", {"penalty": 0.2})]
)
def test_lagged_and_time_varying_methods_have_support(linked_dataset, fit_and_rank, method, parameters):
    values = linked_dataset.values[:24, :6].copy()
    values[:, 5] = np.roll(values[:, 4], 1)
    dataset = replace(linked_dataset, values=values, genes=linked_dataset.genes[:6])
    dataset = replace(dataset, timeline=Timeline(np.arange(24) % 12 * 1.0, np.arange(24) // 12))
    inference = Inference.from_settings(method, parameters, cores=1)
    assert compute_support(inference, dataset, fit_and_rank(inference, dataset), 4)[0] >= 0.75


def test_too_small_subsample_raises_an_error_with_its_size(linked_dataset, fit_and_rank):
    inference = Inference.from_settings("clr", {})
    dataset = linked_dataset.select_samples(np.arange(3))
    with pytest.raises(GenewireError, match="two thirds of the 3 has 2"):
        compute_support(inference, dataset, fit_and_rank(inference, dataset), 50)


@pytest.mark.parametrize("simulator", ["slc", "ges"])
def test_selection_respects_disconnected_components_and_is_near_the_best_cutoff(
    fit_and_rank, simulator, monkeypatch
):
    monkeypatch.setattr(permutation_null, "estimate_fit_count", lambda size: 10)
    rng = np.random.default_rng(0)
    topology = get_topology("modular")
    dynamics = get_simulator(simulator)
    components = [
        adjacency_of(topology.draw(20, rng, **resolve(topology.parameters, {}, ""))) for _ in range(3)
    ]
    adjacency = block_diag(*components)
    dataset = dynamics.run(adjacency, 100, rng, **resolve(dynamics.parameters, {}, ""))
    inference = Inference.from_settings("weave", {}, cores=1)
    edges = fit_and_rank(inference, dataset)
    support = compute_support(inference, dataset, edges, 20)
    [scores] = inference.fit([(dataset, inference.seed)])
    table = scores.edges().assign(
        support=support, q_value=permutation_null.compute_edge_q_values(inference, dataset, edges)
    )
    is_selected = add_selection_columns(table, dataset, 0.05).selected.to_numpy()
    assert np.mean((edges.rows // 20 != edges.columns // 20)[is_selected]) <= 0.05

    is_linked = (adjacency != 0) | (adjacency.T != 0)

    def compute_mcc(edge_selector):
        network = np.zeros_like(is_linked)
        network[edges.rows[edge_selector], edges.columns[edge_selector]] = True
        return ConfusionMatrix.from_masks(
            *(matrix[np.triu_indices(60, 1)] for matrix in (is_linked, network | network.T))
        ).mcc

    assert compute_mcc(is_selected) > max(compute_mcc(slice(cutoff)) for cutoff in range(1, 400)) - 0.1
    is_true_edge = is_linked[edges.rows, edges.columns]
    bins = np.digitize(support, [0.1, 0.5, 0.9])
    assert (np.diff([is_true_edge[bins == index].mean() for index in range(4)]) > 0).all()
