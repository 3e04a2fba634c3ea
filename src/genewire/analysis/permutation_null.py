"""The permutation test: q-values from refits in which half of the genes are permuted against the rest.

The null hypothesis of a pair of genes is that only the structure of the samples, such as batches, relates
them. An edge's q-value is the largest of three quantities.

1. A plug-in estimate of the false discovery rate (FDR) at the edge's score. The genes are split into random
   halves (gene_splits.py), one half is replaced by surrogate data (surrogates.py), and the method is rerun.
   Permuting every gene would also remove the true edges that a null edge competes with, the hubs that raise
   its score and the correlation that it inherits. So each half keeps its own edges, and only the pairs with a
   gene in each half ("cross pairs") are null:

       expected null pairs at score s = (1 + cross pairs that reach s) / null network count

   The null network count is the number of cross pairs over all refits, divided by the number of pairs in one
   network. The 1 counts the observed network as a draw. Pairs are unordered: a directed method lists most
   true pairs twice and most false ones once, so a rate over directed edges would be too small.
2. The q-value of the pair's own conditional test (conditional_tests.py), because the null distribution of
   step 1 is the same for all pairs. A q-value therefore need not rise as the score falls.
3. The p-value of the global null hypothesis that no two genes are linked (links.py). No surrogate reproduces
   every structure of the samples, and this bounds the false positive rate whatever the method does.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import limit_blas_threads, run_in_threads
from genewire._util.seeds import derive_seed
from genewire.core.dataset import Dataset, Size
from genewire.core.scores import RankedEdges, Scores, count_pairs
from genewire.inference.run import Inference
from genewire.stats.fdr import compute_suffix_minima

# The number of refits, by the upper limit of regulators × genes. Each gives half a network of null pairs.
# A small network needs more, since it may have only a few true edges to divide the null count by.
FIT_COUNT_BY_MAX_SCORE_COUNT = {10**5: 90, 10**6: 45, 10**7: 18, np.inf: 9}
# At q = 0.05, the weakest pairs are at most 20% false. Otherwise strong links would dilute pure noise.
MAX_LOCAL_FDR_RATIO = 4
DISCOVERY_Q_VALUE = 0.05  # a pair whose conditional test reaches this counts as one whole discovery
PAIR_TEST_COST_IN_SURROGATES = 6  # all tests of links.py take as long as this many surrogates


def estimate_fit_count(size: Size) -> int:
    """Return the number of refits to surrogate data for a data set of `size`."""
    score_count = size.regulator_count * size.gene_count
    return next(count for limit, count in FIT_COUNT_BY_MAX_SCORE_COUNT.items() if score_count <= limit)


def estimate_seconds(size: Size, cores: int) -> float:
    """Return the wall time of the surrogates and the pair tests, without the refits.

    Each surrogate needs a PCA of half of the genes, whose eigendecomposition runs on one core. The constants
    are fitted to timings on AVX2 cores.
    """
    rank = min(size.sample_count, size.gene_count / 2)
    value_count = size.sample_count * size.gene_count
    surrogate_seconds = 2.6e-10 * rank**3 + value_count * (4e-8 + 1.4e-10 * rank) / cores
    return (estimate_fit_count(size) + PAIR_TEST_COST_IN_SURROGATES) * surrogate_seconds


def describe_q_values(dataset: Dataset) -> str:
    """Return the description of this test for the report's methods section."""
    shuffling = "in stretches of consecutive time points" if dataset.timeline else "one by one"
    return (
        "q-values are from a permutation test. The genes were split into random halves "
        f"{estimate_fit_count(dataset.size)} times. Each time, one half was freed "
        "of the covariance between samples, as estimated from the genes; its samples were shuffled "
        f"{shuffling}; that covariance and each gene's own values were restored; and the network was "
        "inferred again. Edges between the halves then arise only by chance, or from what many genes share, "
        "such as batches. An edge's q-value estimates the fraction of such pairs among those at least as "
        "strong. It is never less than a quarter of the local false discovery rate; than the "
        "Benjamini-Hochberg q-value, among the strongest pairs, of the pair's rank correlation given the "
        "structure of the samples; or than the p-value of a separate test, on ranks, that any two genes are "
        "linked at all. A small q-value shows association, which is not yet regulation: a shared regulator "
        "or a chain of genes also gives one."
    )


