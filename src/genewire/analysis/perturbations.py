"""Support, q-values and selection for data with perturbations, such as knock-outs.

A perturbed regulator's edges are tested by the targets' responses alone (response_tests.py). The other
regulators' edges keep the support and q-values of the method. If both kinds exist, each gets half of the
error rate (a Bonferroni correction).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.seeds import derive_seed
from genewire.analysis import support
from genewire.analysis.q_value_tests import QValueTest, are_all_regulators_perturbed
from genewire.analysis.selection import MIN_SUPPORT
from genewire.core.dataset import Dataset
from genewire.core.scores import RankedEdges, Scores
from genewire.inference.responses import MIN_RESPONSE_Z, compute_responses
from genewire.inference.run import Inference

MIN_TREATMENT_COUNT = 3  # without controls, fewer have no baseline
EDGE_FAMILY_COUNT = 2  # the edges of perturbed regulators, and those of the others


def describe_q_values(dataset: Dataset, method_description: str) -> str:
    """Return the report's text on q-values. `method_description` covers edges without a perturbation."""
    if dataset.perturbed is None:
        return method_description
    text = (
        "A perturbed regulator's edges were selected by each target's response, whether or not it looks "
        "direct. Their support is the fraction of the subsamples with that perturbation in which the target "
        f"moves the same way by {MIN_RESPONSE_Z} standard errors. Their q-values are Benjamini and "
        "Hochberg's, from a t distribution with tails as heavy as those of the data's own noise. None is "
        "below that of a test of the perturbation as a whole, which allows for hidden batches and for "
        "unusual single samples."
    )
    if are_all_regulators_perturbed(dataset):
        return text
    return f"{text} For the other regulators: {method_description} Both kinds of q-value were doubled."


def compute_support(
    inference: Inference, dataset: Dataset, ranked: RankedEdges, subsample_count: int
) -> Floats:
    """Return the support of each edge of `ranked`, in [0, 1], over `subsample_count` subsamples.

    For a perturbed regulator, it is the fraction of the subsamples with that perturbation in which the
    target's t statistic keeps its sign and exceeds `MIN_RESPONSE_Z`. Otherwise it is the method's support.
    """
    edge_regulators = dataset.regulator_indices[ranked.rows]
    is_perturbed = np.isin(edge_regulators, dataset.perturbations.columns)
    fractions: Floats = np.zeros(len(edge_regulators))
    if not is_perturbed.all():
        fractions = support.compute_support(inference, dataset, ranked, subsample_count)
    regulators = edge_regulators[is_perturbed]
    targets = ranked.columns[is_perturbed]

    def compute_t_statistics(subset: Dataset) -> tuple[Bools, Floats]:
        """Return which edges `subset` can test, and their t statistics."""
        responses = compute_responses(subset)
        is_tested = np.isin(regulators, responses.genes)
        rows = responses.genes.searchsorted(regulators[is_tested])
        return is_tested, responses.z_scores[rows, targets[is_tested]] * responses.inflation[rows]

    signs = np.sign(compute_t_statistics(dataset)[1])
    hit_counts = np.zeros(len(regulators))
    trial_counts = np.zeros(len(regulators))
    subsamples = support.generate_subsamples(inference, dataset, "support", subsample_count)
    for subsample in filter(_has_baseline, subsamples):
        is_tested, t_statistics = compute_t_statistics(subsample)
        trial_counts += is_tested
        hit_counts[is_tested] += t_statistics * signs[is_tested] > MIN_RESPONSE_Z
    fractions[is_perturbed] = hit_counts / trial_counts.clip(1)
    return fractions


def compute_edge_q_values(
    inference: Inference, dataset: Dataset, ranked: RankedEdges, test: QValueTest
) -> Floats:
    """Return the q-value of each edge of `ranked`. `test` serves the regulators that were not perturbed."""
    from genewire.analysis import response_tests

    responses = compute_responses(dataset)
    rng = np.random.default_rng(derive_seed(inference.seed, "responses"))
    regulators = dataset.regulator_indices[ranked.rows]
    is_perturbed = np.isin(regulators, responses.genes)
    response_rows = responses.genes.searchsorted(regulators[is_perturbed])
    targets = ranked.columns[is_perturbed]
    q_values = np.ones(len(regulators))
    q_values[is_perturbed] = response_tests.compute_q_values(responses, dataset, rng)[response_rows, targets]
    if are_all_regulators_perturbed(dataset):
        return q_values
    del responses  # frees the response matrices before the refits

    method_inference = replace(inference, ignores_perturbations=True)
    [method_scores] = method_inference.fit([(dataset, inference.seed)])
    method_ranked = method_scores.rank_edges(len(q_values) or 1)
    method_q_values = test.compute_q_values(method_inference, dataset, method_ranked)
    indices = _find_edge_indices(method_scores, method_ranked, ranked)[~is_perturbed]
    q_values[~is_perturbed] = np.append(method_q_values, 1)[indices]  # an absent edge has the index -1
    return np.minimum(EDGE_FAMILY_COUNT * q_values, 1)


def find_perturbed_edges(edges: pd.DataFrame, dataset: Dataset) -> pd.Series:
    """Return whether each edge's regulator was perturbed."""
    return edges.regulator.isin(
        [dataset.genes[column] for column in np.unique(dataset.perturbations.columns)]
    )


def select_responses(edges: pd.DataFrame, dataset: Dataset, max_q: float) -> pd.DataFrame:
    """Return `edges` with every significant, supported response selected, even if it looks indirect."""
    is_response = find_perturbed_edges(edges, dataset) & (edges.q_value <= max_q)
    is_response &= edges.support >= MIN_SUPPORT
    return edges.assign(selected=edges.selected | is_response, via=edges.via.mask(is_response))


def _find_edge_indices(scores: Scores, listed: RankedEdges, queried: RankedEdges) -> Ints:
    """Return the index of each `queried` edge among the `listed` edges of `scores`, or -1 if it is absent."""

    def encode_edges(ranked: RankedEdges) -> Ints:
        endpoints = np.array([scores.regulators[ranked.rows], ranked.columns])
        first, second = endpoints if scores.directed else np.sort(endpoints, axis=0)
        return first * len(scores.genes) + second

    return pd.Index(encode_edges(listed)).get_indexer(pd.Index(encode_edges(queried)))


def _has_baseline(dataset: Dataset) -> bool:
    """Return whether a subsample has a perturbation and controls, or enough perturbations for a median."""
    samples, columns, _ = dataset.perturbations
    has_controls = len(np.unique(samples)) < len(dataset.values)
    return len(np.unique(columns)) >= (1 if has_controls else MIN_TREATMENT_COUNT)
