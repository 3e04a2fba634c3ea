"""Multiple testing of a network's strongest pairs, without refits.

A link is an association of two genes that the structure of the samples does not explain. The method only
proposes the pairs, so the error rates hold whatever it does. `pairs` is always 2 × pairs gene indices,
strongest first.
"""

import math
from collections.abc import Callable

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.seeds import derive_seed
from genewire.analysis.components import standardize_genes
from genewire.analysis.conditional_tests import compute_conditional_p_values
from genewire.analysis.pair_tests import (
    compute_conservative_damped_p_values,
    compute_damped_p_values,
    compute_module_p_values,
)
from genewire.core.dataset import Dataset
from genewire.core.scores import RankedEdges, count_pairs
from genewire.core.signs import MAX_CORRELATION_SAMPLE_COUNT
from genewire.stats.fdr import compute_q_values
from genewire.stats.quantiles import compute_normal_scores
from genewire.stats.residualize import residualize_rows

TESTED_EDGES_PER_GENE = 2
LIKELY_LINK_FDR = 0.03
MODULE_TEST_WEIGHT = 0.2  # its fraction of the error rate in the global test (weighted Bonferroni)
MIN_LAGGED_STEP_COUNT = 4  # a time series with fewer steps gets no lagged tests

# Takes samples × genes values and the pairs, and returns a p-value per pair.
PairTest = Callable[[Floats, Ints], Floats]


def select_strongest_pairs(dataset: Dataset, ranked: RankedEdges) -> Ints:
    """Return the distinct unordered pairs among the `TESTED_EDGES_PER_GENE` strongest edges per gene."""
    edge_count = TESTED_EDGES_PER_GENE * len(dataset.genes)
    endpoints = np.array([dataset.regulator_indices[ranked.rows[:edge_count]], ranked.columns[:edge_count]])
    first_edges, _ = find_distinct_pairs(endpoints)
    return endpoints[:, first_edges]


def find_distinct_pairs(endpoints: Ints) -> tuple[Ints, Ints]:
    """Return the ascending indices of each unordered pair's first edge, and each edge's index among them.

    `endpoints` is 2 × edges gene indices.
    """
    keys = endpoints.min(axis=0).astype(np.int64) * (endpoints.max(initial=0) + 1) + endpoints.max(axis=0)
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    pair_ranks = np.argsort(np.argsort(first_indices))
    return np.sort(first_indices), pair_ranks[inverse]


def find_likely_links(dataset: Dataset, pairs: Ints, seed: int) -> Ints:
    """Return the `pairs` that pass the damped test or the module test at `LIKELY_LINK_FDR`.

    The gene splits and the surrogates treat them as true links.
    """
    rng = np.random.default_rng(derive_seed(seed, "links"))
    gene_count = len(dataset.genes)

    def compute_p_values(values: Floats, pairs: Ints) -> Floats:
        standardized = standardize_genes(values)
        return np.minimum(
            compute_damped_p_values(standardized, gene_count, pairs, rng),
            compute_module_p_values(standardized, gene_count, pairs, rng),
        )

    return pairs[:, _compute_all_pairs_q_values(dataset, pairs, compute_p_values) <= LIKELY_LINK_FDR]


def compute_global_null_p_value(dataset: Dataset, pairs: Ints, seed: int) -> float:
    """Return Simes's p-value for the null hypothesis that no two genes are linked.

    That is the smallest Benjamini-Hochberg q-value of `pairs` in the conservative tests. They use normal
    scores, so that outliers and sparse counts have no effect.
    """
    rng = np.random.default_rng(derive_seed(seed, "unlinked"))
    gene_count = len(dataset.genes)

    def compute_p_values(values: Floats, pairs: Ints) -> Floats:
        normal_scores = compute_normal_scores(values, rng)
        damped_p_values = compute_conservative_damped_p_values(normal_scores, gene_count, pairs, rng)
        module_p_values = compute_module_p_values(normal_scores, gene_count, pairs, rng)
        return np.minimum(damped_p_values / (1 - MODULE_TEST_WEIGHT), module_p_values / MODULE_TEST_WEIGHT)

    return _compute_all_pairs_q_values(dataset, pairs, compute_p_values).min(initial=1)


def compute_pair_q_values(dataset: Dataset, pairs: Ints, cores: int = 1) -> Floats:
    """Return the q-value of each of `pairs` in the conditional tests, using at most `cores` threads.

    This is the Benjamini-Hochberg procedure within the strongest pairs, as many as there are genes. A weaker
    pair is corrected for its rank. permutation_null.py corrects for the selection among all pairs.
    """
    gene_count = len(dataset.genes)
    p_values = _apply_test(
        dataset, pairs, lambda values, pairs: compute_conditional_p_values(values, gene_count, pairs, cores)
    )
    ranks = np.arange(1, len(p_values) + 1)
    return compute_q_values(p_values, ranks.clip(gene_count), is_counted=ranks <= gene_count)


def _compute_all_pairs_q_values(dataset: Dataset, pairs: Ints, test: PairTest) -> Floats:
    """Return the Benjamini-Hochberg q-values of `test`, corrected for all candidate pairs."""
    candidate_count = count_pairs(len(dataset.genes), len(dataset.regulator_indices))
    return compute_q_values(_apply_test(dataset, pairs, test), candidate_count)


def _apply_test(dataset: Dataset, pairs: Ints, test: PairTest) -> Floats:
    """Return the p-values of `test` on up to `MAX_CORRELATION_SAMPLE_COUNT` evenly spaced samples.

    A time series is also tested at a lag of one time point in both directions, with Bonferroni's correction.
    """
    rows = slice(None, None, math.ceil(len(dataset.values) / MAX_CORRELATION_SAMPLE_COUNT))
    p_value_sets = [test(dataset.values[rows], pairs)]
    if dataset.timeline and dataset.timeline.step_count >= MIN_LAGGED_STEP_COUNT:
        values, earlier_rows, later_rows = dataset.get_lagged_values(1, "a lag")
        earlier = standardize_genes(values[earlier_rows[rows]])
        # As in a Granger test, only what a gene's own previous value does not predict counts.
        innovations = residualize_rows(standardize_genes(values[later_rows[rows]]), earlier)
        both_directions = np.hstack([pairs, pairs[::-1]])
        p_value_sets += np.split(test(np.vstack([earlier, innovations]).T, both_directions), 2)
    return np.min(p_value_sets, axis=0) * len(p_value_sets)