def compute_edge_q_values(inference: Inference, dataset: Dataset, ranked: RankedEdges) -> Floats:
    """Return the q-value of each edge: the lowest false discovery rate at which it is accepted.

    Args:
        inference: The method that gave `ranked`. It is refitted `estimate_fit_count` times.
        dataset: The data that it was fitted to. A sparse matrix is copied to a dense one.
        ranked: The edges, strongest first.
    """
    from genewire.analysis import links

    if not len(ranked.strengths):
        return np.empty(0)
    dataset = dataset.to_dense()
    strongest_pairs = links.select_strongest_pairs(dataset, ranked)
    tests: list[Callable[..., Any]] = [links.compute_global_null_p_value, links.find_likely_links]
    global_p_value, likely_links = run_in_threads(
        lambda test: test(dataset, strongest_pairs, inference.seed), tests, inference.cores
    )
    null_counts = _estimate_null_counts(inference, dataset, likely_links, ranked.strengths)

    endpoints = np.array([dataset.regulator_indices[ranked.rows], ranked.columns])
    first_edges, pair_indices = links.find_distinct_pairs(endpoints)
    # Beyond the last cutoff with fewer null pairs than observed ones, every q-value is 1 without a test.
    is_rate_below_one = null_counts[first_edges] < np.arange(1, len(first_edges) + 1)
    tested_edges = first_edges[: np.flatnonzero(is_rate_below_one).max(initial=0) + 1]
    with limit_blas_threads(1):  # so that the rounding is the same on any number of cores
        pair_q_values = links.compute_pair_q_values(dataset, endpoints[:, tested_edges], inference.cores)
    cutoff_q_values = compute_cutoff_q_values(null_counts[tested_edges], pair_q_values)

    # The weaker direction of a pair takes the cutoff at the next pair that is no stronger.
    cutoff_indices = (-ranked.strengths[tested_edges]).searchsorted(-ranked.strengths)
    q_values = np.maximum(
        np.append(cutoff_q_values, 1)[cutoff_indices],
        np.append(pair_q_values, 1)[pair_indices.clip(max=len(tested_edges))],
    )
    return q_values.clip(global_p_value, 1)


def _estimate_null_counts(inference: Inference, dataset: Dataset, links: Ints, strengths: Floats) -> Floats:
    """Return the expected number of null pairs in one network that reach each of the descending `strengths`.

    `links` (2 × pairs gene indices) are the pairs that the gene splits keep within one half.
    """
    from genewire.analysis.gene_splits import draw_gene_half, group_linked_genes
    from genewire.analysis.surrogates import SurrogateGenerator

    with limit_blas_threads(1):
        generator = SurrogateGenerator(dataset, links)
    seeds = [derive_seed(inference.seed, "null", index) for index in range(estimate_fit_count(dataset.size))]
    gene_groups = group_linked_genes(links, len(dataset.genes))
    halves = [draw_gene_half(gene_groups, np.random.default_rng([seed, 0])) for seed in seeds]

    def create_run(half: Bools, seed: int) -> tuple[Dataset, int]:
        with limit_blas_threads(1):
            return generator.generate_surrogate(half, np.random.default_rng([seed, 1]), inference.cores), seed

    thresholds = strengths[::-1]
    cross_pair_counts = np.ones(len(thresholds))
    for half, scores in zip(halves, inference.fit(map(create_run, halves, seeds)), strict=True):
        cross_pair_counts += count_cross_pairs(scores, half, thresholds)
    null_network_count = sum(compute_cross_pair_fraction(half, dataset.regulator_indices) for half in halves)
    return cross_pair_counts[::-1] / null_network_count


def compute_cutoff_q_values(null_counts: Floats, pair_q_values: Floats) -> Floats:
    """Return the q-value of the score cutoff at each pair, for pairs in order of descending score.

    The result is the larger of the false discovery rate and the local false discovery rate (Grenander's
    estimator) divided by `MAX_LOCAL_FDR_RATIO`.

    Args:
        null_counts: The expected number of null pairs at or above each cutoff.
        pair_q_values: Each pair's q-value in its conditional test. A pair above `DISCOVERY_Q_VALUE` counts as
            only a fraction of a discovery.
    """
    from scipy.optimize import isotonic_regression

    discovery_weights = (DISCOVERY_Q_VALUE / pair_q_values.clip(DISCOVERY_Q_VALUE, 1)) ** 2
    rates = compute_suffix_minima(null_counts / discovery_weights.cumsum())
    raw_local_rates = np.diff(null_counts, prepend=0) / discovery_weights
    local_rates = isotonic_regression(raw_local_rates, weights=discovery_weights).x
    return np.maximum(rates, local_rates / MAX_LOCAL_FDR_RATIO)


def compute_cross_pair_fraction(half: Bools, regulators: Ints) -> float:
    """Return the fraction of candidate pairs with exactly one gene in `half`, a mask over the genes."""
    within_count = sum(count_pairs(int(mask.sum()), int(mask[regulators].sum())) for mask in (half, ~half))
    return 1 - within_count / count_pairs(len(half), len(regulators))


def count_cross_pairs(scores: Scores, half: Bools, thresholds: Floats) -> Ints:
    """Return how many unordered pairs with one gene in `half` reach each of the ascending `thresholds`."""
    histogram = np.zeros(len(thresholds) + 1, dtype=np.int64)  # by the number of thresholds reached
    min_threshold = thresholds.min(initial=np.inf)
    for rows, block in replace(scores, directed=False).iterate_edge_blocks():
        is_cross_pair = half[scores.regulators[rows], None] != half
        # Sorted keys make the binary search faster.
        strengths = np.sort(block[is_cross_pair & (block != 0) & (block >= min_threshold)])
        np.add.at(histogram, thresholds.searchsorted(strengths, side="right"), 1)
    return histogram.sum() - histogram.cumsum()[:-1]
