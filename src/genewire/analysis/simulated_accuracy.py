"""A method's accuracy on simulated data of the user's size, and with twice the samples."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from genewire._util.arrays import Ints
from genewire.analysis.scenarios import (
    MAX_SIMULATED_GENE_COUNT,
    MAX_SIMULATED_VALUE_COUNT,
    NETWORKS_PER_SIMULATOR,
    build_scenarios,
    cap_simulation_size,
    generate_adjacency,
    select_simulators,
)
from genewire.analysis.support import compute_support_cutoff
from genewire.core.dataset import Dataset, Size
from genewire.core.scores import Scores, count_pairs
from genewire.evaluate.metrics import RankingCurve
from genewire.inference.run import Inference

METRICS = ("precision", "recall", "aupr")
SIMULATION_DISCLAIMER = (
    "This is simulation, not a measurement of your network. Every method saw the same "
    f"{NETWORKS_PER_SIMULATOR} random networks per simulator, with your numbers of genes, regulators and "
    "samples, and about two regulators per gene. Larger data is scaled down to "
    f"{MAX_SIMULATED_GENE_COUNT:,} genes and {MAX_SIMULATED_VALUE_COUNT:,} values, keeping the "
    "fraction of regulators; the table gives the sizes used. Precision and recall are those of the strongest "
    "pairs, cut as for support, and ignore direction. Real data usually gives far lower figures, and can "
    "rank the methods differently."
)


def compute_simulated_accuracy(
    inference: Inference, size: Size, simulated: Iterable[Dataset]
) -> list[dict[str, Any]]:
    """Fit the method to each scenario at the user's sample count and at twice that, and score it.

    Args:
        inference: The method.
        size: The size of the user's data.
        simulated: The result of `simulate_scenarios(size, inference.seed)`, which all methods share.

    Returns:
        One row per simulator and sample count: `simulator`, `genes`, `samples`, the mean of each of `METRICS`
        over the networks, and twice its standard deviation under the suffix `_two_sd`.
    """
    simulated_size = cap_simulation_size(size)
    cutoff = compute_support_cutoff(simulated_size)
    accuracies = defaultdict(list)
    for scenario, doubled_dataset in zip(build_scenarios(size, inference.seed), simulated, strict=True):
        adjacency = scenario.generate_adjacency()
        datasets = [doubled_dataset.select_samples(np.arange(simulated_size.sample_count)), doubled_dataset]
        fitted = inference.fit([(dataset, scenario.seed) for dataset in datasets])
        for dataset, scores in zip(datasets, fitted, strict=True):
            accuracy = compute_pair_accuracy(scores, adjacency, cutoff)
            accuracies[scenario.simulator, len(dataset.values)].append(accuracy)

    rows = []
    for (simulator, sample_count), values in accuracies.items():
        means = np.mean(values, axis=0).tolist()
        two_sds = (2 * np.std(values, axis=0, ddof=1)).tolist()
        rows.append(
            {"simulator": simulator, "genes": simulated_size.gene_count, "samples": sample_count}
            | dict(zip(METRICS, means, strict=True))
            | {f"{metric}_two_sd": two_sd for metric, two_sd in zip(METRICS, two_sds, strict=True)}
        )
    return rows


def compute_pair_accuracy(scores: Scores, adjacency: Ints, top: int) -> tuple[float, float, float]:
    """Return the precision and recall of the `top` strongest unordered pairs, and the AUPR of all pairs.

    `adjacency` is the true network, genes × genes. Pairs without a score tie for the last rank.
    """
    is_linked = (adjacency != 0) | (adjacency.T != 0)
    true_count = np.count_nonzero(is_linked) // 2
    candidate_count = count_pairs(len(is_linked), len(scores.regulators))
    pair_keys, strengths = scores.find_strongest_pairs(candidate_count)
    is_true = is_linked.ravel()[pair_keys]

    unscored_count = candidate_count - len(is_true)
    is_unscored_true = np.arange(unscored_count) < true_count - is_true.sum()
    curve = RankingCurve.from_scores(
        np.append(is_true, is_unscored_true), np.append(strengths, np.full(unscored_count, -np.inf))
    )
    hit_count = is_true[:top].sum()
    return hit_count / max(len(is_true[:top]), 1), hit_count / true_count, curve.aupr


def estimate_edge_density(size: Size) -> float:
    """Return the fraction of candidate pairs that are linked in one simulated network for data of `size`.

    This is the expected precision and AUPR of a random ranking. It nears 1 as the regulators become few.
    """
    simulated_size = cap_simulation_size(size)
    adjacency = generate_adjacency(simulated_size, np.random.default_rng(0))
    linked_pair_count = np.count_nonzero((adjacency != 0) | (adjacency.T != 0)) // 2
    return linked_pair_count / count_pairs(simulated_size.gene_count, simulated_size.regulator_count)


def estimate_fit_count(size: Size) -> float:
    """Return the cost of `compute_simulated_accuracy`, in fits of the method to the user's data."""

    def count_operations(size: Size) -> int:
        return size.gene_count * size.regulator_count * size.sample_count

    relative_cost = count_operations(cap_simulation_size(size)) / count_operations(size)
    fits_per_scenario = 1 + 2  # at the simulated sample count, and at twice that
    return fits_per_scenario * NETWORKS_PER_SIMULATOR * len(select_simulators(size)) * relative_cost
